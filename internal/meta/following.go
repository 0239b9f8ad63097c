package meta

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/names"
)

// Following makes an index the follower of one in another cluster, its leader. It is immutable.
type Following struct {
	Remote, Leader, LeaderUUID string
	Paused                     bool
	Pace                       Pace
	// Version and Rules are the leader's [Index.Definition] and [Index.Rules], as of which the index has its config.
	Version, Rules int64
	// Aliases names those that have come from the leader.
	Aliases []string
	// Own names the aliases that have been added or removed here, and so no longer follow.
	Own []string `json:",omitempty"`
	// Written says that the leader is the write index of an alias.
	Written bool `json:",omitempty"`
	// Histories names, for each shard, the history of the leader's of which it holds a beginning. It is "" while the shard needs a copy.
	Histories []string
}

// Pace says how a follower asks its leader.
type Pace struct {
	// Operations and Bytes limit one answer, and Poll how long the leader may wait with it for a write.
	Operations, Bytes int
	Poll              time.Duration
	// RetryDelay is the longest pause before another try.
	RetryDelay time.Duration
}

// AutoFollow is a pattern by which the new indices of a remote cluster get followers. It is immutable.
type AutoFollow struct {
	Remote           string
	Include, Exclude []string
	// Rename makes the follower's name, with {{leader_index}} for the leader's.
	Rename   string
	Settings json.RawMessage `json:",omitempty"`
	Pace     Pace
	Paused   bool
	// Seen has, in order, the UUIDs of the leaders that have been followed, or were there before the pattern.
	Seen []string
}

// Relays reports whether the index takes its leader's operations at present.
func (x *Index) Relays() bool { return x.Following != nil && !x.Following.Paused && !x.Closed }

// EndsWritesOf reports whether no write to an earlier version of the index may be under way once this one counts.
func (x *Index) EndsWritesOf(was *Index) bool {
	return was.Allows(Write) == nil && x.Allows(Write) != nil || was.Relays() && !x.Relays()
}

// RefuseIfFollowing returns the error of something that only a follower's leader may do.
func (x *Index) RefuseIfFollowing(what string) error {
	if f := x.Following; f != nil {
		return failure.New(http.StatusForbidden, "status_exception", "index [%s] follows [%s:%s], and so refuses %s: make that on the leader, or unfollow it first",
			x.Name, f.Remote, f.Leader, what)
	}
	return nil
}

func (x *Index) growsWithLeader(was *Index) bool {
	return x.Following != nil && was.Following != nil && x.Following.Rules == was.Following.Rules
}

var (
	// leadersSettings say what is made of a document, or of a query's text. A follower has those of its leader at all times.
	leadersSettings = strings.Fields(`number_of_shards number_of_routing_shards routing_partition_size mode sort.* mapping.* analysis.*
		similarity.* max_ngram_diff max_shingle_diff query.default_field`)
	// localSettings are about the leader's own cluster, and a follower does not even start with them.
	localSettings = strings.Fields("blocks.* routing.allocation.* routing.rebalance.* lifecycle.*")
)

func isAmong(patterns []string, key string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return names.Fits("index."+pattern, key) })
}

func leadersPart(settings map[string]any) map[string]any {
	part := maps.Clone(settings)
	maps.DeleteFunc(part, func(key string, _ any) bool { return !isAmong(leadersSettings, key) })
	return part
}

func (x *Index) checkOwnSettings(next map[string]any) error {
	if x.Following == nil || reflect.DeepEqual(leadersPart(x.Config.Settings), leadersPart(next)) {
		return nil
	}
	return x.RefuseIfFollowing("a change of the settings for its mapping and analysis")
}

// ParseFollowerSettings reads the settings in which a new follower is to differ from its leader.
func ParseFollowerSettings(body []byte) (mapping.SettingChanges, error) {
	changes, err := mapping.ParseSettingChanges(body)
	if err != nil {
		return nil, ConfigError(err)
	}
	for _, key := range slices.Sorted(maps.Keys(changes)) {
		if isAmong(leadersSettings, key) {
			return nil, failure.Invalid("can not put follower index that could override leader settings [%s]", key)
		}
	}
	return changes, nil
}

// NewFollower describes one.
type NewFollower struct {
	Name, Remote string
	// Stream names the data stream that it is to back, if its leader backs one.
	Stream   string
	Settings json.RawMessage
	Pace     Pace
}

// AddFollower adds an empty index that follows a leader. No template applies. The state is of no use after an error.
func (s *State) AddFollower(f NewFollower, leader *Index, now time.Time) (*Index, error) {
	changes, err := ParseFollowerSettings(f.Settings)
	if err = cmp.Or(err, s.checkNewName(f.Name)); err != nil {
		return nil, err
	}
	settings := maps.Clone(leader.Config.Settings)
	maps.DeleteFunc(settings, func(key string, _ any) bool { return isAmong(localSettings, key) })
	maps.Copy(settings, changes)
	x := &Index{
		Name: f.Name, ProvidedName: f.Name, UUID: NewUUID(), Created: now, Version: 1, Strategy: leader.Strategy, ShardsPerKey: leader.ShardsPerKey,
		Config:    &mapping.Config{Settings: settings},
		Following: &Following{Remote: f.Remote, Leader: leader.Name, LeaderUUID: leader.UUID, Pace: f.Pace, Histories: make([]string, leader.Shards())},
	}
	if x.Backs, err = s.backingLike(leader, f); err != nil {
		return nil, err
	}
	if err := s.resemble(x, leader); err != nil {
		return nil, err
	}
	return x, s.AddIndex(x)
}

// backingLike returns a follower's place in a data stream, if it is to have one.
func (s *State) backingLike(leader *Index, f NewFollower) (*Backing, error) {
	switch {
	case leader.Backs == nil && f.Stream != "":
		return nil, failure.Invalid("[data_stream_name] is given, but the leader index [%s] backs no data stream", leader.Name)
	case leader.Backs == nil || f.Stream == "" && !strings.HasPrefix(f.Name, BackingPrefix):
		return nil, nil
	}
	b := *leader.Backs
	b.Stream = cmp.Or(f.Stream, b.Stream)
	if d := s.DataStream(b.Stream); d != nil &&
		(d.WriteIndex().Following == nil || slices.ContainsFunc(d.Indices, func(x *Index) bool { return x.Backs.Generation == b.Generation })) {
		return nil, failure.Invalid("the data stream [%s] takes writes of its own, or has the generation [%d] already", b.Stream, b.Generation)
	}
	return &b, nil
}

// resemble gives a follower that is not yet shared the mapping, the aliases and some settings of its leader.
func (s *State) resemble(x, leader *Index) error {
	next := mapping.Config{Settings: maps.Clone(x.Config.Settings), Mapping: leader.Config.Mapping, Aliases: own(x.Config.Aliases)}
	maps.DeleteFunc(next.Settings, func(key string, _ any) bool { return isAmong(leadersSettings, key) })
	maps.Copy(next.Settings, leadersPart(leader.Config.Settings))
	f := *x.Following
	for _, name := range f.Aliases {
		delete(next.Aliases, name)
	}
	f.Version, f.Rules, f.Aliases, f.Written = leader.Definition(), leader.Rules, nil, false
	table := s.nameTable()
	for _, name := range slices.Sorted(maps.Keys(leader.Config.Aliases)) {
		alias := leader.Config.Aliases[name]
		f.Written = f.Written || alias.Writes()
		if e := table.byName[name]; name == x.Name || e != nil && (!e.isAlias || e.hidden != alias.Hides() && (len(e.indices) > 1 || e.indices[0].UUID != x.UUID)) {
			continue // the name stands for something else here
		}
		if slices.Contains(f.Own, name) {
			continue
		}
		alias.IsWriteIndex = new(false)
		next.Aliases[name], f.Aliases = alias, append(f.Aliases, name)
	}
	x.Following = &f
	body, err := json.Marshal(&next)
	if err != nil {
		return err
	}
	if had, _ := json.Marshal(x.Config); bytes.Equal(body, had) && x.Config.Basis.HasSameFiles(leader.Config.Basis) {
		return nil
	}
	if x.Config, err = ParseConfig(body, mapping.Options{Dialect: leader.Config.Mapping.Dialect(), Basis: leader.Config.Basis}); err != nil {
		return ConfigError(err)
	}
	return nil
}

// Resemble has a follower take on a version of its leader, unless it has that or a later one. The state is of no use after an error.
func (s *State) Resemble(x, leader *Index) error {
	if leader.UUID != x.Following.LeaderUUID || leader.Definition() <= x.Following.Version {
		return nil
	}
	return s.resemble(s.Edit(x), leader)
}

// ownAlias keeps the leader, if any, from undoing a change to an alias of an index that is being edited.
func (x *Index) ownAlias(name string) {
	if x.Following != nil && !slices.Contains(x.Following.Own, name) {
		f := *x.Following
		f.Aliases = slices.DeleteFunc(slices.Clone(f.Aliases), func(inherited string) bool { return inherited == name })
		f.Own, x.Following = append(slices.Clip(f.Own), name), &f
	}
}

// EditFollowing is [State.Edit] for the way in which an index follows.
func (s *State) EditFollowing(x *Index) *Following {
	f := *x.Following
	s.Edit(x).Following = &f
	return &f
}

// SetHistory records that of a follower's shard.
func (s *State) SetHistory(x *Index, shard int, history string) {
	if x.Following.Histories[shard] != history {
		f := s.EditFollowing(x)
		f.Histories = slices.Clone(f.Histories)
		f.Histories[shard] = history
	}
}

// Find returns the index with a name if it has a UUID, and else nil.
func (s *State) Find(name, uuid string) *Index {
	if x := s.Indices[name]; x != nil && x.UUID == uuid {
		return x
	}
	return nil
}
