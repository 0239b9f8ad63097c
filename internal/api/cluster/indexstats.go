package cluster

import (
	"strconv"

	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node/status"
	"github.com/shardsmith/shardsmith/internal/rest"
	"github.com/shardsmith/shardsmith/internal/shards"
	"github.com/shardsmith/shardsmith/segment/native"
)

func (a *api) indexRoutes() []rest.Route {
	return []rest.Route{
		get("indices.stats", "level forbid_closed_indices"+rest.SelectionParams, a.indexStats,
			"/_stats", "/_stats/{metric}", "/{index}/_stats", "/{index}/_stats/{metric}"),
		get("indices.segments", rest.SelectionParams, a.segments, "/_segments", "/{index}/_segments"),
	}
}

var onlyOpen = meta.Selection{Open: true, AllowNoIndices: true, ForbidClosed: true}

// readableIndices measures those that a request names, and obeys blocks.
func (a *api) readableIndices(r *rest.Request, defaults meta.Selection) ([]status.Index, error) {
	indices := a.locate(r, a.Meta.State(), defaults)
	for _, x := range indices {
		if err := x.Allows(meta.ReadMetadata); err != nil {
			return nil, err
		}
	}
	return a.measure(r, indices), nil
}

// reached returns a response's _shards. Like the server, it does not count an unassigned copy as failed.
func reached(indices []status.Index) object {
	var failures []object
	for _, c := range status.CopiesOf(indices...) {
		if c.Err != nil {
			failures = append(failures, object{"index": c.Index.Name, "shard": c.Number, "node": c.Node.ID, "reason": failure.Of(c.Err)})
		}
	}
	h := status.HealthOf(status.ShardsOf(indices...)...)
	counts := object{"total": h.All(), "successful": h.Active - len(failures), "failed": len(failures)}
	if failures != nil {
		counts["failures"] = failures
	}
	return counts
}

func (a *api) indexStats(r *rest.Request) (any, error) {
	wants, level := readMetrics(r, "metric", indexMetrics), r.OneOf("level", "indices", "cluster", "shards")
	defaults := onlyOpen
	defaults.ForbidClosed = r.Bool("forbid_closed_indices", true)
	indices, err := a.readableIndices(r, defaults)
	if err != nil {
		return nil, err
	}
	totals := func(indices ...status.Index) object {
		open := openCopies(indices...)
		return object{"primaries": statistics(primaries(open), wants), "total": statistics(open, wants)}
	}
	response := object{"_shards": reached(indices), "_all": totals(indices...)}
	if level != "cluster" {
		byName := object{}
		for _, x := range indices {
			entry := totals(x)
			entry["uuid"], entry["health"], entry["status"] = x.UUID, status.HealthOf(x.Shards...).Color.String(), stateName(x.Index)
			if level == "shards" {
				entry["shards"] = byShard(x, func(s *shardCopy) object { return shardStats(s, wants) })
			}
			byName[x.Name] = entry
		}
		response["indices"] = byName
	}
	return readable(r, response), nil
}

// byShard returns, for the number of each shard, the descriptions of its open copies.
func byShard(x status.Index, describe func(*shardCopy) object) object {
	all := object{}
	for _, c := range openCopies(x) {
		list, _ := all[strconv.Itoa(c.Number)].([]object)
		all[strconv.Itoa(c.Number)] = append(list, describe(c))
	}
	return all
}

func shardStats(s *shardCopy, wants func(string) bool) object {
	stats := statistics([]*shardCopy{s}, wants)
	stats["routing"] = whereabouts(s)
	stats["seq_no"] = object{"max_seq_no": s.MaxSeqNo, "local_checkpoint": s.LocalCheckpoint, "global_checkpoint": s.GlobalCheckpoint}
	stats["commit"] = object{"id": s.Index.UUID + "-" + strconv.Itoa(s.Number) + "-" + strconv.FormatInt(s.LastCommit, 10), "generation": s.LastCommit}
	return stats
}

// segmentVersion is that of the native format.
var segmentVersion = strconv.Itoa(native.FormatVersion) + ".0"

func segmentName(s shards.Segment) string { return "_" + strconv.FormatInt(s.Generation, 36) }

func (a *api) segments(r *rest.Request) (any, error) {
	indices, err := a.readableIndices(r, onlyOpen)
	if err != nil {
		return nil, err
	}
	byName := object{}
	for _, x := range indices {
		byName[x.Name] = object{"shards": byShard(x, segmentsOf)}
	}
	return readable(r, object{"_shards": reached(indices), "indices": byName}), nil
}

func segmentsOf(s *shardCopy) object {
	byName, committed := object{}, 0
	for _, segment := range s.Segments {
		byName[segmentName(segment)] = object{
			"generation": segment.Generation, "num_docs": segment.Docs, "deleted_docs": segment.Deleted,
			"size_in_bytes": segment.Bytes, "memory_in_bytes": segment.HeapBytes, "committed": segment.Committed, "search": true,
			"version": segmentVersion, "compound": true, "attributes": object{"id": segment.Name},
		}
		if segment.Committed {
			committed++
		}
	}
	return object{"routing": whereabouts(s), "num_committed_segments": committed, "num_search_segments": len(s.Segments), "segments": byName}
}
