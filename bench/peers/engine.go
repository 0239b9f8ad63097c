package main

import (
	"errors"
	"fmt"
	"os/exec"
	"time"
)

// engine is a live index of one side of the write suite.
type engine interface {
	// open opens the index in dir, which it creates if the folder is empty.
	open(dir string, w *workload, plan string) error
	// load has a thread for each lane, which does the first of share equal parts of it, and refreshes each
	// second. It returns when all is searchable and committed.
	load(share int) error
	// get fetches the source of each document of the sample by its id. With check, it compares them.
	get(check bool) error
	// cycle repeats, for some time: give the next document of the sample a new value in markField,
	// refresh, search for that value, and compare the source of the only hit.
	cycle(least time.Duration) (rounds int, err error)
	count(terms []term) (census, error)
	close() error
}

// census is what an index holds.
type census struct {
	Documents, Segments int
	// Matches has a count for each term.
	Matches []int
}

// contestant is an engine, with the ways in which it can be set up.
type contestant struct {
	engine
	name string
	pid  int
	// warmup is 0 if it does not get faster as it runs.
	warmup time.Duration
	// sameTokens says that it analyses text exactly as we do.
	sameTokens bool
	// loadPlans and cyclePlans have the likely best first. Without cyclePlans, it cycles as it has loaded.
	loadPlans, cyclePlans []string

	dir    string // empty unless it is open
	finish func() error
}

func startLuceneEngine(s *writeSuite) (*contestant, error) {
	l, err := startLuceneVersion(s.bench, s.Lucene)
	if err != nil {
		return nil, err
	}
	return &contestant{
		engine: remote{l.child}, name: l.name(), pid: l.pid(), warmup: s.Warmup, sameTokens: true, finish: l.close,
		loadPlans: []string{"files", "files, throttled merges"},
		cyclePlans: []string{
			"cached", "cached, serial merges", "cached, few segments", "cached, few segments, serial merges", "files",
		},
	}, nil
}

func startBleveEngine(s *writeSuite) (*contestant, error) {
	name, program, err := s.installBleve()
	if err != nil {
		return nil, err
	}
	c, err := startChild(exec.CommandContext(s.ctx, program, "write"))
	if err != nil {
		return nil, err
	}
	return &contestant{
		engine: remote{c}, name: name, pid: c.pid(), finish: c.close,
		loadPlans: []string{"batches of 1000", "batches of 250", "batches of 4000"},
	}, nil
}

// checkBleveFields returns an error that matches [errors.ErrUnsupported] for work that bleve would not do.
func checkBleveFields(fields []field) error {
	for _, f := range fields {
		if f.Type == "nested" || f.Analyzer != "standard" {
			return fmt.Errorf("%s: type %s, analyzer %s: %w", f.Path, f.Type, f.Analyzer, errors.ErrUnsupported)
		}
		if err := errors.Join(checkBleveFields(f.Children), checkBleveFields(f.Multi)); err != nil {
			return err
		}
	}
	return nil
}

// remote is an engine in another process. A request is named after the method, and has its arguments.
// The process reads the workload's files when it opens an index, and ends at any error.
type remote struct{ child *child }

type arguments = map[string]any

func (r remote) call(verb string, request arguments, reply any) error {
	request["verb"] = verb
	return r.child.ask(request, reply)
}

func (r remote) open(dir string, w *workload, plan string) error {
	fields, err := peerFields(w.config)
	if err != nil {
		return err
	}
	var lanes []string
	for _, lane := range w.lanes {
		lanes = append(lanes, lane.path)
	}
	return r.call("open", arguments{"dir": dir, "fields": fields, "lanes": lanes, "sample": w.sample.path, "plan": plan}, &struct{}{})
}

func (r remote) load(share int) error { return r.call("load", arguments{"share": share}, &struct{}{}) }
func (r remote) get(check bool) error { return r.call("get", arguments{"check": check}, &struct{}{}) }
func (r remote) close() error         { return r.call("close", arguments{}, &struct{}{}) }

func (r remote) cycle(least time.Duration) (int, error) {
	var reply struct{ Rounds int }
	err := r.call("cycle", arguments{"mark": markField, "milliseconds": least.Milliseconds()}, &reply)
	return reply.Rounds, err
}

func (r remote) count(terms []term) (c census, err error) {
	err = r.call("count", arguments{"terms": append([]term{}, terms...)}, &c)
	return c, err
}
