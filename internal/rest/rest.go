// Package rest answers: how does an HTTP request reach its handler, and the answer its client?
//
// It has what all endpoints share: routes, media types, compression, the parameters pretty, human,
// error_trace, filter_path, source and the timeouts, errors, and the queues. Handlers are in package api.
package rest

import "net/http"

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

// Binary is a response that is not text.
type Binary []byte

// Appender writes its own JSON.
type Appender interface{ AppendJSON(dst []byte) []byte }

// Acknowledged is the response {"acknowledged": true}.
var Acknowledged = map[string]bool{"acknowledged": true}
