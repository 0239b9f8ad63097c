package follow

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/names"
	"github.com/shardsmith/shardsmith/internal/node/status"
	"github.com/shardsmith/shardsmith/internal/parallel"
)

// This file follows the new indices of a remote cluster that fit a pattern.

// LeaderName stands for that in [meta.AutoFollow.Rename].
const LeaderName = "{{leader_index}}"

// scoutEvery is how often a remote cluster is asked for its indices.
const scoutEvery = time.Second

// Filter chooses indices by their names, or by those of their data streams.
type Filter struct{ Include, Exclude []string }

func (f Filter) takes(c Candidate) bool {
	fits := func(pattern string) bool { return names.Fits(pattern, cmp.Or(c.Stream, c.Name)) }
	return slices.ContainsFunc(f.Include, fits) && !slices.ContainsFunc(f.Exclude, fits)
}

func filterOf(p *meta.AutoFollow) Filter { return Filter{p.Include, p.Exclude} }

// Candidate is an index that might be followed.
type Candidate struct {
	Name, UUID, Stream string
	Closed             bool
}

// List returns, in order of name, the indices that a filter takes, unless they or their data streams are hidden.
func (s *Service) List(f Filter) (found []Candidate, err error) {
	indices := s.node.Meta.State().Indices
	for _, name := range slices.Sorted(maps.Keys(indices)) {
		x := indices[name]
		c, hidden := Candidate{Name: name, UUID: x.UUID, Closed: x.Closed}, x.Hidden()
		if x.Backs != nil {
			c.Stream, hidden = x.Backs.Stream, x.Backs.Hidden
		}
		if !hidden && f.takes(c) {
			found = append(found, c)
		}
	}
	return found, status.CheckQuorum(s.node)
}

// PutPattern adds or replaces a pattern. The indices that have come to fit it only by that are never followed.
func (s *Service) PutPattern(ctx context.Context, name string, given meta.AutoFollow) error {
	var present []Candidate
	if err := s.call(ctx, given.Remote, ListPath, filterOf(&given), &present); err != nil {
		return err
	}
	return s.update(ctx, func(state *meta.State) error {
		p, old := given, state.AutoFollow[name]
		for _, c := range present {
			if old == nil || old.Remote != p.Remote || !filterOf(old).takes(c) || hasSeen(old, c) {
				p.Seen = append(p.Seen, c.UUID)
			}
		}
		slices.Sort(p.Seen)
		state.AutoFollow[name] = &p
		return nil
	})
}

func hasSeen(p *meta.AutoFollow, c Candidate) bool {
	_, found := slices.BinarySearch(p.Seen, c.UUID)
	return found
}

// MissingPattern returns the error about one.
func MissingPattern(name string) error {
	return failure.New(http.StatusNotFound, "resource_not_found_exception", "auto-follow pattern [%s] is missing", name)
}

// DeletePattern removes a pattern. Its followers go on.
func (s *Service) DeletePattern(ctx context.Context, name string) error {
	return s.editPattern(ctx, name, func(state *meta.State, _ *meta.AutoFollow) error { delete(state.AutoFollow, name); return nil })
}

// PausePattern stops a pattern from adding followers, or has it catch up.
func (s *Service) PausePattern(ctx context.Context, name string, paused bool) error {
	return s.editPattern(ctx, name, func(_ *meta.State, p *meta.AutoFollow) error { p.Paused = paused; return nil })
}

func (s *Service) editPattern(ctx context.Context, name string, change func(*meta.State, *meta.AutoFollow) error) error {
	return s.update(ctx, func(state *meta.State) error {
		if state.AutoFollow[name] == nil {
			return MissingPattern(name)
		}
		state.AutoFollow[name] = new(*state.AutoFollow[name])
		return change(state, state.AutoFollow[name])
	})
}

// scout looks for the indices that fit a pattern.
type scout struct {
	*Service
	name string
}

func (s scout) run(ctx context.Context) {
	for ctx.Err() == nil {
		if p := s.node.Meta.State().AutoFollow[s.name]; p != nil {
			s.look(ctx, p)
		}
		_ = parallel.Sleep(ctx, scoutEvery)
	}
}

func (s scout) look(ctx context.Context, p *meta.AutoFollow) {
	var present []Candidate
	if err := s.call(ctx, p.Remote, ListPath, filterOf(p), &present); err != nil {
		s.count(ctx, s.name, err, &s.auto.FailedLists)
		return
	}
	for _, c := range present {
		if c.Closed || hasSeen(p, c) {
			continue
		}
		if err := s.follow(ctx, p, c); err != nil {
			s.count(ctx, s.name+":"+c.Name, err, &s.auto.Failed)
		} else {
			s.count(ctx, "", nil, &s.auto.Followed)
		}
	}
	// An index that has gone is forgotten only once many have, since a node of the remote may just not know it yet.
	const slack = 100
	if len(p.Seen) > len(present)+slack {
		_ = s.editPattern(ctx, s.name, func(_ *meta.State, now *meta.AutoFollow) error { // it tries again
			if slices.Equal(now.Seen, p.Seen) {
				now.Seen = slices.DeleteFunc(slices.Clone(p.Seen), func(uuid string) bool {
					return !slices.ContainsFunc(present, func(c Candidate) bool { return c.UUID == uuid })
				})
			}
			return nil
		})
	}
}

// follow adds a follower, and notes that in the same change.
func (s scout) follow(ctx context.Context, p *meta.AutoFollow, c Candidate) error {
	leader, err := s.fetchLeader(ctx, p.Remote, c.Name)
	if err != nil {
		return err
	}
	c.UUID = leader.UUID
	now := time.Now()
	return s.editPattern(ctx, s.name, func(state *meta.State, latest *meta.AutoFollow) error {
		at, seen := slices.BinarySearch(latest.Seen, c.UUID)
		if seen || latest.Paused || latest.Remote != p.Remote || !filterOf(latest).takes(c) {
			return nil
		}
		latest.Seen = slices.Insert(slices.Clone(latest.Seen), at, c.UUID)
		f := followerOf(latest, c)
		if x := state.Indices[f.Name]; x != nil && x.Following != nil && x.Following.LeaderUUID == c.UUID {
			return nil
		}
		_, err := state.AddFollower(f, leader, now)
		return err
	})
}

// followerOf renames an index, or else its data stream, also within the name of the index.
func followerOf(p *meta.AutoFollow, c Candidate) meta.NewFollower {
	rename := func(name string) string { return strings.ReplaceAll(cmp.Or(p.Rename, LeaderName), LeaderName, name) }
	f := meta.NewFollower{Name: rename(c.Name), Remote: p.Remote, Settings: p.Settings, Pace: p.Pace}
	if c.Stream != "" {
		f.Stream = rename(c.Stream)
		if suffix, usual := strings.CutPrefix(c.Name, meta.BackingPrefix+c.Stream); usual {
			f.Name = meta.BackingPrefix + f.Stream + suffix
		}
	}
	return f
}

// AutoStats describes the work on patterns, in the server's words.
type AutoStats struct {
	Followed    int64 `json:"number_of_successful_follow_indices"`
	Failed      int64 `json:"number_of_failed_follow_indices"`
	FailedLists int64 `json:"number_of_failed_remote_cluster_state_requests"`
	// Errors has the latest of each subject.
	Errors []AutoError `json:"recent_auto_follow_errors"`
}

// AutoError is about a pattern, or about PATTERN:INDEX.
type AutoError struct {
	Subject   string    `json:"leader_index"`
	Millis    int64     `json:"timestamp"`
	Exception Exception `json:"auto_follow_exception"`
}

func (a *AutoStats) add(other AutoStats) {
	a.Followed, a.Failed, a.FailedLists = a.Followed+other.Followed, a.Failed+other.Failed, a.FailedLists+other.FailedLists
	a.Errors = append(a.Errors, other.Errors...)
}

func (s scout) count(ctx context.Context, subject string, err error, counter *int64) {
	const mostErrors = 256
	if err != nil && ctx.Err() != nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if *counter++; err == nil {
		return
	}
	others := slices.DeleteFunc(slices.Clone(s.auto.Errors), func(e AutoError) bool { return e.Subject == subject })
	if len(others) == len(s.auto.Errors) {
		s.node.Log.Warn("an auto-follow pattern has failed", "subject", subject, "error", err)
	}
	s.auto.Errors = append(others[max(len(others)-mostErrors+1, 0):], AutoError{subject, time.Now().UnixMilli(), exceptionOf(err)})
}
