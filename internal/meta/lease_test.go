package meta

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith/internal/expect"
)

func TestLeasesFollowTheirFollowersAndExpire(t *testing.T) {
	s, now := new(State).Clone(), time.Now()
	_, err := s.CreateIndex("a", []byte(`{"settings":{"number_of_shards":2,"soft_deletes.retention_lease.period":"1h"}}`), now)
	expect.Success(t, err)
	a := func() *Index { return s.Indices["a"] }
	s.Renew(a(), "early", 1, 10, now)
	s.Renew(a(), "late", 1, 20, now.Add(time.Minute))
	for _, c := range []struct {
		from  int64
		after time.Duration
		due   bool
	}{{10, time.Minute, false}, {11, time.Second, false}, {11, time.Minute, true}, {9, 0, true}, {10, 20 * time.Minute, true}} {
		if a().NeedsRenewal("early", 1, c.from, now.Add(c.after)) != c.due {
			t.Errorf("wrong for %+v", c)
		}
	}
	for i, want := range []int64{10, 20, math.MaxInt64} {
		if s.ExpireLeases(now.Add(time.Hour + time.Duration(i)*40*time.Second)); a().Wanted(1) != want || a().Definition() != 1 {
			t.Errorf("step %d: %d is wanted of the definition %d", i, a().Wanted(1), a().Definition())
		}
	}
	for i := range MaxLeases + 1 {
		s.Renew(a(), fmt.Sprint(i), 0, int64(i), now.Add(time.Duration(i)))
	}
	if len(a().Leases) != MaxLeases || a().Wanted(0) != 1 {
		t.Errorf("%d leases keep all from %d", len(a().Leases), a().Wanted(0))
	}
}
