package bulk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/shardsmith/shardsmith/internal/cluster"
	"github.com/shardsmith/shardsmith/internal/parallel"
)

const (
	// DefaultPatience outlasts the restart of a node.
	DefaultPatience = 5 * time.Minute
	// The pauses between attempts double from the first to the longest, less up to a half by chance.
	firstPause   = 20 * time.Millisecond
	longestPause = 5 * time.Second

	path = "/_bulk?filter_path=items.*.status,items.*.error"
)

// Sender sends batches to one cluster. It is safe for concurrent use, and must not be copied.
type Sender struct {
	Client *cluster.Client
	// Patience is how long a batch is sent again while none of its actions gets an outcome.
	// The default is [DefaultPatience], and a negative one has no end.
	Patience time.Duration
	// Retrying, if not nil, is told before each pause how many actions will be sent again, and why.
	Retrying func(actions int, cause error)

	limit atomic.Int64 // on a request's bytes, once the cluster has refused one as too large
}

// Send returns nil once no action of the batch is Pending. It sends again what meets a 429 or another
// passing fault, and halves a request that is too large. After an error, the batch can be sent again.
func (s *Sender) Send(ctx context.Context, b *Batch) error {
	if b.queue = b.queue[:0]; len(b.items) > 0 {
		b.requeue(nil, 0)
	}
	limit := int(cmp.Or(s.limit.Load(), math.MaxInt))
	failures, progressed := 0, time.Now()
	for len(b.queue) > 0 {
		body, n := b.request(limit)
		again, cause := s.attempt(ctx, b, body, b.queue[:n])
		tooLarge := cluster.HasStatus(cause, http.StatusRequestEntityTooLarge)
		switch {
		case ctx.Err() != nil && cause != nil:
			return context.Cause(ctx)
		case again != nil || cause == nil:
			if len(again) < n {
				failures, progressed = 0, time.Now()
			}
			if b.queue = b.queue[n:]; again == nil {
				continue
			}
			b.requeue(again, again[0])
			n = len(again)
		case tooLarge || cluster.HasType(cause, "action_request_validation_exception"):
			if n == 1 {
				b.items[b.queue[0]].Outcome, b.queue = Outcome{Result: Rejected, Err: cause}, b.queue[1:]
			} else if limit = len(body) / 2; tooLarge {
				s.limit.Store(int64(limit))
			}
			continue
		case !mayPass(cause):
			return cause
		case failures > 0 && n > 1:
			// A request that is too large can also end in a 429, or in a closed connection.
			limit = max(len(body)/2, min(limit, smallRequest))
		}
		if err := s.pause(ctx, progressed, failures, n, cause); err != nil {
			return err
		}
		failures++
	}
	return nil
}

// Persist repeats other requests, which must do no harm twice, as [Sender.Send] would its own.
func (s *Sender) Persist(ctx context.Context, requests func() error) error {
	for failures, start := 0, time.Now(); ; failures++ {
		cause := requests()
		if cause == nil || ctx.Err() != nil || !mayPass(cause) {
			return cause
		}
		if err := s.pause(ctx, start, failures, 0, cause); err != nil {
			return err
		}
	}
}

func mayPass(err error) bool {
	return cluster.IsPassing(err) || errors.Is(err, context.DeadlineExceeded)
}

// pause waits before some actions are tried again, unless patience has run out.
func (s *Sender) pause(ctx context.Context, progressed time.Time, failures, actions int, cause error) error {
	if patience := cmp.Or(s.Patience, DefaultPatience); patience > 0 && time.Since(progressed) > patience {
		return fmt.Errorf("the cluster has taken no write for %s: %w", patience, cause)
	}
	if s.Retrying != nil {
		s.Retrying(actions, cause)
	}
	pause := min(firstPause<<min(failures, 16), longestPause)
	return parallel.Sleep(ctx, pause-rand.N(pause/2))
}

// smallRequest is a size that is not the cause of a passing fault.
const smallRequest = 64 << 10

// attempt sends some actions once. It returns those that met a passing fault and one such fault, or
// else the fault of the whole request.
func (s *Sender) attempt(ctx context.Context, b *Batch, body []byte, sent []int) (again []int, cause error) {
	reply, err := s.Client.Raw(ctx, http.MethodPost, path, cluster.NDJSON, body, b.reply)
	if err != nil {
		b.part, b.transportBusy = nil, true
		return nil, err
	}
	b.reply = reply
	return b.readReply(s.Client, reply, sent)
}

// request returns the body for the first n actions of the queue: at least one, and more within limit.
func (b *Batch) request(limit int) (body []byte, n int) {
	size := 0
	for _, i := range b.queue {
		length := b.items[i].end - b.items[i].start
		if n > 0 && size+length > limit {
			break
		}
		size, n = size+length, n+1
	}
	if body = b.body[b.items[b.queue[0]].start:b.items[b.queue[n-1]].end]; len(body) == size {
		return body, n
	}
	b.part = b.part[:0]
	for _, i := range b.queue[:n] {
		b.part = append(b.part, b.body[b.items[i].start:b.items[i].end]...)
	}
	return b.part, n
}

// requeue makes the queue of the actions from first on that are pending, queued or in again. An action
// that has overtaken one of those on its id follows it once more, unless its version keeps the order.
func (b *Batch) requeue(again []int, first int) {
	wanted := slices.Concat(again, b.queue)
	b.queue = b.queue[:0]
	var waiting map[string]bool
	if slices.ContainsFunc(b.items[first:], func(it item) bool { return it.tookEffect() }) {
		waiting = map[string]bool{}
	}
	for i := first; i < len(b.items); i++ {
		it := &b.items[i]
		_, isWanted := slices.BinarySearch(wanted, i)
		if isWanted || it.Result == Pending || it.tookEffect() && !it.strict && waiting[string(b.key(i))] {
			if b.queue = append(b.queue, i); waiting != nil {
				waiting[string(b.key(i))] = true
			}
		}
	}
}

func (it *item) tookEffect() bool { return Created <= it.Result && it.Result <= Absent }
