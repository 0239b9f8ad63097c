package searching

import (
	"slices"
	"strconv"
	"strings"

	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node"
)

// PreferredShards returns the shards that a preference limits a search to, or nil if it does not.
// Its choice among copies means nothing on one node, but is checked.
func PreferredShards(preference string, self node.Info) (numbers []int, err error) {
	if rest, limits := strings.CutPrefix(preference, "_shards:"); limits {
		var list string
		list, preference, _ = strings.Cut(rest, "|")
		for text := range strings.SplitSeq(list, ",") {
			number, err := strconv.Atoi(strings.TrimSpace(text))
			if err != nil || number < 0 {
				return nil, failure.Invalid("[preference] names the shard [%s], which is not a shard's number", text)
			}
			numbers = append(numbers, number)
		}
	}
	switch kind, nodes, _ := strings.Cut(preference, ":"); kind {
	case "_local", "_only_local", "_primary", "_primary_first", "_replica_first", "_prefer_nodes":
	case "_only_nodes":
		names := []string{self.ID, self.Name, "_local", "_all", "*"}
		if !slices.ContainsFunc(strings.Split(nodes, ","), func(name string) bool { return slices.Contains(names, name) }) {
			return nil, failure.Invalid("[preference] asks for the nodes [%s], which are not the id or the name of this one", nodes)
		}
	default:
		if strings.HasPrefix(kind, "_") {
			return nil, failure.Invalid("no Preference for [%s]", kind)
		}
	}
	return numbers, nil
}

// ShardsOf returns, in order, the shards of an index that its routing and [PreferredShards] leave. Nil stands for all.
func ShardsOf(target meta.Target, preferred []int) []int {
	if target.Routing == nil && preferred == nil {
		return nil
	}
	table, numbers := target.Config.Routing, []int{}
	for number := range table.Shards() {
		reaches := func(value string) bool { return table.Reaches([]byte(value), number) }
		if (preferred == nil || slices.Contains(preferred, number)) && (target.Routing == nil || slices.ContainsFunc(target.Routing, reaches)) {
			numbers = append(numbers, number)
		}
	}
	return numbers
}
