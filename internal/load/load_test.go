package load

import (
	"context"
	"fmt"
	"iter"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/server/servertest"
	"github.com/shardsmith/shardsmith/snapshot"
)

// The command's tests compare loads with builds, on our node and on real servers.

func TestTheLastRecordWinsOnABusyCluster(t *testing.T) {
	const ids, rounds = 20, 15
	node := servertest.New(t)
	var bulks atomic.Int64
	client := clientOf(t, node, func(r *http.Request) int {
		if r.URL.Path == "/_bulk" && bulks.Add(1)%4 == 1 {
			return http.StatusTooManyRequests
		}
		return 0
	})
	records := func(context.Context) iter.Seq2[snapshot.Record, error] {
		return func(yield func(snapshot.Record, error) bool) {
			for i := range ids * rounds {
				if !yield(snapshot.Record{ID: fmt.Sprint(i % ids), Source: fmt.Appendf(nil, `{"round":%d}`, i/ids+1)}, nil) {
					return
				}
			}
		}
	}
	var notes []string
	got, err := Run(t.Context(), client, records, Options{
		Options: snapshot.Options{Index: "x"}, BatchSize: 8, Note: func(note string) { notes = append(notes, note) },
	})
	expect.Success(t, err)
	if got.Indexed != ids*rounds || got.Indexed-got.Replaced != ids || got.Retried == 0 || got.Unconfirmed != 0 || !strings.Contains(fmt.Sprint(notes), "429") {
		t.Errorf("got %+v, %q", got, notes)
	}
	if n := node.Must("GET", fmt.Sprint("/x/_count?q=round:", rounds), "").Get("count"); n != fmt.Sprint(ids) {
		t.Errorf("%s ids have their last record", n)
	}
}

func TestPacerSavesNothingUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := pacer{rate: 100}
		for range 2 {
			start := time.Now()
			for range 5 {
				expect.Success(t, p.wait(t.Context(), 50))
			}
			if took := time.Since(start); took != 2*time.Second {
				t.Errorf("the fifth request of 50 left after %s", took)
			}
			time.Sleep(time.Hour)
		}
	})
}
