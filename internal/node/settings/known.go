package settings

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/shardsmith/shardsmith/internal/allocation"
	"github.com/shardsmith/shardsmith/internal/datetime"
	"github.com/shardsmith/shardsmith/internal/names"
	"github.com/shardsmith/shardsmith/internal/shards"
)

type setting struct {
	// key may have a wildcard. Such a setting has no default.
	key, fallback string
	check         func(string) error
}

const defaultKeepAlive, maxKeepAlive = "search.default_keep_alive", "search.max_keep_alive"

// AllowPartial is the default of allow_partial_search_results.
const AllowPartial = "search.default_allow_partial_results"

var known = []setting{
	{"action.auto_create_index", "true", indexPatterns},
	{"action.destructive_requires_name", "false", boolean},
	{"cluster.max_shards_per_node", "1000", atLeast(1)},
	{"search.allow_expensive_queries", "true", boolean},
	{"search.max_buckets", "65535", atLeast(0)},
	{AllowPartial, "false", boolean},
	{defaultKeepAlive, "5m", duration},
	{maxKeepAlive, "24h", duration},
	{shards.ThresholdEnabledSetting, "true", boolean},
	{shards.FloodStageSetting, "95%", watermark},
	{shards.HighWatermarkSetting, "95%", watermark},
	{allocation.EnableSetting, "all", oneOf("all", "primaries", "new_primaries", "none")},

	// Users keep their own notes here.
	{"cluster.metadata.*", "", func(string) error { return nil }},

	// These limit replicas, and the moves of shards between nodes, so one node never exceeds them. Scripts set them around a restart.
	{"cluster.routing.allocation.allow_rebalance", "indices_all_active", oneOf("always", "indices_primaries_active", "indices_all_active")},
	{"cluster.routing.allocation.cluster_concurrent_rebalance", "2", atLeast(-1)},
	{"cluster.routing.allocation.node_concurrent_recoveries", "2", atLeast(0)},
	{"cluster.routing.allocation.disk.watermark.low", "85%", watermark},
	{"cluster.routing.rebalance.enable", "all", oneOf("all", "primaries", "replicas", "none")},
}

func lookUp(key string) (s setting, found bool) {
	at := slices.IndexFunc(known, func(s setting) bool { return names.Fits(s.key, key) })
	if at < 0 {
		return s, false
	}
	return known[at], true
}

func boolean(text string) error {
	if text != "true" && text != "false" {
		return errors.New("only [true] or [false] are allowed")
	}
	return nil
}

func oneOf(choices ...string) func(string) error {
	return func(text string) error {
		if !slices.Contains(choices, strings.ToLower(text)) {
			return fmt.Errorf("must be one of [%s]", strings.Join(choices, ", "))
		}
		return nil
	}
}

func atLeast(least int64) func(string) error {
	return func(text string) error {
		if n, err := strconv.ParseInt(text, 10, 32); err != nil || n < least {
			return fmt.Errorf("must be an integer >= %d and <= %d", least, math.MaxInt32)
		}
		return nil
	}
}

func duration(text string) error {
	_, err := datetime.ParseMillis(text)
	return err
}

var watermarkForm = regexp.MustCompile(`(?i)^(?:(?:100(?:\.0+)?|\d\d?(?:\.\d+)?)%|0(?:\.\d+)?|1(?:\.0+)?|\d+(?:\.\d+)?(?:[kmgtp]b?|b))$`)

func watermark(text string) error {
	if !watermarkForm.MatchString(text) {
		return errors.New("must be the share in use, such as 95% or 0.95, or the size that stays free, such as 500mb")
	}
	return nil
}

func indexPatterns(text string) error {
	for pattern := range strings.SplitSeq(text, ",") {
		if pattern = strings.TrimSpace(pattern); pattern == "" || pattern == "+" || pattern == "-" {
			return errors.New("must be either [true, false, or a comma-separated list of index patterns]")
		}
	}
	return nil
}
