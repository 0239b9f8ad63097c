package searching

import (
	"slices"
	"strconv"
	"strings"

	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/internal/node/status"
)

// Preference says which shards a request reaches, and which of their copies.
type Preference struct {
	// Shards is nil for all.
	Shards []int

	// favours is nil if it has no favourites. Unless it is strict, the other copies serve when no favourite can.
	favours func(node string, primary bool) bool
	strict  bool
	// word, unless empty, is the client's own, for which the same copies always serve.
	word string
}

// ReadPreference reads the parameter preference.
func ReadPreference(text string, n *node.Node) (p Preference, err error) {
	if rest, limits := strings.CutPrefix(text, "_shards:"); limits {
		var list string
		list, text, _ = strings.Cut(rest, "|")
		for part := range strings.SplitSeq(list, ",") {
			number, err := strconv.Atoi(strings.TrimSpace(part))
			if err != nil || number < 0 {
				return Preference{}, failure.Invalid("[preference] names the shard [%s], which is not a shard's number", part)
			}
			p.Shards = append(p.Shards, number)
		}
	}
	kind, selectors, _ := strings.Cut(text, ":")
	switch kind {
	case "_local", "_only_local":
		p.favours = func(node string, _ bool) bool { return node == n.Info.ID }
	case "_primary", "_primary_first":
		p.favours = onlyPrimary.favours
	case "_replica", "_replica_first":
		if kind == "_replica" && n.Cluster == nil {
			return Preference{}, failure.Invalid("[preference] asks for a replica, and a lone node has none")
		}
		p.favours = func(_ string, primary bool) bool { return !primary }
	case "_prefer_nodes", "_only_nodes":
		nodes := status.Select(n, n.Meta.State(), strings.Split(selectors, ","))
		if len(nodes) == 0 && kind == "_only_nodes" {
			return Preference{}, failure.Invalid("[preference] asks for the nodes [%s], and there are none such", selectors)
		}
		p.favours = func(node string, _ bool) bool {
			return slices.ContainsFunc(nodes, func(m *meta.Member) bool { return m.ID == node })
		}
	default:
		if strings.HasPrefix(kind, "_") {
			return Preference{}, failure.Invalid("no Preference for [%s]", kind)
		}
		p.word = text
	}
	p.strict = kind == "_only_local" || kind == "_primary" || kind == "_replica" || kind == "_only_nodes"
	return p, nil
}

// ShardsOf returns, in order, the shards of an index that its routing and the preference leave.
func (p *Preference) ShardsOf(target meta.Target) []int {
	table := target.Config.Routing
	numbers := make([]int, 0, table.Shards())
	for number := range table.Shards() {
		reaches := func(value string) bool { return table.Reaches([]byte(value), number) }
		if (p.Shards == nil || slices.Contains(p.Shards, number)) && (target.Routing == nil || slices.ContainsFunc(target.Routing, reaches)) {
			numbers = append(numbers, number)
		}
	}
	return numbers
}
