package main

import (
	"errors"
	"fmt"
	"log"
	"maps"
	"slices"
	"time"
)

// buildSuite times the way from a file of records to one synced segment.
type buildSuite struct {
	Peers []string `default:"lucene,opensearch,tantivy" enum:"lucene,opensearch,tantivy" help:"The peers to run, of ${enum}."`
	Scale bool     `help:"Instead, build ten times the corpus with --memory 256MiB, and compare with the corpus itself."`

	Analysis bool     `help:"Instead, compare with Lucene on builds with common analysis chains, and with an index sort."`
	Chains   []string `default:"english,edge_ngrams,shingles,synonyms,cjk,sorted" enum:"english,edge_ngrams,shingles,synonyms,cjk,sorted" help:"The rows of --analysis, of ${enum}."`
	Sample   int      `default:"30" placeholder:"MB" help:"The most input for each row of --analysis."`
}

// builder is a side of the build suite.
type builder interface {
	name() string
	// plans returns ways to build a corpus, the likely best first. The error matches
	// [errors.ErrUnsupported] if this side cannot do the same work as the others.
	plans(c *corpus) ([]plan, error)
	// warmsUp reports whether the side gets faster as it runs.
	warmsUp() bool
	close() error
}

type plan struct {
	name string
	run  func() (built, error)
}

// built is the outcome of one build.
type built struct {
	cost
	documents, bytes int64
	// luceneDir gives the index as a Lucene folder, until the next build. It is nil for other formats.
	luceneDir func() (string, error)
}

// contender is a builder with its fastest plan.
type contender struct {
	builder
	plan  plan
	last  built
	costs []cost
}

func (s *buildSuite) Run(b *bench) (err error) {
	if s.Analysis {
		return s.compareChains(b)
	}
	defaults := []string{"text", "logs", "places"}
	if s.Scale {
		defaults = defaults[:1]
	}
	corpora, err := b.corpora(defaults...)
	if err != nil {
		return err
	}
	ours, err := installShardsmith(b)
	if err != nil {
		return err
	}
	sides := []builder{ours}
	var inspector *lucene
	defer func() {
		for _, side := range sides {
			err = errors.Join(err, side.close())
		}
	}()
	for _, name := range s.Peers {
		if s.Scale {
			break
		}
		log.Printf("installing %s", name)
		peer, err := buildPeers[name](b)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if l, ok := peer.(*lucene); ok {
			inspector = l
		}
		sides = append(sides, peer)
	}

	for _, files := range corpora {
		c, err := b.prepare(files, ours)
		switch {
		case err != nil:
		case s.Scale:
			err = compareScales(b, c, ours)
		default:
			err = compareBuilds(b, c, sides, inspector)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", files.name, err)
		}
	}
	return nil
}

var buildPeers = map[string]func(*bench) (builder, error){
	"lucene":     func(b *bench) (builder, error) { return startLucene(b) },
	"opensearch": func(b *bench) (builder, error) { return startOpenSearch(b) },
	"tantivy":    func(b *bench) (builder, error) { return installTantivy(b) },
}

// compareBuilds takes our side first. Without an inspector, only document counts are compared.
func compareBuilds(b *bench, c *corpus, sides []builder, inspector *lucene) error {
	log.Printf("%s: %d records, %.1f MB, %d threads", c.name, c.records, float64(len(c.text))/1e6, b.threads)
	var contenders []*contender
	for _, side := range sides {
		tuned, err := tune(b, c, side)
		switch {
		case errors.Is(err, errors.ErrUnsupported):
			log.Printf("  %s is left out: %v", side.name(), err)
		case err != nil:
			return fmt.Errorf("%s: %w", side.name(), err)
		default:
			contenders = append(contenders, tuned)
		}
	}
	if inspector != nil {
		if err := compareStatistics(inspector, contenders); err != nil {
			return err
		}
	}
	for range b.Runs {
		for _, side := range contenders {
			if err := side.build(c, side.plan); err != nil {
				return fmt.Errorf("%s: %w", side.name(), err)
			}
			side.costs = append(side.costs, side.last.cost)
		}
	}

	ours := contenders[0]
	for _, side := range contenders {
		log.Printf("  %s (%s): %v; %.1f MB, ours is %.3f times that", side.name(), side.plan.name, medianCost(side.costs),
			float64(side.last.bytes)/1e6, float64(ours.last.bytes)/float64(side.last.bytes))
	}
	for _, peer := range contenders[1:] {
		if err := b.print(buildRow(c.name, peer.name(), medianCost(ours.costs).wall, medianCost(peer.costs).wall)); err != nil {
			return err
		}
	}
	return nil
}

func buildRow(name, peer string, ours, theirs time.Duration) row {
	return row{"build", name, peer, "s", ours.Seconds(), theirs.Seconds(), theirs.Seconds() / ours.Seconds()}
}

func (side *contender) build(c *corpus, p plan) (err error) {
	if side.last, err = p.run(); err == nil && side.last.documents != c.records {
		err = fmt.Errorf("%d records gave %d documents; are the ids unique?", c.records, side.last.documents)
	}
	return err
}

// tune warms a side up and finds its fastest plan.
func tune(b *bench, c *corpus, side builder) (*contender, error) {
	plans, err := side.plans(c)
	if err != nil {
		return nil, err
	}
	tuned := &contender{builder: side}
	for start := time.Now(); side.warmsUp() && time.Since(start) < b.Warmup; {
		if err := tuned.build(c, plans[0]); err != nil {
			return nil, err
		}
	}
	// One run of a small corpus is too noisy to choose by.
	const enough, mostRounds = 5 * time.Second, 3
	var best time.Duration
	for round := 0; round < mostRounds && best*time.Duration(round) < enough; round++ {
		for _, p := range plans {
			if err := tuned.build(c, p); err != nil {
				return nil, err
			}
			log.Printf("  trying %s (%s): %.2f s", side.name(), p.name, tuned.last.wall.Seconds())
			if best == 0 || tuned.last.wall < best {
				best, tuned.plan = tuned.last.wall, p
			}
		}
		if len(plans) == 1 {
			break
		}
	}
	return tuned, nil
}

// compareStatistics checks that the Lucene indices have the same fields, with as many terms,
// postings, tokens and points.
func compareStatistics(inspector *lucene, contenders []*contender) error {
	var ours map[string]string
	for _, side := range contenders {
		if side.last.luceneDir == nil {
			continue
		}
		dir, err := side.last.luceneDir()
		if err != nil {
			return fmt.Errorf("%s: %w", side.name(), err)
		}
		theirs, err := inspector.statistics(dir)
		if err != nil {
			return fmt.Errorf("%s: %w", side.name(), err)
		}
		if ours == nil {
			ours = theirs
			continue
		}
		for _, name := range slices.AppendSeq(slices.Sorted(maps.Keys(ours)), maps.Keys(theirs)) {
			if ours[name] != theirs[name] {
				return fmt.Errorf("the field %s differs: ours is %q, and that of %s is %q", name, ours[name], side.name(), theirs[name])
			}
		}
		log.Printf("  %s agrees on the statistics of all %d fields", side.name(), len(ours))
	}
	return nil
}

// libraryRequest asks the Lucene or the tantivy peer for a build.
type libraryRequest struct {
	Verb    string  `json:"verb"`
	Input   string  `json:"input"`
	Dir     string  `json:"dir"`
	Cuts    []int   `json:"cuts"`
	Threads int     `json:"threads"`
	Fields  []field `json:"fields"`
	Chain   *chain  `json:"chain,omitempty"`
}

// libraryPlans offers indexing on every core, and on one, which spares the merge.
func libraryPlans(b *bench, c *corpus, dirName string, build func(libraryRequest) (built, error)) ([]plan, error) {
	fields, err := peerFields(c.settled)
	if err != nil {
		return nil, err
	}
	var plans []plan
	for _, threads := range slices.Compact([]int{b.threads, 1}) {
		plans = append(plans, plan{fmt.Sprint("indexing threads: ", threads), func() (built, error) {
			dir, err := b.emptyDir(dirName)
			if err != nil {
				return built{}, err
			}
			result, err := build(libraryRequest{"build", c.path, dir, c.cuts(threads), threads, fields, c.chain})
			if err == nil {
				result.bytes, err = dirSize(dir)
			}
			return result, err
		}})
	}
	return plans, nil
}
