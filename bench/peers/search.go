package main

import (
	"errors"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"
)

// searchSuite times searches on one thread, without caches.
type searchSuite struct {
	Queries string         `placeholder:"FILE" help:"NDJSON with a query and its tags in each line. The default is queries.ndjson of SHARED_DATA."`
	Peers   []string       `default:"lucene,tantivy,bleve" enum:"lucene,tantivy,bleve" help:"The libraries to run, of ${enum}."`
	Tables  []string       `default:"classes" enum:"classes,segments,tenfold,requests,restored,build" help:"What to measure, of ${enum}."`
	Cases   *regexp.Regexp `placeholder:"REGEXP" help:"Only the cases whose names match."`
	Each    bool           `help:"Also show each query's times, on standard error."`
	Least   time.Duration  `default:"100ms" help:"How long a run of one case lasts at least."`
	Cache   string         `placeholder:"DIR" help:"Keeps the libraries' indices between runs. The default is in the user's cache folder."`
	Lucene  string         `default:"10.6.1" help:"The version of Lucene."`
	Size    float64        `placeholder:"MB" help:"Use only the start of each corpus."`
	Target  string         `help:"What the table restored builds for. The default is the server's version."`

	*bench `kong:"-"`
	ours   *shardsmith
}

func (s *searchSuite) Run(b *bench) (err error) {
	if s.bench = b; s.Cache == "" {
		if s.Cache, err = cacheDir("indices"); err != nil {
			return err
		}
	}
	if s.ours, err = installShardsmith(b); err != nil {
		return err
	}
	for _, table := range s.Tables {
		switch table {
		case "requests":
			err = s.compareRequests()
		case "restored":
			err = s.compareRestored()
		case "build":
			err = s.eachCorpus([]string{"text", "logs", "places"}, s.compareTargets)
		default:
			err = s.eachCorpus([]string{"text"}, func(c *corpus) error { return s.compareClasses(c, shapes[table]) })
		}
		if err != nil {
			return fmt.Errorf("%s: %w", table, err)
		}
	}
	return nil
}

// cacheDir returns a folder that outlasts the run.
func cacheDir(name string) (string, error) {
	cache, err := os.UserCacheDir()
	return filepath.Join(cache, "shardsmith-peers", name), err
}

func (s *searchSuite) eachCorpus(defaults []string, work func(*corpus) error) error {
	return s.eachCut(defaults, s.Size, s.ours, work)
}

func (s *searchSuite) wants(name string) bool { return s.Cases == nil || s.Cases.MatchString(name) }

// timer returns the mean time of one search in a run.
type timer func() (time.Duration, error)

// alternate runs the timers in turn, and returns the median of each.
func alternate(runs int, timers ...timer) ([]time.Duration, error) {
	times := make([][]time.Duration, len(timers))
	for range runs {
		for i, run := range timers {
			took, err := run()
			if err != nil {
				return nil, err
			}
			times[i] = append(times[i], took)
		}
	}
	medians := make([]time.Duration, len(timers))
	for i := range times {
		medians[i] = median(times[i])
	}
	return medians, nil
}

func searchRow(name, peer string, ours, theirs time.Duration) row {
	const microsecond = float64(time.Microsecond)
	return row{"search", name, peer, "us", float64(ours) / microsecond, float64(theirs) / microsecond, float64(theirs) / float64(ours)}
}

// summarize logs the geometric mean of the rows' ratios, and the worst.
func summarize(against string, rows []row) {
	if len(rows) == 0 {
		return
	}
	logs, worst := 0.0, rows[0]
	for _, r := range rows {
		if logs += math.Log(r.Ratio); r.Ratio < worst.Ratio {
			worst = r
		}
	}
	log.Printf("against %s, in %d cases: geometric mean %.2fx; worst %.2fx, in %s against %s",
		against, len(rows), math.Exp(logs/float64(len(rows))), worst.Ratio, worst.Case, worst.Peer)
}

// compareTargets times the native build against that of our Lucene target, and compares their sizes.
func (s *searchSuite) compareTargets(c *corpus) error {
	var native, lucene built
	build := func(result *built, flags ...string) timer {
		return func() (_ time.Duration, err error) {
			*result, err = s.ours.build(c.config, c.path, 1, flags...)
			return result.wall, err
		}
	}
	times, err := alternate(s.Runs, build(&native, "--target", "native"), build(&lucene))
	if err != nil {
		return err
	}
	logSize := func(peer string, bytes int64) {
		log.Printf("%s: the native index has %.1f MB, which is %.3f times the %.1f MB of %s",
			c.name, float64(native.bytes)/1e6, float64(native.bytes)/float64(bytes), float64(bytes)/1e6, peer)
	}
	if logSize("our Lucene target", lucene.bytes); slices.Contains(s.Peers, "lucene") {
		peer, bytes, err := s.luceneSize(c)
		if errors.Is(err, errors.ErrUnsupported) {
			log.Printf("  Lucene is left out: %v", err)
		} else if err != nil {
			return err
		} else {
			logSize(peer, bytes)
		}
	}
	r := buildRow("build/"+c.name, "lucene-target", times[0], times[1])
	r.Suite = "search"
	return s.print(r)
}

// luceneSize has the Lucene of the build suite index all fields and store the source.
func (s *searchSuite) luceneSize(c *corpus) (peer string, bytes int64, err error) {
	l, err := startLucene(s.bench)
	if err != nil {
		return "", 0, err
	}
	var result built
	plans, err := l.plans(c)
	if err == nil {
		result, err = plans[0].run()
	}
	return l.name(), result.bytes, errors.Join(err, l.close())
}
