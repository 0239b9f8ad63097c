package shards

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestCommitsAreSpreadOnlyWhileManyAreDue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const due = 5 * time.Second
		var c commitCalendar
		for i := range time.Duration(1000) {
			if got, want := c.book(due), due+min(i*betweenCommits, longestPostponement); got != want {
				t.Fatalf("commit %d waits for %v, not %v", i, got, want)
			}
		}
		time.Sleep(due + longestPostponement)
		if got := c.book(due); got != due {
			t.Errorf("a lone commit waits for %v", got)
		}
	})
}
