package documents

import (
	"math"
	"strconv"
	"strings"

	"github.com/shardsmith/shardsmith/internal/api/params"
	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/node/rewriting"
	"github.com/shardsmith/shardsmith/internal/node/searching"
	"github.com/shardsmith/shardsmith/internal/node/tasks"
	"github.com/shardsmith/shardsmith/internal/rest"
	"github.com/shardsmith/shardsmith/query"
	"github.com/shardsmith/shardsmith/query/search"
)

// The sizes of a batch.
const defaultBatch, maxBatch = 1000, 100_000

func (h *handlers) updateByQuery(r *rest.Request) (any, error) {
	fault.Check(checkPipeline(r.Text("pipeline")))
	job := readByQuery(r, rewriting.UpdateByQuery)
	return h.run(r, job, "indices:data/write/update/byquery", "update-by-query "+bracketed(job.Where.Indices))
}

func (h *handlers) deleteByQuery(r *rest.Request) (any, error) {
	job := readByQuery(r, rewriting.DeleteByQuery)
	if job.Search.Query == nil {
		reject("query is missing")
	}
	return h.run(r, job, "indices:data/write/delete/byquery", "delete-by-query "+bracketed(job.Where.Indices))
}

func bracketed(names []string) string { return "[" + strings.Join(names, ", ") + "]" }

func readByQuery(r *rest.Request, kind rewriting.Kind) *rewriting.Request {
	job := &rewriting.Request{Kind: kind, BatchSize: params.AtLeast(r, "scroll_size", 1, defaultBatch)}
	if job.Where = params.Where(r); len(r.Body) > 0 {
		for key, v := range dsl.Root(r.Body).Members() {
			if !readJobMember(r, job, key, v) {
				readSourceMember(job, key, v)
			}
		}
	}
	s := &job.Search
	if s.Query != nil && r.Has("q") {
		refuse("the request has a query both in its body and in the parameter [q]")
	}
	s.Query, s.SharedStatistics = params.Query(r, s.Query), params.SharesStatistics(r.Text("search_type"))
	for _, criterion := range r.List("sort") {
		s.Sort = append(s.Sort, params.Sort(criterion))
	}
	r.Bool("request_cache", false) // only checked, as a scan is never cached
	r.Bool("version", false)       // and returns no hits
	if r.Has("conflicts") {
		job.Proceed = proceeds(r.Text("conflicts"))
	}
	if r.Has("size") {
		r.Warn(sizeWarning)
		limit(job, int(r.Int("size", 0)))
	}
	return job
}

const sizeWarning = "Deprecated field [size] used, expected [max_docs] instead"

// readJobMember takes a member that the bodies of all jobs may have, and reports whether it is one.
func readJobMember(r *rest.Request, job *rewriting.Request, key string, v dsl.Value) bool {
	switch {
	case key == "conflicts":
		job.Proceed = proceeds(v.Text())
	case key == "max_docs":
		limit(job, v.Int())
	case key == "size":
		r.Warn(sizeWarning)
		limit(job, v.Int())
	case key == "script" && job.Kind != rewriting.DeleteByQuery:
		job.Script = new(query.ReadScript(v))
	default:
		return false
	}
	return true
}

// readSourceMember takes a part of the search that finds a job's documents.
func readSourceMember(job *rewriting.Request, key string, v dsl.Value) {
	switch key {
	case "slice":
		job.Slice = search.ReadSlice(v)
	case "_source":
		if job.Kind == rewriting.UpdateByQuery {
			v.Fail("is not supported, as the update would drop all that it leaves out")
		}
		fallthrough
	case "query", "post_filter", "min_score", "sort", "track_total_hits", "version", "seq_no_primary_term":
		job.Search.ReadMember(key, v)
	case "from", "stored_fields":
		reject("%s is not supported in this context", key)
	default:
		v.Unknown()
	}
}

func proceeds(conflicts string) bool {
	if conflicts != "proceed" && conflicts != "abort" {
		refuse(`conflicts may only be "proceed" or "abort" but was [%s]`, conflicts)
	}
	return conflicts == "proceed"
}

func limit(job *rewriting.Request, docs int) {
	switch {
	case docs < 1:
		refuse("[max_docs] must be above 0, found [%d]", docs)
	case job.MaxDocs > 0 && job.MaxDocs != docs:
		refuse("[max_docs] set to two different values [%d] and [%d]", job.MaxDocs, docs)
	}
	job.MaxDocs = docs
}

func readRate(r *rest.Request) float64 {
	if !r.Has("requests_per_second") {
		return 0
	}
	rate, err := strconv.ParseFloat(r.Text("requests_per_second"), 64)
	switch {
	case rate == -1 || err == nil && math.IsInf(rate, 1):
		return 0
	case err != nil || math.IsNaN(rate) || rate <= 0:
		refuse("[requests_per_second] must be a float greater than 0. Use -1 to disable throttling.")
	}
	return rate
}

// readSlices returns 0 for auto.
func readSlices(r *rest.Request) int {
	switch text := r.Text("slices"); {
	case !r.Has("slices"):
		return 1
	case text == "auto":
		return 0
	}
	slices, err := strconv.Atoi(r.Text("slices"))
	if err != nil || slices < 1 || slices > rewriting.MaxSlices {
		refuse(`[slices] must be a positive integer up to %d or the string "auto", but was [%s]`, rewriting.MaxSlices, r.Text("slices"))
	}
	return slices
}

// run completes a job with the parameters that all take, and runs it as a task. That goes on if the client leaves.
func (h *handlers) run(r *rest.Request, job *rewriting.Request, action, description string) (any, error) {
	job.Slices, job.Rate, job.Refresh, job.ActiveCopies = readSlices(r), readRate(r), r.Bool("refresh", false), params.Copies(r)
	job.Patience = params.Patience(r)
	if r.Duration("scroll", 0); r.Has("max_docs") { // a job's view does not expire
		limit(job, int(r.Int("max_docs", 0)))
	}
	switch {
	case job.BatchSize < 1 || job.BatchSize > maxBatch:
		refuse("a batch must have 1 to %d documents, not %d", maxBatch, job.BatchSize)
	case job.Slice != nil && job.Slices != 1:
		reject("can't specify both manual and automatic slicing at the same time")
	}
	waits, state := r.Bool("wait_for_completion", true), h.node.Meta.State()
	fault.Check(searching.ResolveScript(state, job.Script))
	fault.Check(job.Prepare(state))
	work := h.runner.NewJob(*job)
	t, err := h.tasks.Start(action, description, work, !waits)
	if err != nil {
		return nil, err
	} else if !waits {
		return map[string]string{"task": tasks.Name(h.node.Info.ID, t.ID)}, nil
	}
	r.Yield()
	select {
	case <-r.Context.Done():
		return nil, r.Context.Err()
	case <-t.Done():
	}
	outcome := t.Outcome()
	if outcome.Err != nil {
		return nil, outcome.Err
	}
	return rest.Reply{Status: work.HTTPStatus(), Body: outcome.Response}, nil
}
