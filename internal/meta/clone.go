package meta

import "maps"

// Clone returns a copy whose maps are its own, and never nil.
func (s *State) Clone() *State {
	next := *s
	next.Indices, next.Scripts, next.Repositories = own(s.Indices), own(s.Scripts), own(s.Repositories)
	next.Templates, next.IndexTemplates, next.ComponentTemplates = own(s.Templates), own(s.IndexTemplates), own(s.ComponentTemplates)
	next.Persistent, next.Transient, next.frozen = own(s.Persistent), own(s.Transient), nil
	next.Builds = own(s.Builds)
	return &next
}

func own[V any](m map[string]V) map[string]V {
	if m == nil {
		return map[string]V{}
	}
	return maps.Clone(m)
}
