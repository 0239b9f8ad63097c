//go:build faults && linux

package faults

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
)

// key names a document.
type key struct{ index, id string }

// revision is a document as one write has left it. No two writes have the same value, and that of no document is "".
type revision struct {
	value       string
	seqNo, term int64
}

// request has one of a bulk's verbs, or "get". A write with a condition asks that the document still be so.
type request struct {
	key
	verb, value string
	condition   revision
}

type verdict string

const (
	// done is the verdict of a get, and of an acknowledged write.
	done verdict = "done"
	// unmet says that a write's condition did not hold, that a create found a document, or that an update found none.
	unmet verdict = "unmet"
	// refused says that nothing was done.
	refused verdict = "refused"
	// unknown says that a write may take effect at any later time, or never.
	unknown verdict = "unknown"
)

type outcome struct {
	verdict verdict
	// existed is what a write has found. The revision is what it has made, or what a get has found.
	existed bool
	revision
}

// history is all that the clients have done. It is safe for concurrent use.
type history struct {
	t     *testing.T
	began time.Time

	mu         sync.Mutex
	operations map[key][]porcupine.Operation
	doubts     map[key]int
	revisions  map[string]revision // by value
	counts     map[verdict]int
}

func newHistory(t *testing.T) *history {
	return &history{
		t: t, began: time.Now(),
		operations: map[key][]porcupine.Operation{}, doubts: map[key]int{}, revisions: map[string]revision{}, counts: map[verdict]int{},
	}
}

// record adds a request that has just ended.
func (h *history) record(began time.Time, r request, o outcome) {
	op := porcupine.Operation{Input: r, Output: o, Call: int64(began.Sub(h.began)), Return: int64(time.Since(h.began))}
	h.mu.Lock()
	defer h.mu.Unlock()
	switch h.counts[o.verdict]++; {
	case o.verdict == refused || o.verdict == unknown && r.verb == "get":
		return
	case o.verdict == unknown:
		h.doubts[r.key]++
	case o.value != "":
		if was, seen := h.revisions[o.value]; seen && was != o.revision {
			h.t.Errorf("%v: one write has been both %+v and %+v", r.key, was, o.revision)
		}
		h.revisions[o.value] = o.revision
	}
	h.operations[r.key] = append(h.operations[r.key], op)
}

// isWorn reports whether more requests for a document would make its check slow.
func (h *history) isWorn(k key) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return len(h.operations[k]) >= 200 || h.doubts[k] >= 4
}

func (h *history) count(v verdict) int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.counts[v]
}

// check ends each document's history with a get of what the copies have at last, and has porcupine judge it.
// So it also finds a write that is lost, and one that was refused but has taken effect. The clients must have ended.
func (h *history) check(last map[key]revision) {
	h.t.Logf("requests: %v; documents at last: %d", h.counts, len(last))
	for k := range h.operations {
		if _, exists := last[k]; !exists {
			last[k] = revision{}
		}
	}
	for k, found := range last {
		h.record(time.Now(), request{key: k, verb: "get"}, outcome{verdict: done, revision: found})
		if !isLinearizable(h.operations[k]) {
			var lines strings.Builder
			for _, op := range h.operations[k] {
				fmt.Fprintf(&lines, "from %s for %v: %v, %v\n", h.began.Add(time.Duration(op.Call)).Format("15:04:05.000000"), time.Duration(op.Return-op.Call), op.Input, op.Output)
			}
			h.t.Fatalf("the history of %v is not linearizable:\n%s", k, &lines)
		}
	}
}
