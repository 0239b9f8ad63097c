package indices

import (
	"time"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/api/cat"
	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node/streams"
	"github.com/shardsmith/shardsmith/internal/rest"
)

func (h *handlers) createStream(r *rest.Request) (any, error) {
	var x *meta.Index
	state, err := h.Meta.Update(r.Context, func(s *meta.State) (err error) {
		x, err = s.CreateDataStream(r.Text("name"), time.Now())
		return err
	})
	if err != nil {
		return nil, err
	}
	return object{"acknowledged": h.acknowledge(r, state, x).Acknowledged}, nil
}

func (h *handlers) deleteStreams(r *rest.Request) (any, error) {
	return h.update(r, func(s *meta.State) error { return s.DeleteDataStreams(r.List("name"), r.Selection(openIndices)) })
}

var streamActions = map[string]func(s *meta.State, stream, index string) error{
	"add_backing_index": (*meta.State).AddBackingIndex, "remove_backing_index": (*meta.State).RemoveBackingIndex,
}

func (h *handlers) modifyStreams(r *rest.Request) (any, error) {
	changes := readActions(r, readStreamAction)
	if len(changes) == 0 {
		return nil, failure.Validation("must specify at least one data stream modification action")
	}
	return h.update(r, func(s *meta.State) error {
		for _, change := range changes {
			if err := change(s); err != nil {
				return err
			}
		}
		return nil
	})
}

func readStreamAction(v dsl.Value) func(*meta.State) error {
	verb, body := v.Only()
	if streamActions[verb] == nil {
		refuseField(verb, body)
	}
	var stream, index string
	for key, member := range body.Members() {
		switch key {
		case "data_stream":
			stream = member.Text()
		case "index":
			index = member.Text()
		default:
			refuseField(key, member)
		}
	}
	if stream == "" || index == "" {
		body.Fail("needs [data_stream] and [index]")
	}
	return func(s *meta.State) error { return streamActions[verb](s, stream, index) }
}

func (h *handlers) getStreams(r *rest.Request) (any, error) {
	state := h.Meta.State()
	found, err := state.ResolveStreams(r.List("name"), r.Selection(openIndices))
	if err != nil {
		return nil, err
	}
	all := []object{}
	for _, d := range found {
		described, err := h.describeStream(r, state, d)
		if err != nil {
			return nil, err
		}
		all = append(all, described)
	}
	return object{"data_streams": all}, nil
}

func (h *handlers) describeStream(r *rest.Request, state *meta.State, d *meta.DataStream) (object, error) {
	last := d.WriteIndex()
	var indices []object
	for _, x := range d.Indices {
		indices = append(indices, managed(x, "managed_by", object{"index_name": x.Name, "index_uuid": x.UUID}))
	}
	described := managed(last, "next_generation_managed_by", object{
		"name": d.Name, "timestamp_field": object{"name": mapping.Timestamp}, "indices": indices, "generation": last.Backs.Generation,
		"hidden": last.Backs.Hidden, "allow_custom_routing": last.Backs.AllowCustomRouting, "system": false, "replicated": last.Following != nil, "rollover_on_write": false,
	})
	if name, _, err := state.TemplateOfStream(d.Name); err == nil {
		described["template"] = name
	}
	if last.Backs.Meta != nil {
		described["_meta"] = last.Backs.Meta
	}
	health, err := streams.Health(r.Context, h.Node, state, d)
	if described["status"] = health; err == nil && r.Bool("verbose", false) {
		described["maximum_timestamp"], err = streams.Latest(r.Context, h.Node, d)
	}
	return described, err
}

// managed adds to a description which policy an index has.
func managed(x *meta.Index, key string, described object) object {
	described["prefer_ilm"], described[key] = true, "Unmanaged"
	if policy := x.Policy(); policy != "" {
		described["ilm_policy"], described[key] = policy, "Index Lifecycle Management"
	}
	return described
}

func (h *handlers) streamStats(r *rest.Request) (any, error) {
	state := h.Meta.State()
	found, err := state.ResolveStreams(r.List("name"), r.Selection(openIndices))
	if err != nil {
		return nil, err
	}
	var total streams.Size
	all := []object{}
	for _, d := range found {
		size, err := streams.Measure(r.Context, h.Node, state, d)
		if err != nil {
			return nil, err
		}
		latest, err := streams.Latest(r.Context, h.Node, d)
		if err != nil {
			return nil, err
		}
		total.Add(size)
		all = append(all, sized(r, "store_size", size, object{"data_stream": d.Name, "maximum_timestamp": latest}))
	}
	return sized(r, "total_store_size", total, object{
		"_shards":           object{"total": total.Copies, "successful": total.Measured, "failed": total.Failed},
		"data_stream_count": len(found), "data_streams": all,
	}), nil
}

func sized(r *rest.Request, key string, size streams.Size, described object) object {
	if described["backing_indices"], described[key+"_bytes"] = size.Indices, size.Bytes; r.Bool("human", false) {
		described[key] = cat.Bytes(size.Bytes).String()
	}
	return described
}
