package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"text/tabwriter"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	periods = 10
	// soakBatch is how many overwrites share a call.
	soakBatch = 20
	// allowedGrowth is the factor by which a series may rise, beyond its slack, and still be flat.
	allowedGrowth = 1.25
)

// series is a figure for each period of the soak.
type series struct {
	name string
	// slack is a rise too small to mean anything.
	slack  float64
	values [periods]float64
}

// flat compares the median of the last three periods with that of the three before the middle.
func (s *series) flat() bool {
	medianUpTo := func(end int) float64 { return slices.Sorted(slices.Values(s.values[end-3 : end]))[1] }
	return medianUpTo(periods) <= medianUpTo(periods/2)*allowedGrowth+s.slack
}

// gauge is a series of the means of its readings.
type gauge struct {
	series
	read func() (float64, error)
}

func gauges(ours *ourEngine, dir string) []*gauge {
	const mebibyte = 1 << 20
	return []*gauge{
		{series{name: "live heap, MiB", slack: 8}, func() (float64, error) {
			samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
			metrics.Read(samples)
			return float64(samples[0].Value.Uint64()) / mebibyte, nil
		}},
		{series{name: "anonymous resident, MiB", slack: 8}, func() (float64, error) {
			return float64(anonymousMemory(os.Getpid())) / mebibyte, nil
		}},
		{series{name: "disk, MiB", slack: 8}, func() (float64, error) {
			size, err := dirSize(dir)
			return float64(size) / mebibyte, err
		}},
		{series{name: "open files", slack: 4}, func() (float64, error) {
			files, err := os.ReadDir("/proc/self/fd")
			return float64(len(files)), err
		}},
		{series{name: "mappings", slack: 4}, func() (float64, error) {
			maps, err := os.ReadFile("/proc/self/maps")
			return float64(bytes.Count(maps, []byte("\n"))), err
		}},
		{series{name: "goroutines", slack: 4}, func() (float64, error) { return float64(runtime.NumGoroutine()), nil }},
		{series{name: "segments", slack: 4}, func() (float64, error) { return float64(ours.segments()), nil }},
	}
}

// schedule is the time of a soak.
type schedule struct {
	start  time.Time
	period time.Duration
}

// keep calls work at a fixed rate, but at least once a period. It catches up after a delay, and gives
// work the time at which it was due, so that a stall counts for every call that it holds up.
func (s schedule) keep(ctx context.Context, perSecond float64, work func(period int, due time.Time) error) error {
	calls := max(int(perSecond*s.period.Seconds()), 1)
	for i := range periods * calls {
		due := s.start.Add(s.period / time.Duration(calls) * time.Duration(i))
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(time.Until(due)):
		}
		if err := work(i/calls, due); err != nil {
			return err
		}
	}
	return nil
}

// tail fills a series with the 99th percentile of work's milliseconds.
func (s schedule) tail(ctx context.Context, into *series, perSecond float64, work func() error) error {
	var times [periods][]float32
	err := s.keep(ctx, perSecond, func(period int, due time.Time) error {
		err := work()
		times[period] = append(times[period], float32(time.Since(due).Seconds()*1000))
		return err
	})
	for i := 0; i < periods && err == nil; i++ {
		slices.Sort(times[i])
		into.values[i] = float64(times[i][int(math.Ceil(0.99*float64(len(times[i]))))-1])
	}
	return err
}

func (s schedule) watch(ctx context.Context, gauges []*gauge) error {
	var readings [periods]float64
	return s.keep(ctx, 3, func(period int, _ time.Time) error {
		readings[period]++
		for _, g := range gauges {
			value, err := g.read()
			if err != nil {
				return err
			}
			g.values[period] += (value - g.values[period]) / readings[period]
		}
		return nil
	})
}

// soak fails unless every series stays flat.
func (s *writeSuite) soak(w *workload) error {
	all, err := s.measureSoak(w)
	if err != nil {
		return err
	}
	out := os.Stdout
	if s.JSON {
		out = os.Stderr
	}
	if err := printSeries(out, all); err != nil {
		return err
	}
	for _, series := range all {
		if !series.flat() {
			err = errors.Join(err, fmt.Errorf("%s: it did not stay flat", series.name))
		}
	}
	return err
}

// measureSoak overwrites and searches a loaded index, with its default durability.
func (s *writeSuite) measureSoak(w *workload) (all []*series, err error) {
	if len(w.terms) == 0 {
		return nil, errors.New("the soak needs a text or a keyword to search")
	}
	ours := &ourEngine{ctx: s.ctx}
	dir, err := s.emptyDir("soak")
	if err == nil {
		err = ours.open(dir, w, durablePlan)
	}
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, ours.close()) }()
	if err := ours.load(1); err != nil {
		return nil, err
	}
	awaitIdle(os.Getpid())
	debug.FreeOSMemory() // of the load, which would hide growth

	writes, searches := &series{name: "p99 of writes, ms", slack: 1}, &series{name: "p99 of searches, ms", slack: 1}
	watched := gauges(ours, dir)
	err = s.profiled("soak", func() error {
		group, ctx := errgroup.WithContext(s.ctx)
		clock := schedule{time.Now(), s.Duration / periods}
		group.Go(func() error { return clock.watch(ctx, watched) })
		group.Go(func() error {
			rng, put := rand.New(rand.NewPCG(3, 4)), ours.writer()
			return clock.tail(ctx, writes, float64(s.Writes)/soakBatch, func() error {
				return put(soakBatch, func(int) write { return write{w.randomWrite(rng).id, w.randomWrite(rng).source} })
			})
		})
		group.Go(func() error {
			rng := rand.New(rand.NewPCG(5, 6))
			return clock.tail(ctx, searches, float64(s.Searches), func() error {
				_, err := ours.search(w.terms[rng.IntN(len(w.terms))])
				return err
			})
		})
		return group.Wait()
	})
	if err != nil {
		return nil, err
	}
	if c, err := ours.count(nil); err != nil || c.Documents != w.documents {
		return nil, errors.Join(err, fmt.Errorf("the soak has left %d documents of %d", c.Documents, w.documents))
	}
	for _, g := range watched {
		all = append(all, &g.series)
	}
	return append(all, writes, searches), nil
}

func (w *workload) randomWrite(rng *rand.Rand) write {
	for {
		if lane := w.lanes[rng.IntN(len(w.lanes))]; lane.len() > 0 {
			return lane.at(rng.IntN(lane.len()))
		}
	}
}

func printSeries(out io.Writer, all []*series) error {
	text := []byte("tenth\t")
	for i := range periods {
		text = fmt.Appendf(text, "%d\t", i+1)
	}
	for _, s := range all {
		text = fmt.Appendf(text, "\n%s\t", s.name)
		for _, value := range s.values {
			text = fmt.Appendf(text, "%.1f\t", value)
		}
		text = append(text, map[bool]string{true: "  flat", false: "  GROWS"}[s.flat()]...)
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', tabwriter.AlignRight)
	_, err := table.Write(append(text, '\n'))
	return errors.Join(err, table.Flush())
}
