package indices

import (
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/allocation"
	"github.com/shardsmith/shardsmith/internal/api/params"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node/searching"
	"github.com/shardsmith/shardsmith/internal/node/writing"
	"github.com/shardsmith/shardsmith/internal/rest"
)

func (h *handlers) create(r *rest.Request) (any, error) {
	var x *meta.Index
	wanted := params.Copies(r)
	state, err := h.Meta.Update(r.Context, func(s *meta.State) (err error) {
		if x, err = s.CreateIndex(r.Text("index"), r.Body, time.Now()); err == nil && writing.CopiesOf(s, x, wanted) > allocation.Wanted(s, x) {
			err = failure.Invalid("invalid wait_for_active_shards[%s]: cannot be greater than number of shard copies [%d]",
				r.Text("wait_for_active_shards"), allocation.Wanted(s, x))
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return struct {
		acknowledgement
		Index string `json:"index"`
	}{h.acknowledge(r, state, x), x.Name}, nil
}

type acknowledgement struct {
	Acknowledged bool `json:"acknowledged"`
	Shards       bool `json:"shards_acknowledged"`
}

// acknowledge waits for the nodes to follow a state, and then for the copies that a request asks for.
func (h *handlers) acknowledge(r *rest.Request, state *meta.State, indices ...*meta.Index) acknowledgement {
	followed := params.Acknowledged(r, h.Node, state)
	return acknowledgement{followed, followed && (len(indices) == 0 || params.ShardsAcknowledged(r, h.Node, indices...))}
}

func (h *handlers) delete(r *rest.Request) (any, error) {
	return h.update(r, func(s *meta.State) error { return s.DeleteIndices(r.List("index"), r.Selection(namedIndices)) })
}

func (h *handlers) exists(r *rest.Request) (any, error) {
	_, err := h.Meta.State().Resolve(r.List("index"), r.Selection(openIndices))
	return rest.Reply{Status: http.StatusOK}, err
}

func (h *handlers) get(r *rest.Request) (any, error) {
	all := []string{"aliases", "mappings", "settings"}
	features := r.List("features")
	if i := slices.IndexFunc(features, func(name string) bool { return !slices.Contains(all, name) }); i >= 0 {
		return nil, failure.Invalid("Invalid features specified [%s]", features[i])
	}
	return h.describe(r, openIndices, func(x *meta.Index) object {
		description := h.settingsOf(r, x, nil)
		description["aliases"], description["mappings"] = aliasesOf(x, nil), x.Config.Mapping.Report()
		if x.Backs != nil {
			description["data_stream"], description["aliases"] = x.Backs.Stream, object{}
		}
		for _, name := range all {
			if features != nil && !slices.Contains(features, name) {
				description[name] = object{}
			}
		}
		return description
	})
}

func (h *handlers) setClosed(r *rest.Request, defaults meta.Selection, closed bool) (changed []*meta.Index, reply acknowledgement, err error) {
	params.Copies(r) // a wrong value is refused before anything changes
	state, err := h.Meta.Update(r.Context, func(s *meta.State) (err error) {
		changed, err = s.SetClosed(r.List("index"), r.Selection(defaults), closed)
		return err
	})
	if err != nil {
		return nil, reply, err
	}
	return changed, h.acknowledge(r, state, changed...), nil
}

func (h *handlers) open(r *rest.Request) (any, error) {
	mustWait(r)
	_, reply, err := h.setClosed(r, closedIndices, false)
	return reply, err
}

func mustWait(r *rest.Request) {
	if !r.Bool("wait_for_completion", true) {
		fault.Raise(failure.Invalid("[wait_for_completion=false] is not supported for this API"))
	}
}

func (h *handlers) close(r *rest.Request) (any, error) {
	closed, reply, err := h.setClosed(r, openIndices, true)
	results := object{}
	for _, x := range closed {
		results[x.Name] = object{"closed": true}
	}
	return struct {
		acknowledgement
		Indices object `json:"indices"`
	}{reply, results}, err
}

func (h *handlers) addBlock(r *rest.Request) (any, error) {
	var blocked []*meta.Index
	state, err := h.Meta.Update(r.Context, func(s *meta.State) (err error) {
		blocked, err = s.AddBlock(r.List("index"), r.Selection(openIndices), r.Text("block"))
		return err
	})
	if err != nil {
		return nil, err
	}
	results := []object{}
	for _, x := range blocked {
		results = append(results, object{"name": x.Name, "blocked": true})
	}
	return struct {
		acknowledgement
		Indices []object `json:"indices"`
	}{h.acknowledge(r, state), results}, nil
}

type resolved struct {
	Name       string   `json:"name"`
	Aliases    []string `json:"aliases,omitempty"`
	Attributes []string `json:"attributes,omitempty"`
	Indices    []string `json:"indices,omitempty"`
	Stream     string   `json:"data_stream,omitempty"`
	Backing    []string `json:"backing_indices,omitempty"`
	Timestamp  string   `json:"timestamp_field,omitempty"`
}

func (h *handlers) resolve(r *rest.Request) (any, error) {
	if err := searching.RefuseRemotes(r.List("name")); err != nil {
		return nil, err
	}
	s := h.Meta.State()
	found, err := s.ResolveNames(r.List("name"), r.Selection(openIndices))
	reply := map[string][]resolved{"indices": {}, "aliases": {}, "data_streams": {}}
	for _, name := range found.Indices {
		x, attributes := s.Indices[name], []string{"open"}
		if x.Closed {
			attributes[0] = "closed"
		}
		if x.Hidden() {
			attributes = append(attributes, "hidden")
		}
		slices.Sort(attributes)
		index := resolved{Name: name, Aliases: slices.Sorted(maps.Keys(x.Config.Aliases)), Attributes: attributes}
		if x.Backs != nil {
			index.Stream, index.Aliases = x.Backs.Stream, nil
		}
		reply["indices"] = append(reply["indices"], index)
	}
	for _, name := range found.Aliases {
		alias := resolved{Name: name}
		for _, x := range s.Aliased(name) {
			alias.Indices = append(alias.Indices, x.Name)
		}
		reply["aliases"] = append(reply["aliases"], alias)
	}
	for _, name := range found.Streams {
		stream := resolved{Name: name, Timestamp: mapping.Timestamp}
		for _, x := range s.DataStream(name).Indices {
			stream.Backing = append(stream.Backing, x.Name)
		}
		reply["data_streams"] = append(reply["data_streams"], stream)
	}
	return reply, err
}
