package searching

import (
	"errors"
	"net/http"

	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/query/search"
)

// failed gives an error of the shards the shape in which the server reports it. Any other, and nil, stays.
func (v *Views) failed(err error) error {
	if _, isRequests := errors.AsType[*search.Error](err); !isRequests {
		return err
	}
	cause := failure.Of(err)
	shard := map[string]any{"shard": -1, "index": nil, "node": v.node.Info.ID, "reason": cause}
	if len(v.parts) == 1 {
		if shard["index"] = v.parts[0].Name; v.parts[0].Config.Routing.Shards() == 1 {
			shard["shard"] = 0
		}
	}
	return phaseFailure(cause, shard)
}

func phaseFailure(cause *failure.Error, shard map[string]any) error {
	return &failure.Error{
		Status: cause.Status, Type: "search_phase_execution_exception", Reason: "all shards failed", Cause: cause, Root: cause,
		Details: map[string]any{"phase": "query", "grouped": true, "failed_shards": []any{shard}},
	}
}

// contextMissing is the error for a scroll or a point in time that has ended.
func contextMissing(id string) error {
	cause := failure.New(http.StatusNotFound, "search_context_missing_exception", "No search context found for id [%s]", id)
	return phaseFailure(cause, map[string]any{"shard": -1, "index": nil, "reason": cause})
}
