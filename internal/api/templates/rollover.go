package templates

import (
	"encoding/json"
	"time"

	"github.com/shardsmith/shardsmith/internal/api/params"
	"github.com/shardsmith/shardsmith/internal/dsl"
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
	params.Copies(r) // a wrong value is refused before anything changes
	var err error
	if request.Body, err = json.Marshal(creation); err != nil {
		return nil, err
	}
	result, err := rollover.Run(r.Context, a.Node, request, time.Now())
	if err != nil {
		return nil, err
	}
	added := a.Meta.State().Indices[result.NewIndex]
	return struct {
		Acknowledged       bool `json:"acknowledged"`
		ShardsAcknowledged bool `json:"shards_acknowledged"`
		*rollover.Result
	}{result.RolledOver, result.RolledOver && added != nil && params.ShardsAcknowledged(r, a.Node, added), result}, nil
}
