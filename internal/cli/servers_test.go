//go:build servers

package cli

import (
	"fmt"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith/internal/oracle"
	"github.com/shardsmith/shardsmith/internal/promote"
	"github.com/shardsmith/shardsmith/snapshot"
)

func TestTheExampleIsServed(t *testing.T) {
	oracle.Each(t, func(t *testing.T, s oracle.Server) {
		t.Setenv("SHARDSMITH_REPO", s.RepoDir(t))
		alias := fmt.Sprint("places", time.Now().UnixNano())
		decode[snapshot.Manifest](t, run(t, "", "build", "--target", s.URL, "--config", example(t, "places.json"), example(t, "places.csv")))
		result := decode[promote.Result](t, run(t, "", "promote", "--to", s.URL+"/"+alias))
		defer s.Do(t, "DELETE", "/_snapshot/"+result.Repository, nil, nil)
		defer s.Do(t, "DELETE", "/"+result.Indices[0].Name, nil, nil)

		var reply struct {
			Hits struct {
				Hits []struct {
					ID string `json:"_id"`
				}
			}
		}
		s.Do(t, "POST", "/"+alias+"/_search", `{"query":{"geo_distance":{"distance":"1km","location":"42.58,1.65"}}}`, &reply)
		if hits := reply.Hits.Hits; len(hits) != 1 || hits[0].ID != "3039154" {
			t.Errorf("got %v, want El Tarter", hits)
		}
	})
}
