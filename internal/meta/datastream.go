package meta

import (
	"encoding/json"
	"strings"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/failure"
)

// A data stream is stored as an alias is: on its indices, and nowhere else. So the two cannot disagree.
// It rolls over as an alias does too: see [State.PlanRollover]. [State.DeleteIndices] removes any backing index but the last.

// BackingPrefix starts the name of each index that a data stream makes.
const BackingPrefix = ".ds-"

// Backing makes an index part of a data stream. It is immutable.
type Backing struct {
	Stream string
	// Generation orders the stream's indices. The one with the highest takes the writes.
	Generation int64
	// StreamOptions and Meta are those that the template had when the stream was created.
	StreamOptions
	Meta json.RawMessage `json:",omitempty"`
}

// DataStream is a name for a series of hidden indices, of which the last takes new documents. It is read-only.
type DataStream struct {
	Name string
	// Indices has at least one, the oldest first.
	Indices []*Index
}

// WriteIndex returns the index that takes the stream's new documents.
func (d *DataStream) WriteIndex() *Index { return d.Indices[len(d.Indices)-1] }

// OlderAliases returns the stream's aliases as each index but the last has them: as ones that do not write.
func (d *DataStream) OlderAliases() map[string]mapping.Alias {
	return forOlder(d.WriteIndex().Config.Aliases)
}

// DataStream returns the stream with a name, or nil.
func (s *State) DataStream(name string) *DataStream {
	if e := s.nameTable().byName[name]; e != nil {
		return e.stream
	}
	return nil
}

// StreamOf returns the stream that an index backs, or nil.
func (s *State) StreamOf(x *Index) *DataStream {
	if x.Backs == nil {
		return nil
	}
	return s.DataStream(x.Backs.Stream)
}

// ResolveStreams returns, in order of name, the streams that names, wildcards and exclusions stand for.
// No expression stands for all. Of the selection only Hidden counts.
func (s *State) ResolveStreams(expressions []string, sel Selection) (streams []*DataStream, err error) {
	found, err := s.ResolveNames(expressions, sel)
	if err != nil {
		return nil, err
	}
	table := s.nameTable()
	for _, name := range expressions {
		if isPlain := name != "_all" && !strings.ContainsAny(name, "*<") && !strings.HasPrefix(name, "-"); isPlain && s.DataStream(name) == nil {
			return nil, failure.IndexNotFound(name)
		}
	}
	for _, name := range found.Streams {
		streams = append(streams, table.byName[name].stream)
	}
	return streams, nil
}

// AliasOwner returns the name under which an index's aliases are shown: its stream's, if it has one.
// It is empty for a backing index that leaves this to the write index.
func (s *State) AliasOwner(x *Index) string {
	switch d := s.StreamOf(x); {
	case d == nil:
		return x.Name
	case d.WriteIndex() == x:
		return d.Name
	}
	return ""
}
