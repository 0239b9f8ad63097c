package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"runtime/pprof"
	"slices"
	"strings"
	"time"
)

// writeSuite times a live index.
type writeSuite struct {
	Peers   []string       `default:"lucene,bleve" enum:"lucene,bleve,none" help:"The libraries to run, of ${enum}."`
	Cases   *regexp.Regexp `placeholder:"REGEXP" help:"Only the cases whose names match: batch/, durable/, nrt/ or get/ and the corpus. The case soak runs only if it matches."`
	Size    float64        `placeholder:"MB" help:"How much to load. The default is the corpus, repeated with fresh ids if it has less than 100 MB."`
	Part    float64        `placeholder:"MB" default:"16" help:"How much to load in the cases with bleve."`
	Least   time.Duration  `default:"3s" help:"How long a run of nrt lasts."`
	Profile string         `placeholder:"DIR" help:"Write our CPU profile of each case to this folder."`
	Lucene  string         `default:"10.6.1" help:"The version of Lucene."`

	Duration time.Duration `default:"10m" help:"How long the soak lasts."`
	Writes   int           `default:"2000" help:"Overwrites a second in the soak."`
	Searches int           `default:"200" help:"Searches a second in the soak."`

	*bench `kong:"-"`
}

// leastSize, in megabytes, lets a load see refreshes and merges.
const leastSize = 100

// Validate is called by the parser of the command line.
func (s *writeSuite) Validate() error {
	if s.Size < 0 || s.Part <= 0 || s.Duration <= 0 || s.Writes <= 0 || s.Searches <= 0 {
		return errors.New("--size, --part, --duration, --writes and --searches must be above 0")
	}
	return nil
}

func (s *writeSuite) Run(b *bench) (err error) {
	s.bench = b
	corpora, err := b.corpora("text", "logs")
	if err != nil {
		return err
	}
	ours, err := installShardsmith(b)
	if err != nil {
		return err
	}
	for i, files := range corpora {
		if err := s.runCorpus(files, ours, i == 0 && s.Cases != nil && s.wants("soak")); err != nil {
			return fmt.Errorf("%s: %w", files.name, err)
		}
	}
	return nil
}

func (s *writeSuite) wants(name string) bool { return s.Cases == nil || s.Cases.MatchString(name) }

func (s *writeSuite) runCorpus(files corpusFiles, ours *shardsmith, soaks bool) error {
	wants := func(name string) bool { return s.wants(name + "/" + files.name) }
	for _, stage := range []struct {
		wanted bool
		size   float64
		run    func(*workload) error
	}{
		{wants("batch") || wants("get") || wants("nrt"), s.Size, s.againstLucene},
		{wants("durable") || wants("get") && slices.Contains(s.Peers, "bleve"), s.Part, s.againstBleve},
		{soaks, s.Size, s.soak},
	} {
		if !stage.wanted {
			continue
		}
		w, err := s.workload(files, ours, stage.size)
		if err != nil {
			return err
		}
		debug.FreeOSMemory() // of the corpus
		log.Printf("%s: %d writes of %.1f MB to %d ids, %d threads", w.name, w.writes, float64(w.bytes)/1e6, w.documents, s.threads)
		if err := errors.Join(stage.run(w), w.close()); err != nil {
			return err
		}
	}
	return nil
}

func (s *writeSuite) workload(files corpusFiles, ours *shardsmith, megabytes float64) (*workload, error) {
	c, err := s.prepare(files, ours)
	dir, dirErr := s.emptyDir("workload")
	if err := errors.Join(err, dirErr); err != nil {
		return nil, err
	}
	size := max(int64(megabytes*1e6), 1)
	if megabytes == 0 {
		size = max(int64(len(c.text)), leastSize*1e6)
	}
	return newWorkload(c, dir, s.threads, size)
}

func (s *writeSuite) againstLucene(w *workload) (err error) {
	m, err := s.newMatch(w, asyncPlan, "lucene", startLuceneEngine)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, m.close()) }()
	return m.play("batch", true)
}

func (s *writeSuite) againstBleve(w *workload) (err error) {
	fields, err := peerFields(w.config)
	if err == nil {
		err = checkBleveFields(fields)
	}
	if err != nil {
		log.Printf("  bleve is left out: %v", err)
		return nil
	}
	m, err := s.newMatch(w, durablePlan, "bleve", startBleveEngine)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, m.close()) }()
	return m.play("durable", false)
}

// profiled writes our CPU profile of some work, if the flags ask for it.
func (s *writeSuite) profiled(name string, work func() error) error {
	if s.Profile == "" {
		return work()
	}
	dir := s.locate(s.Profile)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	file, err := os.Create(filepath.Join(dir, strings.ReplaceAll(name, "/", "-")+".pprof"))
	if err != nil {
		return err
	}
	if err = pprof.StartCPUProfile(file); err == nil {
		err = work()
		pprof.StopCPUProfile()
	}
	return errors.Join(err, file.Close())
}
