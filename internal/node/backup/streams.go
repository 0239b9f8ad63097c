package backup

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/names"
)

// Backed is an index's place in a data stream, as a snapshot keeps it.
type Backed struct {
	meta.Backing
	// Rollover is the index's entry in [meta.Index.Rollovers], unless it took the writes.
	Rollover json.RawMessage `json:",omitempty"`
}

// backingOf returns by name those of some indices whose whole stream is among them.
func backingOf(state *meta.State, indices []*meta.Index) map[string]Backed {
	backing, counts := map[string]Backed{}, map[string]int{}
	for _, x := range indices {
		if x.Backs != nil {
			backing[x.Name] = Backed{*x.Backs, x.Rollovers[x.Backs.Stream]}
			counts[x.Backs.Stream]++
		}
	}
	maps.DeleteFunc(backing, func(_ string, b Backed) bool { return counts[b.Stream] < len(state.DataStream(b.Stream).Indices) })
	return backing
}

// StreamNames returns the names of the snapshot's data streams.
func (s *Snapshot) StreamNames() []string { return streamsOf(s.Backing) }

func streamsOf(backing map[string]Backed) []string {
	streams := []string{}
	for _, b := range backing {
		streams = append(streams, b.Stream)
	}
	slices.Sort(streams)
	return slices.Compact(streams)
}

// keepingWhole adds to some patterns the indices of their streams that -.* would take, which is meant for a server's own indices.
func keepingWhole(backing map[string]Backed, patterns []string) []string {
	const noDots = "-.*"
	if !slices.Contains(patterns, noDots) {
		return patterns
	}
	streams, _ := pick(streamsOf(backing), patterns)
	all := slices.Clone(patterns)
	for index, b := range backing {
		leavesOut := func(pattern string) bool {
			return pattern != noDots && strings.HasPrefix(pattern, "-") && names.Fits(pattern[1:], index)
		}
		if slices.Contains(streams, b.Stream) && !slices.ContainsFunc(patterns, leavesOut) {
			all = append(all, index)
		}
	}
	return all
}

// withBacking returns the patterns, each followed by the indices of the streams that it fits.
func (s *Snapshot) withBacking(patterns []string) (all []string) {
	for _, pattern := range patterns {
		name, isStream := strings.TrimPrefix(pattern, "-"), false
		sign := strings.TrimSuffix(pattern, name)
		var indices []string
		for index, b := range s.Backing {
			if names.Fits(name, b.Stream) {
				indices, isStream = append(indices, sign+index), name == b.Stream
			}
		}
		if !isStream {
			all = append(all, pattern)
		}
		all = append(all, indices...)
	}
	return all
}

// onlyBacking returns those of some indices whose streams the patterns stand for. The others become plain indices.
func (s *Snapshot) onlyBacking(patterns, indices []string) map[string]Backed {
	streams, _ := pick(s.StreamNames(), patterns)
	backing := map[string]Backed{}
	for _, index := range indices {
		if b, backs := s.Backing[index]; backs && slices.Contains(streams, b.Stream) {
			backing[index] = b
		}
	}
	return backing
}

// name gives a restored index its name, and its place in a stream. A stream's indices are renamed behind their prefix,
// and those that bear its name follow it.
func (r *restoration) name(x *meta.Index, source string) (err error) {
	b, backs := r.from.Backing[source]
	prefix := ""
	if backs && strings.HasPrefix(source, meta.BackingPrefix) {
		prefix = meta.BackingPrefix
	}
	renamed, err := r.request.RenameIndex.apply(source[len(prefix):])
	if x.Name, x.ProvidedName = prefix+renamed, prefix+renamed; err != nil || !backs {
		return err
	}
	suffix, bears := strings.CutPrefix(source, meta.BackingPrefix+b.Stream+"-")
	was := b.Stream
	if b.Stream, err = r.request.RenameIndex.apply(was); bears && b.Stream != was {
		x.Name = meta.BackingPrefix + b.Stream + "-" + suffix
		x.ProvidedName = x.Name
	}
	if x.Backs = &b.Backing; b.Rollover != nil {
		x.Rollovers = map[string]json.RawMessage{b.Stream: b.Rollover}
	}
	return err
}

// checkStreams refuses to restore a stream into one that takes writes, to give one another write index, or to take an index from another.
func checkStreams(state *meta.State, j *meta.Job) error {
	for _, x := range j.Indices {
		const orRename = "or restore under a different name by providing a rename pattern and replacement name"
		switch d, old := state.StreamOf(x), state.Indices[x.Name]; {
		case old != nil && old.Backs != nil && x.Backs != nil && old.Backs.Stream != x.Backs.Stream:
			return restoreError(j, "cannot restore [%s] into data stream [%s], since it would replace an index of [%s]: rename the index too", x.Name, x.Backs.Stream, old.Backs.Stream)
		case d == nil:
		case x.Name != d.WriteIndex().Name && x.Backs.Generation >= d.WriteIndex().Backs.Generation:
			return restoreError(j, "cannot restore data stream [%s] because it has been created anew. Either delete it, "+orRename, d.Name)
		case !d.WriteIndex().Closed:
			return restoreError(j, "cannot restore data stream [%s] because one with the same name is open. Either close or delete it, "+orRename, d.Name)
		}
	}
	return nil
}
