package shards

import (
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/names"
)

// AllocationSetting is the cluster's setting that says which kinds of shard may be placed on a node.
const AllocationSetting = "cluster.routing.allocation.enable"

const indexAllocation = "index.routing.allocation."

// admit says why the node may not hold a new index, if so. A cluster would leave its shards unassigned,
// to wait for another node. Shards that are here stay, as they would with nowhere else to go.
func (h *Host) admit(x *meta.Index) error {
	if err := h.checkSpace(x.Name); err != nil {
		return err
	}
	state := h.state.Load()
	if h.opts.Space != nil && state.Setting(HighWatermarkSetting) != "" {
		if space, err := h.opts.Space(); err == nil && space.Free < leastFree(state, HighWatermarkSetting, space.Total) {
			return failure.New(http.StatusTooManyRequests, "cluster_block_exception",
				"index [%s] cannot be allocated, as the disk is past [%s]", x.Name, HighWatermarkSetting)
		}
	}
	if x.Config.Settings[indexAllocation+"enable"] == nil && strings.EqualFold(state.Setting(AllocationSetting), "none") {
		return failure.New(http.StatusServiceUnavailable, "unavailable_shards_exception",
			"index [%s] cannot be allocated while [%s] is [none]", x.Name, AllocationSetting)
	}
	if key := h.ruleAgainst(x); key != "" {
		return failure.Invalid("index [%s] cannot be allocated: [%s] is [%v], which rules out the only node", x.Name, key, x.Config.Settings[key])
	}
	return nil
}

// ruleAgainst returns the key of a setting of the index that the node does not suit, or "".
func (h *Host) ruleAgainst(x *meta.Index) string {
	unmetInclude, included := "", false
	for _, key := range slices.Sorted(maps.Keys(x.Config.Settings)) {
		rule, isRule := strings.CutPrefix(key, indexAllocation)
		text, _ := x.Config.Settings[key].(string)
		if list, ok := x.Config.Settings[key].([]string); ok {
			text = strings.Join(list, ",")
		}
		kind, attribute, _ := strings.Cut(rule, ".")
		if !isRule || text == "" || strings.HasPrefix(attribute, "_tier") { // the node is of every tier
			continue
		}
		own, has := h.attributes[attribute]
		fits := func(pattern string) bool { return has && names.Fits(strings.TrimSpace(pattern), own) }
		patterns := strings.Split(text, ",")
		limit, _ := strconv.Atoi(text)
		switch {
		case kind == "include":
			unmetInclude, included = key, included || slices.ContainsFunc(patterns, fits)
		case kind == "exclude" && slices.ContainsFunc(patterns, fits),
			kind == "require" && len(slices.DeleteFunc(patterns, fits)) > 0,
			kind == "enable" && text == "none",
			kind == "total_shards_per_node" && limit > 0 && limit < x.Shards():
			return key
		}
	}
	if included {
		return ""
	}
	return unmetInclude
}
