package main

import (
	"errors"
	"fmt"
	"log"
	"math"
	"regexp"
	"slices"
	"strconv"
	"sync/atomic"
	"time"
)

// httpSuite times our node and OpenSearch with one load generator.
type httpSuite struct {
	Peers    []string       `default:"opensearch" enum:"opensearch,none" help:"The server to run, of ${enum}."`
	Cases    *regexp.Regexp `placeholder:"REGEXP" help:"Only the cases whose names match: bulk/text, top10/text, bulk/logs, aggs/logs, sorts/logs, writes/logs, queue."`
	Size     float64        `placeholder:"MB" help:"Use only the start of each corpus."`
	Queries  string         `placeholder:"FILE" help:"NDJSON with a query in each line, for top10. The default is queries.ndjson of SHARED_DATA."`
	Least    time.Duration  `default:"3s" help:"The shortest run of searches or single writes."`
	Messages int            `default:"200000" help:"The messages of the work queue."`
	Patience time.Duration  `default:"1m" help:"How long OpenSearch works on the queue."`

	*bench `kong:"-"`
	// nodes has ours first.
	nodes []*node
}

// Validate is called by the parser of the command line.
func (s *httpSuite) Validate() error {
	if s.Size < 0 || s.Least <= 0 || s.Patience <= 0 || s.Messages < periods {
		return fmt.Errorf("--size, --least and --patience must be above 0, and --messages at least %d", periods)
	}
	return nil
}

func (s *httpSuite) wants(name string) bool { return s.Cases == nil || s.Cases.MatchString(name) }

func (s *httpSuite) Run(b *bench) (err error) {
	s.bench = b
	corpora, err := b.corpora("text", "logs")
	if err != nil {
		return err
	}
	ours, err := installShardsmith(b)
	if err != nil {
		return err
	}
	defer func() {
		for _, n := range s.nodes {
			err = errors.Join(err, n.close())
		}
	}()
	if err := s.start(ours); err != nil {
		return err
	}
	for _, files := range corpora {
		if err := s.runCorpus(files, ours); err != nil {
			return fmt.Errorf("%s: %w", files.name, err)
		}
	}
	if !s.wants("queue") {
		return nil
	}
	return s.queue()
}

func (s *httpSuite) start(ours *shardsmith) error {
	n, err := ours.serve()
	if err != nil {
		return err
	}
	if s.nodes = append(s.nodes, n); !slices.Contains(s.Peers, "opensearch") {
		return nil
	}
	peer, err := startOpenSearch(s.bench)
	if err == nil {
		s.nodes = append(s.nodes, peer.node())
	}
	return err
}

func (s *httpSuite) runCorpus(files corpusFiles, ours *shardsmith) error {
	searches, err := s.searchCases(files.name)
	loads, writes := s.wants("bulk/"+files.name), files.name != "text" && s.wants("writes/"+files.name)
	if err != nil || !loads && !writes && len(searches) == 0 {
		return err
	}
	c, err := s.prepare(files, ours)
	if err != nil {
		return err
	}
	if err := c.cut(int(s.Size * 1e6)); err != nil {
		return err
	}
	records, err := newBulk(c)
	if err != nil {
		return err
	}
	log.Printf("%s: %d records, %.1f MB", c.name, len(records.ends), float64(len(c.text))/1e6)
	if loads {
		err = s.bulkLoad(c, records)
	}
	if err == nil && len(searches) > 0 {
		err = s.search(c, records, searches)
	}
	if err == nil && writes {
		err = s.singleWrites(c)
	}
	return err
}

// unit is how a row shows the time of one operation.
type unit struct {
	name string
	of   func(time.Duration) float64
}

var (
	inSeconds      = unit{"s", time.Duration.Seconds}
	inMicroseconds = unit{"us", func(d time.Duration) float64 { return d.Seconds() * 1e6 }}
	perSecond      = unit{"/s", func(d time.Duration) float64 { return 1 / d.Seconds() }}
)

// race prepares a timer for each node, runs them in turn and prints the row.
func (s *httpSuite) race(name string, u unit, runs int, prepare func(*node) (timer, error)) error {
	var timers []timer
	for _, n := range s.nodes {
		run, err := prepare(n)
		if err != nil {
			return fmt.Errorf("%s on %s: %w", name, n.name, err)
		}
		awaitIdle(n.pid)
		timers = append(timers, func() (time.Duration, error) {
			took, err := run()
			if err != nil {
				err = fmt.Errorf("%s on %s: %w", name, n.name, err)
			}
			return took, err
		})
	}
	times, err := alternate(runs, timers...)
	if err != nil {
		return err
	}
	r := row{Suite: "http", Case: name, Peer: "none", Unit: u.name, Ours: u.of(times[0])}
	if len(times) > 1 {
		r.Peer, r.Theirs, r.Ratio = s.nodes[1].name, u.of(times[1]), float64(times[1])/float64(times[0])
	}
	return s.print(r)
}

// bulkLoad lets each server use the size of requests and the number of clients that suit it.
func (s *httpSuite) bulkLoad(c *corpus, records bulk) error {
	return s.race("bulk/"+c.name, inSeconds, s.Runs, func(n *node) (fastest timer, err error) {
		best, choice := time.Duration(math.MaxInt64), ""
		for i, p := range bulkPlans(s.threads) {
			bodies := records.bodies(p.size)
			run := func() (time.Duration, error) {
				if err := n.reset(c.settled, map[string]any{"refresh_interval": -1}); err != nil {
					return 0, err
				}
				start := time.Now()
				if err := n.load(bodies, p.clients); err != nil {
					return 0, err
				}
				took := time.Since(start)
				return took, n.expectCount(matchAll, int64(len(records.ends)))
			}
			if i == 0 {
				if err := n.warm(run); err != nil {
					return nil, err
				}
			}
			if took, err := run(); err != nil {
				return nil, err
			} else if took < best {
				best, fastest, choice = took, run, p.String()
			}
		}
		log.Printf("  %s: %s", n.name, choice)
		return fastest, nil
	})
}

func (s *httpSuite) singleWrites(c *corpus) error {
	const clients = 8
	records, err := readRecords(c, int64(len(c.text)))
	if err != nil {
		return err
	}
	return s.race("writes/"+c.name, perSecond, s.Runs, func(n *node) (timer, error) {
		run := func() (time.Duration, error) {
			if err := n.reset(c.settled, nil); err != nil {
				return 0, err
			}
			var written atomic.Int64
			start := time.Now()
			err := withClients(s.ctx, n.address, clients, func(_ int, c *client) (err error) {
				for more := true; more && err == nil; more = time.Since(start) < s.Least {
					id := int(written.Add(1))
					_, err = c.do("PUT", indexPath+"/_doc/"+strconv.Itoa(id), records[id%len(records)].source)
				}
				return err
			})
			if err != nil {
				return 0, err
			}
			took := time.Since(start)
			return took / time.Duration(written.Load()), n.expectCount(matchAll, written.Load())
		}
		return run, n.warm(run)
	})
}
