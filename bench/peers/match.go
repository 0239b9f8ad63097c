package main

import (
	"errors"
	"fmt"
	"log"
	"slices"
	"time"
)

// match is our side against at most one peer, on one workload.
type match struct {
	*writeSuite
	w     *workload
	sides []*contestant // ours first
}

func (s *writeSuite) newMatch(w *workload, ourPlan, peer string, start func(*writeSuite) (*contestant, error)) (*match, error) {
	m := &match{s, w, []*contestant{newOurContestant(s.ctx, ourPlan)}}
	if slices.Contains(s.Peers, peer) {
		side, err := start(s)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", peer, err)
		}
		m.sides = append(m.sides, side)
	}
	return m, nil
}

func (m *match) close() (err error) {
	for _, side := range m.sides {
		err = errors.Join(err, side.closeIndex(), side.finish())
	}
	return err
}

func (c *contestant) closeIndex() error {
	if c.dir == "" {
		return nil
	}
	c.dir = ""
	return c.close()
}

// reopen opens a side's index anew, or an empty one.
func (m *match) reopen(side *contestant, plan string, empty bool) error {
	dir := side.dir
	err := side.closeIndex()
	if err == nil && empty {
		dir, err = m.emptyDir(side.name + "-index")
	}
	if err == nil {
		err = side.open(dir, m.w, plan)
	}
	if err == nil {
		side.dir = dir
		awaitIdle(side.pid)
	}
	return err
}

// play loads the indices, and runs the other cases on what the last loads have left.
// The whole corpus has all cases, and a part only those with a peer.
func (m *match) play(load string, whole bool) error {
	if err := m.compareLoads(load + "/" + m.w.name); err != nil {
		return err
	}
	if err := m.compareContents(true); err != nil {
		return err
	}
	if name := "get/" + m.w.name; m.wants(name) && (whole || len(m.sides) > 1) {
		if err := m.compareGets(name); err != nil {
			return err
		}
	}
	if name := "nrt/" + m.w.name; m.wants(name) && whole {
		if err := m.compareCycles(name); err != nil {
			return err
		}
		return m.compareContents(false)
	}
	return nil
}

// trial is one run of a side. It returns the cost of so many operations.
type trial func(side *contestant) (c cost, operations int, err error)

// fastest tries all plans in turn until the side is warm, and returns the fastest of the last turn.
// The first turn of a side that warms up never decides.
func (m *match) fastest(side *contestant, plans []string, try func(plan string) (cost, int, error)) (best string, err error) {
	if len(plans) == 1 && side.warmup == 0 {
		return plans[0], nil
	}
	var times []time.Duration
	for turn, start := 0, time.Now(); turn == 0 || side.warmup > 0 && (turn == 1 || time.Since(start) < side.warmup); turn++ {
		times = nil
		for _, plan := range plans {
			c, operations, err := try(plan)
			if err != nil {
				return "", fmt.Errorf("%s (%s): %w", side.name, plan, err)
			}
			times = append(times, c.wall/time.Duration(operations))
		}
	}
	for i, plan := range plans {
		log.Printf("  trying %s (%s): %v", side.name, plan, times[i])
	}
	return plans[slices.Index(times, slices.Min(times))], nil
}

// race runs the sides in turn, each once the one before is idle, and prints the row.
func (m *match) race(name string, unit time.Duration, run trial) error {
	costs, after := make([][]cost, len(m.sides)), make([][]time.Duration, len(m.sides))
	var timers []timer
	for i, side := range m.sides {
		timers = append(timers, func() (time.Duration, error) {
			c, operations, err := run(side)
			if err != nil {
				return 0, fmt.Errorf("%s: %s: %w", name, side.name, err)
			}
			costs[i], after[i] = append(costs[i], c), append(after[i], awaitIdle(side.pid))
			return c.wall / time.Duration(operations), nil
		})
	}
	var times []time.Duration
	profile := name
	if len(m.sides) > 1 {
		profile += "/" + m.sides[1].name
	}
	if err := m.profiled(profile, func() (err error) {
		times, err = alternate(m.Runs, timers...)
		return err
	}); err != nil {
		return err
	}
	for i, side := range m.sides {
		log.Printf("  %s, a run of %s: %v; then %.2f s of CPU until idle", name, side.name, medianCost(costs[i]), median(after[i]).Seconds())
	}
	r := row{Suite: "write", Case: name, Peer: "none", Unit: "us", Ours: float64(times[0]) / float64(unit)}
	if unit == time.Second {
		r.Unit = "s"
	}
	if len(m.sides) > 1 {
		r.Peer, r.Theirs, r.Ratio = m.sides[1].name, float64(times[1])/float64(unit), float64(times[1])/float64(times[0])
	}
	return m.print(r)
}

func (m *match) load(side *contestant, plan string, share int) (c cost, operations int, err error) {
	if err = m.reopen(side, plan, true); err == nil {
		c, err = timeWork(side.pid, func() error { return side.load(share) })
	}
	return c, 1, err
}

// compareLoads loads each side just once if the case is not wanted.
func (m *match) compareLoads(name string) (err error) {
	const trialBytes = 100e6 // of a load that only warms up, or tries a plan
	plans := map[*contestant]string{}
	for _, side := range m.sides {
		if m.wants(name) {
			plans[side], err = m.fastest(side, side.loadPlans, func(plan string) (cost, int, error) {
				return m.load(side, plan, max(int(m.w.bytes/trialBytes), 1))
			})
		} else {
			_, _, err = m.load(side, side.loadPlans[0], 1)
			awaitIdle(side.pid)
		}
		if err != nil {
			return err
		}
	}
	if !m.wants(name) {
		return nil
	}
	return m.race(name, time.Second, func(side *contestant) (cost, int, error) { return m.load(side, plans[side], 1) })
}

func (m *match) compareGets(name string) error {
	run := func(side *contestant) (cost, int, error) {
		c, err := timeWork(side.pid, func() error { return side.get(false) })
		return c, m.w.sample.len(), err
	}
	for _, side := range m.sides {
		for start := time.Now(); time.Since(start) < side.warmup/4; {
			if _, _, err := run(side); err != nil {
				return err
			}
		}
	}
	return m.race(name, time.Microsecond, run)
}

func (m *match) compareCycles(name string) error {
	run := func(side *contestant) (c cost, rounds int, err error) {
		c, err = timeWork(side.pid, func() (err error) {
			rounds, err = side.cycle(m.Least)
			return err
		})
		return c, rounds, err
	}
	for _, side := range m.sides {
		if side.cyclePlans == nil {
			continue
		}
		plan, err := m.fastest(side, side.cyclePlans, func(plan string) (cost, int, error) {
			if err := m.reopen(side, plan, false); err != nil {
				return cost{}, 0, err
			}
			return run(side)
		})
		if err == nil {
			err = m.reopen(side, plan, false)
		}
		if err != nil {
			return err
		}
	}
	return m.race(name, time.Microsecond, run)
}

// compareContents checks the number of documents, the counts of terms, and perhaps the sample's sources.
func (m *match) compareContents(sources bool) error {
	var ours census
	for i, side := range m.sides {
		c, err := side.count(m.w.terms)
		if err == nil && sources {
			err = side.get(true)
		}
		size, sizeErr := dirSize(side.dir)
		if err := errors.Join(err, sizeErr); err != nil {
			return fmt.Errorf("%s: %w", side.name, err)
		}
		if c.Documents != m.w.documents {
			return fmt.Errorf("%s has %d documents, not %d; are the ids unique?", side.name, c.Documents, m.w.documents)
		}
		if i == 0 {
			ours = c
		}
		for j, t := range m.w.terms {
			if c.Matches[j] == 0 && i == 0 || c.Matches[j] != ours.Matches[j] && (side.sameTokens || !t.analysed) {
				return fmt.Errorf("%s:%q has %d matches in %s, and %d in ours", t.Field, t.Text, c.Matches[j], side.name, ours.Matches[j])
			}
		}
		log.Printf("  %s holds what it should, in %d segments and %.1f MB", side.name, c.Segments, float64(size)/1e6)
	}
	return nil
}
