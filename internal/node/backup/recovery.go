package backup

import (
	"context"
	"slices"
	"time"

	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/names"
	"github.com/shardsmith/shardsmith/internal/parallel"
	"github.com/shardsmith/shardsmith/internal/shards"
)

// The types of recovery.
const (
	FromSnapshot = "SNAPSHOT"
	FromPeer     = "PEER"
	FromNothing  = "EMPTY_STORE"
	FromDisk     = "EXISTING_STORE"
)

// Recovery says how a copy of a shard has come to be open, or how far it is.
type Recovery struct {
	Index   string
	Shard   int
	Primary bool
	// Node is nil while a restore waits for one.
	Node *meta.Member
	Type string
	// From is set for one from a snapshot, and Peer for one from a peer, unless that is the primary no longer.
	From *Source
	Peer *meta.Member
	// Stopped is zero while it is under way.
	Started, Stopped time.Time
	Open             bool
	// Files and Bytes are the copy's size. What was on the disk already counts as reused, and is not copied.
	Files, Bytes             int64
	CopiedFiles, CopiedBytes int64
	// Operations counts the writes that a peer has sent to bring it into sync.
	Operations int64
}

// Source is an index of a snapshot. UUID is that of the index that it becomes.
type Source struct{ Repository, Snapshot, Index, UUID string }

// restoreOf describes a shard of a restore that has not begun.
func restoreOf(j *meta.Job, at, shard int) Recovery {
	source := &j.Manifest.Indices[at]
	return Recovery{
		Type: FromSnapshot, From: &Source{j.Repository, j.Manifest.Snapshot, source.Name, j.Indices[at].UUID},
		Started: j.Started, Files: int64(j.Files[at][shard]), Bytes: source.Shards[shard].Bytes,
	}
}

// recoveriesHere describes the node's copies of some shards. One of which it knows nothing has no type.
func (s *Service) recoveriesHere(ctx context.Context, ids *[]shards.ID, all *[]Recovery) error {
	host := s.node.Host()
	for _, id := range *ids {
		s.mu.Lock()
		f := s.fillings[id]
		s.mu.Unlock()
		stats, _ := host.Stats(ctx, id) // which are empty if it is being restored, deleted, closed or red
		r, open := Recovery{Started: stats.Opened, Stopped: stats.Opened}, !stats.Opened.IsZero()
		if f != nil {
			if restored := f.recovery(id.Shard); stats.Fresh || !stats.Opened.After(restored.Stopped) {
				r = restored
			}
		}
		switch in := host.Intake(id); {
		case !in.Last.IsZero():
			r = Recovery{
				Type: FromPeer, Started: in.Opened, Stopped: in.Last, Operations: in.Operations,
				Files: in.Files, CopiedFiles: in.Files, Bytes: in.Bytes, CopiedBytes: in.CopiedBytes,
			}
		case r.Type != "" || !open:
		case stats.Fresh:
			r.Type = FromNothing
		default:
			r.Type, r.Files, r.Bytes = FromDisk, int64(len(stats.Segments)), stats.SegmentBytes
		}
		r.Open = open
		*all = append(*all, r)
	}
	return context.Cause(ctx)
}

// inquiry is a copy, with what the state says of its recovery.
type inquiry struct {
	Recovery
	id shards.ID
	// underWay says that it has not ended, whatever its node says.
	underWay bool
}

// Recoveries describes the copies of some indices, and the shards that are being restored. If an index is named
// that is missing because its restore has failed, the error is that of the restore.
func (s *Service) Recoveries(ctx context.Context, expressions []string, sel meta.Selection) ([]Recovery, error) {
	// The jobs are read first, so that an index that is added meanwhile is not missed.
	all, state := s.jobs(), s.node.Meta.State()
	members := map[string]*meta.Member{}
	for _, m := range s.node.Members(state) {
		members[m.ID] = m
	}
	var asked []inquiry
	others, underWay := slices.Clone(expressions), map[string]bool{}
	for _, j := range all.where(func(j *meta.Job) bool { return j.Kind == meta.Restoring }) {
		for at, name := range j.Names {
			fits := func(pattern string) bool { return pattern == "_all" || names.Fits(pattern, name) }
			switch {
			case len(expressions) > 0 && !slices.ContainsFunc(expressions, fits):
			case j.Runs():
				asked, underWay[name] = append(asked, restoring(state, members, j, at)...), true
				others = slices.DeleteFunc(others, func(other string) bool { return other == name })
			case state.Indices[name] == nil && slices.Contains(expressions, name):
				return nil, errorOf(j)
			}
		}
	}
	if len(others) > 0 || len(expressions) == 0 {
		indices, err := state.Resolve(others, sel)
		if err != nil {
			return nil, err
		}
		for _, x := range indices {
			if !x.Closed && !underWay[x.Name] {
				asked = append(asked, s.copiesOf(state, members, x)...)
			}
		}
	}
	return s.inquire(ctx, asked)
}

func restoring(state *meta.State, members map[string]*meta.Member, j *meta.Job, at int) (all []inquiry) {
	x := j.Indices[at]
	for number := range x.Shards() {
		r, node := restoreOf(j, at, number), j.Node
		if p := state.Placement(x.UUID, number); p != nil {
			if node = meta.NodeOf(p.Primary); p.Origin == nil {
				r.CopiedFiles, r.CopiedBytes = r.Files, r.Bytes
			}
		}
		r.Index, r.Shard, r.Primary, r.Node = x.Name, number, true, members[node]
		all = append(all, inquiry{r, shards.ID{Index: x.UUID, Shard: number}, true})
	}
	return all
}

func (s *Service) copiesOf(state *meta.State, members map[string]*meta.Member, x *meta.Index) (all []inquiry) {
	for number := range x.Shards() {
		id, p := shards.ID{Index: x.UUID, Shard: number}, state.Placement(x.UUID, number)
		if p == nil {
			all = append(all, inquiry{Recovery{Index: x.Name, Shard: number, Primary: true, Node: members[s.node.Info.ID]}, id, false})
			continue
		}
		for _, held := range p.Copies {
			r := Recovery{Index: x.Name, Shard: number, Primary: held == p.Primary, Node: members[meta.NodeOf(held)]}
			if !r.Primary {
				r.Peer = members[meta.NodeOf(p.Primary)]
			}
			if !p.IsInSync(held) {
				r.Type, r.Started = FromPeer, time.Now()
			}
			if state.Works(p, held) {
				all = append(all, inquiry{r, id, r.Type != ""})
			}
		}
	}
	return all
}

// inquire asks each node about its copies. Of those that it says nothing about, only the ones under way are kept.
func (s *Service) inquire(ctx context.Context, asked []inquiry) ([]Recovery, error) {
	var nodes []string
	places := map[string][]int{}
	for i, q := range asked {
		if q.Node == nil {
			continue
		}
		if places[q.Node.ID] == nil {
			nodes = append(nodes, q.Node.ID)
		}
		places[q.Node.ID] = append(places[q.Node.ID], i)
	}
	_ = parallel.SideBySide(len(nodes), func(n int) error { // a node that has gone says nothing
		var ids []shards.ID
		for _, i := range places[nodes[n]] {
			ids = append(ids, asked[i].id)
		}
		var told []Recovery
		err := s.askRecoveries(ctx, nodes[n], &ids, &told)
		for k := 0; err == nil && k < len(told); k++ {
			asked[places[nodes[n]][k]].take(told[k])
		}
		return err
	})
	var all []Recovery
	for _, q := range asked {
		if q.Type != "" {
			all = append(all, q.Recovery)
		}
	}
	return all, context.Cause(ctx)
}

// take adds what the copy's node says.
func (q *inquiry) take(told Recovery) {
	if q.underWay && told.Type != q.Type || !q.underWay && !told.Open {
		return
	}
	told.Index, told.Shard, told.Primary, told.Node = q.Index, q.Shard, q.Primary, q.Node
	if told.Type == FromPeer {
		told.Peer = q.Peer
	}
	if q.underWay {
		told.Stopped = time.Time{}
	}
	q.Recovery = told
}
