package lifecycle

import (
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/meta"
)

// This file has what users ask for. Its changes are for [meta.Store.Update].

// builtIn has the policy of the built-in template for logs. It is in no state, and one that is put takes its place.
var builtIn = map[string]*meta.Policy{"logs": {
	Definition: json.RawMessage(`{"phases":{"hot":{"actions":{"rollover":{"max_age":"30d","max_primary_shard_size":"50gb"}},"min_age":"0ms"}}}`),
	Modified:   time.UnixMilli(0),
}}

// Policies returns all, by name.
func Policies(state *meta.State) map[string]*meta.Policy {
	all := maps.Clone(builtIn)
	maps.Copy(all, state.Lifecycle.Policies)
	return all
}

// Put adds a policy or replaces it. The definition is one that [ParseDefinition] has returned.
func Put(state *meta.State, name string, definition json.RawMessage, now time.Time) (err error) {
	all := state.Lifecycle.Policies
	all[name], err = meta.NextPolicy(name, all[name], len(all), definition, now)
	return err
}

// Missing returns the error about a policy that does not exist.
func Missing(name string) error {
	return failure.New(http.StatusNotFound, "resource_not_found_exception", "Lifecycle policy not found: %s", name)
}

// Delete removes a policy that no index names.
func Delete(state *meta.State, name string) error {
	if stored := state.Lifecycle.Policies[name]; stored == nil && builtIn[name] != nil {
		return failure.Invalid("the policy [%s] is built in, and can only be replaced", name)
	} else if stored == nil {
		return Missing(name)
	}
	if users := UsersOf(state, name).Indices; len(users) > 0 {
		return failure.Invalid("Cannot delete policy [%s]. It is in use by one or more indices: [%s]", name, strings.Join(users, ", "))
	}
	delete(state.Lifecycle.Policies, name)
	return nil
}

// Users names what has a policy, in order.
type Users struct {
	Indices   []string `json:"indices"`
	Streams   []string `json:"data_streams"`
	Templates []string `json:"composable_templates"`
}

// UsersOf returns those of a policy. A stream has the policy of its template.
func UsersOf(state *meta.State, policy string) Users {
	u := Users{[]string{}, []string{}, []string{}}
	for _, name := range slices.Sorted(maps.Keys(state.IndexTemplates)) {
		if state.TemplatePolicy(name) == policy {
			u.Templates = append(u.Templates, name)
		}
	}
	for name, x := range state.Indices {
		if x.Policy() == policy {
			u.Indices = append(u.Indices, name)
		}
		if stream := state.StreamOf(x); stream != nil && stream.WriteIndex() == x && slices.Contains(u.Templates, state.StreamTemplate(stream.Name)) {
			u.Streams = append(u.Streams, stream.Name)
		}
	}
	slices.Sort(u.Indices)
	slices.Sort(u.Streams)
	return u
}

// Retry has indices try their failed steps again at once.
func Retry(state *meta.State, indices []*meta.Index) error {
	for _, x := range indices {
		if x.Progress == nil || x.Progress.Failure == nil {
			return failure.Invalid("cannot retry an action for an index [%s] that has not encountered an error when running a Lifecycle Policy", x.Name)
		}
		p := *x.Progress
		p.Failure = nil
		state.Edit(x).Progress = &p
	}
	return nil
}

// Remove takes their policies from indices, and forgets their progress. What the steps have done stays.
func Remove(state *meta.State, indices []*meta.Index) error {
	changes := mapping.SettingChanges{meta.PolicySetting: nil, aliasSetting: nil, completeSetting: nil, skipSetting: nil}
	for _, x := range indices {
		if x.Policy() == "" {
			continue
		}
		if err := state.UpdateSettings([]*meta.Index{x}, changes, false); err != nil {
			return err
		}
		state.Edit(state.Indices[x.Name]).Progress = nil
	}
	return nil
}

// Explanation says where an index is in its policy.
type Explanation struct {
	meta.Progress
	// Origin is the time from which its age counts.
	Origin  time.Time
	Skipped bool
	// Problem, unless nil, keeps it from any step, and leaves the rest empty.
	Problem error
	Policy  *meta.Policy
	// Definition is that of its phase, or nil.
	Definition map[string]any
	// Obstacle says what it waits for, if that is known.
	Obstacle string
}

// Explain returns an entry for each index, which is nil if that names no policy.
func (s *Service) Explain(state *meta.State, indices []*meta.Index) []*Explanation {
	at, all := s.momentOf(state), make([]*Explanation, len(indices))
	for i, x := range indices {
		m := at.manage(x)
		if m == nil {
			continue
		}
		e := &Explanation{Progress: m.progress, Origin: m.origin, Skipped: m.setting(skipSetting) == "true", Problem: m.problem}
		if all[i] = e; m.problem == nil {
			e.Policy, e.Definition, e.Obstacle = m.stored, m.policy.phases[e.Phase].definition, m.obstacle()
		}
	}
	return all
}
