package templates

import (
	"encoding/json"
	"time"

	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node/rollover"
	"github.com/shardsmith/shardsmith/internal/rest"
)

func (a api) rollover(r *rest.Request) (any, error) {
	request := rollover.Request{Alias: r.Text("alias"), NewIndex: r.Text("new_index"), DryRun: r.Bool("dry_run", false)}
	creation := map[string]json.RawMessage{}
	if len(r.Body) > 0 {
		for key, v := range dsl.Root(r.Body).Members() {
			switch key {
			case "conditions":
				request.Conditions = rollover.ReadConditions(v)
			case "settings", "mappings", "aliases":
				creation[key] = v.Raw()
			default:
				v.Unknown()
			}
		}
	}
	awaitsReplicas := readAwaited(r)
	var err error
	if request.Body, err = json.Marshal(creation); err != nil {
		return nil, err
	}
	result, err := rollover.Run(r.Context, a.Node, request, time.Now())
	if err != nil {
		return nil, err
	}
	return struct {
		Acknowledged       bool `json:"acknowledged"`
		ShardsAcknowledged bool `json:"shards_acknowledged"`
		*rollover.Result
	}{result.RolledOver, result.RolledOver && !awaitsReplicas(a.Meta.State().Indices[result.NewIndex]), result}, nil
}

// readAwaited returns what tells whether a request waits for more copies of an index's shards than one node has.
func readAwaited(r *rest.Request) func(*meta.Index) bool {
	const name = "wait_for_active_shards"
	if r.Text(name) == "all" {
		return func(x *meta.Index) bool { return x == nil || x.Replicas() > 0 }
	}
	copies := r.Int(name, 1)
	return func(*meta.Index) bool { return copies > 1 }
}
