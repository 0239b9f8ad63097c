package searching

import (
	"slices"
	"time"

	"github.com/shardsmith/shardsmith/internal/datetime"
	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/internal/node/settings"
	"github.com/shardsmith/shardsmith/query/hits"
	"github.com/shardsmith/shardsmith/query/search"
)

// Request is a search of a node. It is used once.
type Request struct {
	Portable
	Caller node.Caller
	Where  Where
	Style  hits.Style
	// Scroll, unless nil, starts a scroll, and is how long that stays open when it is not used.
	Scroll *time.Duration
	// Cache is the parameter request_cache.
	Cache *bool
	// Spelling is all that the request says beside its body, for the cache. Only one that [Request.Summarises] needs it.
	Spelling []byte
	// Held is how many bytes the response has already.
	Held int
	// AllowPartial is allow_partial_search_results, and Batch, unless it is 0, batched_reduce_size.
	AllowPartial *bool
	Batch        int
	// SkipAbove, unless it is 0, is pre_filter_shard_size.
	SkipAbove int

	slice       *search.Slice
	boosts      []boost
	pointInTime string
	keepAlive   time.Duration // of the point in time
}

// boost is a member of indices_boost.
type boost struct {
	expression string
	by         float32
}

// ReadBody takes the body of a search, which may be empty, and must outlast the request. It raises what is wrong.
func (r *Request) ReadBody(body []byte) {
	if r.body = body; len(body) == 0 {
		return
	}
	for key, v := range dsl.Root(body).Members() {
		switch {
		case key == "slice":
			r.slice = search.ReadSlice(v)
		case key == "pit":
			r.readPointInTime(v)
		case key == "indices_boost":
			for element := range v.Elements() {
				for expression, by := range element.Members() {
					r.boosts = append(r.boosts, boost{expression, by.Float32()})
				}
			}
		case key == "profile" && !v.Bool():
		default:
			r.read(key, v)
		}
	}
}

func (r *Request) readPointInTime(body dsl.Value) {
	for key, v := range body.Members() {
		switch key {
		case "id":
			r.pointInTime = v.Text()
		case "keep_alive":
			r.keepAlive = ReadKeepAlive(v)
		default:
			v.Unknown()
		}
	}
	if r.pointInTime == "" {
		body.Fail("needs an [id]")
	}
}

// ReadKeepAlive reads a time such as 1m, and raises what is wrong with it.
func ReadKeepAlive(v dsl.Value) time.Duration {
	d, ok := datetime.ParseDuration(v.Text())
	if !ok {
		v.Fail("must be a whole number and a unit of time, such as 1m")
	}
	return time.Duration(d.In(time.Nanosecond))
}

// Summarises reports whether the request asks for aggregations, and for no hits.
func (r *Request) Summarises() bool { return len(r.Aggs) > 0 && r.SizeOr(1) == 0 }

func (r *Request) allowsPartial(state *meta.State) bool { return allowsPartial(r.AllowPartial, state) }

func allowsPartial(given *bool, state *meta.State) bool {
	return dsl.Or(given, state.Setting(settings.AllowPartial) == "true")
}

// check returns what the request's parts cannot do together.
func (r *Request) check() error {
	var problems []string
	refuse := func(wrong bool, problem string) {
		if wrong {
			problems = append(problems, problem)
		}
	}
	if r.Scroll != nil {
		refuse(r.TrackTotalHits != nil && *r.TrackTotalHits != search.TrackAll, "disabling [track_total_hits] is not allowed in a scroll context")
		refuse(r.From > 0, "using [from] is not allowed in a scroll context")
		refuse(r.SizeOr(1) == 0, "[size] cannot be [0] in a scroll context")
		refuse(len(r.Rescore) > 0, "using [rescore] is not allowed in a scroll context")
		refuse(r.Collapse != nil, "cannot use `collapse` in a scroll context")
		refuse(dsl.Or(r.Cache, false), "[request_cache] cannot be used in a scroll context")
		refuse(r.pointInTime != "", "using [point in time] is not allowed in a scroll context")
	}
	if r.pointInTime != "" {
		refuse(len(r.Where.Indices) > 0, "[indices] cannot be used with point in time")
		refuse(len(r.Where.Routing) > 0, "[routing] cannot be used with point in time")
		refuse(r.Where.Preference != "", "[preference] cannot be used with point in time")
	} else {
		refuse(r.sortsByShardDoc(), "_shard_doc is only supported with point-in-time (PIT)")
		refuse(r.slice != nil && r.Scroll == nil, "[slice] can only be used with [scroll] or [point-in-time] requests")
	}
	if problems != nil {
		return failure.Validation(problems...)
	}
	return nil
}

func (r *Request) sortsByShardDoc() bool {
	return slices.ContainsFunc(r.Sort, func(s hits.Sort) bool { return s.Field == hits.ByShardDoc })
}

// resolveBoosts returns, by an index's name, the first boost that stands for it.
func (r *Request) resolveBoosts(state *meta.State) (map[string]*float32, error) {
	if len(r.boosts) == 0 {
		return nil, nil
	}
	byName := map[string]*float32{}
	for i := range r.boosts {
		indices, err := state.Resolve([]string{r.boosts[i].expression}, r.Where.Selection)
		if err != nil {
			return nil, err
		}
		for _, x := range indices {
			if byName[x.Name] == nil {
				byName[x.Name] = &r.boosts[i].by
			}
		}
	}
	return byName, nil
}
