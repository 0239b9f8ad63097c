package server

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith/internal/expect"
)

// An API that read-only credentials may call is known to read by its method, or else is named here.
func TestEveryAPIThatChangesSomethingSaysSo(t *testing.T) {
	readers := strings.Fields(`search count msearch scroll clear_scroll mget explain field_caps search_shards indices.validate_query indices.analyze
		create_pit delete_pit delete_all_pits open_point_in_time close_point_in_time
		indices.simulate_template indices.simulate_index_template cluster.allocation_explain`)
	// Another cluster only reads. A follower's lease, like a point in time, just keeps data for a while, and within limits.
	readers = append(readers, strings.Fields("ccr.leader_feed ccr.leader_describe ccr.leader_list ccr.leader_release remote.search_step")...)
	s := new(Server)
	expect.Success(t, s.opts.complete())
	n, err := s.openNode(time.Now(), "")
	expect.Success(t, err)
	for _, route := range s.routes(n) {
		for _, path := range route.Paths {
			methods, _, _ := strings.Cut(path, " ")
			if reads := slices.Contains([]string{"GET", "HEAD", "GET,HEAD"}, methods); !reads && !route.Changes && !slices.Contains(readers, route.Name) {
				t.Errorf("%s has %s, and takes read-only credentials", route.Name, path)
			}
		}
	}
	expect.Success(t, s.release())
}
