package meta

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/names"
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

// StreamOptions is the data_stream of an index template.
type StreamOptions struct {
	Hidden             bool `json:"hidden"`
	AllowCustomRouting bool `json:"allow_custom_routing"`
}

// DataStream is a name for a series of hidden indices, of which the last takes new documents. It is read-only.
type DataStream struct {
	Name string
	// Indices has at least one, the oldest first.
	Indices []*Index
}

// WriteIndex returns the index that takes the stream's new documents.
func (d *DataStream) WriteIndex() *Index { return d.Indices[len(d.Indices)-1] }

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

// StreamTemplate returns the name of the template that makes the indices of a stream with a name, or "".
func (s *State) StreamTemplate(stream string) string {
	if best := s.bestTemplate(stream, false); best != "" && s.IndexTemplates[best].DataStream != nil {
		return best
	}
	return ""
}

// CreateDataStream adds a stream and its first index. The state is of no use after an error.
func (s *State) CreateDataStream(name string, now time.Time) error {
	if s.DataStream(name) != nil {
		return failure.New(http.StatusBadRequest, "resource_already_exists_exception", "data_stream [%s] already exists", name)
	}
	template, err := s.templateOfStream(name)
	if err != nil {
		return err
	}
	b := &Backing{Stream: name, StreamOptions: *template.DataStream, Meta: template.Meta}
	return s.addBacking(s.nextBacking(b, now))
}

func (s *State) templateOfStream(name string) (*IndexTemplate, error) {
	best := s.bestTemplate(name, false)
	if best == "" {
		return nil, failure.Invalid("no matching index template found for data stream [%s]", name)
	}
	if s.IndexTemplates[best].DataStream == nil {
		return nil, failure.Invalid("matching index template [%s] for data stream [%s] has no data stream template", best, name)
	}
	return s.IndexTemplates[best], nil
}

// nextBacking returns, without its config, the index that follows a generation. It passes over names that are taken.
func (s *State) nextBacking(last *Backing, now time.Time) *Index {
	b := *last
	for {
		b.Generation++
		name := fmt.Sprintf("%s%s-%s-%06d", BackingPrefix, b.Stream, now.UTC().Format("2006.01.02"), b.Generation)
		if s.nameTable().byName[name] == nil {
			return &Index{Name: name, UUID: NewUUID(), ProvidedName: name, Created: now, Version: 1, Backs: &b}
		}
	}
}

// addBacking gives an index the config of its stream's template, and adds it.
func (s *State) addBacking(x *Index) error {
	template, err := s.templateOfStream(x.Backs.Stream)
	if err != nil {
		return err
	}
	c, err := s.stackOf(template).compose(x.Name, nil)
	if err != nil {
		return err
	}
	return s.addConfigured(x, c.Body())
}

// checkBacking says why a new index cannot be part of its stream, if so.
func (s *State) checkBacking(x *Index) error {
	if x.Backs == nil {
		return nil
	}
	name := x.Backs.Stream
	if err := names.CheckIndex(name); err != nil {
		return invalidIndexName(name, err)
	}
	switch e := s.nameTable().byName[name]; {
	case strings.HasPrefix(name, BackingPrefix):
		return failure.Invalid("data_stream [%s] must not start with '%s'", name, BackingPrefix)
	case name == x.Name || e != nil && e.stream == nil:
		return contradiction("data stream [%s] conflicts with an index or an alias of the same name", name)
	case len(x.Config.Aliases) > 0:
		return aliasOfStream(name)
	}
	return nil
}

// DeleteDataStreams removes streams with all their indices. The state is of no use after an error.
func (s *State) DeleteDataStreams(expressions []string, sel Selection) error {
	if err := s.checkDestructive(expressions); err != nil {
		return err
	}
	streams, err := s.ResolveStreams(expressions, sel)
	for _, d := range streams {
		if err := allow(deletion, d.Indices); err != nil {
			return err
		}
		for _, x := range d.Indices {
			delete(s.Indices, x.Name)
		}
	}
	return err
}

// checkDeletable refuses to take a stream's write index from it.
func (s *State) checkDeletable(indices []*Index) error {
	if !slices.ContainsFunc(indices, func(x *Index) bool { return x.Backs != nil }) {
		return nil
	}
	table := s.nameTable()
	for _, x := range indices {
		if x.Backs != nil && table.byName[x.Backs.Stream].written == x {
			return failure.Invalid("index [%s] is the write index for data stream [%s] and cannot be deleted", x.Name, x.Backs.Stream)
		}
	}
	return nil
}

func aliasOfStream(stream string) error {
	return failure.Invalid("aliases of data streams and of their backing indices are not supported, and [%s] is a data stream", stream)
}
