package mapping

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A restore does not validate index settings as the creation of an index does, so these tables do.
// Names are wildcard patterns, and leave out "index.".

// serversOwnSettings describe one particular index, and are dropped from a pasted config.
var serversOwnSettings = []string{
	"uuid", "creation_date", "creation_date_string", "provided_name", "version.*", "history.uuid",
	"resize.source.*", "routing.allocation.initial_recovery.*", "verified_before_close",
}

// IsServersOwnSetting reports whether a setting describes one particular index, so that a new one cannot be given it.
func IsServersOwnSetting(key string) bool {
	return matchesAny(serversOwnSettings, strings.TrimPrefix(key, "index."))
}

// settingRule says which values some settings may have.
type settingRule struct {
	names string // separated by white space
	check func(text string) error
}

// listSettings may be arrays. Analysis, similarities and the sort are checked where they are read.
var listSettings = []string{
	"analysis.*", "similarity.*", "query.default_field", "store.preload", "sort.field", "sort.order", "sort.mode", "sort.missing",
	"routing.allocation.include.*", "routing.allocation.exclude.*", "routing.allocation.require.*",
}

var commonSettings = []settingRule{
	{`number_of_shards number_of_routing_shards routing_partition_size mapping.depth.limit
	  mapping.field_name_length.limit analyze.max_token_count highlight.max_analyzed_offset max_inner_result_window
	  max_regex_length max_rescore_window max_result_window max_slices_per_scroll max_terms_count
	  max_shingle_diff merge.scheduler.max_merge_count merge.scheduler.max_thread_count`, integerFrom(1)},
	{`number_of_replicas priority allocation.max_retries mapping.total_fields.limit mapping.nested_fields.limit
	  mapping.nested_objects.limit max_docvalue_fields_search max_ngram_diff max_refresh_listeners max_script_fields
	  soft_deletes.retention.operations`, integerFrom(0)},
	{`routing.allocation.total_shards_per_node`, integerFrom(-1)},
	{`merge.policy.max_merge_at_once`, integerFrom(2)},
	{`merge.policy.segments_per_tier`, numberIn(2, math.MaxInt32)},
	{`merge.policy.deletes_pct_allowed`, numberIn(5, 50)},
	{`merge.policy.expunge_deletes_allowed`, numberIn(0, 100)},
	{`mapping.coerce mapping.ignore_malformed hidden blocks.write load_fixed_bitset_filters_eagerly
	  merge.scheduler.auto_throttle queries.cache.enabled requests.cache.enable query_string.lenient
	  query.parse.allow_unmapped_fields indexing.slowlog.reformat warmer.enabled`, among("true", "false")},
	{`refresh_interval gc_deletes store.stats_refresh_interval ` + slowlogThresholds(), like(`(?i)^(-1|0|`+times+`)$`, "a time such as 30s, or -1")},
	{`search.idle.after soft_deletes.retention_lease.period unassigned.node_left.delayed_timeout`, like(`(?i)^(0|`+times+`)$`, "a time such as 30s")},
	{`translog.sync_interval`, like(`(?i)^([1-9]\d{2,8}ms|[1-9]\d{0,4}[smhd])$`, "a time of at least 100ms")},
	{`translog.flush_threshold_size translog.generation_threshold_size flush_after_merge merge.policy.floor_segment
	  merge.policy.max_merged_segment`, like(`(?i)^([1-9]\d{2,17}b|[1-9]\d{0,5}(\.\d+)?[kmgt]b?)$`, "a size such as 512mb")},
	{`translog.durability`, like(`(?i)^(request|async)$`, "request or async")},
	{`auto_expand_replicas`, replicaRange},
	{`write.wait_for_active_shards`, like(`^(all|\d{1,9})$`, "all or a number")},
	{`indexing.slowlog.source`, like(`^(true|false|\d{1,9})$`, "true, false or a number")},
	{`compound_format`, like(`^(true|false|0(\.\d+)?|1(\.0+)?)$`, "true, false or a number from 0 to 1")},
	{`routing.allocation.enable`, among("all", "primaries")},
	{`routing.rebalance.enable`, among("all", "primaries", "replicas", "none")},
	{`shard.check_on_startup`, among("false", "true", "checksum")},
	{`store.type`, among("fs", "niofs", "mmapfs", "hybridfs")},
	{`fielddata.cache`, among("node", "none")},

	{`soft_deletes.enabled`, only("true", "the servers need soft deletes")},
	{`default_pipeline final_pipeline`, only("_none", "a build runs no ingest pipeline")},
	{`blocks.read blocks.metadata blocks.read_only blocks.read_only_allow_delete`,
		only("false", "the index could not be checked and given its aliases after a restore")},
}

// nodeSettings come before the others on a node.
var nodeSettings = []settingRule{
	{`blocks.read blocks.metadata blocks.read_only blocks.read_only_allow_delete`, among("true", "false")},
	{`replication.async`, among("true", "false")},
	{`lifecycle.name lifecycle.rollover_alias`, like(`^.{0,255}$`, "a name")},
	{`lifecycle.indexing_complete lifecycle.parse_origination_date lifecycle.skip`, among("true", "false")},
	{`lifecycle.origination_date`, like(`^(-1|\d{1,14})$`, "a time in milliseconds since 1970, or -1")},
	{`lifecycle.prefer_ilm`, only("true", "a data stream has no lifecycle of its own")},
	{`routing.allocation.enable`, among("all", "primaries", "new_primaries", "none")},
	{`default_pipeline final_pipeline search.default_pipeline`, only("_none", "a node runs no pipelines")},
}

var dialectSettings = map[Dialect][]settingRule{
	OpenSearch: {
		{`codec`, among("default", "best_compression", "lz4", "zlib")},
		{`replication.type`, among("DOCUMENT", "SEGMENT")},
		{`merge.policy`, among("default", "tiered", "log_byte_size")},
		{`search.concurrent_segment_search.mode`, among("auto", "all", "none")},
		{`search.concurrent_segment_search.enabled merge_on_flush.enabled check_pending_flush.enabled
		  unreferenced_file_cleanup.enabled use_compound_file query.derived_field.enabled`, among("true", "false")},
		{`search.concurrent.max_slice_count`, integerFrom(0)},
		{`max_slices_per_pit query.max_nested_depth`, integerFrom(1)},
		{`max_adjacency_matrix_filters`, integerFrom(2)},
		{`search.slowlog.level indexing.slowlog.level`, like(`(?i)^(warn|info|debug|trace)$`, "warn, info, debug or trace")},
		{`search.default_pipeline`, like(`.`, "a name")},
		{`append_only.enabled composite_index optimize_doc_id_lookup.fuzzy_set.enabled`, only("false", "it changes what the index holds")},
	},
	Elasticsearch: {
		{`codec`, among("default", "best_compression")},
		{`mode`, only("standard", "the other modes change what the index holds")},
		{`lifecycle.name lifecycle.rollover_alias`, like(`.`, "a name")},
	},
}

func slowlogThresholds() string {
	var names []string
	for _, log := range []string{"search.slowlog.threshold.query.", "search.slowlog.threshold.fetch.", "indexing.slowlog.threshold.index."} {
		names = append(names, log+"warn", log+"info", log+"debug", log+"trace")
	}
	return strings.Join(names, " ")
}

var errUnknownSetting = errors.New("is unknown, or not supported")

func checkSetting(key string, v any, opts Options) error {
	if matchesAny(listSettings, key) {
		return nil
	}
	rules := slices.Concat(commonSettings, dialectSettings[opts.Dialect])
	if opts.Node {
		rules = slices.Concat(nodeSettings, rules)
	}
	for _, rule := range rules {
		if slices.Contains(strings.Fields(rule.names), key) {
			text, ok := v.(string)
			if !ok {
				return errors.New("must be one value, not an array")
			}
			return rule.check(text)
		}
	}
	if opts.Node {
		return errUnknownSetting
	}
	return fmt.Errorf("%w for %v", errUnknownSetting, opts.Dialect)
}

// must makes a check out of a test, and a description of the values that pass it.
func must(want string, test func(string) bool) func(string) error {
	return func(text string) error {
		if !test(text) {
			return fmt.Errorf("must be %s, not %q", want, text)
		}
		return nil
	}
}

func integerFrom(least int64) func(string) error {
	return must(fmt.Sprintf("an integer from %d to %d", least, math.MaxInt32), func(text string) bool {
		n, err := strconv.ParseInt(text, 10, 32)
		return err == nil && n >= least
	})
}

func numberIn(least, most float64) func(string) error {
	return must(fmt.Sprintf("a number from %.0f to %.0f", least, most), func(text string) bool {
		f, err := parseJavaFloat([]byte(text), 64)
		return err == nil && f >= least && f <= most
	})
}

func among(values ...string) func(string) error {
	return must("one of "+strings.Join(values, ", "), func(text string) bool { return slices.Contains(values, text) })
}

func only(value, reason string) func(string) error {
	return must(value+" ("+reason+")", func(text string) bool { return text == value })
}

func like(pattern, want string) func(string) error {
	return must(want, func(text string) bool { return regexp.MustCompile(pattern).MatchString(text) })
}

const times = `\d{1,12}(nanos|micros|ms)|\d{1,9}s|\d{1,5}[mhd]`

var replicaRange = must("false or a range such as 0-1 or 0-all", func(text string) bool {
	from, to, _ := strings.Cut(text, "-")
	least, leastErr := strconv.ParseUint(from, 10, 31)
	most, mostErr := strconv.ParseUint(to, 10, 31)
	return text == "false" || leastErr == nil && (to == "all" || mostErr == nil && least <= most)
})
