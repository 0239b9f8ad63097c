package rewriting

import (
	"context"
	"net/http"
	"slices"

	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/internal/node/searching"
	"github.com/shardsmith/shardsmith/internal/sieve"
	"github.com/shardsmith/shardsmith/query/hits"
	"github.com/shardsmith/shardsmith/query/search"
)

// Source says which documents a job reads.
type Source struct {
	Where  searching.Where
	Search searching.Portable
	// Slice, unless nil, leaves the other parts of the matches to other jobs.
	Slice *search.Slice
}

// The limits on slices: those that are asked for, and those that are chosen.
const (
	MaxSlices     = 1024
	maxAutoSlices = 20
)

// Prepare returns what is wrong with a request's indices, and gives one without slices one for each shard of the smallest.
func (r *Request) Prepare(state *meta.State) error {
	sources, err := state.Resolve(r.Where.Indices, r.Where.Selection)
	if err != nil {
		return err
	}
	if r.Slices == 0 {
		r.Slices = maxAutoSlices
		for _, x := range sources {
			r.Slices = min(r.Slices, x.Shards())
		}
	}
	for _, x := range sources {
		if err := r.checkSource(x); err != nil {
			return err
		}
	}
	if r.Kind != Reindex {
		return nil
	}
	dest, _, err := state.ResolveDocument(r.Dest.Name, "", true)
	if dest != nil && slices.Contains(sources, dest) {
		return failure.Validation("reindex cannot write into an index its reading from [" + dest.Name + "]")
	}
	if err != nil && failure.Of(err).Status == http.StatusBadRequest { // a block is left to the writes, which report it as theirs
		return err
	}
	return nil
}

// checkSource refuses to write documents anew from a part of their source, unless a reindex asks only for fields in that part.
func (r *Request) checkSource(x *meta.Index) error {
	switch chosen := r.Search.Source; {
	case !x.Config.Mapping.FiltersSource() || r.Kind == DeleteByQuery:
	case r.Kind == UpdateByQuery:
		return failure.Invalid("an update would lose what the _source includes or excludes of [%s] leave out", x.Name)
	case chosen == nil || len(chosen.Includes) == 0:
		return failure.Invalid("a reindex would lose what the _source includes or excludes of [%s] leave out: list the fields to copy in [source._source]", x.Name)
	default:
		wanted := sieve.NewFilter(chosen.Includes, chosen.Excludes)
		for _, f := range x.Config.Mapping.Fields("*") {
			isGiven := f.Segment != nil && !f.Metadata && !f.IsAlias() && f.Parent == ""
			if isGiven && wanted.Keeps(f.Path) && !x.Config.Mapping.KeepsInSource(f.Path) {
				return failure.Invalid("a reindex cannot copy [%s], which the _source includes or excludes of [%s] leave out: drop it from [source._source]", f.Path, x.Name)
			}
		}
	}
	return nil
}

// matches reads a job's documents, as of the moment at which it began.
type matches struct {
	views       *searching.Views
	scan        *searching.Scan
	total, read int64
	// pageSize is how many it fetches next, which follows the size of the documents.
	pageSize int
}

// batchBytes is the size of source at which a batch ends early.
const batchBytes = 8 << 20

func openMatches(ctx context.Context, n *node.Node, r *Request) (*matches, error) {
	views, err := searching.Open(ctx, n, r.Where)
	if err != nil {
		return nil, err
	}
	s := r.Search
	s.Version, s.SeqNoPrimaryTerm = r.Script != nil || r.Kind == Reindex, r.Kind != Reindex
	if len(s.Sort) == 0 {
		s.Sort = []hits.Sort{{Field: hits.ByDoc}}
	}
	if r.Kind == DeleteByQuery {
		s.Source = &hits.SourceFilter{Disabled: true}
	}
	scan, err := views.Scan(ctx, &s, r.Slice)
	if err != nil {
		views.Close()
		return nil, err
	}
	return &matches{views: views, scan: scan, total: int64(scan.Total), pageSize: 4}, nil
}

func (m *matches) close() {
	m.views.Close()
	m.views.AwaitRelease()
}

func (m *matches) exhausted() bool { return m.read >= m.total }

// next returns up to size matches, and none only at the end.
func (m *matches) next(ctx context.Context, size int) (batch []hits.Hit, _ error) {
	for bytes := 1; len(batch) < size && bytes < batchBytes && !m.exhausted(); {
		page, err := m.scan.Next(ctx, min(m.pageSize, size-len(batch)))
		switch {
		case err != nil && m.pageSize > 1 && failure.Of(err).Type == "circuit_breaking_exception":
			m.pageSize = 1
			continue
		case err != nil:
			return nil, err
		case len(page) == 0:
			m.total = m.read
			continue
		}
		pageBytes := 1
		for _, hit := range page {
			pageBytes += len(hit.Source)
		}
		batch, bytes, m.read = append(batch, page...), bytes+pageBytes, m.read+int64(len(page))
		m.pageSize = max(min(4*m.pageSize, size, len(page)*batchBytes/2/pageBytes), 1)
	}
	return batch, nil
}
