package searching

import (
	"container/list"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/shardsmith/shardsmith/internal/dsl"
)

// cacheKey is a digest of all that a result depends on.
type cacheKey [sha256.Size]byte

// keyOf returns a request's key, unless its result is not to be kept.
func keyOf(r *Request, views *Views, h *host) (key cacheKey, repeatable bool) {
	if !dsl.Or(r.Cache, true) || len(r.boosts) > 0 || varies(r.body) || varies(r.Spelling) {
		return key, false
	}
	digest := sha256.New()
	write := func(text []byte) {
		digest.Write(binary.AppendUvarint(nil, uint64(len(text))))
		digest.Write(text)
	}
	write(r.body)
	write(r.Spelling)
	write(fmt.Append(nil, r.Style, r.SharedStatistics, h.MaxBuckets(), h.AllowsExpensive()))
	for _, p := range views.parts {
		if r.Cache == nil && setting(p.Index, "index.requests.cache.enable", "true") == "false" {
			return key, false
		}
		versions := binary.AppendVarint([]byte(p.UUID), p.Version)
		for shard := range p.Config.Routing.Shards() {
			if p.scope.Shards == nil || slices.Contains(p.scope.Shards, shard) {
				versions = binary.AppendVarint(binary.AppendUvarint(versions, uint64(shard)), p.view.Version(shard))
			}
		}
		write(versions)
		for _, filter := range p.filters {
			if write(filter); varies(filter) {
				return key, false
			}
		}
		write(nil)
	}
	digest.Sum(key[:0])
	return key, true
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
