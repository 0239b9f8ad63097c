package main

import (
	"cmp"
	"errors"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"slices"
	"time"
)

// work is what is asked of a query: its best hits, its count, or both.
type work struct {
	top      int
	counting counting
}

type counting string

const (
	uncounted counting = "none"
	together  counting = "together" // in the call that finds the best hits
	apart     counting = "apart"    // in a call of its own
)

// mode ends the name of a case. A peer may do any of its works, and ours does the first.
type mode struct {
	name  string
	works []work
}

var modes = []mode{
	{"top10", []work{{10, uncounted}}},
	{"top100", []work{{100, uncounted}}},
	{"count", []work{{0, apart}}},
	{"top10+count", []work{{10, together}, {10, apart}}},
}

// answer has a count of 0 if none was asked for.
type answer struct {
	count  int
	docs   []int
	scores []float32
}

// searcher is a side that has an index and a list of queries, which are known by their indexes.
type searcher interface {
	answer(w work, query int) (answer, error)
	// time runs rounds, which are orders of the same queries, until least has passed. It returns the mean.
	time(w work, rounds [][]int, least time.Duration) (time.Duration, error)
}

// class is the queries that have one first tag.
type class struct {
	name   string
	rounds [][]int // each is all of the queries, shuffled
}

func classesOf(queries []classQuery) (classes []class) {
	const shuffles = 8
	rng := rand.New(rand.NewPCG(1, 1))
	for name, members := range byClass(queries) {
		c := class{name: name}
		for range shuffles {
			rng.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
			c.rounds = append(c.rounds, slices.Clone(members))
		}
		classes = append(classes, c)
	}
	return classes
}

// classTable compares us with the libraries, on one shape of index.
type classTable struct {
	*searchSuite
	shape     shape
	queries   []classQuery
	index     *inProcess
	libraries []*library
	judged    []row // against the faster of the libraries that are not only shown
}

func (s *searchSuite) compareClasses(c *corpus, shape shape) (err error) {
	t := &classTable{searchSuite: s, shape: shape}
	if t.index, err = s.ours.open(c, shape); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, t.index.close()) }()
	if t.queries, err = s.classQueries(c, t.index.index.Config); err != nil {
		return err
	}
	t.index.queries = t.queries
	if t.libraries, err = s.readyLibraries(c, shape, t.index, t.queries); err != nil {
		return err
	}
	all := classesOf(t.queries)
	for _, m := range modes {
		classes := slices.DeleteFunc(slices.Clone(all), func(c class) bool { return !s.wants(t.caseName(c, m)) })
		if len(classes) == 0 {
			continue
		}
		if err := t.compareMode(m, classes); err != nil {
			return fmt.Errorf("%s: %w", m.name, err)
		}
	}
	summarize("the faster of Lucene and tantivy, term/count aside", t.judged)
	return nil
}

func (t *classTable) caseName(c class, m mode) string { return t.shape.prefix + c.name + "/" + m.name }

// compareMode starts each library anew, so that a JVM compiles for this mode alone.
func (t *classTable) compareMode(m mode, classes []class) (err error) {
	var judged, shown []*server
	for _, l := range t.libraries {
		var peer *server
		if peer, err = l.serve(); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, peer.close()) }()
		if l.onlyShown {
			shown = append(shown, peer)
		} else {
			judged = append(judged, peer)
			err = t.ready(peer, m, classes)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", l.name, err)
		}
	}
	for _, c := range classes {
		rows, err := t.compareCase(c, m, judged, t.Runs)
		if err != nil {
			return err
		}
		if len(rows) > 0 && (c.name != "term" || m.name != "count") {
			t.judged = append(t.judged, slices.MinFunc(rows, func(a, b row) int { return cmp.Compare(a.Ratio, b.Ratio) }))
		}
		sample := class{c.name, [][]int{c.rounds[0][:min(len(c.rounds[0]), leastQueries)]}}
		for _, peer := range shown {
			if err = t.check(peer, m.works[0], sample); err == nil {
				_, err = t.compareCase(sample, mode{m.name, m.works[:1]}, []*server{peer}, 1)
			}
			if err != nil {
				return fmt.Errorf("%s: %w", peer.name, err)
			}
		}
	}
	return nil
}

// ready checks a peer's answers, and warms it up.
func (t *classTable) ready(peer *server, m mode, classes []class) error {
	for start, pass := time.Now(), 0; pass == 0 || peer.warmsUp && time.Since(start) < t.Warmup; pass++ {
		for _, c := range classes {
			for _, w := range m.works {
				var err error
				if pass == 0 {
					err = t.check(peer, w, c)
				} else {
					_, err = peer.time(w, c.rounds, t.Least)
				}
				if err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (t *classTable) check(peer *server, w work, c class) error {
	for _, q := range c.rounds[0] {
		ours, err := t.index.answer(w, q)
		theirs, peerErr := peer.answer(w, q)
		if err := errors.Join(err, peerErr); err != nil {
			return err
		}
		if !ours.agrees(theirs, peer.sameScores) {
			return fmt.Errorf("the answers to %s differ:\n  ours:   %v\n  theirs: %v", t.queries[q].text, ours, theirs)
		}
	}
	return nil
}

// agrees compares the counts and, if the scores should be the same, the hits. Two hits may change
// places only where rounding has given the sides different scores.
func (a answer) agrees(b answer, sameScores bool) bool {
	if a.count != b.count || len(a.docs) != len(b.docs) {
		return false
	}
	if !sameScores || slices.Equal(a.scores, b.scores) {
		return !sameScores || slices.Equal(a.docs, b.docs)
	}
	near := func(x, y float32) bool { return math.Abs(float64(x-y)) <= scoreError*float64(y) }
	for i, doc := range a.docs {
		there := slices.Index(b.docs, doc)
		if there < 0 {
			there = len(b.docs) - 1 // it may be just off their page
		}
		if !near(a.scores[i], b.scores[i]) || !near(a.scores[i], b.scores[there]) {
			return false
		}
	}
	return true
}

// scoreError is a few steps of a float32.
const scoreError = 5e-7

// compareCase prints and returns a row for each peer, which does the fastest of the mode's works.
func (t *classTable) compareCase(c class, m mode, peers []*server, runs int) (rows []row, err error) {
	sides, works := []searcher{t.index}, []work{m.works[0]}
	for _, peer := range peers {
		best, err := t.fastest(peer, m.works, c)
		if err != nil {
			return nil, err
		}
		sides, works = append(sides, peer), append(works, best)
	}
	measure := func(rounds [][]int, least time.Duration) ([]time.Duration, error) {
		var timers []timer
		for i, side := range sides {
			timers = append(timers, timerOf(side, works[i], rounds, least))
		}
		return alternate(runs, timers...)
	}
	times, err := measure(c.rounds, t.Least)
	for i := 0; err == nil && i < len(peers); i++ {
		rows = append(rows, searchRow(t.caseName(c, m), peers[i].name, times[0], times[i+1]))
		err = t.print(rows[i])
	}
	for _, q := range slices.Sorted(slices.Values(c.rounds[0])) {
		if t.Each && err == nil {
			times, err = measure([][]int{{q}}, t.Least/100)
			log.Printf("    %10v  %s", times, t.queries[q].text)
		}
	}
	return rows, err
}

func timerOf(side searcher, w work, rounds [][]int, least time.Duration) timer {
	return func() (time.Duration, error) { return side.time(w, rounds, least) }
}

func (t *classTable) fastest(peer searcher, works []work, c class) (work, error) {
	if len(works) == 1 {
		return works[0], nil
	}
	var timers []timer
	for _, w := range works {
		timers = append(timers, timerOf(peer, w, c.rounds, t.Least/2))
	}
	times, err := alternate(min(t.Runs, 3), timers...)
	if err != nil {
		return work{}, err
	}
	return works[slices.Index(times, slices.Min(times))], nil
}
