package promote

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/shardsmith/shardsmith/internal/cluster"
	"github.com/shardsmith/shardsmith/internal/parallel"
)

const (
	// restoreAttempts is how often a run goes through the restore before it gives up on nodes that go.
	restoreAttempts = 3
	// nodePatience is how long a node with the only copy of a shard may be away, unless the timeout is shorter.
	nodePatience = time.Minute
	// noticeTime is how long a cluster may take to notice that a node has gone.
	noticeTime = 3 * time.Second
)

var errPrimaryLost = errors.New("a node has gone with the only copy of a shard")

// regain reports whether an attempt has failed because a node has gone between a shard's restore and its first replica.
// It then waits for the node, and marks the indices that still lack a primary to be restored again. They have never served.
func (p *promotion) regain(ctx context.Context, restores []*restore, cause error) bool {
	if cause == nil || ctx.Err() != nil || len(unstarted(restores)) > 0 {
		return false
	}
	// Until it is noticed, a check of the counts only finds that a shard does not answer.
	passing := errors.Is(cause, errPrimaryLost) || errors.Is(cause, errUnanswered) || cluster.IsPassing(cause)
	var lost []*restore
	for start, wasLost := time.Now(), false; passing && time.Since(start) < min(nodePatience, p.Timeout); {
		lost = nil
		for _, r := range restores {
			copies, err := p.readCopies(ctx, r.Name)
			if err != nil {
				return false
			}
			if r.own && slices.ContainsFunc(copies, shardCopy.isLost) {
				lost, wasLost = append(lost, r), true
			}
		}
		if lost == nil && (wasLost || time.Since(start) > noticeTime) {
			break
		}
		if parallel.Sleep(ctx, longestPause/4) != nil {
			return false
		}
	}
	for _, r := range lost {
		r.found = failed
		p.note("%s was restored again: %v", r.Name, errPrimaryLost)
	}
	return passing
}
