package index

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/index/merge"
	"github.com/shardsmith/shardsmith/internal/datetime"
	"github.com/shardsmith/shardsmith/internal/dsl"
)

// Or returns s with a config's settings in place of its zeros. docs/library.md lists those that have a meaning.
func (s Settings) Or(config *mapping.Config) Settings {
	given := indexSettings(config.Settings)
	s.RefreshInterval = cmp.Or(s.RefreshInterval, given.duration("refresh_interval", -1, -1))
	s.RememberDeletes = cmp.Or(s.RememberDeletes, given.duration("gc_deletes", time.Nanosecond, time.Nanosecond))
	s.SyncInterval = cmp.Or(s.SyncInterval, given.duration("translog.sync_interval", 0, 0))
	s.Async = s.Async || given.text("translog.durability") == "async"
	s.TranslogBytes = cmp.Or(s.TranslogBytes, given.bytes("translog.flush_threshold_size"))
	if s.MergePolicy == nil {
		s.MergePolicy = merge.Tiered{
			SegmentsPerTier: int(given.number("merge.policy.segments_per_tier")),
			MaxAtOnce:       int(given.number("merge.policy.max_merge_at_once")),
			MaxBytes:        given.bytes("merge.policy.max_merged_segment"),
			MaxDeleted:      given.number("merge.policy.deletes_pct_allowed") / 100,
		}
	}
	return s
}

// BlocksWrites reports whether a config has index.blocks.write. It is for a shard's owner to obey.
func BlocksWrites(config *mapping.Config) bool {
	return indexSettings(config.Settings).text("blocks.write") == "true"
}

// indexSettings reads settings that have been checked. One that is absent is zero.
type indexSettings map[string]any

func (s indexSettings) text(key string) string {
	text, _ := s["index."+key].(string)
	return strings.ToLower(strings.TrimSpace(text))
}

func (s indexSettings) number(key string) float64 {
	n, _ := strconv.ParseFloat(strings.TrimRight(s.text(key), "df"), 64) // Java's numbers may end in their type
	return n
}

// duration returns a time, or what stands for the special values 0 and -1.
func (s indexSettings) duration(key string, zero, minusOne time.Duration) time.Duration {
	if s.text(key) == "-1" {
		return minusOne
	}
	d, ok := datetime.ParseDuration(s.text(key))
	if !ok {
		return 0
	}
	return cmp.Or(time.Duration(d.In(time.Nanosecond)), zero)
}

func (s indexSettings) bytes(key string) int64 {
	n, _ := dsl.ParseBytes(s.text(key)) // the config has checked it, if it is set
	return n
}
