package main

import (
	"bytes"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"time"
)

// pipelineSuite times the commands that move documents between files, clusters, snapshots and Kafka.
type pipelineSuite struct {
	Cases *regexp.Regexp `placeholder:"REGEXP" help:"Only the cases whose names match: load, export, export-repo, stream, distributed."`
	Size  float64        `default:"100" placeholder:"MB" help:"Use only the start of each corpus; 0 is all."`

	*bench `kong:"-"`
	ours   *shardsmith
}

func (s *pipelineSuite) Run(b *bench) (err error) {
	s.bench = b
	if s.ours, err = installShardsmith(b); err != nil {
		return err
	}
	for _, c := range []struct {
		name string
		run  func() error
	}{
		{"load", s.loadCase},
		{"export", s.exportCase},
		{"export-repo", s.exportRepoCase},
		{"stream", s.streamCase},
		{"distributed", s.distributedCase},
	} {
		if s.Cases == nil || s.Cases.MatchString(c.name) {
			if err := c.run(); err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
		}
	}
	return nil
}

// eachCorpus prepares each corpus in turn, cut to --size.
func (s *pipelineSuite) eachCorpus(work func(*corpus) error) error {
	return s.eachCut([]string{"text", "logs"}, s.Size, s.ours, func(c *corpus) error {
		log.Printf("%s: %d records, %.1f MB", c.name, c.records, float64(len(c.text))/1e6)
		return work(c)
	})
}

// cut keeps the records that start within size bytes, unless that is 0.
func (c *corpus) cut(size int) error {
	if size <= 0 || size >= len(c.text) {
		return nil
	}
	c.text, c.records = c.text[:size+bytes.IndexByte(c.text[size:], '\n')+1], 0
	for range c.lines {
		c.records++
	}
	return os.Truncate(c.path, int64(len(c.text)))
}

// compare runs two sides in turn, and prints their row.
func (s *pipelineSuite) compare(name, peer string, ours, theirs timer) error {
	times, err := alternate(s.Runs, ours, theirs)
	if err != nil {
		return err
	}
	return s.print(row{"pipeline", name, peer, "s", times[0].Seconds(), times[1].Seconds(), float64(times[1]) / float64(times[0])})
}

// quickest tries a peer's command with each set of flags once, and returns the timer of the best.
func quickest(peer string, with func(flags ...string) timer, choices ...[]string) (best timer, err error) {
	least := time.Duration(math.MaxInt64)
	for _, flags := range choices {
		took, err := with(flags...)()
		if err != nil {
			return nil, err
		}
		if log.Printf("  %s %v: %.2f s", peer, flags, took.Seconds()); took < least {
			best, least = with(flags...), took
		}
	}
	return best, nil
}

// timeOurs runs one of our commands, whose standard output replaces a file of the work folder.
func (s *pipelineSuite) timeOurs(output string, args ...string) (time.Duration, error) {
	file, err := os.Create(filepath.Join(s.work, output))
	if err != nil {
		return 0, err
	}
	defer func() { _ = file.Close() }()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(s.ctx, s.ours.program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.work, file, &stderr
	start := time.Now()
	if err := cmd.Run(); err != nil {
		return 0, fmt.Errorf("%v: %w\n%s", cmd, err, &stderr)
	}
	return time.Since(start), nil
}
