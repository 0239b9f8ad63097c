package rewriting

import (
	"errors"
	"testing"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/node/writing"
	"github.com/shardsmith/shardsmith/internal/shards"
	"github.com/shardsmith/shardsmith/replication"
)

func TestAWriteInDoubtIsAFailure(t *testing.T) {
	j := new(Runner).NewJob(Request{Kind: DeleteByQuery, Slices: 1, Proceed: true})
	err := j.record(0, 1, []writing.Item{{Name: "a", Result: index.Result{Err: shards.InDoubt(replication.ErrInDoubt)}}})
	if status := j.status(); !errors.Is(err, errFailures) || j.HTTPStatus() != 503 || status.Deleted+status.VersionConflicts != 0 {
		t.Errorf("got %+v with the status %d, and %v", status, j.HTTPStatus(), err)
	}
}
