package index

import (
	"fmt"
	"math"
	"unicode/utf8"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/fault"
)

// stamp is the numbers that a write gives to a document.
type stamp struct {
	version int64
	Revision
}

func stampOf(op *Operation) stamp { return stamp{op.Version, Revision{op.SeqNo, op.PrimaryTerm}} }

// standing is what a shard knows of an id.
type standing struct {
	stamp
	// known says that the document exists, or that its deletion is remembered.
	known, exists bool
	deletedAt     instant
}

// condition is what a write requires of the document.
type condition struct {
	absent     bool
	revision   *Revision
	versioning Versioning
	version    int64
}

// judge returns the version that a write gives to a document, or why it must not happen.
func (c *condition) judge(id string, now standing) (version int64, err error) {
	conflict := func(format string, args ...any) (int64, error) {
		return 0, &ConflictError{id, now.exists, now.version, now.Revision, fmt.Sprintf(format, args...)}
	}
	const required = "required seqNo [%d], primary term [%d]. "
	switch want := c.revision; {
	case want != nil && !now.exists:
		return conflict(required+"but no document was found", want.SeqNo, want.PrimaryTerm)
	case want != nil && *want != now.Revision:
		return conflict(required+"current document has seqNo [%d] and primary term [%d]", want.SeqNo, want.PrimaryTerm, now.SeqNo, now.PrimaryTerm)
	case c.absent && now.exists:
		return conflict("document already exists (current version [%d])", now.version)
	case c.versioning == External && now.known && now.version >= c.version:
		return conflict("current version [%d] is higher or equal to the one provided [%d]", now.version, c.version)
	case c.versioning == ExternalGTE && now.known && now.version > c.version:
		return conflict("current version [%d] is higher than the one provided [%d]", now.version, c.version)
	case c.versioning != Internal:
		return c.version, nil
	case now.version == math.MaxInt64:
		return conflict("current version [%d] is the highest that there is", now.version)
	}
	return now.version + 1, nil
}

// Validate reports what is wrong with an action, whatever the shard holds. The error is a *search.Error.
func (a *Action) Validate() error {
	upserts := a.Change != nil && (a.Change.Upsert != nil || a.Change.DocAsUpsert)
	switch {
	case a.Verb > Delete || a.Versioning > ExternalGTE:
		return invalid("the verb or the versioning is unknown")
	case a.ID == "" || len(a.ID) > mapping.MaxIDBytes:
		return invalid("an id must have 1 to %d bytes, not %d", mapping.MaxIDBytes, len(a.ID))
	case !utf8.ValidString(a.ID):
		return invalid("the id %q is not valid UTF-8", a.ID)
	case len(a.Source) > MaxSourceBytes:
		return tooLarge(a.Source)
	case (a.Verb == Update) != (a.Change != nil) || a.Verb >= Update && a.Source != nil:
		return invalid("only an update has a change, and only a put or a create has a source")
	case a.Retries < 0 || a.Retries > 0 && a.Verb != Update:
		return invalid("only an update has retries, and they must not be negative")
	case a.Versioning == Internal && a.Version != 0:
		return invalid("a version needs external versioning; for compare-and-set, give a sequence number and a primary term")
	case a.Versioning != Internal && (a.Verb == Create || a.Verb == Update || a.If != nil):
		return invalid("external versions suit only a put or a delete, without compare-and-set")
	case a.Version < 0:
		return invalid("the version %d is negative", a.Version)
	case a.If != nil && (a.Verb == Create || upserts || a.Retries > 0):
		return invalid("compare-and-set suits no create, no upsert and no update with retries")
	case a.If != nil && (a.If.SeqNo < 0 || a.If.PrimaryTerm < 1):
		return invalid("compare-and-set needs a sequence number from 0 and a primary term from 1, not %d and %d", a.If.SeqNo, a.If.PrimaryTerm)
	}
	return nil
}

func tooLarge(source []byte) error {
	return invalid("a document may have at most %d bytes, not %d", MaxSourceBytes, len(source))
}

func invalid(format string, args ...any) error {
	return &fault.Error{Type: "action_request_validation_exception", Reason: fmt.Sprintf(format, args...)}
}
