package shards

import (
	"math"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/meta"
)

// Space is the size of a disk, and how much of it this process may still use, in bytes.
type Space struct{ Total, Free int64 }

// SpaceOf returns what measures the disk that holds a folder of the operating system.
func SpaceOf(path string) func() (Space, error) {
	return func() (Space, error) { return measure(path) }
}

// The cluster's settings that say when the disk counts as full.
const (
	FloodStageSetting       = "cluster.routing.allocation.disk.watermark.flood_stage"
	HighWatermarkSetting    = "cluster.routing.allocation.disk.watermark.high" // which stops only new indices
	LowWatermarkSetting     = "cluster.routing.allocation.disk.watermark.low"  // which stops only a cluster's new copies
	ThresholdEnabledSetting = "cluster.routing.allocation.disk.threshold_enabled"
)

// Without such a setting, the disk counts as full with less than this share free, and less than so many bytes.
const defaultFreeShare, defaultFreeBytes = 0.05, 10 << 30

// spaceLife is how long a measure of the disk counts.
const spaceLife = 100 * time.Millisecond

// spaceGauge has the latest verdict on the disk.
type spaceGauge struct{ latest atomic.Pointer[spaceVerdict] }

type spaceVerdict struct {
	at    time.Time
	state int64 // the version whose settings it follows
	full  bool
}

// checkSpace refuses a write to an index while the disk is nearly full.
func (h *Host) checkSpace(index string) error {
	if h.opts.Space == nil {
		return nil
	}
	state, verdict := h.state.Load(), h.space.latest.Load()
	if verdict == nil || verdict.state != state.Version || time.Since(verdict.at) > spaceLife {
		space, err := h.opts.Space()
		verdict = &spaceVerdict{time.Now(), state.Version, err == nil && space.Free < leastFree(state, FloodStageSetting, space.Total)}
		if old := h.space.latest.Swap(verdict); verdict.full != (old != nil && old.full) {
			h.opts.Log.Warn("the disk has crossed the flood-stage watermark", "writes_refused", verdict.full, "free_bytes", space.Free)
		}
	}
	if !verdict.full {
		return nil
	}
	return failure.New(http.StatusTooManyRequests, "cluster_block_exception",
		"index [%s] blocked by: [TOO_MANY_REQUESTS/12/disk usage exceeded flood-stage watermark, index has read-only-allow-delete block];", index)
}

// leastFree returns the bytes that must stay free. A watermark is the share in use, as 95% or 0.95, or else a size that stays free.
func leastFree(state *meta.State, watermark string, total int64) int64 {
	if state.Setting(ThresholdEnabledSetting) == "false" {
		return 0
	}
	text := strings.ToLower(strings.TrimSpace(state.Setting(watermark)))
	digits := strings.TrimRight(text, "%bkmgtp ")
	n, err := strconv.ParseFloat(digits, 64)
	switch unit := strings.TrimSpace(text[len(digits):]); {
	case err != nil:
		return min(int64(defaultFreeShare*float64(total)), defaultFreeBytes)
	case unit == "%":
		return int64((1 - n/100) * float64(total))
	case unit == "":
		return int64((1 - n) * float64(total))
	default:
		return int64(min(math.Ldexp(n, 10*strings.Index("bkmgtp", unit[:1])), math.MaxInt64/2))
	}
}
