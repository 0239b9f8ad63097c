package searching

import (
	"cmp"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/query/aggs"
)

// host is the [query.Host] of one request, or of all pages of one scan.
type host struct {
	node  *node.Node
	state *meta.State
	meter node.Meter
	// held counts the bytes of the response.
	held atomic.Int64
	// consulted says that the result depends on more than the searched indices.
	consulted atomic.Bool

	mu    sync.Mutex
	found found
	depth int // the lookups that this request serves
}

func newHost(n *node.Node, meter node.Meter) *host {
	return &host{node: n, state: n.Meta.State(), meter: meter}
}

func (h *host) Script(id string) (string, error) {
	h.consulted.Store(true)
	return storedSource(h.state, id)
}

func (h *host) Hold(bytes int) error {
	if err := h.count(bytes); err != nil {
		return err
	}
	return h.meter.Charge(bytes)
}

// count answers with 400 and not 429, as a client that tried again would fare no better.
func (h *host) count(bytes int) error {
	if limit := h.node.Limits.RequestBytes; h.held.Add(int64(bytes)) > limit {
		return failure.New(http.StatusBadRequest, "circuit_breaking_exception",
			"the response would take more than the %d bytes that one request may: ask for fewer hits, or for less of each", limit).
			With("bytes_limit", limit).With("durability", "PERMANENT")
	}
	return nil
}

func (h *host) MaxBuckets() int {
	return number(h.state.Setting("search.max_buckets"), aggs.MaxBuckets)
}

func (h *host) AllowsExpensive() bool {
	return h.state.Setting("search.allow_expensive_queries") != "false"
}

// number reads a setting that was checked when it was set, and is empty if it never was.
func number(setting string, fallback int) int {
	if setting == "" {
		return fallback
	}
	n, _ := strconv.Atoi(setting)
	return n
}

// setting returns a setting of an index, or fallback.
func setting(x *meta.Index, key, fallback string) string {
	text, _ := x.Config.Settings[key].(string)
	return cmp.Or(text, fallback)
}
