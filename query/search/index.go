// Package search answers: what does an index reply to a search request?
//
// [Index.Search] and [Search] take a [Request], written in Go or read from Elasticsearch's JSON by
// [Parse], and give a [Response]. docs/search.md is the reference.
package search

import (
	"cmp"
	"errors"
	"slices"
	"sync"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/window"
	"github.com/shardsmith/shardsmith/routing"
	"github.com/shardsmith/shardsmith/segment"
	"github.com/shardsmith/shardsmith/segment/native"
)

// Index is an index at one point in time. It is safe for concurrent use, and must not change meanwhile.
type Index struct {
	Name   string
	Config *mapping.Config
	// Shards has the segments of each shard, in the order of the shards' numbers.
	Shards [][]View
	// Cache, unless nil, remembers the matches of filters.
	Cache *FilterCache

	// whole is nil unless this is the part of that index which lies in scope.
	whole *Index
	scope Scope

	searches sync.RWMutex // which each search shares, and Retire takes for good
	retire   sync.Once
}

// ErrClosed is the error of a search in an index that has been closed or retired.
var ErrClosed = errors.New("the index is closed")

// Retire waits for the searches that are running, and has later ones fail with [ErrClosed].
// The index's segments may then be closed.
func (ix *Index) Retire() { ix.root().retire.Do(ix.root().searches.Lock) }

func (ix *Index) root() *Index { return cmp.Or(ix.whole, ix) }

// View is a segment without its deleted documents. Make one with [NewView].
type View = plan.View

// Error says that a request is wrong, passes a limit, or asks for something that is not supported.
type Error = fault.Error

// NewView returns the view of a segment in which deleted, which may be nil, are gone. It does not keep that set.
func NewView(seg *native.Segment, deleted segment.DocSet) (view View, err error) {
	defer fault.Catch(&err)
	view.Segment = seg
	paths := seg.Field(nestedPathField)
	if paths == nil && !slices.ContainsFunc(deleted, func(word uint64) bool { return word != 0 }) {
		return view, nil
	}
	const windowWords = len(window.Bits{})
	view.Live = make([]*window.Bits, window.Count(seg.Docs()))
	hidden := make([]uint64, len(view.Live)*windowWords)
	copy(hidden, deleted)
	if paths != nil {
		seg.Guard(func() {
			for cursor := paths.Terms().Cursor(); cursor.Next(); {
				nested := cursor.Postings()
				nested.AddTo(hidden)
			}
		})
	}
	for w := range view.Live {
		live := new(window.Bits)
		view.Live[w] = live
		live.AddRange(0, window.SpanOf(w, seg.Docs()).Len())
		for i := range live {
			live[i] &^= hidden[w*windowWords+i]
		}
	}
	return view, nil
}

const nestedPathField = "_nested_path"

// enter begins a search, and leave ends it.
func (ix *Index) enter() {
	switch {
	case ix == nil || ix.Config == nil || ix.Config.Mapping == nil:
		fault.Refuse(fault.IllegalArgument, "an index has no mapping")
	case !ix.root().searches.TryRLock():
		fault.Raise(ErrClosed)
	case len(ix.Shards) > routing.MaxShards:
		defer ix.leave()
		fault.Refuse(fault.IllegalArgument, "the index [%s] has %d shards, and may have at most %d", ix.Name, len(ix.Shards), routing.MaxShards)
	}
}

func (ix *Index) leave() { ix.root().searches.RUnlock() }
