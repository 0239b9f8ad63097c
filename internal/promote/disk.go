package promote

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/shardsmith/shardsmith/internal/cluster"
	"github.com/shardsmith/shardsmith/internal/dsl"
)

// checkRoom fails unless the data nodes can take every copy of the indices that are yet to be restored.
func (p *promotion) checkRoom(ctx context.Context, restores []*restore) error {
	if restores = unstarted(restores); p.SkipDiskCheck || len(restores) == 0 {
		return nil
	}
	rooms, err := p.readRooms(ctx)
	if cluster.HasStatus(err, http.StatusUnauthorized, http.StatusForbidden) {
		return fmt.Errorf("the room on the cluster's disks cannot be read: %w\nGive --skip-disk-check to go on without", err)
	} else if err != nil || len(rooms) == 0 { // a node in memory has no disk
		return err
	}
	var room, mostRoom, need, largestShard int64
	for _, r := range rooms {
		room, mostRoom = room+r, max(mostRoom, r)
	}
	for _, r := range restores {
		need += r.manifest.Bytes() * int64(min(r.replicaCount()+1, len(rooms)))
		for _, shard := range r.manifest.Shards {
			largestShard = max(largestShard, shard.Bytes)
		}
	}
	const advice = "below the disk watermark: make room, or give --skip-disk-check"
	switch {
	case need > room:
		return fmt.Errorf("the restore needs %s with its replicas, but the cluster has %s %s", size(need), size(room), advice)
	case largestShard > mostRoom:
		return fmt.Errorf("the largest shard needs %s, but no node has more than %s %s", size(largestShard), size(mostRoom), advice)
	}
	return nil
}

func size(bytes int64) string { return humanize.Bytes(uint64(bytes)) }

// readRooms returns how many more bytes each data node takes.
func (p *promotion) readRooms(ctx context.Context) (rooms []int64, err error) {
	var nodes []struct {
		Free  int64 `json:"disk.avail,string"`
		Total int64 `json:"disk.total,string"`
	}
	if err := p.client.Get(ctx, "/_cat/allocation?format=json&bytes=b&h=disk.avail,disk.total", &nodes); err != nil {
		return nil, err
	}
	limit, err := p.readWatermark(ctx)
	if err != nil {
		return nil, err
	}
	for _, node := range nodes {
		if node.Total > 0 { // one row stands for the unassigned shards
			rooms = append(rooms, max(0, node.Free-limit.reserve(node.Total)))
		}
	}
	return rooms, nil
}

// watermark says how much of a disk must stay free. Its zero value reserves nothing.
type watermark struct {
	level    string // a share that may be used, or bytes that must be free
	headroom string // the most that a share reserves
}

func (p *promotion) readWatermark(ctx context.Context) (watermark, error) {
	var reply struct{ Defaults, Persistent, Transient map[string]any }
	if err := p.client.Get(ctx, "/_cluster/settings?include_defaults=true&flat_settings=true", &reply); err != nil {
		return watermark{}, err
	}
	set := map[string]any{}
	maps.Copy(set, reply.Persistent)
	maps.Copy(set, reply.Transient)
	const prefix = "cluster.routing.allocation.disk."
	setting := func(key string) string {
		own, _ := set[prefix+key].(string)
		standard, _ := reply.Defaults[prefix+key].(string)
		return cmp.Or(own, standard)
	}
	switch {
	case setting("threshold_enabled") == "false":
		return watermark{}, nil
	case !p.result.Server.Shardsmith:
		return watermark{setting("watermark.high"), setting("watermark.high.max_headroom")}, nil
	case set[prefix+"watermark.flood_stage"] == nil: // our node heeds only this one
		return watermark{setting("watermark.flood_stage"), "10gb"}, nil
	}
	return watermark{level: setting("watermark.flood_stage")}, nil
}

func (w watermark) reserve(total int64) int64 {
	if bytes, err := dsl.ParseBytes(w.level); err == nil {
		return bytes
	}
	number, isPercent := strings.CutSuffix(w.level, "%")
	used, err := strconv.ParseFloat(number, 64)
	if err != nil {
		return 0
	}
	if isPercent {
		used /= 100
	}
	reserve := total - int64(used*float64(total))
	if most, err := dsl.ParseBytes(w.headroom); err == nil {
		return min(reserve, most)
	}
	return reserve
}
