package meta

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/shardsmith/shardsmith/internal/datetime"
)

// Lease has every copy of an index's shards keep the operations that a follower has yet to take. It is by shard, and immutable.
// A follower whose lease has ended only has to copy the files again.
type Lease []Hold

// Hold is the first operation that is kept of a shard, and when the follower last said so.
type Hold struct {
	From    int64
	Renewed time.Time
}

const (
	// MaxLeases is how many an index has. One more ends the one that was renewed least recently.
	MaxLeases = 32
	// advanceEvery is how often a lease follows a follower that advances.
	advanceEvery = 30 * time.Second
)

// Definition counts the changes of the index, other than those of its leases.
func (x *Index) Definition() int64 { return x.Version - x.Renewals }

// Wanted returns the first operation of a shard that a lease keeps, or else math.MaxInt64.
func (x *Index) Wanted(shard int) int64 {
	from := int64(math.MaxInt64)
	for _, l := range x.Leases {
		from = min(from, l[shard].From)
	}
	return from
}

func (l Lease) renewed() time.Time {
	return slices.MaxFunc(l, func(a, b Hold) int { return a.Renewed.Compare(b.Renewed) }).Renewed
}

// leasePeriod is how long a lease lasts.
func (x *Index) leasePeriod() time.Duration {
	text, given := x.Config.Settings["index.soft_deletes.retention_lease.period"].(string)
	if !given {
		return 12 * time.Hour
	}
	d, _ := datetime.ParseDuration(text) // the config has checked it
	return max(time.Duration(d.In(time.Nanosecond)), time.Minute)
}

// NeedsRenewal reports whether a follower that wants a shard's operations from one on is reason to call [State.Renew].
func (x *Index) NeedsRenewal(follower string, shard int, from int64, now time.Time) bool {
	l := x.Leases[follower]
	return l == nil || from < l[shard].From || from > l[shard].From && now.Sub(l[shard].Renewed) >= advanceEvery || now.Sub(l.renewed()) >= x.leasePeriod()/4
}

// Renew makes or moves a follower's lease. A new one keeps all of the other shards.
func (s *State) Renew(x *Index, follower string, shard int, from int64, now time.Time) {
	l := make(Lease, x.Shards())
	copy(l, x.Leases[follower])
	l[shard] = Hold{from, now}
	leases := s.editLeases(x)
	if delete(leases, follower); len(leases) >= MaxLeases {
		delete(leases, slices.MinFunc(slices.Sorted(maps.Keys(leases)), func(a, b string) int { return leases[a].renewed().Compare(leases[b].renewed()) }))
	}
	leases[follower] = l
}

// EndLease ends that of a follower, if there is one.
func (s *State) EndLease(x *Index, follower string) {
	if x.Leases[follower] != nil {
		delete(s.editLeases(x), follower)
	}
}

// ExpireLeases ends those that have not been renewed in time.
func (s *State) ExpireLeases(now time.Time) {
	for name, x := range s.Indices {
		for follower, l := range x.Leases {
			if now.Sub(l.renewed()) > x.leasePeriod() {
				s.EndLease(s.Indices[name], follower)
			}
		}
	}
}

func (s *State) editLeases(x *Index) map[string]Lease {
	x = s.Edit(x)
	x.Leases, x.Renewals = own(x.Leases), x.Renewals+1
	return x.Leases
}
