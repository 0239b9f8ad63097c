package searching

import (
	"cmp"
	"crypto/rand"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/shardsmith/shardsmith/internal/datetime"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/node"
)

// contexts keeps views open between requests, each with some state of its own.
type contexts[T any] struct {
	node *node.Node
	kind string // what errors call one

	mu      sync.Mutex
	open    map[string]*held[T]
	stopped bool
}

// held is an open context. It ends when it is removed, or has not been used for its keep-alive, or when one of its
// indices is found to be gone. Its views close after its last user has left.
type held[T any] struct {
	id      string
	views   *Views
	state   T
	created time.Time

	keepAlive time.Duration
	lastUse   time.Time
	users     int
	expiry    *time.Timer
}

// checkKeepAlive holds a keep-alive to the cluster's setting.
func (c *contexts[T]) checkKeepAlive(keepAlive time.Duration) error {
	const key = "search.max_keep_alive"
	text := cmp.Or(c.node.Meta.State().Setting(key), "24h")
	if limit, _ := datetime.ParseDuration(text); keepAlive > time.Duration(limit.In(time.Nanosecond)) {
		return failure.Invalid("Keep alive for request (%v) is too large: the limit is %s (%s)", keepAlive, text, key)
	}
	return nil
}

// add opens a context, which takes the views over even if it fails. The caller is its first user.
func (c *contexts[T]) add(views *Views, state T, keepAlive time.Duration) (_ *held[T], err error) {
	defer func() {
		if err != nil {
			views.Close()
		}
	}()
	if err := c.checkKeepAlive(keepAlive); err != nil {
		return nil, err
	}
	if keepAlive <= 0 {
		return nil, failure.Invalid("the keep-alive of a %s must be above 0", c.kind)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	limit := c.node.Limits.OpenContexts
	if len(c.open) >= limit {
		c.dropOutlived()
	}
	switch {
	case c.stopped:
		return nil, failure.Busy("the node is stopping")
	case len(c.open) >= limit:
		return nil, failure.Busy("Trying to create too many %s contexts: the limit is %d. Close those that are done with.", c.kind, limit)
	case c.open == nil:
		c.open = map[string]*held[T]{}
	}
	h := &held[T]{id: rand.Text(), views: views, state: state, created: time.Now(), keepAlive: keepAlive, users: 1}
	h.expiry = time.AfterFunc(keepAlive, func() { c.expire(h) })
	c.open[h.id] = h
	return h, nil
}

// use returns a context until it is given to leave. It keeps the longest keep-alive that it is given.
func (c *contexts[T]) use(id string, keepAlive time.Duration) (*held[T], error) {
	if err := c.checkKeepAlive(keepAlive); err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	h := c.open[id]
	if h != nil && h.views.outlive(c.node.Meta.State()) {
		c.drop(h)
	}
	if c.open[id] == nil {
		return nil, contextMissing(id)
	}
	h.users, h.keepAlive = h.users+1, max(h.keepAlive, keepAlive)
	return h, nil
}

func (c *contexts[T]) leave(h *held[T]) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if h.users--; c.open[h.id] != nil {
		h.lastUse = time.Now()
		h.expiry.Reset(h.keepAlive)
	} else if h.users == 0 {
		h.views.Close()
	}
}

func (c *contexts[T]) expire(h *held[T]) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.open[h.id] != nil && h.users == 0 && time.Since(h.lastUse) >= h.keepAlive {
		c.drop(h)
	}
}

// drop ends an open context. The caller holds the lock, as for dropOutlived.
func (c *contexts[T]) drop(h *held[T]) {
	delete(c.open, h.id)
	if h.expiry.Stop(); h.users == 0 {
		h.views.Close()
	}
}

func (c *contexts[T]) dropOutlived() {
	state := c.node.Meta.State()
	for _, h := range c.open {
		if h.views.outlive(state) {
			c.drop(h)
		}
	}
}

// remove ends some contexts, or all if the only id is "_all", and returns the ids of those that were open.
func (c *contexts[T]) remove(ids ...string) (removed []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if slices.Equal(ids, []string{All}) {
		c.dropOutlived()
		ids = slices.Sorted(maps.Keys(c.open))
	}
	for _, id := range ids {
		if h := c.open[id]; h != nil {
			c.drop(h)
			removed = append(removed, id)
		}
	}
	return removed
}

// All is the id that stands for all scrolls, or for all points in time.
const All = "_all"

func (c *contexts[T]) stop() {
	c.mu.Lock()
	c.stopped = true
	c.mu.Unlock()
	c.remove(All)
}

// each visits the open contexts, under the lock.
func (c *contexts[T]) each(visit func(*held[T])) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.dropOutlived()
	for _, h := range c.open {
		visit(h)
	}
}
