// Package settings answers: which settings does a cluster have, and how does a request change them?
package settings

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/names"
	"github.com/shardsmith/shardsmith/internal/node/remotes"
)

// Update is a valid request to change settings.
type Update struct{ Persistent, Transient Change }

// Change sets and resets the settings of one kind.
type Change struct {
	// Set has flat keys, and values that are strings, or lists of them.
	Set map[string]any
	// Reset has keys, which may have wildcards.
	Reset []string
}

// Parse reads the body of a request.
func Parse(body []byte) (Update, error) {
	return dsl.Parse(body, func(root dsl.Value) (u Update) {
		u.Persistent.Set, u.Transient.Set = map[string]any{}, map[string]any{}
		for kind, members := range root.Members() {
			switch kind {
			case "persistent":
				u.Persistent.read(kind, "", members)
			case "transient":
				u.Transient.read(kind, "", members)
			default:
				members.Unknown()
			}
		}
		if u.Persistent.isEmpty() && u.Transient.isEmpty() {
			fault.Raise(failure.Validation("no settings to update"))
		}
		return u
	})
}

func (c *Change) isEmpty() bool { return len(c.Set) == 0 && len(c.Reset) == 0 }

func (c *Change) read(kind, prefix string, members dsl.Value) {
	for name, value := range members.Members() {
		key := prefix + name
		s, isKnown := lookUp(key)
		wild := strings.Contains(key, "*")
		switch {
		case value.IsObject():
			c.read(kind, key+".", value)
		case value.IsNull() && (isKnown || wild):
			c.Reset = append(c.Reset, key)
		case !isKnown || wild || slices.Contains(strings.Split(key, "."), ""):
			fault.Raise(failure.Invalid("%s setting [%s], not recognized or not supported", kind, key))
		case c.Set[key] != nil:
			value.Fail("is given twice")
		case value.IsArray() && s.key == remotes.Prefix+"*."+remotes.Seeds:
			c.Set[key] = append([]string{}, dsl.List(value, dsl.Value.Text)...)
		default:
			text := s.textOf(value)
			if err := s.check(text); err != nil {
				fault.Raise(failure.Invalid("Failed to parse value [%.100s] for setting [%s]: %v", text, key, err))
			}
			c.Set[key] = text
		}
	}
}

func (s setting) textOf(value dsl.Value) string {
	if value.IsArray() && s.isFilter() {
		return strings.Join(dsl.List(value, dsl.Value.Text), ",")
	}
	return value.Text()
}

// Apply changes a state, as [meta.Store.Update] asks.
func (u Update) Apply(s *meta.State) error {
	before := &meta.State{Persistent: s.Persistent, Transient: s.Transient}
	s.Persistent, s.Transient = u.Persistent.applied(s.Persistent), u.Transient.applied(s.Transient)
	if err := u.check(before, s); err != nil {
		return err
	}
	return u.check(&meta.State{Persistent: before.Persistent}, &meta.State{Persistent: s.Persistent}) // which is what a restart leaves
}

func (u Update) check(before, after *meta.State) error {
	given := func(key string) bool {
		return u.Persistent.Set[key] == after.Setting(key) || u.Transient.Set[key] == after.Setting(key)
	}
	return cmp.Or(checkKeepAlive(after), remotes.Check(before, after, given))
}

func (c Change) applied(old map[string]any) map[string]any {
	next := map[string]any{}
	for key, value := range old {
		if !slices.ContainsFunc(c.Reset, func(pattern string) bool { return names.Fits(pattern, key) }) {
			next[key] = value
		}
	}
	maps.Copy(next, c.Set)
	return next
}

// KeepAlives returns how long a scroll stays open if a request does not say, and the longest that one may ask for.
func KeepAlives(state *meta.State) (usual, longest time.Duration) {
	return Duration(state, defaultKeepAlive), Duration(state, maxKeepAlive)
}

// Value returns a setting, or else its default.
func Value(state *meta.State, key string) string {
	s, _ := lookUp(key)
	return cmp.Or(state.Setting(key), s.fallback)
}

func checkKeepAlive(state *meta.State) error {
	if usual, longest := KeepAlives(state); usual > longest {
		return failure.Invalid("Default keep alive setting for request [%s] should be smaller than max keep alive [%s], was (%s > %s)",
			defaultKeepAlive, maxKeepAlive, Value(state, defaultKeepAlive), Value(state, maxKeepAlive))
	}
	return nil
}

// Defaults returns the values of the settings that a state does not set.
func Defaults(state *meta.State) map[string]any {
	defaults := map[string]any{}
	for _, s := range known {
		if s.fallback != "" && state.Setting(s.key) == "" {
			defaults[s.key] = s.fallback
		}
	}
	return defaults
}
