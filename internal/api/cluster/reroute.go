package cluster

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/internal/allocation"
	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node/status"
	"github.com/shardsmith/shardsmith/internal/rest"
	"github.com/shardsmith/shardsmith/internal/shards"
)

// maxCommands limits those of a request, each of which weighs all shards.
const maxCommands = 1000

// commandKeys has the members of each command. All but the flag, which comes last, are required.
var commandKeys = map[string][]string{
	allocation.Move:            {"index", "shard", "from_node", "to_node", ""},
	allocation.Cancel:          {"index", "shard", "node", "allow_primary"},
	allocation.AllocateReplica: {"index", "shard", "node", ""},
	allocation.AllocateStale:   {"index", "shard", "node", "accept_data_loss"},
	allocation.AllocateEmpty:   {"index", "shard", "node", "accept_data_loss"},
}

// order is a command as a request gives it.
type order struct {
	kind, index, node, to string
	shard                 int
	flag                  bool
	given                 json.RawMessage
}

func readOrders(body []byte) (orders []order, err error) {
	if len(body) == 0 {
		return nil, nil
	}
	return dsl.Parse(body, func(root dsl.Value) (orders []order) {
		for key, list := range root.Members() {
			if key != "commands" {
				list.Unknown()
			}
			for v := range list.Elements() {
				if orders = append(orders, readOrder(v)); len(orders) > maxCommands {
					list.Fail("has more than %d commands", maxCommands)
				}
			}
		}
		return orders
	})
}

func readOrder(v dsl.Value) order {
	kind, body := v.Only()
	o, keys := order{kind: kind, given: body.Raw()}, commandKeys[kind]
	if keys == nil {
		body.Unknown()
	}
	for key, value := range body.Members() {
		switch {
		case key == "" || !slices.Contains(keys, key):
			value.Unknown()
		case key == "index":
			o.index = value.Text()
		case key == "shard":
			o.shard = value.Int()
		case key == "to_node":
			o.to = value.Text()
		case strings.HasSuffix(key, "node"):
			o.node = value.Text()
		default:
			o.flag = value.Bool()
		}
	}
	for _, key := range keys[:len(keys)-1] {
		if _, given := body.Member(key); !given {
			body.Fail("lacks [%s]", key)
		}
	}
	if slices.Contains(keys, "accept_data_loss") && !o.flag {
		body.Fail("can lose acknowledged writes; confirm that by setting [accept_data_loss] to true")
	}
	return o
}

// command finds what an order names.
func (o order) command(state *meta.State) (c allocation.Command, err error) {
	c = allocation.Command{Kind: o.kind, Index: state.Indices[o.index], Shard: o.shard, AllowPrimary: o.flag}
	switch {
	case c.Index == nil:
		return c, failure.IndexNotFound(o.index)
	case state.Placement(c.Index.UUID, o.shard) == nil:
		return c, failure.Invalid("[%s] index [%s] has no shard [%d]", o.kind, o.index, o.shard)
	}
	if c.Node, err = o.member(state, o.node); err == nil && o.kind == allocation.Move {
		c.To, err = o.member(state, o.to)
	}
	return c, err
}

// member finds a node by its id or its name, also one that has left.
func (o order) member(state *meta.State, name string) (*meta.Member, error) {
	for _, m := range state.Members {
		if m.ID == name || m.Name == name {
			return m, nil
		}
	}
	return nil, failure.Invalid("[%s] failed to resolve [%s], no matching nodes", o.kind, name)
}

// checkData refuses to start a history from data that a node does not have.
func (a *api) checkData(r *rest.Request, state *meta.State, o order) error {
	c, err := o.command(state)
	if err != nil {
		return err
	}
	has, err := status.HasData(r.Context, a.Node, c.Node, shards.ID{Index: c.Index.UUID, Shard: c.Shard})
	if err == nil && !has {
		return failure.Invalid("[%s] No data for shard [%d] of index [%s] found on node [%s]", o.kind, o.shard, o.index, c.Node.Name)
	}
	return err
}

// carryOut applies orders in turn. With explain, one that is refused is passed over.
func carryOut(state *meta.State, orders []order, explain bool) (explanations []object, err error) {
	explanations = []object{}
	for _, o := range orders {
		c, err := o.command(state)
		if err != nil {
			return nil, err
		}
		decisions := []object{{"decider": o.kind + "_allocation_command", "decision": "YES", "explanation": "no rule forbids it"}}
		if refusal := c.Apply(state, time.Now()); refusal != nil && !explain {
			return nil, failure.Invalid("[%s] of [%s][%d] is not allowed: %s", o.kind, o.index, o.shard, refusal.Reason)
		} else if refusal != nil {
			decisions = deciders(refusal)
		}
		explanations = append(explanations, object{"command": o.kind, "parameters": o.given, "decisions": decisions})
	}
	return explanations, nil
}

func (a *api) reroute(r *rest.Request) (any, error) {
	explain, retry, dry := r.Bool("explain", false), r.Bool("retry_failed", false), r.Bool("dry_run", false)
	wants := readMetrics(r, "metric", append([]string{"none"}, stateMetrics...))
	orders, err := readOrders(r.Body)
	if err != nil {
		return nil, err
	} else if a.Cluster == nil && len(orders) > 0 {
		return nil, failure.Invalid("[%s] needs a cluster, and this node runs alone", orders[0].kind)
	}
	state := a.current(r)
	for _, o := range orders {
		if o.kind == allocation.AllocateStale {
			if err := a.checkData(r, state, o); err != nil {
				return nil, err
			}
		}
	}
	var explanations []object
	change := func(s *meta.State) (err error) {
		if retry {
			allocation.RetryFailed(s)
		}
		explanations, err = carryOut(s, orders, explain)
		return err
	}
	if !dry {
		state, err = a.Meta.Update(r.Context, change)
	} else if state = state.Clone(); a.Cluster != nil {
		err = change(state)
		allocation.Step(state, time.Now())
	}
	if err != nil {
		return nil, err
	}
	response := object{"acknowledged": true}
	if explain {
		response["explanations"] = append([]object{}, explanations...)
	}
	if r.Text("metric") != "none" {
		response["state"] = a.describeState(r, state, func(metric string) bool { return wants(metric) && (metric != "metadata" || r.Has("metric")) })
	}
	return response, nil
}
