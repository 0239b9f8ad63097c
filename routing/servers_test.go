//go:build servers

package routing

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/internal/oracle"
)

func TestServerSearchesTheSpreadShards(t *testing.T) {
	oracle.Each(t, func(t *testing.T, server oracle.Server) {
		const index = "/routing-spread"
		server.Do(t, "PUT", index+"?wait_for_active_shards=0", `{"settings":{"number_of_shards":12,"number_of_replicas":0}}`, nil)
		defer server.Do(t, "DELETE", index, nil, nil)
		server.Do(t, "GET", "/_cluster/health"+index+"?wait_for_status=green", nil, nil)

		table := mustTable(t, 12, 0, 0)
		s, err := NewStrategy("spread", table, 5)
		if err != nil {
			t.Fatal(err)
		}
		for i := range 20 {
			key := fmt.Sprint("tenant-", i)
			var reply struct{ Shards [][]struct{ Shard int } }
			server.Do(t, "GET", index+"/_search_shards?routing="+strings.Join(s.SearchRouting(key), ","), nil, &reply)
			var searched []int
			for _, copies := range reply.Shards {
				searched = append(searched, copies[0].Shard)
			}
			slices.Sort(searched)
			if want := reached(table, s, key); len(searched) != 5 || !slices.Equal(searched, want) {
				t.Errorf("%s: the server searches %v, documents are on %v", key, searched, want)
			}
		}
	})
}
