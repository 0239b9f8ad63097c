package cluster

import (
	"strconv"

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

// readableIndices is a survey that obeys blocks.
func (a *api) readableIndices(r *rest.Request, defaults meta.Selection) ([]status.Index, error) {
	indices := a.survey(r, a.Meta.State(), defaults)
	for _, x := range indices {
		if err := x.Allows(meta.ReadMetadata); err != nil {
			return nil, err
		}
	}
	return indices, nil
}

// reached returns a response's _shards. Like the server, it does not count an unassigned copy as failed.
func reached(indices []status.Index) object {
	h := status.HealthOf(status.ShardsOf(indices)...)
	return object{"total": h.Active + h.Unassigned, "successful": h.Active, "failed": 0}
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
		sums := statistics(openShards(indices...), wants)
		return object{"primaries": sums, "total": sums}
	}
	response := object{"_shards": reached(indices), "_all": totals(indices...)}
	if level != "cluster" {
		byName := object{}
		for _, x := range indices {
			entry := totals(x)
			entry["uuid"], entry["health"], entry["status"] = x.UUID, status.HealthOf(x.Shards...).Color.String(), stateName(x.Index)
			if level == "shards" {
				entry["shards"] = byShard(x, func(s *shard) object { return a.shardStats(s, wants) })
			}
			byName[x.Name] = entry
		}
		response["indices"] = byName
	}
	return readable(r, response), nil
}

// byShard returns, for the number of each open shard, a list with the description of its one copy.
func byShard(x status.Index, describe func(*shard) object) object {
	all := object{}
	for _, s := range openShards(x) {
		all[strconv.Itoa(s.Number)] = []object{describe(s)}
	}
	return all
}

func (a *api) startedHere() object {
	return object{"state": "STARTED", "primary": true, "node": a.Info.ID, "relocating_node": nil}
}

func (a *api) shardStats(s *shard, wants func(string) bool) object {
	stats := statistics([]*shard{s}, wants)
	stats["routing"] = a.startedHere()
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
		byName[x.Name] = object{"shards": byShard(x, a.segmentsOf)}
	}
	return readable(r, object{"_shards": reached(indices), "indices": byName}), nil
}

func (a *api) segmentsOf(s *shard) object {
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
	return object{"routing": a.startedHere(), "num_committed_segments": committed, "num_search_segments": len(s.Segments), "segments": byName}
}
