// Package allocation answers: which node should hold each copy of each shard?
//
// [Step] is a pure function of the state, apart from the ids that it makes, so any node may run it and store the result
// by compare-and-set. It changes groups only through the methods of replication.Group, which keep every acknowledged write.
// Only a [Command] that accepts the loss of data does otherwise.
package allocation

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/replication"
)

// The defaults of [RecoveriesSetting] and [MovesSetting].
const defaultRecoveries, defaultMoves = 4, 2

// layout is a state with what follows from it.
type layout struct {
	*meta.State
	now     time.Time
	cluster settings
	up      []*meta.Member
	indices []*rules // by priority; then in order of name, and those that are being restored last
	loads   map[string]*load
	moves   int
}

// load counts the copies that are to stay on a node.
type load struct {
	copies, primaries, recovering int
	lacking                       int // of shards that are still to get copies
	ofIndex                       map[string]int
}

// shard is one whose placement is being worked on.
type shard struct {
	*rules
	meta.Placement
}

func layoutOf(s *meta.State, now time.Time) *layout {
	l := &layout{State: s, now: now, cluster: settingsOf(clusterPrefix, s.Persistent, s.Transient), up: s.UpMembers(), loads: map[string]*load{}}
	for _, m := range l.up {
		l.loads[m.ID] = &load{ofIndex: map[string]int{}}
	}
	var all []*meta.Index
	for _, name := range slices.Sorted(maps.Keys(s.Indices)) {
		all = append(all, s.Indices[name])
	}
	for x := range s.Restoring() {
		all = append(all, x)
	}
	for _, x := range all {
		r := rulesOf(x, l.cluster, l.up)
		l.indices = append(l.indices, r)
		for _, p := range s.Placements[r.UUID] {
			l.count(&shard{r, p}, 1)
		}
	}
	slices.SortStableFunc(l.indices, func(a, b *rules) int { return cmp.Compare(b.priority, a.priority) })
	return l
}

// count adds a shard to the loads, or with -1 takes it out.
func (l *layout) count(s *shard, sign int) {
	if s.Leaving != "" {
		l.moves += sign
	}
	for _, id := range s.Copies {
		if n := l.loads[meta.NodeOf(id)]; n != nil && id != s.Leaving {
			if n.copies += sign; len(s.Copies) < s.wanted {
				n.lacking += sign
			}
			if n.ofIndex[s.UUID] += sign; id == s.Primary {
				n.primaries += sign
			} else if !s.IsInSync(id) {
				n.recovering += sign
			}
		}
	}
}

// newShards returns the placements of an index that is to be made.
func newShards(x *meta.Index, origin meta.Origin, now time.Time) []meta.Placement {
	loss := "INDEX_CREATED"
	if origin.Restore != nil {
		loss = "NEW_INDEX_RESTORED"
	}
	return slices.Repeat([]meta.Placement{{Origin: &origin, Loss: loss, Since: now}}, x.Shards())
}

// Step takes the next steps towards every shard having its copies, evenly spread, and reports whether there were any.
func Step(s *meta.State, now time.Time) (changed bool) {
	present := map[string]bool{}
	for _, x := range s.Indices {
		if present[x.UUID] = true; s.Placements[x.UUID] == nil {
			s.Placements[x.UUID], changed = newShards(x, meta.Origin{}, now), true
		}
	}
	for x, j := range s.Restoring() {
		present[x.UUID] = true
		changed = awaitSnapshot(s, x, j.Origin(), now) || changed
	}
	maps.DeleteFunc(s.Placements, func(uuid string, _ []meta.Placement) bool { return !present[uuid] })
	l := layoutOf(s, now)
	for _, step := range []func(*shard){l.lead, l.shed, l.replenish, l.relieve} {
		changed = l.each(step) || changed
	}
	return l.settled() && l.each(l.rebalance) || changed
}

// awaitSnapshot gives an origin to the shards of an index that is being restored: at first, and again to one whose node has gone with it.
func awaitSnapshot(s *meta.State, x *meta.Index, origin meta.Origin, now time.Time) (changed bool) {
	if s.Placements[x.UUID] == nil {
		s.Placements[x.UUID] = newShards(x, origin, now)
		return true
	}
	for number, p := range s.Placements[x.UUID] {
		if p.Origin == nil && !s.Works(&p, p.Primary) {
			p.Origin, changed = &origin, true
			s.Place(x.UUID, number, p)
		}
	}
	return changed
}

// each gives a step every shard, which is out of the loads meanwhile.
func (l *layout) each(step func(*shard)) (changed bool) {
	for _, r := range l.indices {
		all, own := l.Placements[r.UUID], false
		for number, was := range all {
			s := &shard{r, was}
			l.count(s, -1)
			step(s)
			if l.count(s, 1); s.Group.Version == was.Version && s.Leaving == was.Leaving && len(s.Failures) == len(was.Failures) {
				continue
			}
			if !own {
				all, own, changed = slices.Clone(all), true, true
				l.Placements[r.UUID] = all
			}
			all[number] = s.Placement
		}
	}
	return changed
}

func (l *layout) works(s *shard, id replication.ID) bool  { return l.Works(&s.Placement, id) }
func (l *layout) serves(s *shard, id replication.ID) bool { return l.Serves(&s.Placement, id) }

// lead sees to it that a shard has a primary that works, if it can.
func (l *layout) lead(s *shard) {
	switch {
	case l.works(s, s.Primary):
	case s.Origin != nil: // it has had no write
		version, term := s.Group.Version, max(s.Term, 1) // a new history has a later term
		if to := l.best(s, true); to != nil {
			s.Group = replication.NewGroup(meta.NewCopy(to.ID))
			s.Group.Version, s.Term = version+1, term
		} else if s.Primary != "" {
			s.Group = replication.Group{Version: version + 1, Term: term}
		}
	default:
		if heirs := l.Serving(&s.Placement); len(heirs) > 0 {
			l.lose(s, s.Primary)
			s.Group, _ = s.FailOver(slices.MinFunc(heirs, func(a, b replication.ID) int {
				return cmp.Compare(l.loads[meta.NodeOf(a)].primaries, l.loads[meta.NodeOf(b)].primaries)
			}))
		}
	}
}

func (l *layout) lose(s *shard, id replication.ID) {
	if s.Loss, s.Since = "NODE_LEFT", l.now; l.Members[meta.NodeOf(id)].Up() {
		s.Loss = "ALLOCATION_FAILED"
	}
}

// shed removes the copies that have failed, whose node has been away too long, that had better catch up on a disk with room, or that are not needed.
// It leaves a shard without a working primary alone, as any copy may be the last. A closed index waits for its nodes, as it gets no new copy.
func (l *layout) shed(s *shard) {
	if !l.serves(s, s.Primary) {
		return
	}
	for _, id := range s.Copies {
		node := meta.NodeOf(id)
		m, failure := l.Members[node], s.Failures[node]
		if m == nil || failure.Copy == id || !m.Up() && l.now.Sub(m.Left) >= s.delay && !s.Closed || m.Full && !s.IsInSync(id) && l.best(s, false) != nil {
			l.lose(s, id)
			s.Group, _ = s.Without(id)
		} else if failure.Copy != "" && s.IsInSync(id) {
			s.Failures = maps.Clone(s.Failures)
			delete(s.Failures, node)
		}
	}
	ranked := slices.SortedStableFunc(slices.Values(s.Copies), func(a, b replication.ID) int { return slices.Compare(l.rank(s, a), l.rank(s, b)) })
	kept, heir := ranked[:min(s.wanted, len(ranked))], replication.ID("")
	complete := !slices.ContainsFunc(kept, func(id replication.ID) bool { return !l.serves(s, id) })
	for _, id := range ranked[len(kept):] {
		if id == s.Primary && complete && !s.Closed {
			heir = kept[0]
		} else if id != s.Primary && (complete || !l.serves(s, id)) {
			s.Group, _ = s.Without(id)
		}
	}
	if heir != s.Successor && (heir == "" || !slices.Contains(kept, s.Successor)) {
		s.Group = s.HandOver(heir)
	}
	if len(s.Copies) <= s.wanted || !slices.Contains(s.Copies, s.Leaving) {
		s.Leaving = ""
	}
}

// rank is lower for the copies that are better kept.
func (l *layout) rank(s *shard, id replication.ID) []int {
	rank := make([]int, 5)
	for i, worse := range []bool{!l.stays(s, id), !l.works(s, id), !s.IsInSync(id), id != s.Primary} {
		if worse {
			rank[i] = 1
		}
	}
	if n := l.loads[meta.NodeOf(id)]; n != nil {
		rank[4] = n.weight(s.UUID)
	}
	return rank
}

func (l *layout) stays(s *shard, id replication.ID) bool {
	return id != s.Leaving && s.unsuited[meta.NodeOf(id)] == nil
}

// replenish adds the copies that a shard lacks, or that take the place of those that have to go.
func (l *layout) replenish(s *shard) {
	staying := len(slices.DeleteFunc(slices.Clone(s.Copies), func(id replication.ID) bool { return !l.stays(s, id) }))
	for ; staying < s.wanted && l.serves(s, s.Primary) && !s.Closed; staying++ {
		to := l.best(s, false)
		if to == nil {
			return
		}
		s.Group = s.With(meta.NewCopy(to.ID))
	}
}

// weight makes an even spread of each index count for more than that of all copies.
func (n *load) weight(uuid string) int { return n.copies + indexWeight*n.ofIndex[uuid] }

const indexWeight = 2

// best returns the node with the least load that may take a copy, or nil.
// Of equals, a replica takes the one that can take the fewest of the replicas to come, so that none has to move afterwards.
func (l *layout) best(s *shard, primary bool) (best *meta.Member) {
	var least []int
	for _, m := range l.up {
		n := l.loads[m.ID]
		load := []int{n.weight(s.UUID), -n.lacking, n.primaries}
		if primary {
			load[1] = 0
		}
		if (best == nil || slices.Compare(load, least) < 0) && l.refusal(s, m, primary) == nil {
			best, least = m, load
		}
	}
	return best
}

// refusal says why a node may not take a copy of a shard, which is not in the loads.
func (l *layout) refusal(s *shard, m *meta.Member, primary bool) *Refusal {
	n, failure := l.loads[m.ID], s.Failures[m.ID]
	var passing *Refusal
	switch {
	case s.attempts > 0 && failure.Count >= s.attempts:
		return cmp.Or(l.obstacle(s, m, primary), refuse("max_retry", "%d copies have failed on the node [%s], which [%s] limits until POST /_cluster/reroute?retry_failed: %s",
			failure.Count, m.Name, retriesSetting, failure.Reason))
	case l.now.Before(failure.At.Add(min(time.Second<<min(failure.Count, 8)/4, time.Minute))):
		passing = refuse("max_retry", "the last copy on the node [%s] has failed, and another will be tried: %s", m.Name, failure.Reason)
	case !primary && n.recovering >= l.cluster.number(RecoveriesSetting, defaultRecoveries):
		passing = refuse("throttling", "the node [%s] is making %d copies already, which [%s] limits", m.Name, n.recovering, RecoveriesSetting)
	}
	if passing != nil {
		passing.Passing = true
	}
	return cmp.Or(l.obstacle(s, m, primary), s.enabled(primary), passing)
}

// obstacle is the part of a refusal that also holds for a [Command].
func (l *layout) obstacle(s *shard, m *meta.Member, primary bool) *Refusal {
	var own *Refusal
	switch {
	case s.On(m.ID) != "" && !primary:
		return refuse("same_shard", "the node [%s] has a copy of the shard already", m.Name)
	case m.Full:
		own = refuse("disk_threshold", "the disk of the node [%s] is past its watermark", m.Name)
	}
	return cmp.Or(s.unsuited[m.ID], l.crowded(s, m.ID), own)
}
