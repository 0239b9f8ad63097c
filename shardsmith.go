// Package shardsmith answers: how does a Go program keep documents in a folder, and search them?
//
// [Open] an [Index], [Index.Put] Go values or JSON into it, [Search] it, and close it. Mappings, queries,
// versions and durability are those of Elasticsearch and OpenSearch, and there is no server.
// docs/library.md is the manual.
//
// A document is any value that encoding/json writes as an object. A string, a []byte or a [JSON] is taken
// to be JSON already. Nothing here keeps the bytes that it is given, and all that it returns is the caller's.
package shardsmith

import (
	"encoding/json"
	"errors"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/index/merge"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/vfs"
	"github.com/shardsmith/shardsmith/query"
	"github.com/shardsmith/shardsmith/query/search"
)

type (
	// JSON is a document or a search request that is already encoded.
	JSON = json.RawMessage
	// Document is a document's source with its metadata.
	Document = index.Document
	// Revision names one write of a document, for [IfRevision]. It is the server's _seq_no and _primary_term.
	Revision = index.Revision
	// Outcome is what a write has done.
	Outcome = index.Outcome
	// Script is a program in Painless, which [Index.Update] runs on ctx._source.
	Script = query.Script
	// Request is a search, with typed members for all that the server's JSON has.
	Request = search.Request
	// Response is the whole answer to a search. As JSON, it is the server's.
	Response = search.Response
	// MergePolicy chooses the segments that a shard merges. Package merge has the default.
	MergePolicy = merge.Policy

	// ConflictError says that a write did not find the document as it required.
	ConflictError = index.ConflictError
	// RequestError says that a search or an update is wrong, passes a limit, or is not supported.
	RequestError = search.Error
	// PanicError is a panic in code that was plugged in, such as an analyzer or a json.Marshaler.
	PanicError = fault.Panic
)

// The outcomes of a write.
const (
	Failed  = index.Failed
	Created = index.Created
	Updated = index.Updated
	Deleted = index.Deleted
	// NotFound is the outcome of deleting what is not there, which is no error.
	NotFound = index.NotFound
	// Unchanged is the outcome of an update that had nothing to write.
	Unchanged = index.Unchanged
)

// Errors to test for with [errors.Is].
var (
	// ErrNotFound says that there is no document to get or update.
	ErrNotFound = index.ErrNotFound
	// ErrConflict matches every [*ConflictError].
	ErrConflict = index.ErrConflict
	// ErrLocked says that another writer has the index open.
	ErrLocked = vfs.ErrLocked
	// ErrReadOnly says that the index was opened for reading, or has the setting index.blocks.write.
	ErrReadOnly = index.ErrReadOnly
	// ErrClosed says that the index or the reader is closed, or was never opened.
	ErrClosed = index.ErrClosed
	// ErrCorrupt says that a file is damaged. The error names it.
	ErrCorrupt = index.ErrCorrupt
	// ErrFailed says that a shard could not write to its disk. It takes no more writes until the index is opened again.
	ErrFailed = index.ErrFailed
)

var errNilContext = errors.New("the context is nil")
