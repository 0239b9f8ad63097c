package follow

import (
	"context"
	"fmt"
	"time"

	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/member"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/meta/disk"
	"github.com/shardsmith/shardsmith/internal/node/status"
	"github.com/shardsmith/shardsmith/internal/shards"
	"github.com/shardsmith/shardsmith/replication"
)

// This file is the leader's side.

// Describe returns an index that is to be followed, as disk.EncodeIndex writes it.
func (s *Service) Describe(name string) ([]byte, error) {
	if err := status.CheckQuorum(s.node); err != nil {
		return nil, err
	}
	state := s.node.Meta.State()
	x := state.Indices[name]
	switch {
	case x == nil && (state.IsAlias(name) || state.DataStream(name) != nil):
		return nil, failure.Invalid("cannot follow [%s], because it is an alias or a data stream: follow its indices, or give an auto-follow pattern", name)
	case x == nil:
		return nil, failure.IndexNotFound(name)
	}
	if err := checkReadable(x); err != nil {
		return nil, err
	}
	return describe(x)
}

func checkReadable(x *meta.Index) error {
	if x.Closed {
		return x.ClosedError()
	}
	return x.Allows(meta.Read)
}

// describe leaves out what is no follower's business.
func describe(x *meta.Index) ([]byte, error) {
	x = new(*x)
	x.Leases, x.Following = nil, nil
	return disk.EncodeIndex(x)
}

// leader returns a link's, unless it has gone.
func (l Link) leader(state *meta.State) (*meta.Index, error) {
	x := state.Indices[l.Index]
	if x != nil && x.UUID == l.UUID {
		return x, nil
	}
	e := failure.IndexNotFound(l.Index).With("index_uuid", l.UUID)
	if e.Reason = fmt.Sprintf("the leader index [%s/%s] has been deleted", l.Index, l.UUID); x != nil {
		e.Reason = fmt.Sprintf("the leader index [%s/%s] has been replaced by another of that name, with the uuid [%s]", l.Index, l.UUID, x.UUID)
	}
	return nil, e
}

// Release ends a follower's lease.
func (s *Service) Release(ctx context.Context, l Link) error {
	return s.update(ctx, func(state *meta.State) error {
		if x := state.Find(l.Index, l.UUID); x != nil {
			state.EndLease(x, l.Follower)
		}
		return nil
	})
}

// primaryPatience is how long a follower's request waits for a primary. Another node may know better.
const primaryPatience = 5 * time.Second

// Feed answers a follower, from wherever the shard's primary is.
func (s *Service) Feed(ctx context.Context, r *FeedRequest) ([]byte, error) {
	if err := r.check(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.node.Stopping, cancel)()
	var answer encodedFeed
	cluster := s.node.Cluster
	if cluster == nil {
		err := s.feedHere(ctx, r, &answer)
		return answer, err
	}
	if err := status.CheckQuorum(s.node); err != nil { // lest it miss an index that the majority has
		return nil, err
	}
	if _, err := r.source(cluster.State()); err != nil {
		return nil, err
	}
	err := cluster.OnPrimary(member.WithPatience(ctx, primaryPatience), r.id(), func(ctx context.Context, node string) error {
		return member.Repeatable(ctx, s.askFeed(ctx, node, r, &answer))
	})
	return answer, err
}

func (r *FeedRequest) id() shards.ID { return shards.ID{Index: r.UUID, Shard: r.Shard} }

// source returns the leader, if it can be read.
func (r *FeedRequest) source(state *meta.State) (*meta.Index, error) {
	x, err := r.leader(state)
	switch {
	case err != nil:
		return nil, err
	case r.Shard < 0 || r.Shard >= x.Shards():
		return nil, failure.Invalid("index [%s] has no shard [%d]", x.Name, r.Shard)
	case x.Following != nil && x.Following.Histories[r.Shard] == "":
		return nil, shards.Elsewhere("[%s][%d] is a follower itself, and is still being copied", x.Name, r.Shard)
	}
	return x, checkReadable(x)
}

// history names that of the shard, as of now and of its primary's term. The name changes before the data does.
func (s *Service) history(r *FeedRequest, term int64) (string, error) {
	state := s.node.Meta.State()
	x, err := r.source(state)
	if err != nil {
		return "", err
	}
	name := "/"
	if p := state.Placement(r.UUID, r.Shard); p != nil {
		if name += p.History; shards.SyncsLate(x) { // a loss of power may undo what every copy had, and any such loss starts a term
			name += fmt.Sprint("@", term)
		}
	}
	if x.Following != nil {
		name += x.Following.Histories[r.Shard]
	}
	return name, nil
}

// hold renews the follower's lease, if that is due.
func (s *Service) hold(ctx context.Context, r *FeedRequest, from int64) error {
	now := time.Now()
	if x, err := r.source(s.node.Meta.State()); err != nil || !x.NeedsRenewal(r.Follower, r.Shard, from, now) {
		return err
	}
	return s.update(ctx, func(state *meta.State) error {
		x, err := r.leader(state)
		if err == nil {
			state.Renew(x, r.Follower, r.Shard, from, now)
		}
		return err
	})
}

func (s *Service) feedHere(ctx context.Context, r *FeedRequest, answer *encodedFeed) (err error) {
	if r.Transfer != 0 {
		*answer, err = s.piece(ctx, r)
	} else {
		*answer, err = s.changes(ctx, r)
	}
	return err
}

// lookEvery is how often a request that waits for a write looks whether the index has changed.
const lookEvery = 250 * time.Millisecond

func (s *Service) changes(ctx context.Context, r *FeedRequest) (encodedFeed, error) {
	_ = s.hold(ctx, r, r.Applied) // a follower can do without, as on a full disk; what else is wrong shows below
	for start := time.Now(); ; {
		c, err := s.node.Host().ChangesOf(ctx, r.id(), r.From, r.Operations, r.Bytes, min(lookEvery, r.Patience))
		history, unreadable := s.history(r, c.Term)
		if unreadable != nil {
			return nil, unreadable
		} else if err != nil {
			return nil, err
		}
		f := &feed{gone: c.Gone || history != r.History, checkpoint: c.Checkpoint, max: c.Max, history: history}
		if f.Kind = replication.Operations; !f.gone {
			f.Operations = c.Operations
		}
		if f.definition, err = s.definition(r); err != nil {
			return nil, err
		}
		if f.gone || len(f.Operations) > 0 || f.definition != nil || time.Since(start) >= r.Patience {
			return f.encode()
		}
	}
}

// definition describes the leader, unless the follower has that version. It has the fields of all that was read before the call.
func (s *Service) definition(r *FeedRequest) ([]byte, error) {
	x := s.node.Host().Described(r.UUID)
	if x == nil {
		return nil, s.node.Host().Missing(r.UUID)
	} else if x.Definition() <= r.Version {
		return nil, nil
	}
	return describe(x)
}
