package allocation

import (
	"fmt"
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/replication"
)

// relieve moves a copy off a node that has more than its limit.
func (l *layout) relieve(s *shard) {
	if s.Closed || s.moving() || !l.serves(s, s.Primary) {
		return
	}
	for _, id := range slices.Backward(s.Copies) {
		if !l.serves(s, id) || l.crowded(s, meta.NodeOf(id)) == nil {
			continue
		}
		if to := l.best(s, false); to != nil {
			s.move(id, to)
		}
		return
	}
}

// crowded says why a node that is up has no room for a copy of a shard, which is not in the loads.
func (l *layout) crowded(s *shard, node string) *Refusal {
	return s.limit(l.loads[node].ofIndex[s.UUID], l.loads[node].copies)
}

func (s *shard) move(id replication.ID, to *meta.Member) {
	s.Group, s.Leaving = s.With(meta.NewCopy(to.ID)), id
}

func (s *shard) moving() bool { return s.Leaving != "" || len(s.Copies) > s.wanted }

// settled reports whether the copies that [SettledSetting] waits for serve. Those that move or are closed do not count.
func (l *layout) settled() bool {
	mode := strings.ToLower(l.Setting(SettledSetting))
	for _, r := range l.indices {
		for i, all := 0, l.Placements[r.UUID]; i < len(all) && !r.Closed && mode != "always"; i++ {
			p := &all[i]
			if p.Leaving == "" && len(l.Serving(p)) < len(p.Copies) && (mode != "indices_primaries_active" || !l.Serves(p, p.Primary)) {
				return false
			}
		}
	}
	return true
}

// rebalance moves a copy if that makes the loads more even. Each move lowers the sum of their squares, so moving ends.
func (l *layout) rebalance(s *shard) {
	to := l.best(s, false)
	for _, id := range slices.Backward(s.Copies) {
		if to != nil && l.serves(s, id) && l.evens(s, id, to) && l.pinned(s, id) == nil {
			s.move(id, to)
			return
		}
	}
}

// evens reports whether a copy that serves would make the loads more even on another node.
func (l *layout) evens(s *shard, id replication.ID, to *meta.Member) bool {
	return l.loads[meta.NodeOf(id)].weight(s.UUID) > l.loads[to.ID].weight(s.UUID)
}

// pinned says why a copy may not move for the sake of balance.
func (l *layout) pinned(s *shard, id replication.ID) *Refusal {
	mode, key := s.mode("rebalance.enable")
	switch most := l.cluster.number(MovesSetting, defaultMoves); {
	case mode == "none" || mode == "primaries" && id != s.Primary || mode == "replicas" && id == s.Primary:
		return refuse("enable", "[%s] is [%s]", key, mode)
	case s.Closed:
		return refuse("index_closed", "the index is closed")
	case s.moving():
		return refuse("rebalance_only_when_active", "a copy of the shard is moving already")
	case most >= 0 && l.moves >= most:
		return &Refusal{"concurrent_rebalance", fmt.Sprintf("%d copies are moving, which [%s] limits", l.moves, MovesSetting), most > 0}
	}
	return nil
}
