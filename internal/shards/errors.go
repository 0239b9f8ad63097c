package shards

import (
	"cmp"
	"errors"
	"net/http"
	"sync"

	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/meta"
)

const typeClosed, typeUnavailable = "index_closed_exception", "no_shard_available_action_exception"

const typeElsewhere = "retry_on_primary_exception"

// Elsewhere returns the error of a call that has done nothing, and may succeed at another copy or a little later.
func Elsewhere(format string, args ...any) *failure.Error {
	return failure.New(http.StatusServiceUnavailable, typeElsewhere, format, args...)
}

// IsElsewhere reports whether an error is one of [Elsewhere], of this node or another.
func IsElsewhere(err error) bool {
	e, ok := errors.AsType[*failure.Error](err)
	return ok && e.Type == typeElsewhere
}

// InDoubt returns the error of a write that may or may not last.
func InDoubt(cause error) *failure.Error {
	return failure.New(http.StatusServiceUnavailable, "unavailable_shards_exception", "%v", cause)
}

func (x *hostedIndex) noCopy(shard int) error {
	return Elsewhere("the node has no open copy of [%s][%d]", x.name, shard)
}

var errNodeClosed = &failure.Error{Status: http.StatusServiceUnavailable, Type: "node_closed_exception", Reason: "the node is shutting down"}

// gone returns the error of an index that has ended.
func (x *hostedIndex) gone() error {
	if x.host.ctx.Err() != nil {
		return errNodeClosed
	}
	return failure.IndexNotFound(x.name)
}

// unavailable returns the error of a red shard.
func (x *hostedIndex) unavailable(shard int, cause error) error {
	return failure.New(http.StatusServiceUnavailable, typeUnavailable, "[%s][%d] is not available: %v", x.name, shard, cause).
		With("index", x.name).With("index_uuid", x.uuid)
}

// deletedNames remembers those of the latest deleted indices, for the errors of requests that were under way.
type deletedNames struct {
	mu     sync.Mutex
	byUUID map[string]string
}

func (d *deletedNames) add(x *meta.Index) {
	const most = 4096
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.byUUID == nil || len(d.byUUID) == most {
		d.byUUID = map[string]string{}
	}
	d.byUUID[x.UUID] = x.Name
}

func (d *deletedNames) notFound(uuid string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	return failure.IndexNotFound(cmp.Or(d.byUUID[uuid], uuid))
}
