package cluster

import (
	"slices"
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/internal/api/cat"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node/searching"
	"github.com/shardsmith/shardsmith/internal/node/status"
	"github.com/shardsmith/shardsmith/internal/rest"
	"github.com/shardsmith/shardsmith/internal/shards"
	"github.com/shardsmith/shardsmith/query/search"
)

func (a *api) catIndices() rest.Route {
	type row = status.Index
	open := func(x row) []*shardCopy { return openCopies(x) }
	leading := func(x row) []*shardCopy { return primaries(openCopies(x)) }
	columns := []cat.Column[row]{
		cat.Col("health", "h", "health", 0, func(x row) any { return status.HealthOf(x.Shards...).Color.String() }),
		cat.Col("status", "s", "open or close", 0, func(x row) any { return stateName(x.Index) }),
		cat.Col("index", "i,idx", "name of the index", 0, func(x row) any { return x.Name }),
		cat.Col("uuid", "id", "its id", 0, func(x row) any { return x.UUID }),
		cat.Col("pri", "p,shards.primary,shardsPrimary", "shards", cat.Right, func(x row) any { return len(x.Shards) }),
		cat.Col("rep", "r,shards.replica,shardsReplica", "replicas of each shard", cat.Right, func(x row) any { return x.Replicas }),
		figureColumn(docCount, 0, leading),
		figureColumn(docsGone, 0, leading),
		cat.Col("creation.date", "cd", "when it was made, in milliseconds since 1970", cat.Hidden, func(x row) any { return x.Created.UnixMilli() }),
		cat.Col("creation.date.string", "cds", "when it was made", cat.Hidden, func(x row) any { return cat.Date(x.Created) }),
	}
	sums := func(of func(row) []*shardCopy) []cat.Column[row] {
		return append([]cat.Column[row]{figureColumn(storeSize, 0, of)}, activityColumns(of)...)
	}
	ofPrimaries := sums(leading)
	for i, c := range sums(open) {
		columns = append(columns, c, cat.Col("pri."+c.Name, "", c.Help+", of primaries", c.Style, ofPrimaries[i].Value))
	}
	return cat.Route("cat.indices", "/_cat/indices /_cat/indices/{index}", "health pri expand_wildcards", columns, func(r *rest.Request) ([]row, error) {
		rows := a.locate(r, a.current(r), meta.Selection{Open: true, Closed: true, AllowNoIndices: true})
		if r.Has("health") {
			color := readColor(r, "health", status.Green)
			rows = slices.DeleteFunc(rows, func(x row) bool { return status.HealthOf(x.Shards...).Color != color })
		}
		return a.measure(r, rows), nil
	})
}

func prirep(c *shardCopy) any {
	if c.Primary {
		return "p"
	}
	return "r"
}

// nodeCell names the node of a copy, and the one that it moves to.
func nodeCell(c *shardCopy) any {
	if c.Target == nil {
		return c.Node.Name
	}
	to := c.Target.Node
	return strings.Join([]string{c.Node.Name, "->", status.Host(to), to.ID, to.Name}, " ")
}

func (a *api) catShards() rest.Route {
	type row = *shardCopy
	open := func(c row) []*shardCopy {
		if c.Measured {
			return []*shardCopy{c}
		}
		return nil
	}
	where := func(holds func(row) bool, value func(row) any) func(row) any {
		return func(c row) any {
			if holds(c) {
				return value(c)
			}
			return nil
		}
	}
	assigned := func(c row) bool { return c.Node != nil }
	unassigned := func(c row) bool { return !c.Active() }
	dated := func(c row) bool { return !c.Active() && !c.Loss.Since.IsZero() }
	hasFigures := func(c row) bool { return c.Measured }
	docs, store := figureColumn(docCount, 0, open), figureColumn(storeSize, 0, open)
	columns := append([]cat.Column[row]{
		cat.Col("index", "i,idx", "name of the index", 0, func(c row) any { return c.Index.Name }),
		cat.Col("shard", "s,sh", "number of the shard", 0, func(c row) any { return c.Number }),
		cat.Col("prirep", "p,pr,primaryOrReplica", "primary or replica", 0, prirep),
		cat.Col("state", "st", "STARTED, RELOCATING, INITIALIZING or UNASSIGNED", 0, func(c row) any { return c.State }),
		cat.Col("docs", "d,dc", docs.Help, docs.Style, docs.Value),
		cat.Col("store", "sto", store.Help, store.Style, store.Value),
		cat.Col("ip", "", "address of its node", 0, where(assigned, func(c row) any { return status.Host(c.Node) })),
		cat.Col("id", "", "id of its node", cat.Hidden, where(assigned, func(c row) any { return c.Node.ID })),
		cat.Col("node", "n", "name of its node", 0, where(assigned, nodeCell)),
		cat.Col("unassigned.reason", "ur", "why it has no node", cat.Hidden, where(unassigned, func(c row) any { return c.Loss.Reason })),
		cat.Col("unassigned.at", "ua", "since when", cat.Hidden, where(dated, func(c row) any { return cat.Date(c.Loss.Since) })),
		cat.Col("unassigned.for", "uf", "for how long", cat.Hidden|cat.Right, where(dated, func(c row) any { return time.Since(c.Loss.Since) })),
		cat.Col("unassigned.details", "ud", "what has failed", cat.Hidden, where(unassigned, func(c row) any { return whyUnassigned(c)["details"] })),
		cat.Col("recoverysource.type", "rs", "what it would recover from", cat.Hidden, where(unassigned, func(c row) any { return strings.ToLower(c.RecoversFrom()) })),
		cat.Col("seq_no.max", "sqm,maxSeqNo", "highest sequence number", cat.Hidden|cat.Right, where(hasFigures, func(c row) any { return c.MaxSeqNo })),
		cat.Col("seq_no.local_checkpoint", "sql,localCheckpoint", "up to where it has every write", cat.Hidden|cat.Right, where(hasFigures, func(c row) any { return c.LocalCheckpoint })),
		cat.Col("seq_no.global_checkpoint", "sqg,globalCheckpoint", "up to where all copies have", cat.Hidden|cat.Right, where(hasFigures, func(c row) any { return c.GlobalCheckpoint })),
		figureColumn(docsGone, cat.Hidden, open),
	}, activityColumns(open)...)
	return cat.Route("cat.shards", "/_cat/shards /_cat/shards/{index}", "", columns, func(r *rest.Request) ([]row, error) {
		return status.CopiesOf(a.measure(r, a.locate(r, a.current(r), status.Everything))...), nil
	})
}

func (a *api) catSegments() rest.Route {
	type row struct {
		of *shardCopy
		shards.Segment
	}
	columns := []cat.Column[row]{
		cat.Col("index", "i,idx", "name of the index", 0, func(s row) any { return s.of.Index.Name }),
		cat.Col("shard", "s,sh", "number of the shard", 0, func(s row) any { return s.of.Number }),
		cat.Col("prirep", "p,pr,primaryOrReplica", "primary or replica", 0, func(s row) any { return prirep(s.of) }),
		cat.Col("ip", "", "address of its node", 0, func(s row) any { return status.Host(s.of.Node) }),
		cat.Col("id", "", "id of its node", cat.Hidden, func(s row) any { return s.of.Node.ID }),
		cat.Col("segment", "seg", "name of the segment", 0, func(s row) any { return segmentName(s.Segment) }),
		cat.Col("generation", "g,gen", "its number since the shard was opened", cat.Right, func(s row) any { return s.Generation }),
		cat.Col("docs.count", "dc,docsCount", docCount.help, cat.Right, func(s row) any { return s.Docs }),
		cat.Col("docs.deleted", "dd,docsDeleted", docsGone.help, cat.Right, func(s row) any { return s.Deleted }),
		cat.Col("size", "si", "its size", cat.Right, func(s row) any { return cat.Bytes(s.Bytes) }),
		cat.Col("size.memory", "sm,sizeMemory", "bytes of it that lie on the heap", cat.Right, func(s row) any { return s.HeapBytes }),
		cat.Col("committed", "ic,isCommitted", "whether the last commit has it", 0, func(s row) any { return s.Committed }),
		cat.Col("searchable", "is,isSearchable", "whether searches see it", 0, same[row](true)),
		cat.Col("version", "v,ver", "version of its format", 0, same[row](segmentVersion)),
		cat.Col("compound", "ico,isCompound", "whether it is one file", 0, same[row](true)),
	}
	return cat.Route("cat.segments", "/_cat/segments /_cat/segments/{index}", "", columns, func(r *rest.Request) (rows []row, _ error) {
		indices, err := a.readableIndices(r, onlyOpen)
		for _, s := range openCopies(indices...) {
			for _, segment := range s.Segments {
				rows = append(rows, row{s, segment})
			}
		}
		return rows, err
	})
}

func (a *api) catCount() rest.Route {
	type row = timed[int64]
	columns := append(clockColumns[int64](), cat.Col("count", "dc,docs.count,docsCount", "documents", 0, func(c row) any { return c.value }))
	route := cat.Route("cat.count", "/_cat/count /_cat/count/{index}", "ts", columns, func(r *rest.Request) ([]row, error) {
		request := &searching.Request{Where: searching.Where{Indices: r.List("index"), Selection: searching.Defaults}}
		request.Size, request.TrackTotalHits = new(0), new(search.TrackAll)
		result, err := searching.Once(r.Context, a.Node, request) // which obeys the filters of aliases
		if err != nil {
			return nil, err
		}
		return []row{{time.Now(), int64(result.Hits.Total.Value)}}, nil
	})
	route.Queue = rest.Searches
	return route
}
