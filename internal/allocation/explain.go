package allocation

import (
	"cmp"
	"slices"
	"time"

	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/replication"
)

// Wanted returns how many copies each shard of an index should have.
func Wanted(s *meta.State, x *meta.Index) int {
	if x.Config.Settings["index.auto_expand_replicas"] == nil {
		return 1 + x.Replicas()
	}
	return rulesIn(s, x).wanted
}

// Complete reports whether a shard has all the copies that it should, and all serve. Only then is other data of it of no use.
func Complete(s *meta.State, x *meta.Index, p *meta.Placement) bool {
	return len(s.Serving(p)) >= max(len(p.Copies), Wanted(s, x))
}

// Unsuited says, by the id of each node that a filter rules out, why the copies of an index have to leave it.
func Unsuited(s *meta.State, x *meta.Index) map[string]*Refusal { return rulesIn(s, x).unsuited }

// Delay returns how long a node may be away before its replicas of an index are made again.
func Delay(s *meta.State, x *meta.Index) time.Duration { return rulesIn(s, x).delay }

func rulesIn(s *meta.State, x *meta.Index) *rules {
	return rulesOf(x, settingsOf(clusterPrefix, s.Persistent, s.Transient), s.UpMembers())
}

// around returns a shard, and the layout of all others.
func around(s *meta.State, x *meta.Index, number int, now time.Time) (*layout, *shard) {
	l := layoutOf(s, now)
	one := &shard{rulesOf(x, l.cluster, l.up), *s.Placement(x.UUID, number)}
	l.count(one, -1)
	return l, one
}

// Explain says, for the id of each node that is up, why it may not take a further copy of a shard, or has nil.
// For a shard that has no primary yet, that is the copy in question.
func Explain(s *meta.State, x *meta.Index, number int, now time.Time) map[string]*Refusal {
	l, one := around(s, x, number, now)
	refusals := map[string]*Refusal{}
	for _, m := range l.up {
		refusals[m.ID] = l.refusal(one, m, one.Primary == "")
	}
	return refusals
}

// ExplainLeaving says why the copy on a node that is up has to leave it, or returns nil.
func ExplainLeaving(s *meta.State, x *meta.Index, number int, node string, now time.Time) *Refusal {
	l, one := around(s, x, number, now)
	return cmp.Or(one.unsuited[node], l.crowded(one, node))
}

// ExplainBalance says why a copy that serves is not moved for the sake of balance, if anything forbids that,
// and on which nodes it would make the loads more even.
func ExplainBalance(s *meta.State, x *meta.Index, number int, id replication.ID, now time.Time) (refusal *Refusal, better map[string]bool) {
	l, one := around(s, x, number, now)
	better = map[string]bool{}
	for _, m := range l.up {
		better[m.ID] = l.evens(one, id, m)
	}
	if !l.settled() {
		return refuse("cluster_rebalance", "some copies do not serve, which [%s] waits for", SettledSetting), better
	}
	return l.pinned(one, id), better
}

// NoteAddedReplicas records, for the indices that want more replicas than in the state before, that this is why they lack some.
func NoteAddedReplicas(old, next *meta.State, now time.Time) {
	for name, x := range next.Indices {
		was := old.Indices[name]
		if was == nil || was == x || was.UUID != x.UUID || Wanted(next, x) <= Wanted(next, was) {
			continue
		}
		all := slices.Clone(next.Placements[x.UUID])
		for i := range all {
			all[i].Loss, all[i].Since = "REPLICA_ADDED", now
		}
		next.Placements[x.UUID] = all
	}
}
