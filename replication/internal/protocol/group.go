// Package protocol answers: what does each copy of a shard do next, so that no acknowledged write is lost?
//
// It does no I/O and has no clock, so a simulation can drive it. Its safety rests on four rules.
//
//   - A write is acknowledged only when every copy in [Group.InSync] has it durably. A copy that cannot follow
//     leaves that set first, and one enters it only when it has all that was acknowledged.
//   - Only a copy in that set becomes the primary, and each reign has a term of its own, even after a restart.
//   - A copy refuses a primary whose term is below one that it knows. So a deposed primary cannot collect the
//     acknowledgement of its successor, nor can it change the group, whose version has moved on.
//   - Before a copy takes on a term, it undoes what that term's primary may lack. So all copies of one term hold
//     parts of one history.
package protocol

import "slices"

// ID names a copy. One that loses its data, or is made again, needs a new one.
type ID string

// Group says which copies a shard has. It is immutable, and is changed only by compare-and-set on its version.
// Each method returns the next version.
type Group struct {
	Version int64 `json:"version"`
	Term    int64 `json:"term"`
	Primary ID    `json:"primary"`
	// Copies has the primary, and all to which it replicates.
	Copies []ID `json:"copies"`
	// InSync has the copies that hold every acknowledged write, and always the primary.
	InSync []ID `json:"in_sync"`
	// Successor, if any, is the copy to which the primary is to hand over, once that is in sync.
	Successor ID `json:"successor,omitempty"`
}

// NewGroup returns the group of a shard that has one copy.
func NewGroup(primary ID) Group {
	return Group{Version: 1, Term: 1, Primary: primary, Copies: []ID{primary}, InSync: []ID{primary}}
}

// IsInSync reports whether a copy holds every acknowledged write.
func (g Group) IsInSync(id ID) bool { return slices.Contains(g.InSync, id) }

// With adds a copy, which the primary then brings into sync.
func (g Group) With(id ID) Group {
	g.Version++
	g.Copies = append(without(g.Copies, id), id)
	return g
}

// Without removes a replica. It refuses the primary.
func (g Group) Without(id ID) (next Group, ok bool) {
	if id == g.Primary {
		return g, false
	}
	g.Version++
	if g.Copies, g.InSync = without(g.Copies, id), without(g.InSync, id); g.Successor == id {
		g.Successor = ""
	}
	return g, true
}

// FailOver makes a replica the primary, in place of one that seems lost. It refuses one that is not in sync.
// The old primary stays in sync until it holds up a call, so it can take over again if its heir turns out to be lost too.
func (g Group) FailOver(to ID) (next Group, ok bool) {
	if to == g.Primary || !g.IsInSync(to) {
		return g, false
	}
	return g.ledBy(to), true
}

// HandOver asks the primary to make way for a copy, with no write in doubt. An empty id takes that back.
func (g Group) HandOver(to ID) Group {
	g.Version++
	g.Successor = to
	return g
}

func (g Group) ledBy(id ID) Group {
	g.Version, g.Term, g.Primary, g.Successor = g.Version+1, g.Term+1, id, ""
	return g
}

// Claim returns the group that the primary has to store before it leads, if its copy has had the present term.
// It may have sent operations in that term which it has lost since.
func (g Group) Claim(own Standing) (next Group, needed bool) {
	if own.Term < g.Term {
		return g, false
	}
	g.Version, g.Term = g.Version+1, own.Term+1
	return g, true
}

func without(ids []ID, id ID) []ID {
	return slices.DeleteFunc(slices.Clone(ids), func(other ID) bool { return other == id })
}
