package peer

import (
	"context"
	"slices"
	"time"

	"github.com/shardsmith/shardsmith/internal/parallel"
)

const (
	// beat is how long a node holds a heartbeat before it answers. So one is always under way, and the end of a process shows at once.
	beat = 200 * time.Millisecond
	// patience is how much later than that the answer may come.
	patience = 1500 * time.Millisecond
)

var ping Method[pingRequest, pongAnswer] = "ping"

type pingRequest struct {
	From string
	Hold bool
}

type pongAnswer struct {
	Fit bool
	// Hears has the nodes that this one hears.
	Hears []string
}

// watch is what heartbeats have shown of a node. Its link's mu guards it.
type watch struct {
	stop context.CancelFunc // nil unless it is watched
	// silence is the error of the last heartbeat, and misses counts those in a row that failed or found the node unfit.
	silence error
	misses  int
	// hears is from its last answer, and called is when its own last heartbeat came.
	hears  []string
	called time.Time
}

// heard is true of a new watch too.
func (w *watch) heard() bool { return w.stop != nil && w.misses < 2 }

// Watch sends heartbeats to some nodes, and no longer to others. Calls to one that misses a heartbeat
// fail at once, until it answers again.
func (n *Network) Watch(nodes []Address) {
	for _, to := range nodes {
		n.link(to)
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	for to, l := range n.links {
		l.mu.Lock()
		wanted, stop := slices.ContainsFunc(nodes, func(a Address) bool { return a.place() == to }), l.stop
		if wanted && stop == nil && n.ctx.Err() == nil {
			ctx, cancel := context.WithCancel(n.ctx)
			l.stop = cancel
			n.work.Go(func() { l.keepWatch(ctx) })
		} else if !wanted {
			l.watch = watch{}
		}
		if l.mu.Unlock(); !wanted && stop != nil {
			stop()
			l.cut()
			delete(n.links, to)
		}
	}
}

func (l *link) keepWatch(ctx context.Context) {
	for request := (&pingRequest{From: l.network.opts.Node}); ctx.Err() == nil; {
		var answer pongAnswer
		limit := beat + patience
		if !request.Hold { // the second miss need not take as long
			limit = patience / 3
		}
		bounded, cancel := whileAwake(ctx, limit)
		err := l.call(bounded, string(ping), request, &answer)
		cancel()
		l.mu.Lock()
		if l.silence, l.misses = err, l.misses+1; err == nil {
			if l.hears = answer.Hears; answer.Fit {
				l.misses = 0
			}
		}
		misses := l.misses
		l.mu.Unlock()
		if request.Hold = err == nil; err != nil {
			if l.cut(); misses > 1 {
				parallel.Sleep(ctx, beat/2)
			}
		}
	}
}

// whileAwake is [context.WithTimeout], but a stall of this process, which says nothing of another, takes at most a quarter of the time.
func whileAwake(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	const steps = 4
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		for range steps {
			parallel.Sleep(ctx, limit/steps)
		}
		cancel(context.DeadlineExceeded)
	}()
	return ctx, func() { cancel(nil) }
}

func (n *Network) pong(ctx context.Context, request *pingRequest, answer *pongAnswer) error {
	if request.Hold {
		parallel.Sleep(ctx, beat)
	}
	answer.Fit = n.opts.Fit()
	n.eachWatch(func(to Address, w *watch) {
		if w.heard() {
			answer.Hears = append(answer.Hears, to.Node)
		}
		if to.Node == request.From {
			w.called = time.Now()
		}
	})
	return nil
}

func (n *Network) eachWatch(visit func(Address, *watch)) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for to, l := range n.links {
		l.mu.Lock()
		visit(to, &l.watch)
		l.mu.Unlock()
	}
}

// Gone returns the watched nodes that neither this one hears, nor any that it does.
// So a broken link between two nodes makes neither of them gone.
func (n *Network) Gone() (gone []Address) {
	heard := map[string]bool{}
	n.eachWatch(func(to Address, w *watch) {
		if w.heard() {
			for _, id := range w.hears {
				heard[id] = true
			}
		} else if w.stop != nil {
			gone = append(gone, to)
		}
	})
	return slices.DeleteFunc(gone, func(to Address) bool { return heard[to.Node] })
}

// IsHeard reports whether a node that this one hears also hears it.
func (n *Network) IsHeard() (heard bool) {
	n.eachWatch(func(_ Address, w *watch) { heard = heard || w.heard() && slices.Contains(w.hears, n.opts.Node) })
	return heard
}

// IsDeaf reports whether heartbeats come from a node that this one cannot reach.
func (n *Network) IsDeaf() (deaf bool) {
	n.eachWatch(func(_ Address, w *watch) { deaf = deaf || w.silence != nil && time.Since(w.called) < beat+patience })
	return deaf
}

func (l *link) forgetSilence() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.heard() {
		l.hears = nil
	}
	l.silence, l.misses = nil, 0
}
