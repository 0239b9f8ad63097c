package searching

import (
	"crypto/rand"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/internal/node/settings"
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
// indices is deleted or closed. Its views close after its last user has left.
type held[T any] struct {
	id      string
	owner   node.Caller // who alone may read it
	views   *Views
	state   T
	created time.Time

	keepAlive time.Duration
	lastUse   time.Time
	users     int
	expiry    *time.Timer
}

// yieldsTo reports whether a caller may end the context. Whoever may write could do that by deleting its index.
func (h *held[T]) yieldsTo(by node.Caller) bool { return by == h.owner || !by.ReadOnly }

// checkKeepAlive holds a keep-alive to the cluster's setting.
func (c *contexts[T]) checkKeepAlive(keepAlive time.Duration) error {
	if _, limit := settings.KeepAlives(c.node.Meta.State()); keepAlive > limit {
		return failure.Invalid("Keep alive for request (%v) is too large: the limit is %v (search.max_keep_alive)", keepAlive, limit)
	}
	return nil
}

// add opens a context, which takes the views over even if it fails. The caller is its first user.
func (c *contexts[T]) add(by node.Caller, views *Views, state T, keepAlive time.Duration) (_ *held[T], err error) {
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
	switch {
	case c.stopped:
		return nil, failure.Busy("the node is stopping")
	case len(c.open) >= limit:
		return nil, failure.Busy("Trying to create too many %s contexts: the limit is %d. Close those that are done with.", c.kind, limit)
	case c.open == nil:
		c.open = map[string]*held[T]{}
	}
	h := &held[T]{id: c.newID(), owner: by, views: views, state: state, created: time.Now(), keepAlive: keepAlive, users: 1}
	h.expiry = time.AfterFunc(keepAlive, func() { c.expire(h) })
	c.open[h.id] = h
	return h, nil
}

// An id is secretLength random characters, and then in a cluster the id of its node.
const secretLength = 26

func (c *contexts[T]) newID() string {
	id := rand.Text()[:secretLength]
	if c.node.Cluster != nil {
		id += c.node.Info.ID
	}
	return id
}

// homeOf returns the node of a context.
func homeOf(id string) string { return id[min(len(id), secretLength):] }

// use returns a context until it is given to leave. It keeps the longest keep-alive that it is given.
func (c *contexts[T]) use(by node.Caller, id string, keepAlive time.Duration) (*held[T], error) {
	if err := c.checkKeepAlive(keepAlive); err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	h := c.open[id]
	if home := c.node.Meta.State().Members[homeOf(id)]; h == nil && home != nil && !home.Up() {
		return nil, lostWith(id, home)
	} else if h == nil || h.owner != by {
		return nil, contextMissing(id)
	}
	h.users, h.keepAlive = h.users+1, max(h.keepAlive, keepAlive)
	return h, nil
}

func (c *contexts[T]) leave(h *held[T]) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.open[h.id] != nil && h.views.outlive(c.node.Meta.State()) { // its index went while it was being opened
		c.drop(h)
	}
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

// drop ends an open context. The caller holds the lock.
func (c *contexts[T]) drop(h *held[T]) {
	delete(c.open, h.id)
	if h.expiry.Stop(); h.users == 0 {
		h.views.Close()
	}
}

// dropOutlived ends the contexts of indices that are deleted or closed, so that their files can go.
func (c *contexts[T]) dropOutlived() {
	c.mu.Lock()
	defer c.mu.Unlock()
	state := c.node.Meta.State()
	for _, h := range c.open {
		if h.views.outlive(state) {
			c.drop(h)
		}
	}
}

// remove ends some contexts, or all if the only id is "_all", and returns the ids of those that were open.
// By then no node holds the views of one that was not in use.
func (c *contexts[T]) remove(by node.Caller, ids ...string) (removed []string) {
	var closed []*Views
	c.mu.Lock()
	if slices.Equal(ids, []string{All}) {
		ids = slices.Sorted(maps.Keys(c.open))
	}
	for _, id := range ids {
		if h := c.open[id]; h != nil && h.yieldsTo(by) {
			c.drop(h)
			if removed = append(removed, id); h.users == 0 {
				closed = append(closed, h.views)
			}
		}
	}
	c.mu.Unlock()
	for _, views := range closed {
		views.AwaitRelease()
	}
	return removed
}

// All is the id that stands for all scrolls, or for all points in time.
const All = "_all"

func (c *contexts[T]) stop() {
	c.mu.Lock()
	c.stopped = true
	c.mu.Unlock()
	c.remove(node.Caller{}, All)
}

// each visits the open contexts that a caller may end, under the lock.
func (c *contexts[T]) each(by node.Caller, visit func(*held[T])) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, h := range c.open {
		if h.yieldsTo(by) {
			visit(h)
		}
	}
}
