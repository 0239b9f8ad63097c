package allocation

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/internal/datetime"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/names"
)

const clusterPrefix, indexPrefix = "cluster.routing.", "index.routing."

// The settings of a cluster that steer allocation, besides the filters and total_shards_per_node.
const (
	EnableSetting     = clusterPrefix + "allocation.enable"
	RebalanceSetting  = clusterPrefix + "rebalance.enable"
	SettledSetting    = clusterPrefix + "allocation.allow_rebalance"
	RecoveriesSetting = clusterPrefix + "allocation.node_concurrent_recoveries"
	MovesSetting      = clusterPrefix + "allocation.cluster_concurrent_rebalance"
)

// Refusal says why a node may not take a copy.
type Refusal struct {
	// Decider is the server's name for the rule, such as "same_shard" or "filter".
	Decider, Reason string
	// Passing says that it ends by itself.
	Passing bool
}

func refuse(decider, format string, args ...any) *Refusal {
	return &Refusal{Decider: decider, Reason: fmt.Sprintf(format, args...)}
}

// settings are those of a cluster or of an index that start with a prefix, by the rest of their keys.
type settings struct {
	prefix string
	values map[string]string
}

func settingsOf(prefix string, layers ...map[string]any) settings {
	s := settings{prefix, map[string]string{}}
	for _, layer := range layers {
		for key, value := range layer {
			if rest, ok := strings.CutPrefix(key, prefix); ok {
				if list, isList := value.([]string); isList {
					value = strings.Join(list, ",")
				}
				s.values[rest], _ = value.(string)
			}
		}
	}
	return s
}

func (s settings) number(key string, fallback int) int {
	if n, err := strconv.Atoi(s.values[strings.TrimPrefix(key, s.prefix)]); err == nil {
		return n
	}
	return fallback
}

// filter says which require, include or exclude a node does not suit.
func (s settings) filter(m *meta.Member) *Refusal {
	var unmetInclude *Refusal
	included := false
	for _, key := range slices.Sorted(maps.Keys(s.values)) {
		kind, attribute, _ := strings.Cut(strings.TrimPrefix(key, "allocation."), ".")
		if s.values[key] == "" || strings.HasPrefix(attribute, "_tier") { // every node is of every tier
			continue
		}
		own, has := m.Attributes[attribute]
		if attribute == "_id" {
			own, has = m.ID, true
		}
		fits := func(pattern string) bool { return has && names.Fits(strings.TrimSpace(pattern), own) }
		refusal := refuse("filter", "[%s%s] is [%s], which rules out the node [%s]", s.prefix, key, s.values[key], m.Name)
		switch patterns := strings.Split(s.values[key], ","); {
		case kind == "include":
			unmetInclude, included = refusal, included || slices.ContainsFunc(patterns, fits)
		case kind == "exclude" && slices.ContainsFunc(patterns, fits), kind == "require" && len(slices.DeleteFunc(patterns, fits)) > 0:
			return refusal
		}
	}
	if included {
		return nil
	}
	return unmetInclude
}

// rules is what the settings say of one index.
type rules struct {
	*meta.Index
	own, cluster settings
	unsuited     map[string]*Refusal // by node
	wanted       int                 // copies of each shard
	delay        time.Duration       // before a copy on a node that has left is made again
	// A higher priority goes first. attempts is [Attempts].
	priority, attempts int
}

const prioritySetting, retriesSetting = "index.priority", "index.allocation.max_retries"

// Attempts returns how many copies of one of an index's shards may fail on a node, or 0 if it sets no limit.
func Attempts(x *meta.Index) int {
	if n := numberOf(x, retriesSetting, -1); n >= 0 {
		return max(n, 1)
	}
	return 0
}

func numberOf(x *meta.Index, key string, fallback int) int {
	if text, ok := x.Config.Settings[key].(string); ok {
		fallback, _ = strconv.Atoi(text) // it was checked when it was set
	}
	return fallback
}

func rulesOf(x *meta.Index, cluster settings, up []*meta.Member) *rules {
	r := &rules{Index: x, own: settingsOf(indexPrefix, x.Config.Settings), cluster: cluster, unsuited: map[string]*Refusal{}, delay: time.Minute}
	for _, m := range up {
		if refusal := cmp.Or(cluster.filter(m), r.own.filter(m)); refusal != nil {
			r.unsuited[m.ID] = refusal
		}
	}
	r.wanted, r.priority, r.attempts = 1+x.ReplicasOn(len(up)-len(r.unsuited)), numberOf(x, prioritySetting, 1), Attempts(x)
	if text, ok := x.Config.Settings["index.unassigned.node_left.delayed_timeout"].(string); ok {
		delay, _ := datetime.ParseDuration(text)
		r.delay = time.Duration(delay.In(time.Nanosecond))
	}
	return r
}

// mode returns a setting such as "allocation.enable": the index's, or else the cluster's, with its whole key.
func (r *rules) mode(key string) (value, whole string) {
	if value := r.own.values[key]; value != "" {
		return strings.ToLower(value), indexPrefix + key
	}
	return strings.ToLower(cmp.Or(r.cluster.values[key], "all")), clusterPrefix + key
}

func (r *rules) enabled(primary bool) *Refusal {
	if mode, key := r.mode("allocation.enable"); mode == "none" || mode != "all" && !primary {
		return refuse("enable", "[%s] is [%s]", key, mode)
	}
	return nil
}

// limit says whether a node has room, with so many copies of the index and so many in all.
func (r *rules) limit(ofIndex, inAll int) *Refusal {
	const key = "allocation.total_shards_per_node"
	if most := r.own.number(key, -1); most > 0 && ofIndex >= most {
		return refuse("shards_limit", "[%s%s] is [%d]", indexPrefix, key, most)
	}
	if most := r.cluster.number(key, -1); most > 0 && inAll >= most {
		return refuse("shards_limit", "[%s%s] is [%d]", clusterPrefix, key, most)
	}
	return nil
}

// Alone says why a node that is in no cluster may not take all shards of a new index, or returns nil.
func Alone(s *meta.State, x *meta.Index, m *meta.Member) *Refusal {
	r, others := rulesOf(x, settingsOf(clusterPrefix, s.Persistent, s.Transient), []*meta.Member{m}), 0
	for _, other := range s.Indices {
		others += other.Shards()
	}
	return cmp.Or(r.enabled(true), r.unsuited[m.ID], r.limit(x.Shards()-1, others+x.Shards()-1))
}
