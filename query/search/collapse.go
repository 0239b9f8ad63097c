package search

import (
	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/query"
	"github.com/shardsmith/shardsmith/query/hits"
)

// Collapse keeps only the first hit of each value of a field. The documents without one form a group too.
type Collapse struct {
	// Field is a keyword or a number, in which no match has several values.
	Field     string
	InnerHits []GroupHits
}

// GroupHits asks for some of the matches in each hit's group.
type GroupHits struct {
	Name string
	hits.Options
	// CollapseBy, unless empty, collapses these hits in turn.
	CollapseBy string
}

func readCollapse(v dsl.Value, outer bool) *Collapse {
	c := new(Collapse)
	for key, member := range v.Members() {
		switch {
		case key == "field":
			c.Field = member.Text()
		case key == "inner_hits" && outer:
			c.InnerHits = dsl.List(member, readGroupHits)
		case key == "max_concurrent_group_searches" && outer: // they run one at a time
			if member.Int() < 1 {
				member.Fail("must be at least 1")
			}
		case key == "inner_hits" || key == "collapse":
			fault.Refuse("x_content_parse_exception", "%s is unknown or not supported: hits collapse on two levels at most", member.Place())
		default:
			member.Unknown()
		}
	}
	if c.Field == "" {
		v.Fail("needs a [field]")
	}
	return c
}

func readGroupHits(v dsl.Value) (g GroupHits) {
	for key, member := range v.Members() {
		switch {
		case key == "name":
			g.Name = member.Text()
		case key == "collapse":
			g.CollapseBy = readCollapse(member, false).Field
		case !g.Read(key, member):
			member.Unknown()
		}
	}
	return g
}

func (c *Collapse) check(env *query.Env) {
	names := map[string]bool{}
	for _, inner := range c.InnerHits {
		if inner.Name == "" || names[inner.Name] {
			fault.Refuse(fault.IllegalArgument, "each of the [inner_hits] of [collapse] needs a [name] of its own")
		}
		if names[inner.Name] = true; !env.Config.Mapping.Field(c.Field).Indexed {
			fault.Refuse(fault.IllegalArgument, "[collapse] has [inner_hits] only for an indexed field, which [%s] is not", c.Field)
		}
	}
}

// requestFor returns the search for some inner hits of the group with a value.
func (c *Collapse) requestFor(r *Request, inner *GroupHits, value hits.Value) *Request {
	var group query.Bool
	if value := value.Any(); value != nil {
		group.Filter = []query.Query{query.Term{Field: c.Field, Value: value}}
	} else {
		group.MustNot = []query.Query{query.Exists{Field: c.Field}}
	}
	if r.Query != nil {
		group.Must = []query.Query{r.Query}
	}
	request := &Request{Query: group, Options: inner.Options, PostFilter: r.PostFilter, Now: r.Now, SharedStatistics: r.SharedStatistics, Host: r.Host}
	if request.Size = new(inner.SizeOr(hits.DefaultInnerSize)); inner.CollapseBy != "" {
		request.Collapse = &Collapse{Field: inner.CollapseBy}
	}
	if len(request.StoredFields) == 0 {
		request.StoredFields = nil // so that the source stays, as on the server
	}
	return request
}
