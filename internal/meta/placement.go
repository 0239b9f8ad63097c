package meta

import (
	"net/http"
	"unsafe"

	"github.com/shardsmith/shardsmith/internal/failure"
)

// Locate returns the index and the shard in which a document that is to be read would be.
func (s *State) Locate(name, id, routing string) (x *Index, shard int, err error) {
	switch x, routing, err = s.ResolveDocument(name, routing, false); {
	case err != nil:
		return nil, 0, err
	case x == nil:
		return nil, 0, failure.IndexNotFound(name)
	}
	shard, err = x.ShardOf(id, routing)
	return x, shard, err
}

// ShardOf returns the shard of a document, unless that lacks a routing which the index requires.
func (x *Index) ShardOf(id, routing string) (int, error) {
	if routing == "" && x.Config.Mapping.RequiresRouting() {
		return 0, failure.New(http.StatusBadRequest, "routing_missing_exception", "routing is required for [%s]/[%s]", x.Name, id).
			With("index", x.Name).With("index_uuid", "_na_")
	}
	return x.Config.Routing.Shard(bytesOf(id), bytesOf(routing)), nil
}

func bytesOf(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// MaxReplicas limits those of a shard. Reports list each, assigned or not.
const MaxReplicas = 128

func (x *Index) checkReplicas() error {
	if n := x.Replicas(); n > MaxReplicas {
		return failure.Invalid("index [%s] asks for %d replicas of each shard, and the limit is %d", x.Name, n, MaxReplicas)
	}
	return nil
}
