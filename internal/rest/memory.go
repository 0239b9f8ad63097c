package rest

import (
	"context"
	"math/bits"
	"net/http"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/shardsmith/shardsmith/internal/failure"
)

// smallBytes is the size up to which a body does not count against the budget, so that an overloaded node can still be managed.
// The number of connections bounds those.
const smallBytes = 8 << 10

// budget bounds the bytes of all bodies in flight.
type budget struct {
	limit int64
	used  atomic.Int64
}

// claim is one request's part of a budget.
type claim struct {
	*budget
	held int64

	gathered atomic.Int64
	charging sync.Mutex
	charged  int64 // the part of gathered that is held
}

// chargeBytes is the step in which a response counts while it is gathered. A smaller one is not refused for its size.
const chargeBytes = 1 << 20

// Charge makes the claim a [node.Meter].
func (c *claim) Charge(bytes int) error {
	n := int64(bytes)
	gathered := c.gathered.Add(n)
	if gathered/chargeBytes == (gathered-n)/chargeBytes {
		return nil
	}
	c.charging.Lock()
	defer c.charging.Unlock()
	if gathered <= c.charged {
		return nil
	}
	if err := c.ask(int(c.held + gathered - c.charged)); err != nil {
		c.gathered.Add(-n)
		return err
	}
	c.charged = gathered
	return nil
}

// hold changes the claim to n bytes, whether or not they fit.
func (c *claim) hold(n int) {
	if n <= smallBytes {
		n = 0
	}
	if int64(n) != c.held {
		c.used.Add(int64(n) - c.held)
		c.held = int64(n)
	}
}

// ask raises the claim to n bytes if they fit. They always do for a request that is alone.
func (c *claim) ask(n int) error {
	for n > smallBytes {
		used := c.used.Load()
		wanted := used - c.held + int64(n)
		if wanted > c.limit && used > c.held {
			return c.exceeded(wanted)
		}
		if c.used.CompareAndSwap(used, wanted) {
			c.held = int64(n)
			break
		}
	}
	return nil
}

// check fails while other requests have more than the budget and some slack, as when their clients are slow to read large responses.
func (c *claim) check(slack int64) error {
	if used := c.used.Load(); used-c.held > c.limit+slack {
		return c.exceeded(used)
	}
	return nil
}

func (b *budget) exceeded(wanted int64) error {
	e := failure.New(http.StatusTooManyRequests, "circuit_breaking_exception",
		"[in_flight_requests] Data too large: the bodies in flight would have [%d] bytes, which is more than the limit of [%d]", wanted, b.limit)
	e.Details = map[string]any{"bytes_wanted": wanted, "bytes_limit": b.limit, "durability": "TRANSIENT"}
	return e
}

// share is one request's part of the memory in which all work, which is as much again as the budget for bodies.
type share struct {
	of    *semaphore.Weighted
	held  int64
	claim *claim
}

// Reserve waits until there is room for what a request makes of its body, and may be called once. One that needs all works alone.
// It refuses only while unsent responses pile up, and not for the bodies that wait: under overload
// those would take all room from the requests that have their turns, and none would be carried out.
func (r *Request) Reserve(bytes int) error {
	if bytes <= smallBytes {
		return nil
	}
	n := min(int64(bytes), r.working.claim.limit)
	if r.working.of.Acquire(r.Context, n) != nil {
		return context.Cause(r.Context)
	}
	r.working.held = n
	return r.working.claim.check(r.working.claim.limit / 2)
}

func (s *share) release() {
	if s.held > 0 {
		s.of.Release(s.held)
	}
}

// Buffers of up to 16 MiB are reused. Those for requests have sizes that are powers of two.
const (
	minClass, maxClass = 9, 24
	maxPooledBytes     = 1 << maxClass
)

var (
	bodyPools [maxClass + 1]sync.Pool
	outPool   = sync.Pool{New: func() any { return new(buffer) }}
)

type buffer struct{ bytes []byte }

func (b *buffer) Write(p []byte) (int, error) {
	b.bytes = append(b.bytes, p...)
	return len(p), nil
}

func classOf(n int) int { return max(minClass, bits.Len(uint(max(n, 1)-1))) }

// bodyCapacity returns that of the buffer for a body of n bytes.
func bodyCapacity(n int) int {
	if n > maxPooledBytes {
		return n
	}
	return 1 << classOf(n)
}

// newBody returns an empty buffer with room for n bytes.
func newBody(n int) *buffer {
	if n <= maxPooledBytes {
		if b, ok := bodyPools[classOf(n)].Get().(*buffer); ok {
			return b
		}
	}
	return &buffer{make([]byte, 0, bodyCapacity(n))}
}

func freeBody(b *buffer) {
	if b != nil && cap(b.bytes) <= maxPooledBytes {
		b.bytes = b.bytes[:0]
		bodyPools[classOf(cap(b.bytes))].Put(b)
	}
}

// newOut returns an empty buffer for a response.
func newOut() *buffer { return outPool.Get().(*buffer) }

func freeOut(b *buffer) {
	if cap(b.bytes) <= maxPooledBytes {
		b.bytes = b.bytes[:0]
		outPool.Put(b)
	}
}
