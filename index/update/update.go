// Package update answers: what does an update make of a document?
package update

import (
	"context"

	"github.com/shardsmith/shardsmith/query"
)

// Request is an update. It has either Doc or Script.
type Request struct {
	// Doc is a JSON object that is merged into the document.
	Doc    []byte
	Script *query.Script
	// Upsert is the JSON object that is indexed if there is no document.
	Upsert []byte
	// DocAsUpsert takes Doc for Upsert, and ScriptedUpsert runs Script on Upsert first.
	DocAsUpsert, ScriptedUpsert bool
	// AlwaysWrite writes even a Doc that changes nothing. It is the opposite of detect_noop.
	AlwaysWrite bool
}

// Target is the document that an update is for.
type Target struct {
	Index, ID, Routing string
	Version            int64
	// Source is nil if there is no such document.
	Source []byte
}

// Verdict is what is to be done with the document.
type Verdict uint8

// The verdicts.
const (
	Write Verdict = iota
	Delete
	// Keep leaves the document, or its absence, as it is.
	Keep
	// Missing says that there is neither a document nor an upsert.
	Missing
)

// Apply returns what is to be done, and the source to write. Unless it is the cause of the
// context's end, the error says what is wrong with the request, and is a *search.Error.
func (r *Request) Apply(ctx context.Context, t Target) (v Verdict, source []byte, err error) {
	panic("unwritten")
}
