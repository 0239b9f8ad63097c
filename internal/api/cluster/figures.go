package cluster

import (
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/internal/api/cat"
	"github.com/shardsmith/shardsmith/internal/node/status"
)

type shardCopy = status.Copy

// figure is a number that each copy of a shard has, and that adds up.
type figure struct {
	// path is its section and its key in statistics. column and aliases, unless empty, name it in tables.
	path, column, aliases, help string
	of                          func(*shardCopy) int64
}

var (
	// The server counts nested documents too.
	docCount  = figure{"docs.count", "docs.count", "dc,docsCount", "documents, nested ones too", func(s *shardCopy) int64 { return int64(s.Documents + s.Nested) }}
	docsGone  = figure{"docs.deleted", "docs.deleted", "dd,docsDeleted", "deleted documents that still take room", deletedDocs}
	storeSize = figure{"store.size_in_bytes", "store.size", "ss,storeSize", "size of the segments", func(s *shardCopy) int64 { return s.SegmentBytes }}
)

func deletedDocs(s *shardCopy) (deleted int64) {
	for _, segment := range s.Segments {
		deleted += int64(segment.Deleted)
	}
	return deleted
}

// activity has the figures besides those three. Counts begin when a shard is opened.
var activity = []figure{
	{"indexing.index_total", "indexing.index_total", "iito,indexingIndexTotal", "documents written", func(s *shardCopy) int64 { return s.Indexed }},
	{"indexing.index_time_in_millis", "indexing.index_time", "iiti,indexingIndexTime", "time in writes and deletes", func(s *shardCopy) int64 { return s.WriteTime.Milliseconds() }},
	{"indexing.index_failed", "indexing.index_failed", "iif,indexingIndexFailed", "writes that failed", func(s *shardCopy) int64 { return s.IndexFailed }},
	{"indexing.delete_total", "indexing.delete_total", "idto,indexingDeleteTotal", "deletes", func(s *shardCopy) int64 { return s.Removed }},
	{"indexing.noop_update_total", "", "", "", func(s *shardCopy) int64 { return s.Unchanged }},
	{"get.total", "get.total", "gto,getTotal", "gets", func(s *shardCopy) int64 { return s.Gets }},
	{"get.exists_total", "get.exists_total", "geto,getExistsTotal", "gets that found a document", func(s *shardCopy) int64 { return s.Gets - s.GetsMissing }},
	{"get.missing_total", "get.missing_total", "gmto,getMissingTotal", "gets that found none", func(s *shardCopy) int64 { return s.GetsMissing }},
	{"search.query_total", "search.query_total", "sqto,searchQueryTotal", "searches", func(s *shardCopy) int64 { return s.Searches }},
	{"search.open_contexts", "search.open_contexts", "so,searchOpenContexts", "searches, scrolls and points in time that are open", func(s *shardCopy) int64 { return s.OpenViews }},
	{"merges.current", "merges.current", "mc,mergesCurrent", "merges under way", func(s *shardCopy) int64 { return int64(s.Merging) }},
	{"merges.total", "merges.total", "mt,mergesTotal", "merges done", func(s *shardCopy) int64 { return s.Merges }},
	{"refresh.total", "refresh.total", "rto,refreshTotal", "refreshes", func(s *shardCopy) int64 { return s.Refreshes + s.TimedRefreshes }},
	{"flush.total", "flush.total", "ft,flushTotal", "commits", func(s *shardCopy) int64 { return s.Commits + s.TimedCommits }},
	{"flush.periodic", "", "", "", func(s *shardCopy) int64 { return s.TimedCommits }},
	{"segments.count", "segments.count", "sc,segmentsCount", "segments", func(s *shardCopy) int64 { return int64(len(s.Segments)) }},
	{"segments.index_writer_memory_in_bytes", "segments.index_writer_memory", "siwm,segmentsIndexWriterMemory", "memory of writes that are in no segment yet", func(s *shardCopy) int64 { return s.BufferBytes }},
	{"translog.size_in_bytes", "", "", "", func(s *shardCopy) int64 { return s.TranslogBytes }},
}

var figures = append([]figure{docCount, docsGone, storeSize}, activity...)

// indexMetrics are those that the server has. A section is empty if none of its figures is kept for each shard.
var indexMetrics = strings.Fields("docs store indexing get search merge refresh flush segments translog warmer query_cache request_cache fielddata completion recovery suggest")

func (f figure) sum(shards []*shardCopy) (sum int64) {
	for _, s := range shards {
		sum += f.of(s)
	}
	return sum
}

// cell returns the sum with the type that gives it its unit.
func (f figure) cell(shards []*shardCopy) any {
	switch sum := f.sum(shards); {
	case strings.HasSuffix(f.path, "_in_bytes"):
		return cat.Bytes(sum)
	case strings.HasSuffix(f.path, "_in_millis"):
		return time.Duration(sum) * time.Millisecond
	default:
		return sum
	}
}

// statistics adds up the wanted sections of some copies. One that is not measured has only zeros.
func statistics(shards []*shardCopy, wants func(string) bool) object {
	sections := object{}
	for _, metric := range indexMetrics {
		switch {
		case !wants(metric):
		case metric == "merge":
			sections["merges"] = object{}
		case metric == "suggest":
			sections["search"] = object{}
		default:
			sections[metric] = object{}
		}
	}
	for _, f := range figures {
		name, key, _ := strings.Cut(f.path, ".")
		if section, wanted := sections[name].(object); wanted {
			section[key] = f.sum(shards)
		}
	}
	return sections
}

// only returns the copies of which something holds, or else nil.
func only(copies []*shardCopy, holds func(*shardCopy) bool) (kept []*shardCopy) {
	for _, c := range copies {
		if holds(c) {
			kept = append(kept, c)
		}
	}
	return kept
}

func primaries(copies []*shardCopy) []*shardCopy {
	return only(copies, func(c *shardCopy) bool { return c.Primary })
}

// openCopies returns those that have figures.
func openCopies(indices ...status.Index) []*shardCopy {
	return only(status.CopiesOf(indices...), func(c *shardCopy) bool { return c.Measured })
}

// copiesOn returns those that a node holds.
func copiesOn(n *status.Report, indices ...status.Index) []*shardCopy {
	return only(status.AssignedOf(indices...), func(c *shardCopy) bool { return c.Node.ID == n.ID })
}

// figureColumn returns a column whose cell is empty for a row without shards.
func figureColumn[T any](f figure, style cat.Style, shardsOf func(T) []*shardCopy) cat.Column[T] {
	return cat.Col(f.column, f.aliases, f.help, style|cat.Right, func(row T) any {
		if shards := shardsOf(row); shards != nil {
			return f.cell(shards)
		}
		return nil
	})
}

func activityColumns[T any](shardsOf func(T) []*shardCopy) (columns []cat.Column[T]) {
	for _, f := range activity {
		if f.column != "" {
			columns = append(columns, figureColumn(f, cat.Hidden, shardsOf))
		}
	}
	return columns
}
