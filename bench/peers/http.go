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

// serverSuite is what the suites http and cluster share: one load generator for us and for OpenSearch.
type serverSuite struct {
	Peers   []string       `default:"opensearch" enum:"opensearch,none" help:"The server to run, of ${enum}."`
	Cases   *regexp.Regexp `placeholder:"REGEXP" help:"Only the cases whose names match, such as bulk/text or top10."`
	Size    float64        `placeholder:"MB" help:"Use only the start of each corpus."`
	Queries string         `placeholder:"FILE" help:"NDJSON with a query in each line, for top10. The default is queries.ndjson of SHARED_DATA."`
	Least   time.Duration  `default:"3s" help:"The shortest run of searches or single writes."`

	*bench `kong:"-"`
	suite  string
	ours   *shardsmith
	// nodes has ours first.
	nodes []*node
}

// httpSuite times a lone node.
type httpSuite struct {
	serverSuite
	Messages int           `default:"200000" help:"The messages of the work queue."`
	Patience time.Duration `default:"1m" help:"How long OpenSearch works on the queue."`
}

// Validate is called by the parser of the command line.
func (s *serverSuite) Validate() error {
	if s.Size < 0 || s.Least <= 0 {
		return errors.New("--size and --least must be above 0")
	}
	return nil
}

// Validate is called by the parser of the command line.
func (s *httpSuite) Validate() error {
	if s.Patience <= 0 || s.Messages < periods {
		return fmt.Errorf("--patience must be above 0, and --messages at least %d", periods)
	}
	return s.serverSuite.Validate()
}

func (s *serverSuite) wants(name string) bool { return s.Cases == nil || s.Cases.MatchString(name) }

func (s *httpSuite) Run(b *bench) error {
	s.bench, s.suite = b, "http"
	return s.run((*shardsmith).serve, serveOpenSearch, func() error {
		if !s.wants("queue") {
			return nil
		}
		return s.queue()
	})
}

// run starts the sides, and runs the cases of each corpus and then the last ones.
func (s *serverSuite) run(ours func(*shardsmith) (*node, error), theirs func(*bench) (*node, error), last func() error) (err error) {
	corpora, err := s.corpora("text", "logs")
	if err != nil {
		return err
	}
	if s.ours, err = installShardsmith(s.bench); err != nil {
		return err
	}
	defer func() {
		for _, n := range s.nodes {
			err = errors.Join(err, n.close())
		}
	}()
	start := func(n *node, err error) error {
		if err == nil {
			s.nodes = append(s.nodes, n)
		}
		return err
	}
	if err = start(ours(s.ours)); err == nil && slices.Contains(s.Peers, "opensearch") {
		err = start(theirs(s.bench))
	}
	if err != nil {
		return err
	}
	for _, files := range corpora {
		if err := s.runCorpus(files); err != nil {
			return fmt.Errorf("%s: %w", files.name, err)
		}
	}
	return last()
}

func (s *serverSuite) runCorpus(files corpusFiles) error {
	searches, err := s.searchCases(files.name)
	loads, writes := s.wants("bulk/"+files.name), files.name != "text" && s.wants("writes/"+files.name)
	recovers := s.suite == "cluster" && files.name != "logs" && s.wants("replica/"+files.name)
	if err != nil || !loads && !writes && !recovers && len(searches) == 0 {
		return err
	}
	c, err := s.prepare(files, s.ours)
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
	if err == nil && recovers {
		err = s.newReplica(c, records)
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

// race prepares a timer for each node, runs them in turn, compares the copies that they leave, and prints the row.
func (s *serverSuite) race(name string, u unit, runs int, prepare func(*node) (timer, error)) error {
	var timers []timer
	for _, n := range s.nodes {
		run, err := prepare(n)
		if err != nil {
			return fmt.Errorf("%s on %s: %w", name, n.name, err)
		}
		n.awaitIdle()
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
	for _, n := range s.nodes {
		if err := n.compareCopies(); err != nil {
			return fmt.Errorf("%s on %s: %w", name, n.name, err)
		}
	}
	r := row{Suite: s.suite, Case: name, Peer: "none", Unit: u.name, Ours: u.of(times[0])}
	if len(times) > 1 {
		r.Peer, r.Theirs, r.Ratio = s.nodes[1].name, u.of(times[1]), float64(times[1])/float64(times[0])
	}
	return s.print(r)
}

// bulkLoad lets each server use the size of requests and the number of clients that suit it.
func (s *serverSuite) bulkLoad(c *corpus, records bulk) error {
	return s.race("bulk/"+c.name, inSeconds, s.Runs, func(n *node) (fastest timer, err error) {
		best, choice := time.Duration(math.MaxInt64), ""
		for i, p := range bulkPlans(s.threads) {
			bodies := records.bodies(p.size)
			p.clients = n.evenly(p.clients)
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

func (s *serverSuite) singleWrites(c *corpus) error {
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
			err := n.withClients(n.evenly(clients), func(_ int, c *client) (err error) {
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
