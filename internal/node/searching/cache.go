package searching

import (
	"container/list"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/wire"
)

// cacheKey is a digest of all that a result depends on.
type cacheKey [sha256.Size]byte

// isRepeatable reports whether a request's result may be kept.
func isRepeatable(r *Request, views *Views) bool {
	if !dsl.Or(r.Cache, true) || len(r.boosts) > 0 || views.missing != nil || varies(r.body) || varies(r.Spelling) {
		return false
	}
	return !slices.ContainsFunc(views.parts, func(p part) bool {
		return r.Cache == nil && setting(p.Index, "index.requests.cache.enable", "true") == "false" ||
			slices.ContainsFunc(p.Filters, func(filter json.RawMessage) bool { return varies(filter) })
	})
}

// keyOf needs views whose other nodes have told their versions.
func keyOf(r *Request, views *Views, h *host) (key cacheKey) {
	digest := sha256.New()
	write := func(text []byte) {
		digest.Write(binary.AppendUvarint(nil, uint64(len(text))))
		digest.Write(text)
	}
	write(r.body)
	write(r.Spelling)
	write(fmt.Append(nil, r.Style, r.SharedStatistics, r.Batch, h.MaxBuckets(), h.AllowsExpensive(), len(views.parts), views.skipped))
	for _, p := range views.parts {
		write(wire.Append([]byte(p.UUID), p.Version))
		for _, filter := range p.Filters {
			write(filter)
		}
		write(nil)
	}
	write(wire.Append(nil, views.own.versions(views.node)...))
	for _, s := range views.others {
		write(wire.Append([]byte(s.node), s.versions...))
	}
	digest.Sum(key[:0])
	return key
}

// varies reports whether some JSON may read the clock: by date math, or by a function that starts from the present,
// as random_score and the decays do. It errs towards yes. Scripts have no clock or randomness of their own.
func varies(json []byte) bool {
	text := string(json)
	if strings.Contains(text, "function_score") {
		return true
	}
	for at := range len(text) {
		switch rest := text[at:]; {
		case strings.HasPrefix(rest, `\u00`) && len(rest) > 4 && rest[4] < '8': // ASCII in disguise
			return true
		case strings.HasPrefix(rest, "now") && (at < 2 || text[at-1] < 'a' || text[at-1] > 'z' || text[at-2] == '\\'):
			return true
		}
	}
	return false
}

// cache keeps written results, and forgets those that were used longest ago.
type cache struct {
	limit int

	mu      sync.Mutex
	bytes   int
	entries map[cacheKey]*list.Element
	recent  list.List // of cached, the latest first
}

type cached struct {
	key      cacheKey
	findings []byte
}

func (c cached) bytes() int {
	const overhead = 192 // of the map, the list and this
	return cap(c.findings) + overhead
}

func (c *cache) get(key cacheKey) []byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	element := c.entries[key]
	if element == nil {
		return nil
	}
	c.recent.MoveToFront(element)
	return element.Value.(cached).findings
}

func (c *cache) put(key cacheKey, findings []byte) {
	const largestShare = 4 // so that one result does not drive all others out
	entry := cached{key, findings}
	c.mu.Lock()
	defer c.mu.Unlock()
	if entry.bytes() > c.limit/largestShare || c.entries[key] != nil {
		return
	}
	if c.entries == nil {
		c.entries = map[cacheKey]*list.Element{}
	}
	c.entries[key] = c.recent.PushFront(entry)
	for c.bytes += entry.bytes(); c.bytes > c.limit; {
		oldest := c.recent.Remove(c.recent.Back()).(cached)
		delete(c.entries, oldest.key)
		c.bytes -= oldest.bytes()
	}
}
