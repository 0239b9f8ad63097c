// Package rest answers: how does an HTTP request reach its handler, and the answer its client?
//
// It has what all endpoints share: routes, media types, compression, the parameters pretty, human,
// error_trace, filter_path, source and the timeouts, errors, and the queues. Handlers are in package api.
package rest

import (
	"context"
	"net/http"
	"time"

	"github.com/shardsmith/shardsmith/internal/meta"
)

// Route is one API.
type Route struct {
	// Name is the one that the API's specification has, such as "indices.create".
	Name string
	// Paths are such as "GET,POST /{index}/_search". A literal segment comes before a variable one.
	Paths []string
	// Params lists the query parameters that it takes, separated by spaces. Any other is a 400.
	Params string
	Body   BodyRule
	// Changes says that it needs credentials that may write.
	Changes bool
	Queue   Queue
	// Handle returns the response: a [Reply], a [Text], an [Appender], or any value for encoding/json.
	// It may also raise its error, as with package fault. Errors go through failure.Of.
	Handle func(*Request) (any, error)
}

// BodyRule says whether an API takes a body.
type BodyRule uint8

// The rules for bodies.
const (
	NoBody BodyRule = iota
	OptionalBody
	RequiredBody
	// LinesBody is required, and is NDJSON.
	LinesBody
)

// Queue is where a request waits for its turn. A full one answers 429.
type Queue uint8

// The queues.
const (
	Management Queue = iota
	Searches
	Writes
)

// Reply is a response with a status other than 200, or with headers. Body may be nil.
type Reply struct {
	Status int
	Header http.Header
	Body   any
}

// Text is a plain response.
type Text string

// Appender writes its own JSON.
type Appender interface{ AppendJSON(dst []byte) []byte }

// Acknowledged is the response {"acknowledged": true}.
var Acknowledged = map[string]bool{"acknowledged": true}

// Request is valid, with its body, until its response has been written. Its methods raise a 400 for a wrong value.
type Request struct {
	Context context.Context
	Method  string
	Header  http.Header
	// Body is inflated. It is empty if there is none, or only white space.
	Body []byte
}

// Has reports whether a variable of the path, or a query parameter, is given. The methods below read both alike.
func (r *Request) Has(name string) bool { panic("unwritten") }

// Text returns a decoded value, or "".
func (r *Request) Text(name string) string { panic("unwritten") }

// List returns the parts of a value between its commas, or nil.
func (r *Request) List(name string) []string { panic("unwritten") }

// Bool returns a value, of which the empty one is true.
func (r *Request) Bool(name string, fallback bool) bool { panic("unwritten") }

// Int returns a value that is an integer.
func (r *Request) Int(name string, fallback int64) int64 { panic("unwritten") }

// Duration returns a value such as 30s. -1 is negative.
func (r *Request) Duration(name string, fallback time.Duration) time.Duration { panic("unwritten") }

// OneOf returns a value that is among choices, or else the first if there is none.
func (r *Request) OneOf(name string, choices ...string) string { panic("unwritten") }

// SelectionParams are the parameters that [Request.Selection] reads.
const SelectionParams = " expand_wildcards ignore_unavailable allow_no_indices ignore_throttled "

// Selection returns an API's defaults, as the request changes them.
func (r *Request) Selection(defaults meta.Selection) meta.Selection { panic("unwritten") }

// Warn adds a Warning header to the response.
func (r *Request) Warn(text string) { panic("unwritten") }

// Yield gives up the request's turn in its queue, before it waits for long, as for a refresh or for health.
func (r *Request) Yield() { panic("unwritten") }
