package shared

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/meta"
)

// slowLog takes a second for each read, and counts them.
type slowLog struct {
	mu      sync.Mutex
	records []Record
	reads   int
}

func (l *slowLog) Read(_ context.Context, after int64) ([]Record, error) {
	time.Sleep(time.Second)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.reads++
	return l.records[after:], nil
}

func (l *slowLog) Append(_ context.Context, r Record) (bool, error) {
	l.records = append(l.records, r)
	return true, nil
}

func TestThoseWhoWaitForAVersionShareOneRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log := new(slowLog)
		state, err := New(log).Update(t.Context(), func(_, s *meta.State) error { s.ClusterUUID = "u"; return nil })
		expect.Success(t, err)
		behind, before := New(log), log.reads
		var all sync.WaitGroup
		for range 50 {
			all.Go(func() {
				if err := behind.Reach(t.Context(), state.Version); err != nil || behind.State().ClusterUUID != "u" {
					t.Errorf("got %+v, %v", behind.State(), err)
				}
			})
		}
		if all.Wait(); log.reads != before+1 {
			t.Errorf("there were %d reads", log.reads-before)
		}
	})
}
