package main

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"
)

func tinyWorkload(t *testing.T) (*writeSuite, *workload) {
	c := &corpus{name: "tiny", settled: []byte(`{"mappings":{"properties":{"body":{"type":"text"},"tag":{"type":"keyword"}}}}`)}
	for i := range 100 {
		c.text = fmt.Appendf(c.text, `{"body":"one Word%d more","_id":"%02d","tag":"t%02d"}`+"\n", i%7, i, i)
	}
	s := &writeSuite{
		Least: 20 * time.Millisecond, Duration: 200 * time.Millisecond, Writes: 2000, Searches: 200,
		bench: &bench{options: options{Runs: 1}, ctx: t.Context(), work: t.TempDir(), threads: 2},
	}
	w, err := newWorkload(c, s.work, s.threads, 2*int64(len(c.text)))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := w.close(); err != nil {
			t.Error(err)
		}
	})
	return s, w
}

func TestLanesDetermineTheSample(t *testing.T) {
	_, w := tinyWorkload(t)
	laneOf, latest := map[string]int{}, map[string][]byte{}
	for i, lane := range w.lanes {
		for j := range lane.len() {
			write := lane.at(j)
			if before, ok := laneOf[write.id]; ok && before != i {
				t.Errorf("%s is in two lanes", write.id)
			}
			laneOf[write.id], latest[write.id] = i, write.source
		}
	}
	if w.writes != 250 || w.documents != 200 || len(latest) != 200 || w.sample.len() != 200*mostRepeats {
		t.Errorf("%d writes to %d ids, reported as %d", w.writes, len(latest), w.documents)
	}
	for i := range w.sample.len() {
		if doc := w.sample.at(i); !bytes.Equal(doc.source, latest[doc.id]) {
			t.Errorf("%s ends as %s, not %s", doc.id, latest[doc.id], doc.source)
		}
	}
}

func TestOurSideRunsEveryCase(t *testing.T) {
	s, w := tinyWorkload(t)
	for _, run := range []func(*workload) error{s.againstLucene, s.againstBleve} {
		if err := run(w); err != nil {
			t.Error(err)
		}
	}
	all, err := s.measureSoak(w)
	if err != nil {
		t.Fatal(err)
	}
	for _, series := range all {
		if series.values[periods-1] <= 0 {
			t.Errorf("%s: %v", series.name, series.values)
		}
	}
}

func TestWrongContentsFailTheRun(t *testing.T) {
	s, w := tinyWorkload(t)
	w.lanes[0].places = w.lanes[0].places[:w.lanes[0].len()] // without its last write, an overwrite
	if err := s.againstLucene(w); err == nil || !strings.Contains(err.Error(), "has the source") {
		t.Errorf("a lost write gives %v", err)
	}
}

func TestFlatAllowsSpikesButNoLeak(t *testing.T) {
	for values, want := range map[[periods]float64]bool{
		{50, 60, 80, 95, 70, 90, 70, 300, 60, 95}:          true,
		{110, 120, 130, 140, 150, 160, 170, 180, 190, 200}: false,
	} {
		if s := (series{values: values, slack: 8}); s.flat() != want {
			t.Errorf("%v: flat is %t", values, !want)
		}
	}
}
