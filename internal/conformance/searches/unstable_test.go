//go:build servers

package searches

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/query"
)

// The server is unstable where one bool holds a term twice with different rarities, as when two fuzzy
// words reach it. It merges the two, and which rarity it keeps depends on a hash seed that it draws at start-up.
func init() {
	tolerances = append(tolerances, func(d difference) bool {
		ranked := slices.Contains(d.Path, "hits") && !slices.Contains(d.Path, "total")
		return (ranked || strings.Contains(fmt.Sprint(d.Request), "min_score")) && holdsUnstableQuery(d.Corpus, d.Request)
	})
}

func holdsUnstableQuery(c *corpus, value any) bool {
	switch v := value.(type) {
	case []any:
		return slices.ContainsFunc(v, func(element any) bool { return holdsUnstableQuery(c, element) })
	case obj:
		for key, member := range v {
			if (key == "query" || key == "rescore_query") && isUnstable(c, member) || holdsUnstableQuery(c, member) {
				return true
			}
		}
	}
	return false
}

// lowered resolves the JSON of a query against a corpus.
func lowered(c *corpus, body any) (node plan.Node, err error) {
	text, _ := json.Marshal(body)
	q, err := query.Parse(text)
	if err != nil {
		return nil, err
	}
	env := query.Env{Index: c.IndexName, Config: c.Ours.Config, Instant: time.Now()}
	err = fault.Try(func() { node = env.Lower(q) })
	return node, err
}

func isUnstable(c *corpus, body any) (unstable bool) {
	node, err := lowered(c, body)
	for i := 0; err == nil && i < len(c.Ours.Shards) && !unstable; i++ {
		shard := plan.NewShard(context.Background(), c.Ours.Shards[i], nil)
		err = fault.Try(func() { unstable = hasRivalRarities(shard, node, map[string]int{}) })
		shard.Close()
	}
	return unstable
}

// hasRivalRarities notes in seen the document frequencies of the terms that may end up in one bool.
func hasRivalRarities(shard *plan.Shard, node plan.Node, seen map[string]int) bool {
	var children []plan.Node
	apart := false
	switch n := node.(type) {
	case *plan.Term:
		docs := cmp.Or(n.Docs, shard.TermDocs(n.Field, n.Term))
		before, repeats := seen[n.String()]
		seen[n.String()] = docs
		return repeats && before != docs
	case *plan.Constant:
	case *plan.Bool:
		children = slices.Concat(n.Must, n.Should)
	case *plan.DisMax:
		children, apart = n.Nodes, n.TieBreaker < 1 && len(n.Nodes) > 1
	case plan.Expander:
		children = []plan.Node{n.Expand(shard)}
	case plan.Parent:
		children = n.Children()
	}
	return slices.ContainsFunc(children, func(child plan.Node) bool {
		if apart {
			return hasRivalRarities(shard, child, map[string]int{})
		}
		return hasRivalRarities(shard, child, seen)
	})
}
