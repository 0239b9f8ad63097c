package backup

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/internal/allocation"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/parallel"
	"github.com/shardsmith/shardsmith/internal/shards"
)

// MaxAttempts is how often a cluster tries to restore a shard, on one node or another, before the restore fails,
// unless its index says so.
const MaxAttempts = 5

// tend ends the jobs of a cluster that no node would: those whose node has gone, and restores. Every node does so, by compare-and-set.
func (s *Service) tend() {
	const interval = time.Second
	select {
	case <-s.node.Cluster.Joined():
	case <-s.ctx.Done():
	}
	for s.ctx.Err() == nil {
		state, outdated := s.node.Cluster.Watch()
		var later <-chan time.Time
		if len(jobs(state.Jobs).where((*meta.Job).Runs)) > 0 {
			if later = time.After(interval); len(s.settle(state.Clone())) > 0 && !s.storeSettled() {
				parallel.Sleep(s.ctx, interval)
			}
		}
		select {
		case <-outdated:
		case <-later:
		case <-s.ctx.Done():
		}
	}
}

func (s *Service) storeSettled() bool {
	var ended map[*meta.Job]error
	if _, err := s.node.Meta.Update(s.ctx, func(state *meta.State) error { ended = s.settle(state); return nil }); err != nil {
		return false
	}
	for j, err := range ended {
		if err != nil {
			s.logFailure(j, err)
		}
	}
	return true
}

// settle ends the jobs of a state that are over, and returns their outcomes.
func (s *Service) settle(state *meta.State) map[*meta.Job]error {
	ended := map[*meta.Job]error{}
	for _, j := range jobs(state.Jobs).where((*meta.Job).Runs) {
		over, err := false, error(nil)
		if j.Node == "" {
			over, err = finishRestore(state, j)
		} else if over = !state.Members[j.Node].Up() || j.Node == s.node.Info.ID && !s.owns(j.ID); over {
			err = explain(fmt.Errorf("the node [%s], which was in charge of it, has stopped or been cut off", nameOf(state, j.Node)), "snapshot_exception", subject(j))
		}
		if over {
			ended[j] = err
			jobs(state.Jobs).end(j.ID, err)
		}
	}
	return ended
}

func (s *Service) owns(id string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.own[id]
}

func nameOf(state *meta.State, node string) string {
	if m := state.Members[node]; m != nil {
		return m.Name
	}
	return node
}

// finishRestore adds the indices of a restore to the state if all are whole, or says why they never will be.
func finishRestore(state *meta.State, j *meta.Job) (over bool, err error) {
	whole := true
	for _, x := range j.Indices {
		explained := false
		for number, p := range state.Placements[x.UUID] {
			if state.Serves(&p, p.Primary) {
				continue
			}
			obstacle := repeatedFailure(state, &p, cmp.Or(allocation.Attempts(x), MaxAttempts))
			if whole = false; obstacle == "" && p.Primary == "" && !explained {
				obstacle, explained = lastingRefusal(allocation.Explain(state, x, number, time.Now())), true
			}
			if obstacle != "" {
				return true, restoreError(j, "shard [%d] of index [%s] %s", number, x.Name, obstacle)
			}
		}
	}
	if !whole {
		return false, nil
	}
	if err := addRestored(state.Clone(), j); err != nil { // after which a state is of no use
		return true, err
	}
	return true, addRestored(state, j)
}

func repeatedFailure(state *meta.State, p *meta.Placement, most int) string {
	attempts, last := 0, ""
	for node, f := range p.Failures {
		if attempts += f.Count; f.At.After(p.Failures[last].At) {
			last = node
		}
	}
	if attempts < most {
		return ""
	}
	return fmt.Sprintf("has failed %d times, last on the node [%s]: %s", attempts, nameOf(state, last), p.Failures[last].Reason)
}

func lastingRefusal(refusals map[string]*allocation.Refusal) string {
	reasons := map[string]bool{}
	for _, refusal := range refusals {
		if refusal == nil || refusal.Passing {
			return ""
		}
		reasons[refusal.Reason] = true
	}
	return "cannot be allocated on any node: " + strings.Join(slices.Sorted(maps.Keys(reasons)), "; ")
}

// awaitRestore returns once a cluster's restore has ended, every node knows, and its primaries are open.
func (j *Job) awaitRestore(ctx context.Context) error {
	s := j.service
	ended, err := s.await(ctx, j.ID, hasEnded)
	if err != nil {
		return err
	}
	state := s.node.Meta.State()
	_, _ = s.node.Meta.Update(ctx, func(*meta.State) error { return nil }) // a node that is not reached polls
	if ended != nil {
		return errorOf(ended)
	}
	for _, x := range j.Indices {
		if state.Placements[x.UUID] == nil {
			return restoreError(j.Job, "index [%s] has been deleted, or could not be restored", x.Name)
		}
	}
	return s.onPrimaries(ctx, s.locate(j.Indices), func(ctx context.Context, node string, ids []shards.ID) error {
		var all []Recovery
		err := s.askRecoveries(ctx, node, &ids, &all)
		if err == nil && slices.ContainsFunc(all, func(r Recovery) bool { return !r.Open }) {
			return shards.Elsewhere("it is not open yet")
		}
		return err
	})
}
