package documents_test

import (
	"fmt"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/shardsmith/shardsmith/server"
	"github.com/shardsmith/shardsmith/server/servertest"
)

type client struct {
	*servertest.Node
	t testing.TB
}

func start(t testing.TB) client { return client{servertest.New(t), t} }

// want sends "METHOD path", and checks the status and some "path=value" of the response, or "path~part".
func (c client) want(status int, request, body string, facts ...string) servertest.Response {
	c.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	r := c.Do(method, path, body)
	if r.Status != status {
		c.t.Errorf("%s %.200s: status %d, want %d: %.600s", request, body, r.Status, status, r.Body)
	}
	for _, fact := range facts {
		at := strings.IndexAny(fact, "=~")
		if got, want := r.Get(fact[:at]), fact[at+1:]; got != want && (fact[at] == '=' || !strings.Contains(got, want)) {
			c.t.Errorf("%s %.200s: %s is %.300q, want %q", request, body, fact[:at], got, want)
		}
	}
	return r
}

func lines(all ...string) string { return strings.Join(all, "\n") + "\n" }

func TestWritesAndGetsOfOneDocument(t *testing.T) {
	c := start(t)
	c.want(200, "PUT /_template/t", `{"index_patterns":"a","settings":{"refresh_interval":-1}}`)
	const source = `{"n": 9007199254740993, "o":{"a":1.50,"b":"é"}}`
	r := c.want(201, "PUT /a/_doc/x%2Fy?refresh&routing=r+1", source,
		"_id=x/y", "_version=1", "result=created", "forced_refresh=true", "_seq_no=0", "_primary_term=1", "_shards.successful=1")
	if got := r.Header.Get("Location"); got != "/a/_doc/x%2Fy?routing=r+1" {
		t.Errorf("Location is %q", got)
	}
	c.want(200, "GET /a/_doc/x%2Fy?routing=r+1", "", "_source="+source, "_routing=r 1", "found=true")
	c.want(200, "GET /a/_source/x%2Fy?_source_excludes=o.b", "", `={"n":9007199254740993,"o":{"a":1.50}}`)
	c.want(200, "HEAD /a/_source/x%2Fy", "")
	c.want(409, "PUT /a/_create/x%2Fy", "{}", "error.type=version_conflict_engine_exception", "error.index=a", "error.shard=0")
	c.want(200, "POST /a/_update/x%2Fy?_source=n", `{"doc":{"n":1}}`, "result=updated", `get._source={"n":1}`, "forced_refresh=")
	c.want(200, "GET /a/_doc/x%2Fy?realtime=false", "", "_version=1")
	c.want(200, "POST /a/_update/x%2Fy", `{"doc":{"n":1}}`, "result=noop", "_shards.total=0", "_seq_no=1", "get=")
	c.want(200, "POST /a/_update/none", `{"script":"ctx.op='none'","scripted_upsert":true,"upsert":{}}`, "result=noop", "_seq_no=")
	c.want(404, "POST /a/_update/none", `{"doc":{}}`, "error.type=document_missing_exception")
	c.want(400, "POST /a/_update/x%2Fy", `{"script":"ctx._source.no.x++"}`, "error.caused_by.type=script_exception")
	c.want(409, "DELETE /a/_doc/x%2Fy?if_seq_no=0&if_primary_term=1", "")
	c.want(200, "PUT /a/_settings", `{"refresh_interval":"10ms"}`)
	c.want(200, "DELETE /a/_doc/x%2Fy?if_seq_no=1&if_primary_term=1&refresh=wait_for", "", "result=deleted", "forced_refresh=")
	c.want(404, "GET /a/_doc/x%2Fy?realtime=false", "", "found=false")
	c.want(404, "DELETE /a/_doc/x%2Fy", "", "result=not_found")

	c.want(400, "PUT /a/_doc/dots", `{"o":{"..":1}}`, "error.reason~only the character [.]")
	id := c.want(201, "POST /a/_doc", `{}`).Get("_id")
	c.want(200, "HEAD /a/_doc/"+id, "")
	c.want(404, "DELETE /b/_doc/1", "", "error.type=index_not_found_exception")
	c.want(404, "DELETE /b/_doc/1?version=5&version_type=external", "", "result=not_found", "_version=5")
	c.want(409, "PUT /b/_doc/1?version=4&version_type=external", "{}")
}

func TestWrongWritesAreRefusedBeforeTheirIndexIsMade(t *testing.T) {
	c := start(t)
	for request, reason := range map[string]string{
		"PUT /a/_doc/1?version=2":                                             "internal versioning",
		"PUT /a/_doc/1?version_type=external":                                 "illegal version value",
		"PUT /a/_doc/1?version_type=force&version=1":                          "No version type",
		"PUT /a/_doc/1?if_seq_no=1":                                           "primary term is [0]",
		"PUT /a/_doc/1?if_primary_term=1":                                     "ifSeqNo is unassigned",
		"PUT /a/_doc/1?if_seq_no=-1&if_primary_term=1":                        "non negative",
		"PUT /a/_create/1?if_seq_no=1&if_primary_term=1":                      "compare and set",
		"POST /a/_doc?op_type=index&version=1&version_type=external":          "an id must be provided",
		"PUT /a/_doc/1?op_type=delete":                                        "opType",
		"PUT /a/_doc/1?refresh=soon":                                          "refresh",
		"PUT /a/_doc/1?pipeline=p":                                            "pipeline",
		"PUT /a/_doc/" + strings.Repeat("i", 513):                             "too long",
		"POST /a/_update/1?version=1":                                         "if_seq_no",
		"POST /a/_update/1?retry_on_conflict=1&if_seq_no=1&if_primary_term=1": "retried",
	} {
		c.want(400, request, `{"doc":{}}`, "error.reason~"+reason)
	}
	c.want(404, "POST /a/_update/1", `{"script":{"id":"none"}}`, "error.type=resource_not_found_exception")
	c.want(404, "HEAD /a", "")
	c.want(201, "PUT /a/_doc/1?pipeline=_none&wait_for_active_shards=1", "{}")
	c.want(503, "PUT /a/_doc/1?wait_for_active_shards=2", "{}", "error.type=unavailable_shards_exception")
}

func TestRoutingComesFromAliasesAndMayBeRequired(t *testing.T) {
	c := start(t)
	c.want(200, "PUT /a", `{"settings":{"number_of_shards":5},"mappings":{"_routing":{"required":true}},"aliases":{"t":{"routing":"7"}}}`)
	for _, request := range []string{"GET /a/_doc/1", "DELETE /a/_doc/1"} {
		c.want(400, request, "", "error.type=routing_missing_exception")
	}
	c.want(400, "POST /a/_update/1", `{"doc":{}}`, "error.type=routing_missing_exception")
	c.want(400, "PUT /t/_doc/1?routing=8", "{}")
	c.want(201, "PUT /t/_doc/1?require_alias", "{}", "_index=a")
	c.want(200, "POST /t/_update/1", `{"doc":{"n":1}}`)
	c.want(200, "POST /_mget", `{"docs":[{"_index":"t","_id":1},{"_index":"a","_id":1},{"_index":"a","_id":1,"routing":7,"version":1}]}`,
		"docs.0._routing=7", "docs.0._source.n=1", "docs.1.error.root_cause.0.type=routing_missing_exception",
		"docs.2.error.type=version_conflict_engine_exception")
}

func TestStoredFieldsAreRealtime(t *testing.T) {
	c := start(t)
	c.want(200, "PUT /a", `{"settings":{"number_of_shards":3,"refresh_interval":-1},
		"mappings":{"_source":{"enabled":false},"properties":{"n":{"type":"long","store":true},"m":{"type":"alias","path":"n"},
			"o":{"properties":{"k":{"type":"keyword"}}}}}}`)
	c.want(201, "PUT /a/_doc/1?refresh", `{"n":[1,2]}`)
	c.want(200, "PUT /a/_doc/1", `{"n":3}`)
	c.want(200, "GET /a/_doc/1?stored_fields=n&realtime=false", "", "fields.n=[1,2]", "_version=1")
	c.want(200, "GET /a/_doc/1?stored_fields=n,o.k", "", `fields={"n":[3]}`, "_version=2", "_source=")
	c.want(200, "GET /a/_doc/1?stored_fields=m", "", "found=true", "fields=")
	c.want(200, "GET /a/_doc/1?stored_fields=*", "", `fields={"n":[3]}`)
	c.want(400, "GET /a/_doc/1?stored_fields=o", "", "error.reason~leaf")
	c.want(400, "POST /a/_update/1", `{"doc":{}}`, "error.type=document_source_missing_exception")
	c.want(400, "POST /a/_update_by_query", "", "error.reason~didn't store _source")
}

func TestConcurrentUpdatesLoseNothing(t *testing.T) {
	c := start(t)
	c.want(200, "PUT /_scripts/add", `{"script":{"lang":"painless","source":"ctx._source.n += params.by"}}`)
	var writers sync.WaitGroup
	var created atomic.Int32
	for range 8 {
		writers.Go(func() {
			for range 10 {
				if c.Do("POST", "/new/_update/1?retry_on_conflict=100", `{"script":{"id":"add","params":{"by":2}},"upsert":{"n":2}}`).Status == 201 {
					created.Add(1)
				}
			}
		})
	}
	writers.Wait()
	if c.want(200, "GET /new/_doc/1", "", "_source.n=160"); created.Load() != 1 {
		t.Errorf("the document was created %d times", created.Load())
	}
}

func TestBulkAnswersEachActionInOrder(t *testing.T) {
	c := start(t)
	c.want(200, "PUT /a", `{"settings":{"number_of_shards":3},"mappings":{"properties":{"n":{"type":"long"}}}}`)
	body := lines(
		`{"index":{"_id":1,"_type":"_doc"}}`, `{"n":1}`,
		``,
		`{"create":{"_id":"1"}}`, `{"n":2}`,
		`{"update":{"_id":"1","_source":true}}`, `{"doc":{"m":2}}`,
		`{"index":{"_id":"2"}}`, `{"n":"many"}`,
		`{"index":{"_id":"3"}}`, `{"n":`,
		`{"delete":{"_index":"missing","_id":"1"}}`,
		`{"index":{"_index":"Upper"}}`, `{}`,
		`{"create":{"_index":"b","_id":null}}`, `{}`,
		`{"index":{"_id":""}}`, `{}`,
		`{"index":{"pipeline":"p"}}`, `{}`,
		`{"index":{"require_alias":true}}`, `{}`,
		`{"delete":{"_id":"9"}}`,
		`{"index":{"_id":"\u00e9","version":"7","version_type":"external"}}`, `{"k":1}`,
	)
	r := c.want(200, "PUT /a/_bulk?refresh", strings.ReplaceAll(body, "\n", "\r\n"), "errors=true",
		"items.0.index.status=201", "items.0.index.forced_refresh=true", "items.1.create.status=409", `items.2.update.get._source={"n":1,"m":2}`,
		"items.3.index.error.type=mapper_parsing_exception", "items.4.index.status=400", "items.5.delete.error.type=index_not_found_exception",
		"items.6.index.error.type=invalid_index_name_exception", "items.7.create.status=201", "items.7.create._index=b",
		"items.8.index.status=400", "items.9.index.error.reason~pipeline", "items.10.index.status=404",
		"items.11.delete.result=not_found", "items.12.index._version=7", "items.13=")
	if strings.Index(r.Body, `"errors"`) > strings.Index(r.Body, `"items"`) {
		t.Errorf("errors comes after items: %.100s", r.Body)
	}
	c.want(200, "GET /a/_count", "", "count=2")
	c.want(200, "GET /a/_source/%C3%A9", "", `={"k":1}`)
	c.want(200, "POST /a/_bulk?refresh=wait_for", lines(`{"delete":{"_id":"1"}}`, `{"delete":{"_id":"9"}}`), "errors=false")
	c.want(200, "GET /a/_count", "", "count=1")
}

func TestMalformedBulkWritesNothing(t *testing.T) {
	c := start(t)
	for rest, reason := range map[string]string{
		`{"index":{}}` + "\n{}":                                  "terminated by a newline",
		lines(`{"index":{}}`):                                    "line [3] has no line",
		lines(`{"index":{}`, `{}`):                               "line [3], invalid JSON",
		lines(`[]`):                                              "START_OBJECT",
		lines(`{}`):                                              "FIELD_NAME",
		lines(`{"put":{}}`, `{}`):                                "found [put]",
		lines(`{"index":1}`, `{}`):                               "START_OBJECT",
		lines(`{"index":{},"delete":{}}`, `{}`):                  "[delete]",
		lines(`{"index":{"_routing":1}}`, `{}`):                  "unknown parameter [_routing]",
		lines(`{"index":{"_id":[1]}}`, `{}`):                     "simple value",
		lines(`{"index":{"version":1.5}}`, `{}`):                 "integer",
		lines(`{"index":{"_index":""}}`, `{}`):                   "index is missing",
		lines(`{"delete":{}}`):                                   "id is missing",
		lines(`{"update":{"_id":1}}`, `{"a":{}}`):                "unknown field [a]",
		lines(`{"index":{"dynamic_templates":{"a":"b"}}}`, `{}`): "dynamic_templates",
	} {
		c.want(400, "POST /a/_bulk", lines(`{"index":{}}`, `{}`)+rest, "error.reason~"+reason)
	}
	c.want(404, "HEAD /a", "")
}

func TestBulkKeepsTheOrderOfEachDocument(t *testing.T) {
	c := start(t)
	c.want(200, "PUT /a", `{"settings":{"number_of_shards":2}}`)
	const docs, rounds = 7, 120 // more updates than a shard gets at once
	var body strings.Builder
	for i := range docs * rounds {
		fmt.Fprintf(&body, `{"update":{"_id":%d}}`+"\n"+`{"doc":{"round":%d},"doc_as_upsert":true}`+"\n", i%docs, i/docs+1)
	}
	c.want(200, "POST /a/_bulk?refresh", body.String(), "errors=false", "items.700.update._version=101")
	c.want(200, "GET /a/_count?q=round:"+strconv.Itoa(rounds), "", "count=7")
}

func TestResponsesAreBounded(t *testing.T) {
	c := client{servertest.Start(t, server.Options{Limits: server.Limits{RequestBytes: 10_000}}), t}
	for id := range 30 {
		c.want(201, "PUT /a/_doc/"+strconv.Itoa(id)+"?refresh", `{"s":"`+strings.Repeat("x", 4000)+`"}`)
	}
	c.want(400, "POST /a/_mget", `{"ids":[1,1,1]}`, "error.reason~10000 bytes")
	c.want(200, "POST /a/_bulk?_source=true", strings.Repeat(lines(`{"update":{"_id":1}}`, `{"doc":{}}`), 300),
		"items.0.update.result=noop", "items.299.update.error.reason~10000 bytes")
	c.want(200, "POST /_reindex", `{"source":{"index":"a"},"dest":{"index":"b"}}`, "created=30")
}

func TestWritesWaitForTheCopiesThatTheIndexAsksFor(t *testing.T) {
	c := start(t)
	c.want(200, "PUT /a", `{"settings":{"write.wait_for_active_shards":"all"}}`)
	c.want(503, "PUT /a/_doc/1", "{}", "error.type=unavailable_shards_exception")
	c.want(201, "PUT /a/_doc/1?wait_for_active_shards=1", "{}")
	c.want(200, "PUT /a/_settings", `{"number_of_replicas":0}`)
	c.want(200, "PUT /a/_doc/1", "{}")
}

func TestParametersWithoutEffectAreChecked(t *testing.T) {
	c := start(t)
	c.want(201, "PUT /a/_doc/1", "{}")
	c.want(200, "GET /a/_doc/1?preference=_shards:0|_local", "")
	for _, request := range []string{
		"GET /a/_doc/1?preference=_nearest", "GET /a/_doc/1?preference=_shards:1", "GET /a/_mapping?local=maybe",
		"POST /a/_update_by_query?version=2", "POST /a/_update_by_query?request_cache=no", "POST /a/_update_by_query?stats=mine",
	} {
		c.want(400, request, "")
	}
}

func TestABulkOfSeveralCallsToAShardKeepsItsOrder(t *testing.T) {
	c := start(t)
	c.want(200, "POST /a/_bulk?refresh&filter_path=errors", strings.Repeat(lines(`{"index":{"_id":"1"}}`, "{}"), 50_000)+lines(`{"index":{"_id":"1"}}`, `{"last":1}`), "errors=false")
	c.want(200, "GET /a/_doc/1?realtime=false", "", "_version=50001", "_source.last=1")
}
