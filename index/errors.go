package index

import (
	"errors"
	"fmt"

	"github.com/shardsmith/shardsmith/internal/vfs"
	"github.com/shardsmith/shardsmith/query/search"
)

var (
	// ErrNotFound matches the error of getting or updating a document that is not there.
	ErrNotFound = errors.New("the document is missing")
	// ErrConflict matches every [*ConflictError].
	ErrConflict = errors.New("version conflict")
	// ErrClosed is the error of a call after [Shard.Close].
	ErrClosed = search.ErrClosed
	// ErrReadOnly is the error of a write to a shard that is open for reading.
	ErrReadOnly = vfs.ErrReadOnly
	// ErrCorrupt matches the errors about a damaged file, which they name.
	ErrCorrupt = vfs.ErrCorrupt
	// ErrHistoryGone says that a shard no longer has the operations that were asked for.
	ErrHistoryGone = errors.New("the shard no longer has those operations")
	// ErrUnfit matches the error of [Shard.Relay] about a document that the mapping does not take as it is.
	ErrUnfit = errors.New("the mapping does not fit the document")
	// ErrFailed matches the errors of a shard that could not write to its disk. It takes no more
	// writes until it is opened again, and holds all that it has acknowledged.
	ErrFailed = errors.New("the shard has failed, and must be opened again")
)

// ConflictError says that a write did not find the document as it required.
type ConflictError struct {
	ID string
	// Exists says whether there is such a document. If so, or if its deletion is remembered, the rest describes that.
	Exists  bool
	Version int64
	Revision
	reason string
}

func (e *ConflictError) Error() string {
	return fmt.Sprintf("[%s]: %v, %s", e.ID, ErrConflict, e.reason)
}

// Unwrap returns [ErrConflict].
func (e *ConflictError) Unwrap() error { return ErrConflict }
