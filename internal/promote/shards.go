package promote

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/internal/cluster"
)

// shardCopy is a primary or a replica in the cluster's routing table.
type shardCopy struct {
	Shard      int
	Primary    bool
	State      string
	Source     struct{ Type string } `json:"recovery_source"`
	Unassigned struct {
		Failures int    `json:"failed_attempts"`
		Status   string `json:"allocation_status"`
		Details  string
	} `json:"unassigned_info"`
}

func (c shardCopy) isStarted() bool      { return c.State == "STARTED" || c.State == "RELOCATING" }
func (c shardCopy) isRecovering() bool   { return c.State == "INITIALIZING" }
func (c shardCopy) awaitsSnapshot() bool { return c.Source.Type == "SNAPSHOT" }

// isLost reports whether it is a primary that has had its data, on a node that has gone.
func (c shardCopy) isLost() bool {
	return c.Primary && c.State == "UNASSIGNED" && c.Source.Type == "EXISTING_STORE"
}

func (c shardCopy) isSuspect() bool {
	return c.Unassigned.Failures > 0 || c.Unassigned.Status == "deciders_no"
}

// readCopies returns all copies of an index's shards, in the order of the shards.
func (p *promotion) readCopies(ctx context.Context, index string) ([]shardCopy, error) {
	var reply struct {
		Table struct {
			Indices map[string]struct{ Shards map[string][]shardCopy }
		} `json:"routing_table"`
	}
	if err := p.client.Get(ctx, cluster.Path("_cluster", "state", "routing_table", index), &reply); err != nil {
		return nil, err
	}
	var copies []shardCopy
	for _, shard := range reply.Table.Indices[index].Shards {
		copies = append(copies, shard...)
	}
	if len(copies) == 0 {
		return nil, fmt.Errorf("the index %s has gone from the cluster", index)
	}
	slices.SortStableFunc(copies, func(a, b shardCopy) int { return cmp.Compare(a.Shard, b.Shard) })
	return copies, nil
}

// recovery is a copy that is being filled.
type recovery struct {
	Primary bool
	Index   struct {
		Size struct {
			Recovered int64 `json:"recovered_in_bytes"`
			Total     int64 `json:"total_in_bytes"`
		}
	}
}

func (p *promotion) readRecoveries(ctx context.Context, index string) ([]recovery, error) {
	var reply map[string]struct{ Shards []recovery }
	err := p.client.Get(ctx, cluster.Path(index, "_recovery")+"?active_only=true", &reply)
	return reply[index].Shards, err
}

// bytesUnderWay returns how much the running recoveries of primaries, or of replicas, have copied.
func (p *promotion) bytesUnderWay(ctx context.Context, index string, primaries bool) (bytes int64, err error) {
	recoveries, err := p.readRecoveries(ctx, index)
	for _, r := range recoveries {
		if r.Primary == primaries {
			bytes += r.Index.Size.Recovered
		}
	}
	return bytes, err
}

// hiddenRestore returns the progress of a restore on our own node, which has the index only once it is whole.
// The total is 0 if none is under way.
func (p *promotion) hiddenRestore(ctx context.Context, index string) (done, total int64, err error) {
	if !p.result.Server.Shardsmith {
		return 0, 0, nil
	}
	recoveries, err := p.readRecoveries(ctx, index)
	for _, r := range recoveries {
		done, total = done+r.Index.Size.Recovered, total+r.Index.Size.Total
	}
	return done, total, err
}

// maxDetails is how many characters of a shard's failure, which may hold a stack trace, are shown.
const maxDetails = 1000

// obstacle says why the cluster will not assign a copy. It is empty if waiting may help.
func (p *promotion) obstacle(ctx context.Context, index string, c shardCopy) (string, error) {
	var reply struct {
		Verdict     string `json:"can_allocate"`
		Explanation string `json:"allocate_explanation"`
		Nodes       []struct {
			Deciders []struct{ Decider, Decision, Explanation string }
		} `json:"node_allocation_decisions"`
	}
	request := map[string]any{"index": index, "shard": c.Shard, "primary": c.Primary}
	if err := p.client.Do(ctx, http.MethodGet, "/_cluster/allocation/explain", request, &reply); err != nil {
		return "", err
	}
	if reply.Verdict != "no" && reply.Verdict != "no_valid_shard_copy" {
		return "", nil
	}
	if c.Unassigned.Failures > 0 {
		return fmt.Sprintf("%.*s", maxDetails, withoutStackTrace(c.Unassigned.Details)), nil
	}
	reasons := map[string]string{} // one of each kind
	for _, node := range reply.Nodes {
		for _, d := range node.Deciders {
			switch {
			case d.Decision != "NO":
			case d.Decider == "same_shard":
				reasons[d.Decider] = "each copy of a shard needs a node of its own"
			default:
				reasons[d.Decider] = fmt.Sprintf("%.*s", maxDetails, withoutStackTrace(d.Explanation))
			}
		}
	}
	// A restore that has failed says only so, and the first cause says more.
	if len(reasons) > 1 {
		delete(reasons, "restore_in_progress")
	}
	return cmp.Or(strings.Join(slices.Sorted(maps.Values(reasons)), "; "), reply.Explanation, "no node can take it"), nil
}

func withoutStackTrace(text string) string {
	lines := slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return strings.HasPrefix(line, "\t") })
	return strings.Join(lines, " ")
}
