package meta

import "maps"

// Clone returns a copy whose maps are its own, and never nil.
func (s *State) Clone() *State {
	next := *s
	next.Indices, next.Scripts, next.Repositories = own(s.Indices), own(s.Scripts), own(s.Repositories)
	next.Templates, next.IndexTemplates, next.ComponentTemplates = own(s.Templates), own(s.IndexTemplates), own(s.ComponentTemplates)
	next.Persistent, next.Transient, next.frozen = own(s.Persistent), own(s.Transient), nil
	next.Builds, next.Members, next.Placements = own(s.Builds), own(s.Members), own(s.Placements)
	next.Jobs, next.Lifecycle = own(s.Jobs), s.Lifecycle.clone()
	next.AutoFollow = own(s.AutoFollow)
	return &next
}

// SetGlobal takes from another state what belongs to no index or node, apart from the transient settings.
func (s *State) SetGlobal(from *State) {
	s.Templates, s.IndexTemplates, s.ComponentTemplates = from.Templates, from.IndexTemplates, from.ComponentTemplates
	s.Scripts, s.Repositories, s.Builds, s.Persistent = from.Scripts, from.Repositories, from.Builds, from.Persistent
	s.Lifecycle, s.AutoFollow = from.Lifecycle, from.AutoFollow
}

// AddGlobal is [State.SetGlobal] for the entries that the state lacks.
func (s *State) AddGlobal(from *State) {
	merged := from.Clone()
	maps.Copy(merged.Templates, s.Templates)
	maps.Copy(merged.IndexTemplates, s.IndexTemplates)
	maps.Copy(merged.ComponentTemplates, s.ComponentTemplates)
	maps.Copy(merged.Scripts, s.Scripts)
	maps.Copy(merged.Repositories, s.Repositories)
	maps.Copy(merged.Builds, s.Builds)
	maps.Copy(merged.Persistent, s.Persistent)
	merged.Lifecycle = s.Lifecycle.add(merged.Lifecycle)
	maps.Copy(merged.AutoFollow, s.AutoFollow)
	s.SetGlobal(merged)
}

func own[V any](m map[string]V) map[string]V {
	if m == nil {
		return map[string]V{}
	}
	return maps.Clone(m)
}
