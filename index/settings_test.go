package index_test

import (
	"testing"
	"time"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/index/merge"
	"github.com/shardsmith/shardsmith/internal/expect"
)

func TestSettingsComeFromTheConfig(t *testing.T) {
	for _, c := range []struct {
		settings    string
		given, want index.Settings
	}{
		{``, index.Settings{}, index.Settings{MergePolicy: merge.Tiered{}}},
		{
			`"refresh_interval": -1, "gc_deletes": "0s", "translog": {"durability": "ASYNC", "sync_interval": "200ms", "flush_threshold_size": "1.5kb"},
			 "merge.policy": {"segments_per_tier": 4.5, "max_merge_at_once": 3, "max_merged_segment": "2G", "deletes_pct_allowed": 25}`,
			index.Settings{},
			index.Settings{
				RefreshInterval: -1, RememberDeletes: time.Nanosecond, Async: true, SyncInterval: 200 * time.Millisecond, TranslogBytes: 1536,
				MergePolicy: merge.Tiered{SegmentsPerTier: 4, MaxAtOnce: 3, MaxBytes: 2 << 30, MaxDeleted: 0.25},
			},
		},
		{
			`"refresh_interval": "1m", "gc_deletes": "2h", "translog.flush_threshold_size": "900b", "merge.policy.max_merge_at_once": 3`,
			index.Settings{RefreshInterval: time.Second, MergePolicy: merge.Tiered{MaxAtOnce: 5}},
			index.Settings{RefreshInterval: time.Second, RememberDeletes: 2 * time.Hour, TranslogBytes: 900, MergePolicy: merge.Tiered{MaxAtOnce: 5}},
		},
	} {
		config, err := mapping.ParseConfig([]byte(`{"settings": {`+c.settings+`}}`), mapping.Options{})
		expect.Success(t, err)
		if got := c.given.Or(config); got != c.want {
			t.Errorf("%s: got %+v, want %+v", c.settings, got, c.want)
		}
	}
}
