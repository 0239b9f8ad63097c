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
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/names"
	"github.com/shardsmith/shardsmith/internal/node/remotes"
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

var known = append([]setting{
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
	{shards.LowWatermarkSetting, "95%", watermark},
	{allocation.EnableSetting, "all", oneOf("all", "primaries", "new_primaries", "none")},
	{allocation.RebalanceSetting, "all", oneOf("all", "primaries", "replicas", "none")},
	{allocation.SettledSetting, "indices_all_active", oneOf("always", "indices_primaries_active", "indices_all_active")},
	{allocation.MovesSetting, "2", atLeast(-1)},
	{allocation.RecoveriesSetting, "4", atLeast(0)},
	{allocationPrefix + "total_shards_per_node", "-1", atLeast(-1)},

	// Users keep their own notes here.
	{"cluster.metadata.*", "", anything},
}, slices.Concat(filters(), ofRemotes(), ofLifecycle)...)

const allocationPrefix = "cluster.routing.allocation."

// filters are the settings that choose nodes by a list of patterns for an attribute.
func filters() (all []setting) {
	for _, kind := range []string{"require.", "include.", "exclude."} {
		for _, attribute := range meta.OwnAttributes {
			all = append(all, setting{allocationPrefix + kind + attribute, "", anything})
		}
		all = append(all, setting{allocationPrefix + kind + "_*", "", unknownAttribute}, setting{allocationPrefix + kind + "*", "", anything})
	}
	return all
}

// ofRemotes are the settings that define other clusters. [remotes.Check] judges them together, and quotes none.
func ofRemotes() (all []setting) {
	for _, key := range remotes.Keys {
		all = append(all, setting{remotes.Prefix + "*." + key, "", anything})
	}
	return all
}

// isFilter reports whether a setting is one of [filters], which may be given as an array.
func (s setting) isFilter() bool {
	return s.fallback == "" && strings.HasPrefix(s.key, allocationPrefix)
}

func anything(string) error { return nil }

func unknownAttribute(text string) error {
	if text == "" {
		return nil
	}
	return fmt.Errorf("the attributes that start with _ are [%s]", strings.Join(meta.OwnAttributes, ", "))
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
