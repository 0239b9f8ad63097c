package promote

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/shardsmith/shardsmith/internal/feed"
	"github.com/shardsmith/shardsmith/internal/parallel"
)

// ErrBusy matches the error about an alias that another run is working on.
var ErrBusy = errors.New("another promotion is running")

var errLeaseLost = fmt.Errorf("%w: it has taken over, since this one did not renew its lease in time", ErrBusy)

// lease keeps other runs away from some aliases. All of a cluster's leases are in one document, so a run
// gets all of its aliases or none. The holder counts Beats up. Whoever sees them stand still for Length,
// by its own clock, may take over; the former holder then fails to renew, which it does before each change.
type lease struct {
	Token   string        `json:"token"`
	Holder  string        `json:"holder"` // for messages
	Aliases []string      `json:"aliases"`
	Length  time.Duration `json:"nanoseconds"`
	Beats   int64         `json:"beats"`
}

type leases struct {
	All []lease `json:"leases"`
}

const (
	leasesID       = "promotion-leases"
	beatsPerLength = 5
)

// withLease runs work while no other run has any of the aliases. A dry run takes no lease.
func (p *promotion) withLease(ctx context.Context, aliases []string, work func(context.Context) error) error {
	if p.DryRun {
		return work(ctx)
	}
	host, _ := os.Hostname()
	p.leaseToken = rand.Text()
	defer p.release(ctx) // also if taking it only seemed to fail
	mine := lease{Token: p.leaseToken, Holder: fmt.Sprintf("process %d on %s", os.Getpid(), host), Aliases: aliases, Length: p.Lease}
	if err := p.acquire(ctx, mine); err != nil {
		return err
	}
	if err := p.liftHolds(ctx, aliases); err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	var heart sync.WaitGroup
	defer heart.Wait()
	defer cancel(nil)
	heart.Go(func() {
		for parallel.Sleep(ctx, p.Lease/beatsPerLength) == nil {
			if err := p.renew(ctx); errors.Is(err, errLeaseLost) {
				cancel(err)
			}
		}
	})
	return work(ctx)
}

func (p *promotion) acquire(ctx context.Context, mine lease) error {
	isRival := func(l lease) bool {
		return slices.ContainsFunc(l.Aliases, func(alias string) bool { return slices.Contains(mine.Aliases, alias) })
	}
	var watched, last []lease // as they were first seen, and last
	var since time.Time       // from when they have stood still
	for {
		var wait time.Duration
		err := feed.Edit(ctx, p.feeds, leasesID, func(doc *leases) error {
			rivals := slices.DeleteFunc(slices.Clone(doc.All), func(l lease) bool { return !isRival(l) })
			if wait = 0; len(watched) == 0 {
				watched = rivals
			}
			if !slices.EqualFunc(rivals, last, func(a, b lease) bool { return a.Token == b.Token && a.Beats == b.Beats }) {
				last, since = rivals, time.Now()
			}
			for _, rival := range rivals {
				// One beat shows nothing: the last of a run that has ended may have been on its way.
				if !slices.ContainsFunc(watched, func(l lease) bool { return l.Token == rival.Token && rival.Beats <= l.Beats+1 }) {
					return fmt.Errorf("%w: %s holds the lease on %q", ErrBusy, rival.Holder, rival.Aliases[0])
				}
				wait = max(wait, min(rival.Length-time.Since(since), rival.Length/beatsPerLength))
			}
			if wait == 0 {
				doc.All = append(slices.DeleteFunc(doc.All, isRival), mine)
			}
			return nil
		})
		if err != nil || wait == 0 {
			return err
		}
		if err := parallel.Sleep(ctx, wait); err != nil {
			return err
		}
	}
}

// renew proves that this run still holds its lease, and will for a while.
func (p *promotion) renew(ctx context.Context) error {
	return feed.Edit(ctx, p.feeds, leasesID, func(doc *leases) error {
		i := slices.IndexFunc(doc.All, p.isMine)
		if i < 0 {
			return errLeaseLost
		}
		doc.All[i].Beats++
		return nil
	})
}

func (p *promotion) isMine(l lease) bool { return l.Token == p.leaseToken }

// release spares the next run the wait. If it fails, the lease runs out.
func (p *promotion) release(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), DefaultLease)
	defer cancel()
	_ = feed.Edit(ctx, p.feeds, leasesID, func(doc *leases) error {
		doc.All = slices.DeleteFunc(doc.All, p.isMine)
		return nil
	})
}
