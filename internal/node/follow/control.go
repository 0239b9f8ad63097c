package follow

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"time"

	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/meta/disk"
	"github.com/shardsmith/shardsmith/internal/node/remotes"
	"github.com/shardsmith/shardsmith/internal/node/status"
)

// This file starts and stops followers.

// DefaultPace is that of a follower which has been given none.
var DefaultPace = meta.Pace{Operations: 32768, Bytes: 8 << 20, Poll: 10 * time.Second, RetryDelay: 500 * time.Millisecond}

// call makes a request of a leader's cluster, other than for a feed.
func (s *Service) call(ctx context.Context, remote, path string, body, reply any) error {
	return s.Remotes.Call(ctx, remote, remotes.Request{Method: http.MethodPost, Path: path, Timeout: answerTimeout}, body, reply)
}

func (s *Service) fetchLeader(ctx context.Context, remote, name string) (*meta.Index, error) {
	var definition json.RawMessage
	if err := s.call(ctx, remote, DescribePath, Link{Index: name}, &definition); err != nil {
		return nil, err
	}
	leader, err := disk.DecodeIndex(definition)
	if err != nil {
		return nil, failure.Invalid("the leader index [%s:%s] has a config that this node does not take: %v", remote, name, err)
	}
	return leader, nil
}

// Follow adds an index that follows a leader. Its shards are empty until they have their copies.
func (s *Service) Follow(ctx context.Context, f meta.NewFollower, leaderName string) (x *meta.Index, err error) {
	leader, err := s.fetchLeader(ctx, f.Remote, leaderName)
	if err != nil {
		return nil, err
	}
	now := time.Now()
	err = s.update(ctx, func(state *meta.State) (err error) {
		x, err = state.AddFollower(f, leader, now)
		return err
	})
	return x, err
}

// AwaitCopy waits until each shard of a follower has its leader's files, and reports whether that has happened in time.
func (s *Service) AwaitCopy(ctx context.Context, x *meta.Index, patience time.Duration) (bool, error) {
	return status.Poll(ctx, s.node, patience, func(state *meta.State) (bool, error) {
		now := state.Find(x.Name, x.UUID)
		if now == nil {
			return false, failure.IndexNotFound(x.Name)
		}
		return now.Following != nil && !slices.Contains(now.Following.Histories, ""), nil
	})
}

func findFollower(state *meta.State, name string) (*meta.Index, error) {
	switch x := state.Indices[name]; {
	case x == nil:
		return nil, failure.IndexNotFound(name)
	case x.Following == nil:
		return nil, failure.Invalid("index [%s] is not a follower index", name)
	default:
		return x, nil
	}
}

// Pause stops a follower. Its shards do not change once it has returned.
func (s *Service) Pause(ctx context.Context, name string) error {
	return s.update(ctx, func(state *meta.State) error {
		x, err := findFollower(state, name)
		if err != nil {
			return err
		} else if x.Following.Paused {
			return failure.Invalid("no shard follow tasks for [%s]: it is paused already", name)
		}
		state.EditFollowing(x).Paused = true
		return nil
	})
}

// Resume has a paused follower go on, unless its leader is out of reach or has gone.
func (s *Service) Resume(ctx context.Context, name string, pace meta.Pace) error {
	was, err := findFollower(s.node.Meta.State(), name)
	if err != nil {
		return err
	}
	f := was.Following
	leader, err := s.fetchLeader(ctx, f.Remote, f.Leader)
	if err != nil {
		return err
	} else if leader.UUID != f.LeaderUUID {
		return failure.Invalid("follow index [%s] should reference [%s] as leader index but instead reference [%s] as leader index: the leader has been replaced",
			name, leader.UUID, f.LeaderUUID)
	}
	return s.update(ctx, func(state *meta.State) error {
		x, err := findFollower(state, name)
		if err != nil {
			return err
		} else if !x.Following.Paused {
			return failure.New(http.StatusBadRequest, "resource_already_exists_exception", "the follower index [%s] is not paused", name)
		}
		f := state.EditFollowing(x)
		f.Paused, f.Pace = false, pace
		return nil
	})
}

// Unfollow makes a paused follower a normal index. It needs no leader, but reports why that has not been told, if so.
func (s *Service) Unfollow(ctx context.Context, name string) (untold, err error) {
	var was *meta.Index
	err = s.update(ctx, func(state *meta.State) (err error) {
		if was, err = findFollower(state, name); err != nil {
			return err
		} else if !was.Following.Paused {
			return failure.Invalid("cannot convert the follower index [%s] to a non-follower, because it has not been paused", name)
		}
		state.Edit(was).Following = nil
		return nil
	})
	if err != nil {
		return nil, err
	}
	return s.release(ctx, was), nil
}

// release tells a leader that an index no longer follows it.
func (s *Service) release(ctx context.Context, x *meta.Index) error {
	ctx, cancel := context.WithTimeout(ctx, remotes.ConnectTimeout)
	defer cancel()
	return s.call(ctx, x.Following.Remote, ReleasePath, linkOf(x), nil)
}
