package filter

import (
	"container/list"
	"hash/maphash"
	"sync"
	"unsafe"
	"weak"

	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/window"
	"github.com/shardsmith/shardsmith/segment/native"
)

// Cache remembers the matches of costly filters that recur, and forgets those that were used longest ago.
// Entries ignore deletions, and do not keep their segments in memory. It is safe for concurrent use.
// A nil *Cache remembers nothing.
type Cache struct {
	limit int
	seed  maphash.Seed

	mu      sync.Mutex
	bytes   int
	entries map[weak.Pointer[native.Segment]]map[string]*list.Element
	byUse   list.List // of *entry, from the latest
	// seen has the hashes of recent misses. A filter is admitted when it finds its own there.
	seen [4096]uint64
}

type entry struct {
	segment weak.Pointer[native.Segment]
	key     string
	docs    *docSet
	bytes   int
}

// NewCache returns a cache whose entries take at most so many bytes.
func NewCache(bytes int) *Cache {
	return &Cache{limit: bytes, seed: maphash.MakeSeed(), entries: map[weak.Pointer[native.Segment]]map[string]*list.Element{}}
}

// Matches implements [plan.Cache].
func (c *Cache) Matches(seg *plan.Segment, key string, open func() plan.Matcher) plan.Matcher {
	// One entry may not push out more than a quarter of the others.
	if c == nil || len(key)+seg.Docs()/8 > c.limit/4 {
		return open()
	}
	e := entry{segment: weak.Make(seg.Segment), key: key}
	switch docs, recurs := c.find(&e); {
	case docs != nil:
		return docs.matcher(seg)
	case !recurs:
		return open()
	}
	e.fill(seg, open())
	c.add(new(e))
	return e.docs.matcher(seg)
}

func (c *Cache) find(e *entry) (docs *docSet, recurs bool) {
	hash := maphash.String(c.seed, e.key) ^ maphash.Comparable(c.seed, e.segment)
	c.mu.Lock()
	defer c.mu.Unlock()
	if element := c.entries[e.segment][e.key]; element != nil {
		c.byUse.MoveToFront(element)
		return element.Value.(*entry).docs, true
	}
	slot := &c.seen[hash%uint64(len(c.seen))]
	if recurs = *slot == hash; recurs {
		hash = 0 // so that searches that run meanwhile do not all fill the entry
	}
	*slot = hash
	return nil, recurs
}

// fill copies what m, which may be nil, matches.
func (e *entry) fill(seg *plan.Segment, m plan.Matcher) {
	const overhead, longestList = 256, 2048
	mem := seg.Scratch()
	e.docs = &docSet{windows: make([]window.Set, window.Count(seg.Docs()))}
	e.bytes = overhead + len(e.key) + len(e.docs.windows)*int(unsafe.Sizeof(window.Set{}))
	for w, mark := 0, mem.Mark(); w < len(e.docs.windows); w++ {
		seg.Shard.CheckContext()
		set := seg.Span(w).Empty()
		if m != nil && m.Next(w) == w {
			set = m.Match(set.All())
		}
		kept := window.Set{Span: set.Span, N: set.N}
		switch {
		case set.N == 0 || set.IsAll():
		case set.N <= longestList:
			kept = set.OfList(append(make([]uint16, 0, set.N+listRoom), mem.List(set)...))
			e.bytes += 2 * (set.N + listRoom)
		default:
			kept = set.OfCounted(new(window.Bits), set.N)
			kept.Bits().AddAll(set)
			e.bytes += window.Size / 8
		}
		e.docs.windows[w] = kept
		e.docs.total += set.N
		mem.Release(mark)
	}
}

func (c *Cache) add(e *entry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries[e.segment] == nil {
		c.entries[e.segment] = map[string]*list.Element{}
	} else if c.entries[e.segment][e.key] != nil {
		return
	}
	c.entries[e.segment][e.key] = c.byUse.PushFront(e)
	for c.bytes += e.bytes; c.bytes > c.limit; {
		c.remove(c.byUse.Back())
	}
}

func (c *Cache) remove(element *list.Element) {
	e := c.byUse.Remove(element).(*entry)
	c.bytes -= e.bytes
	if delete(c.entries[e.segment], e.key); len(c.entries[e.segment]) == 0 {
		delete(c.entries, e.segment)
	}
}

// Drop forgets the entries of a segment that will not be searched again.
func (c *Cache) Drop(seg *native.Segment) {
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, element := range c.entries[weak.Make(seg)] {
		c.remove(element)
	}
}

// Size returns the number of entries, and the bytes that they take.
func (c *Cache) Size() (entries, bytes int) {
	if c == nil {
		return 0, 0
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.byUse.Len(), c.bytes
}
