package documents_test

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// load makes the index a, with documents whose n counts from 0 and whose routing is n's last digit.
func load(t *testing.T, docs int) client {
	c := start(t)
	c.want(200, "PUT /a", `{"settings":{"number_of_shards":3,"refresh_interval":-1},"aliases":{"low":{"filter":{"range":{"n":{"lt":10}}}}}}`)
	var body strings.Builder
	for n := range docs {
		fmt.Fprintf(&body, `{"index":{"_id":%d,"routing":%d}}`+"\n"+`{"n":%d}`+"\n", n, n%10, n)
	}
	c.want(200, "POST /a/_bulk?refresh", body.String(), "errors=false")
	return c
}

func TestUpdateByQueryVisitsEachDocumentOnce(t *testing.T) {
	c := load(t, 2500)
	c.want(200, "POST /a/_update_by_query?slices=4&scroll_size=100&refresh", `{"script":"ctx._source.n += 10000"}`,
		"total=2500", "updated=2500", "batches=25", "created=", "slices.3.updated=600", "requests_per_second=-1")
	c.want(200, "GET /a/_count?q=n:[10000+TO+12499]", "", "count=2500")
	c.want(200, "GET /a/_doc/17?routing=7", "", "_version=2", "_routing=7")
	c.want(200, "POST /a/_update_by_query?slices=auto&scroll_size=7&max_docs=100", `{"script":"if (ctx._source.n % 2 == 0) ctx.op = 'noop'"}`, "updated=100")
}

func TestDeleteByQueryKeepsToItsAliasAndStopsAtConflicts(t *testing.T) {
	c := load(t, 50)
	c.want(200, "PUT /a/_doc/3?routing=3", `{"n":3}`)
	c.want(409, "POST /low/_delete_by_query?scroll_size=2&sort=n:asc&q=*", "",
		"deleted=3", "batches=2", "version_conflicts=1", "failures.0.id=3", "failures.0.cause.index=a")
	c.want(200, "POST /low/_delete_by_query?conflicts=proceed&refresh", `{"query":{"match_all":{}}}`, "deleted=6", "version_conflicts=4", "failures=[]")
	c.want(200, "GET /a/_count", "", "count=41")
	for id := range 2 {
		c.want(200, "POST /a/_delete_by_query", fmt.Sprintf(`{"query":{"range":{"n":{"gte":20}}},"slice":{"id":%d,"max":2}}`, id), "version_conflicts=0")
	}
	c.Must("POST", "/a/_refresh", "")
	c.want(200, "GET /a/_count", "", "count=11")
}

func TestReindexCopiesAndRedirects(t *testing.T) {
	c := load(t, 30)
	c.want(200, "POST /_reindex?refresh", `{"source":{"index":["low"]},"dest":{"index":"b","version_type":"external"}}`, "created=10")
	c.want(200, "GET /b/_doc/4", "", "_routing=4", "_version=1")
	c.want(409, "POST /_reindex", `{"source":{"index":"a"},"dest":{"index":"b","version_type":"external"}}`, "created=20", "version_conflicts=10")
	c.want(200, "POST /_reindex?refresh", `{"source":{"index":"a","size":4},"dest":{"index":"c"},
		"script":"ctx._index = 'c' + ctx._source.n % 2; ctx._id = ctx._source.n + 100; ctx._routing = null"}`, "created=30", "batches=8")
	c.want(200, "GET /c1/_count", "", "count=15")
	c.want(200, "GET /c1/_doc/101", "", "_source.n=1", "_routing=")
	c.want(404, "HEAD /c", "")
	c.want(400, "POST /_reindex", `{"source":{"index":"a"},"dest":{"index":"b"},"script":"ctx._source.n = 'x'"}`,
		"failures.0.cause.type=mapper_parsing_exception", "batches=1")
}

func TestWrongJobsAreRefused(t *testing.T) {
	c := load(t, 1)
	for _, test := range [][3]string{
		{"/a/_delete_by_query", `{}`, "query is missing"},
		{"/a/_delete_by_query", `{"query":{"match_all":{}},"script":"1"}`, "[script]"},
		{"/a/_delete_by_query?q=n:1", `{"query":{"match_all":{}}}`, "both"},
		{"/a/_delete_by_query?q=n:1", `{"from":1}`, "from is not supported"},
		{"/a/_update_by_query", `{"_source":"n"}`, "[_source]"},
		{"/a/_update_by_query", `{"aggs":{}}`, "[aggs]"},
		{"/a/_update_by_query?max_docs=1", `{"max_docs":2}`, "two different"},
		{"/a/_update_by_query?max_docs=0", ``, "max_docs"},
		{"/a/_update_by_query?slices=0", ``, "slices"},
		{"/a/_update_by_query?requests_per_second=0", ``, "requests_per_second"},
		{"/a/_update_by_query?conflicts=ignore", ``, "conflicts"},
		{"/a/_update_by_query", `{"script":"ctx._routing = 'x'"}`, "Modifying [_routing]"},
		{"/a/_update_by_query", `{"script":"ctx._source.no.x++"}`, "runtime error"},
		{"/_reindex", `{"source":{"index":"a","remote":{}},"dest":{"index":"b"}}`, "remote"},
		{"/_reindex", `{"source":{"index":"a"},"dest":{"index":"low"}}`, "reading from [a]"},
		{"/_reindex", `{"source":{"index":"a"},"dest":{"index":"b","pipeline":"p"}}`, "pipeline"},
		{"/_reindex", `{"source":{"index":"a","size":0},"dest":{"index":"b"}}`, "batch"},
		{"/_reindex", `{"dest":{"index":"b"}}`, "_all"},
	} {
		c.want(400, "POST "+test[0], test[1], "error.reason~"+test[2])
	}
	c.want(404, "POST /missing/_update_by_query?wait_for_completion=false", "")
	c.want(200, "GET /a/_doc/0?routing=0", "", "_version=1")
}

func TestTasksAreRethrottledAndCancelled(t *testing.T) {
	c := load(t, 20)
	// begin starts a reindex, and returns when its first batch is written.
	begin := func(dest string) string {
		id := c.want(200, "POST /_reindex?wait_for_completion=false&requests_per_second=0.001",
			`{"source":{"index":"a","size":5},"dest":{"index":"`+dest+`"}}`).Get("task")
		for c.Must("GET", "/_tasks/"+id, "").Get("task.status.batches") == "0" {
			time.Sleep(time.Millisecond)
		}
		return id
	}
	hurried, cancelled := begin("b"), begin("c")
	c.want(200, "GET /_tasks?actions=*reindex&detailed&group_by=none", "", "tasks.0.status.created=5", "tasks.1.description=reindex from [a] to [c]")
	c.want(200, "GET /_tasks?actions=*byquery", "", "nodes={}")
	c.want(408, "GET /_tasks/"+hurried+"?wait_for_completion&timeout=1ms", "")

	c.want(200, "POST /a/_delete_by_query?q=*&refresh", "", "deleted=20") // which the tasks do not see
	c.want(200, "POST /_reindex/"+hurried+"/_rethrottle?requests_per_second=-1", "")
	c.want(200, "GET /_tasks/"+hurried+"?wait_for_completion", "", "completed=true", "response.created=20", "task.cancelled=false", "task.status.canceled=")

	c.want(200, "POST /_tasks/"+cancelled+"/_cancel?wait_for_completion", "")
	c.want(200, "GET /_tasks/"+cancelled, "", "completed=true", "response.created=5", "response.canceled=by user request", "task.cancelled=true")
	c.want(404, "POST /_tasks/"+cancelled+"/_cancel", "")
	c.want(404, "GET /_tasks/other:1", "")
	c.want(400, "GET /_tasks/1", "")

	c.want(201, "PUT /a/_doc/1", "{}")
	c.want(201, "PUT /a/_doc/2", "{}")
	c.Must("POST", "/a/_refresh", "")
	c.want(200, "POST /a/_update_by_query?wait_for_completion=false&scroll_size=1&requests_per_second=0.001", "") // which the node's end stops
}
