package promote

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/internal/parallel"
)

// The pause between two looks at the cluster starts short, for small indices, and grows.
const (
	firstPause   = 25 * time.Millisecond
	longestPause = time.Second
)

// advance is how far an index has come in a stage.
type advance struct {
	ready       bool
	started     int // shard copies
	done, total int64
}

// await returns when every index has finished a stage, or has failed, or none has advanced for
// p.Timeout.
func (p *promotion) await(ctx context.Context, stage Stage, restores []*restore) error {
	advances := make([]advance, len(restores))
	lastChange := time.Now()
	for pause := firstPause; ; pause = min(pause*5/4, longestPause) {
		var waiting []string
		sum := Progress{Stage: stage}
		for i, r := range restores {
			if !advances[i].ready {
				a, err := p.look(ctx, stage, r)
				if err != nil {
					return err
				}
				if a != advances[i] {
					advances[i], lastChange = a, time.Now()
				}
			}
			if !advances[i].ready {
				waiting = append(waiting, r.Name)
			}
			sum.Done, sum.Total = sum.Done+advances[i].done, sum.Total+advances[i].total
		}
		if sum.Total > 0 {
			p.Progress(sum)
		}
		if len(waiting) == 0 {
			return nil
		}
		if time.Since(lastChange) > p.Timeout {
			return fmt.Errorf("%s %s has made no progress for %s; the cluster carries on, and running this again takes it up "+
				"(GET /_cluster/allocation/explain may tell why)", stage, strings.Join(waiting, ", "), p.Timeout)
		}
		if err := parallel.Sleep(ctx, pause); err != nil {
			return err
		}
	}
}

func (p *promotion) look(ctx context.Context, stage Stage, r *restore) (a advance, err error) {
	if a.done, a.total, err = p.hiddenRestore(ctx, r.Name); err != nil || a.total > 0 {
		return a, err
	}
	copies, err := p.readCopies(ctx, r.Name)
	if err != nil {
		return a, err
	}
	if r.own && slices.ContainsFunc(copies, shardCopy.isLost) {
		return a, fmt.Errorf("%s: %w", r.Name, errPrimaryLost)
	}
	if stage == Restoring {
		a.ready, err = p.primariesReady(ctx, r, copies)
	} else {
		a.ready, err = p.replicasReady(ctx, r, copies)
	}
	if err != nil {
		return a, err
	}
	for _, c := range copies {
		if c.Primary != (stage == Restoring) || c.Shard >= len(r.manifest.Shards) || a.ready && !c.isStarted() {
			continue
		}
		size := r.manifest.Shards[c.Shard].Bytes
		if a.total += size; c.isStarted() {
			a.started, a.done = a.started+1, a.done+size
		}
	}
	if !a.ready {
		var underWay int64
		underWay, err = p.bytesUnderWay(ctx, r.Name, stage == Restoring)
		a.done = min(a.done+underWay, a.total)
	}
	return a, err
}

// primariesReady reports whether all primaries have started. A restore can be accepted and still
// fail for a shard, which then stays unassigned for good.
func (p *promotion) primariesReady(ctx context.Context, r *restore, copies []shardCopy) (bool, error) {
	pending := slices.DeleteFunc(slices.Clone(copies), func(c shardCopy) bool { return !c.Primary || c.isStarted() })
	busy := slices.ContainsFunc(pending, shardCopy.isRecovering)
	for _, c := range pending {
		if c.isRecovering() || busy && !c.isSuspect() {
			continue // most likely waiting for its turn
		}
		if reason, err := p.obstacle(ctx, r.Name, c); err != nil {
			return false, err
		} else if reason != "" {
			return false, fmt.Errorf("%w: shard %d of %s: %s", errBadRestore, c.Shard, r.Name, reason)
		}
	}
	return len(copies) > 0 && len(pending) == 0, nil
}

// replicasReady reports whether every replica has started for which the cluster has a place.
func (p *promotion) replicasReady(ctx context.Context, r *restore, copies []shardCopy) (bool, error) {
	pending := slices.DeleteFunc(slices.Clone(copies), shardCopy.isStarted)
	if slices.ContainsFunc(pending, func(c shardCopy) bool { return c.Primary || c.isRecovering() }) {
		return false, nil
	}
	var reason string
	for _, c := range pending {
		var err error
		if reason, err = p.obstacle(ctx, r.Name, c); reason == "" {
			return false, err
		}
		if c.Unassigned.Failures > 0 {
			return false, fmt.Errorf("a replica of shard %d of %s has failed: %s", c.Shard, r.Name, reason)
		}
	}
	r.Replicas, r.UnassignedReplicas = len(copies)-len(pending)-len(r.manifest.Shards), len(pending)
	if len(pending) > 0 {
		p.note("%s is yellow: the cluster has no place for %d of its %d replica shards, so they were not waited for: %s",
			r.Name, len(pending), len(pending)+r.Replicas, reason)
	}
	return true, nil
}
