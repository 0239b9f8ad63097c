package shards

import (
	"net/http"

	"github.com/shardsmith/shardsmith/internal/allocation"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/meta"
)

// admit says why a lone node may not hold a new index, if so. A cluster would leave its shards unassigned,
// to wait for another node. Shards that are here stay, as they would with nowhere else to go.
func (h *Host) admit(x *meta.Index) error {
	if err := h.checkSpace(x.Name); err != nil {
		return err
	}
	if h.Full() {
		return failure.New(http.StatusTooManyRequests, "cluster_block_exception",
			"index [%s] cannot be allocated, as the disk is past [%s]", x.Name, HighWatermarkSetting)
	}
	self := &meta.Member{ID: h.nodeID, Name: h.opts.Attributes["_name"], Attributes: h.opts.Attributes}
	switch refusal := allocation.Alone(h.state.Load(), x, self); {
	case refusal == nil:
		return nil
	case refusal.Decider == "enable" && x.Config.Settings["index.routing.allocation.enable"] == nil: // which may pass, unlike the index's own
		return failure.New(http.StatusServiceUnavailable, "unavailable_shards_exception", "index [%s] cannot be allocated while %s", x.Name, refusal.Reason)
	default:
		return failure.Invalid("index [%s] cannot be allocated on the only node: %s", x.Name, refusal.Reason)
	}
}

// Full reports whether the disk is too full for new shards.
func (h *Host) Full() bool {
	if h.opts.Space == nil {
		return false
	}
	state, least := h.state.Load(), int64(0)
	space, err := h.opts.Space()
	if state.Setting(HighWatermarkSetting) != "" {
		least = leastFree(state, HighWatermarkSetting, space.Total)
	}
	if h.clustered() && state.Setting(LowWatermarkSetting) != "" {
		least = max(least, leastFree(state, LowWatermarkSetting, space.Total))
	}
	return err == nil && space.Free < max(least, leastFree(state, FloodStageSetting, space.Total))
}
