package meta

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/shardsmith/shardsmith/internal/names"
)

// frozen is what a state keeps once it no longer changes.
type frozen struct {
	of    *State // a copy of the state has this pointer too, but may change
	table func() *nameTable
}

// Freeze says that the state will not change again, so that its names are sorted only once. A store calls it
// before it shares the state.
func (s *State) Freeze() { s.frozen = &frozen{s, sync.OnceValue(s.newNameTable)} }

func (s *State) nameTable() *nameTable {
	if s.frozen != nil && s.frozen.of == s {
		return s.frozen.table()
	}
	return s.newNameTable()
}

// nameTable has the names of all indices, aliases and data streams.
type nameTable struct {
	byName map[string]*entry
	sorted []*entry
}

// entry is what a name stands for.
type entry struct {
	name            string
	isAlias, hidden bool
	indices         []*Index // in order of name
	written         *Index   // where writes go, or nil
	stream          *DataStream
}

func (e *entry) isIndex() bool { return !e.isAlias && e.stream == nil }

func (s *State) newNameTable() *nameTable {
	t := &nameTable{byName: make(map[string]*entry, len(s.Indices))}
	for _, name := range slices.Sorted(maps.Keys(s.Indices)) {
		x := s.Indices[name]
		t.byName[name] = &entry{name: name, hidden: x.Hidden(), indices: []*Index{x}, written: x}
		if x.Backs != nil {
			t.addBacking(x)
		}
		for name, alias := range x.Config.Aliases {
			e := t.byName[name]
			if e == nil {
				e = &entry{name: name, isAlias: true, hidden: alias.Hides()}
				t.byName[name] = e
			}
			if e.indices = append(e.indices, x); alias.Writes() {
				e.written = x
			}
		}
	}
	t.sorted = slices.SortedFunc(maps.Values(t.byName), func(a, b *entry) int { return strings.Compare(a.name, b.name) })
	for _, e := range t.sorted {
		if e.isAlias && len(e.indices) == 1 && e.indices[0].Backs == nil && e.indices[0].Config.Aliases[e.name].IsWriteIndex == nil {
			e.written = e.indices[0]
		}
		if e.stream != nil {
			e.stream.Indices = slices.Clone(e.indices)
			slices.SortStableFunc(e.stream.Indices, func(a, b *Index) int { return cmp.Compare(a.Backs.Generation, b.Backs.Generation) })
			e.written = e.stream.WriteIndex()
			e.hidden = e.written.Backs.Hidden
		}
	}
	return t
}

func (t *nameTable) addBacking(x *Index) {
	name := x.Backs.Stream
	if t.byName[name] == nil {
		t.byName[name] = &entry{name: name, stream: &DataStream{Name: name}}
	}
	t.byName[name].indices = append(t.byName[name].indices, x)
}

// fitting yields the entries whose names fit a pattern, in order.
func (t *nameTable) fitting(pattern string) iter.Seq[*entry] {
	return func(yield func(*entry) bool) {
		prefix, _, _ := strings.Cut(pattern, "*")
		start, _ := slices.BinarySearchFunc(t.sorted, prefix, func(e *entry, prefix string) int { return strings.Compare(e.name, prefix) })
		for _, e := range t.sorted[start:] {
			if !strings.HasPrefix(e.name, prefix) || names.Fits(pattern, e.name) && !yield(e) {
				return
			}
		}
	}
}

// shows reports whether a wildcard that fits the name finds it. One that starts with a dot finds hidden names too.
func (e *entry) shows(pattern string, sel Selection) bool {
	return !e.hidden || sel.Hidden || strings.HasPrefix(pattern, ".")
}

// IsAlias reports whether a name is that of an alias.
func (s *State) IsAlias(name string) bool { return s.Aliased(name) != nil }

// Aliased returns the indices of an alias in order of name, or nil if there is no such alias. The list is read-only.
func (s *State) Aliased(alias string) []*Index {
	if e := s.nameTable().byName[alias]; e != nil && e.isAlias {
		return e.indices
	}
	return nil
}

// WriteIndex returns the index that takes the writes to a name, or nil if there is no such name.
func (s *State) WriteIndex(name string) (*Index, error) {
	if x := s.Indices[name]; x != nil {
		return x, nil
	}
	e := s.nameTable().byName[name]
	if e == nil {
		return nil, nil
	}
	if e.written == nil {
		return nil, noWriteIndex(name)
	}
	return e.written, nil
}
