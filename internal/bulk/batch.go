// Package bulk answers: how do many writes reach a cluster, and what became of each?
//
// A caller fills a [Batch], has a [Sender] send it, and reads each action's [Outcome]. The writes of
// one id end as if they had been made in the order of the batch, whatever had to be sent again. To keep
// that order over several batches, send those that may share an id one after the other.
package bulk

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/shardsmith/shardsmith/internal/jsonscan"
)

// Action writes or deletes one document.
type Action struct {
	Delete     bool
	Index      string
	ID         []byte
	Routing    []byte // empty for none
	Versioning Versioning
	Version    int64  // unless Versioning is Internal
	Source     []byte // a JSON object, in which line breaks become spaces; a delete has none
}

// Versioning says when an action takes effect.
type Versioning uint8

// The kinds of versioning.
const (
	Internal    Versioning = iota // always
	External                      // if its version is above the document's
	ExternalGTE                   // unless its version is below the document's
)

// Result is what became of an action.
type Result uint8

// The results.
const (
	Pending  Result = iota // not known: it may or may not have taken effect
	Created                // the id had no document
	Replaced               // the id had one, perhaps from this very action if a reply was lost
	Deleted
	Absent   // a delete found no document
	Stale    // the document's version is too high for it
	Rejected // the action is at fault, and will never be taken
	Failed   // the index or the cluster is at fault: it is missing, closed, blocked, forbidden or broken
)

// Outcome is the result of an action, and for Rejected and Failed the cause. A cause that the cluster
// gave is a [*cluster.Error].
type Outcome struct {
	Result Result
	Err    error
	// Current is, for Stale, the document's version, or 0 if the cluster does not say.
	Current int64
}

// maxIDBytes is the servers' limit.
const maxIDBytes = 512

// Batch holds encoded actions. Its zero value is empty.
type Batch struct {
	body  []byte
	items []item

	// These are the sender's.
	queue         []int
	part, reply   []byte
	tape          jsonscan.Tape
	transportBusy bool // a failed request may still be read from body or part
}

type item struct {
	Outcome
	start, keyEnd, end int // in body; the action's line names its index and id before keyEnd
	delete, strict     bool
}

// Add appends a copy of an action. One for which a server would refuse the whole request is Rejected at once.
func (b *Batch) Add(a Action) {
	it := item{start: len(b.body), delete: a.Delete, strict: a.Versioning == External}
	if it.Err = a.check(); it.Err != nil {
		it.Result = Rejected
	} else {
		if need := len(a.Source) + 1024; cap(b.body)-len(b.body) < need {
			b.body = slices.Grow(b.body, max(need, len(b.body))) // append alone would copy it five times over
		}
		b.body, it.keyEnd = a.append(b.body)
	}
	it.end = len(b.body)
	b.items = append(b.items, it)
}

// Outcome returns what became of the action that was added as number i, from 0.
func (b *Batch) Outcome(i int) Outcome { return b.items[i].Outcome }

// Reset empties the batch, and keeps its memory.
func (b *Batch) Reset() {
	if b.transportBusy {
		b.body, b.transportBusy = nil, false
	}
	b.body, b.items = b.body[:0], b.items[:0]
}

// key returns the text that the actions on one id of one index share.
func (b *Batch) key(i int) []byte {
	line := b.body[b.items[i].start:b.items[i].keyEnd]
	return line[bytes.IndexByte(line, ':'):]
}

func (a *Action) check() error {
	switch {
	case a.Index == "":
		return errors.New("no index is named")
	case len(a.ID) == 0:
		return errors.New("the id is empty")
	case len(a.ID) > maxIDBytes:
		return fmt.Errorf("the id has %d bytes, and the limit is %d", len(a.ID), maxIDBytes)
	case !utf8.Valid(a.ID) || !utf8.Valid(a.Routing) || !utf8.ValidString(a.Index):
		return errors.New("the id, routing or index is not valid UTF-8")
	case a.Versioning != Internal && a.Version < 0:
		return fmt.Errorf("the version %d is negative", a.Version)
	case !a.Delete && !bytes.HasPrefix(bytes.TrimLeft(a.Source, " \t\r\n"), []byte("{")):
		return errors.New("the document is not a JSON object")
	}
	return nil
}

func (a *Action) append(out []byte) (_ []byte, keyEnd int) {
	if a.Delete {
		out = append(out, `{"delete":{"_index":`...)
	} else {
		out = append(out, `{"index":{"_index":`...)
	}
	out = jsonscan.AppendQuoted(out, a.Index)
	out = jsonscan.AppendQuotedBytes(append(out, `,"_id":`...), a.ID)
	keyEnd = len(out)
	if len(a.Routing) > 0 {
		out = jsonscan.AppendQuotedBytes(append(out, `,"routing":`...), a.Routing)
	}
	if a.Versioning != Internal {
		out = strconv.AppendInt(append(out, `,"version":`...), a.Version, 10)
		if out = append(out, `,"version_type":"external`...); a.Versioning == ExternalGTE {
			out = append(out, "_gte"...)
		}
		out = append(out, '"')
	}
	if out = append(out, "}}\n"...); !a.Delete {
		out = append(jsonscan.AppendOneLine(out, a.Source), '\n')
	}
	return out, keyEnd
}
