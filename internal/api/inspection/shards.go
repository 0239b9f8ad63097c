package inspection

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node/searching"
	"github.com/shardsmith/shardsmith/internal/rest"
	"github.com/shardsmith/shardsmith/query/search"
)

type object = map[string]any

// placement is a shard's copy in a routing table.
type placement struct {
	State      string  `json:"state"`
	Primary    bool    `json:"primary"`
	Node       string  `json:"node"`
	Relocating *string `json:"relocating_node"`
	Shard      int     `json:"shard"`
	Index      string  `json:"index"`
}

func (a api) searchShards(r *rest.Request) (any, error) {
	slice := readSlice(r.Body)
	preference, err := searching.ReadPreference(r.Text("preference"), a.Node)
	if err = cmp.Or(err, searching.RefuseRemotes(r.List("index"))); err != nil {
		return nil, err
	}
	selection := r.Selection(meta.Selection{Open: true, AllowNoIndices: true, IgnoreUnavailable: true})
	state := a.Meta.State()
	targets, err := state.ResolveSearch(r.List("index"), r.List("routing"), selection)
	if err != nil {
		return nil, err
	}
	type group struct {
		shard  int
		copies []placement
	}
	var groups []group
	choice, members, nodes, indices := searching.Choose(a.Node, state, targets, preference), a.Members(state), object{}, object{}
	for _, target := range targets {
		if err := target.Allows(meta.ReadMetadata); err != nil {
			return nil, err
		}
		indices[target.Name] = describeAliases(target)
		numbers := choice.ShardsOf(target)
		for place, number := range numbers {
			if slice != nil && !slice.Reaches(place, len(numbers)) {
				continue
			}
			copies := []placement{}
			for _, one := range choice.Copies(nil, target.UUID, number) {
				copies = append(copies, placement{State: "STARTED", Primary: one.Primary, Node: one.Node, Shard: number, Index: target.Name})
				nodes[one.Node] = describeNode(members[slices.IndexFunc(members, func(m *meta.Member) bool { return m.ID == one.Node })])
			}
			groups = append(groups, group{number, copies})
		}
	}
	slices.SortStableFunc(groups, func(a, b group) int { return cmp.Compare(a.shard, b.shard) })
	lists := make([][]placement, len(groups))
	for i, g := range groups {
		lists[i] = g.copies
	}
	return object{"nodes": nodes, "indices": indices, "shards": lists}, nil
}

func describeNode(m *meta.Member) object {
	attributes := m.Attributes
	if attributes == nil {
		attributes = map[string]string{}
	}
	return object{"name": m.Name, "ephemeral_id": m.ID, "transport_address": cmp.Or(m.PeerAddress, m.Address), "attributes": attributes}
}

func readSlice(body []byte) (slice *search.Slice) {
	if len(body) > 0 {
		for key, v := range dsl.Root(body).Members() {
			if key != "slice" {
				v.Unknown()
			}
			slice = search.ReadSlice(v)
		}
	}
	return slice
}

func describeAliases(target meta.Target) object {
	description := object{}
	if len(target.Aliases) > 0 {
		description["aliases"] = slices.Sorted(slices.Values(target.Aliases))
	}
	filters := make([]any, len(target.Filters))
	for i, filter := range target.Filters {
		filters[i] = spellOut(filter)
	}
	if len(filters) == 1 {
		description["filter"] = filters[0]
	} else if len(filters) > 1 {
		description["filter"] = object{"bool": object{"should": filters, "adjust_pure_negative": true, "boost": 1}}
	}
	return description
}

// valueKeys has the key under which the long form of a query on one field has what its short form is.
var valueKeys = map[string]string{
	"term": "value", "prefix": "value", "wildcard": "value", "regexp": "value", "fuzzy": "value",
	"match": "query", "match_phrase": "query", "match_phrase_prefix": "query", "match_bool_prefix": "query",
}

// spellOut returns a valid query in its long form, as the server reports it, if it is in a short one.
func spellOut(filter json.RawMessage) any {
	kind, body := dsl.Root(filter).Only()
	if key := valueKeys[kind]; key != "" {
		if field, value := body.Only(); !value.IsObject() {
			return object{kind: object{field: object{key: value.Raw(), "boost": 1}}}
		}
	}
	return filter
}
