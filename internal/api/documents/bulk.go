package documents

import (
	"bytes"
	"slices"
	"sync"
	"time"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/api/params"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/node/writing"
	"github.com/shardsmith/shardsmith/internal/rest"
	"github.com/shardsmith/shardsmith/internal/shards"
)

// bulk is the memory of a bulk request, and its response.
type bulk struct {
	bulkReader
	took   time.Duration
	forced bool
}

var bulks = sync.Pool{New: func() any { return new(bulk) }}

// pooledItems is the largest bulk whose memory is used again.
const pooledItems = 1 << 15

// bytesPerAction is about the memory of an item, its copy for a shard, its result or error, and its part of the response.
// For short lines that is far more than the body's.
const bytesPerAction = 1024

// bytesPerSourceByte is about what parsing and analysing a document take, for each of its bytes.
const bytesPerSourceByte = 8

// workingBytes estimates the memory that a bulk needs beside its body. Its documents are parsed one after another.
func workingBytes(body []byte) int {
	actions, longest, isSource := 0, 0, false
	for line := range bytes.Lines(body) {
		if longest = max(longest, len(line)); isSource {
			isSource = false
		} else if verb := bytes.TrimLeft(line, "{\" \t\r\n"); len(verb) > 0 {
			actions, isSource = actions+1, verb[0] == 'i' || verb[0] == 'c' || verb[0] == 'u'
		}
	}
	return min(actions, maxBulkItems)*bytesPerAction + longest*bytesPerSourceByte
}

func (h *handlers) bulk(r *rest.Request) (any, error) {
	start := time.Now()
	fault.Check(checkPipeline(r.Text("pipeline")))
	opts := h.writeOptions(r)
	defaults := writing.Item{Name: r.Text("index"), RequireAlias: r.Bool("require_alias", false), Returns: params.Source(r, nil)}
	defaults.Routing, defaults.RequireStream = r.Text("routing"), r.Bool("require_data_stream", false)
	if err := r.Reserve(workingBytes(r.Body)); err != nil {
		return nil, err
	}
	b := bulks.Get().(*bulk)
	b.read(r.Body, &defaults, h.readUpdate)
	writing.Write(r.Context, h.node, b.items, opts)
	b.took, b.forced = time.Since(start), opts.Refresh == shards.RefreshNow
	return b, nil
}

var itemOpenings = [...]string{index.Put: `{"index":`, index.Create: `{"create":`, index.Update: `{"update":`, index.Delete: `{"delete":`}

// AppendJSON appends the response, which ends the bulk's use.
func (b *bulk) AppendJSON(dst []byte) []byte {
	failed := b.failed()
	dst = appendNumber(slices.Grow(dst, 64+200*(len(b.items)+failed)), `{"took":`, b.took.Milliseconds())
	if failed > 0 {
		dst = append(dst, `,"errors":true,"items":[`...)
	} else {
		dst = append(dst, `,"errors":false,"items":[`...)
	}
	for i := range b.items {
		it := &b.items[i]
		if dst = append(dst, itemOpenings[it.Verb]...); it.Result.Err == nil {
			dst = appendNumber(appendResult(dst, it, b.forced), `,"status":`, int64(statusOf(it.Result.Outcome)))
		} else {
			e := failure.Of(it.Result.Err)
			dst = appendNumber(appendIdentity(dst, it.IndexName(), it.ID), `,"status":`, int64(e.Status))
			dst = e.AppendJSON(append(dst, `,"error":`...))
		}
		dst = append(dst, "}},"...)
	}
	b.recycle()
	return append(dst[:len(dst)-1], "]}"...)
}

func (b *bulk) failed() (n int) {
	for i := range b.items {
		if b.items[i].Result.Err != nil {
			n++
		}
	}
	return n
}

func (b *bulk) recycle() {
	if cap(b.items) <= pooledItems {
		clear(b.items)
		_ = b.tape.Scan(emptyObject) // so that it lets go of the body
		b.items = b.items[:0]
		bulks.Put(b)
	}
}

var emptyObject = []byte("{}")
