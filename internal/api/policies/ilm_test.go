package policies_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith/server"
	"github.com/shardsmith/shardsmith/server/servertest"
)

func phases(text string) string { return `{"policy":{"phases":{` + text + `}}}` }

func TestPoliciesAreKeptAndShown(t *testing.T) {
	n := startLone(t, "")
	n.want("GET /_ilm/policy/filebeat", "", "status=404", "error.type=resource_not_found_exception")
	const filebeat = `{"policy":{"phases":{"hot":{"actions":{"rollover":{"max_age":"30d","max_primary_shard_size":"50gb"}}}}}}`
	n.want("PUT /_ilm/policy/filebeat", filebeat, "acknowledged=true")
	n.want("PUT /_ilm/policy/filebeat", filebeat)
	n.want("PUT /_ilm/policy/logstash-policy", `{"policy":{"_meta":{"n":9007199254740993},"phases":{"hot":{"actions":{"rollover":{"max_size":"50gb","max_age":"30d"}}}}}}`)
	n.want("PUT /_index_template/t", `{"index_patterns":"beat*","data_stream":{},"template":{"settings":{"index":{"lifecycle":{"name":"filebeat"}}}}}`)
	n.want("POST /beat/_doc", `{"@timestamp":"2100-03-01"}`)
	n.want("GET /_ilm/policy", "", "filebeat.version=1", "filebeat.modified_date=2100-03-01T00:00:00.000Z", "filebeat.policy.phases.hot.min_age=0ms",
		`filebeat.in_use_by.data_streams=["beat"]`, `filebeat.in_use_by.composable_templates=["t"]`, "filebeat.in_use_by.indices.0~.ds-beat-",
		"logstash-policy.policy._meta.n=9007199254740993", "logs.policy.phases.hot.actions.rollover.max_age=30d")
	n.want("PUT /_ilm/policy/filebeat", phases(`"warm":{"actions":{"migrate":{"enabled":false}}}`))
	n.want("GET /_ilm/policy/file*", "", "filebeat.version=2", "logstash-policy=")
	n.want("DELETE /_ilm/policy/filebeat", "", "status=400", "error.reason~in use by one or more indices")
	n.want("DELETE /_ilm/policy/logs", "", "status=400", "error.reason~built in")
	n.want("DELETE /_ilm/policy/logstash-policy", "")
	n.want("DELETE /_ilm/policy/logstash-policy", "", "status=404")

	n.want("PUT /_ilm/policy/_p", filebeat, "status=400", "error.reason~invalid policy name")
	n.want("PUT /_cluster/settings", `{"persistent":{"indices.lifecycle.poll_interval":"0s"}}`, "status=400", "error.reason~at least")
	n.want("PUT /x", `{"settings":{"lifecycle.origination_date":"today"}}`, "status=400", "error.reason~origination_date")
	for text, reason := range map[string]string{
		`"frozen":{}`: "frozen] is not supported",
		`"warm":{"actions":{"shrink":{"number_of_shards":1}}}`:                       "shrink] is not supported",
		`"cold":{"actions":{"searchable_snapshot":{}}}`:                              "searchable_snapshot] is not supported",
		`"warm":{"actions":{"delete":{}}}`:                                           "delete] is not supported",
		`"warm":{"actions":{"forcemerge":{"max_num_segments":1,"index_codec":"x"}}}`: "index_codec] is unknown",
		`"warm":{"actions":{"forcemerge":{}}}`:                                       "needs [max_num_segments]",
		`"warm":{"actions":{"allocate":{}}}`:                                         "needs one of",
		`"warm":{"actions":{"allocate":{"number_of_replicas":-1}}}`:                  "at least 0",
		`"hot":{"actions":{"rollover":{}}}`:                                          "max_ condition",
		`"hot":{"actions":{"readonly":{}}}`:                                          "without an accompanying [rollover]",
		`"warm":{"min_age":"7"}`:                                                     "warm.min_age] is wrong",
		`"warm":{"min_age":"7d"},"cold":{},"delete":{"min_age":"6d"}`:                "delete phase (min_age: 6d) before the warm",
	} {
		n.want("PUT /_ilm/policy/p", phases(text), "status=400", "error.reason~"+reason)
	}
}

func TestAnAliasAgesOnALoneNodeThatRestarts(t *testing.T) {
	n := startLone(t, t.TempDir())
	n.want("PUT /_ilm/policy/p", phases(`"hot":{"actions":{"set_priority":{"priority":100},"rollover":{"max_docs":3}}},
		"warm":{"min_age":"1d","actions":{"readonly":{},"forcemerge":{"max_num_segments":1},"allocate":{"number_of_replicas":2,"require":{"box":"warm"}}}},
		"cold":{"min_age":"2d","actions":{"set_priority":{"priority":null}}},"delete":{"min_age":"3d","actions":{"delete":{}}}`))
	n.want("PUT /_index_template/t", `{"index_patterns":"a-*","template":{"settings":{"lifecycle":{"name":"p","rollover_alias":"a"}}}}`)
	n.want("PUT /a-1", `{"aliases":{"a":{"is_write_index":true}}}`)
	for range 3 {
		n.settle()
		n.awaitStep("a-1", "phase=hot", "action=rollover", "step=check-rollover-ready", "phase_execution.phase_definition.actions.rollover.max_docs=3")
		n.want("POST /a/_doc?refresh", `{}`, "_index=a-1")
	}
	n.awaitStep("a-1", "phase=hot", "step=complete", "lifecycle_date_millis="+millis(0))
	n.want("POST /a/_doc?refresh", `{}`, "_index=a-000002")
	n.want("GET /a-1/_settings", "", "a-1.settings.index.priority=100", "a-1.settings.index.lifecycle.indexing_complete=true")

	n.restart(day - time.Millisecond)
	n.settle()
	n.awaitStep("a-1", "phase=hot", "step_info.message~[warm] begins at the age of [1d]")
	n.setClock(day)
	n.awaitStep("a-1", "phase=warm", "step=complete", "age=1d", "phase_time_millis="+millis(day))
	n.want("GET /a-1/_stats", "", "_all.primaries.segments.count=1", "_all.primaries.docs.count=3")
	n.want("POST /a-1/_doc", `{}`, "status=403")

	n.restart(3*day - time.Millisecond)
	n.awaitStep("a-1", "phase=cold", "step=complete")
	n.settle()
	n.want("GET /a-1/_settings", "", "a-1.settings.index.priority=", "a-1.settings.index.number_of_replicas=2", "a-1.settings.index.routing.allocation.require.box=warm")
	n.want("GET /a/_count", "", "count=4")
	n.setClock(3 * day)
	n.await("/a-1", "status=404")
	n.want("GET /_cat/indices/a-*?format=json", "", "0.index=a-000002", "1=")
}

func TestAStreamRollsOverByAgeAndSizeButNotWhileEmpty(t *testing.T) {
	n := startLone(t, "")
	const second, third = ".ds-s-2100.03.01-000002", ".ds-s-2100.03.02-000003"
	n.want("PUT /_ilm/policy/p", phases(`"hot":{"actions":{"rollover":{"max_age":"1d","max_primary_shard_size":"50kb"}}},"delete":{"min_age":"2d","actions":{"delete":{}}}`))
	n.want("PUT /_index_template/t", `{"index_patterns":"s","data_stream":{},"template":{"settings":{"lifecycle.name":"p"}}}`)
	write := func(text string) { n.want("POST /s/_doc?refresh", `{"@timestamp":"2100-03-01","text":"`+text+`"}`) }
	const backing = "/_cat/indices/s?format=json&s=index"
	write("first")
	n.await(backing, "1.index="+second)
	write("second")
	n.setClock(day - time.Millisecond)
	n.settle()
	n.want("GET "+backing, "", "1.index="+second, "2=")
	n.setClock(day)
	n.await(backing, "2.index="+third)
	n.awaitStep(third, "step=check-rollover-ready")

	n.setClock(100 * day)
	n.await(backing, "0.index="+third)
	n.settle()
	n.want("GET "+backing, "", "0.index="+third, "1=")

	n.want("PUT /_ilm/policy/p", phases(`"hot":{"actions":{"rollover":{"max_primary_shard_size":"50kb"}}}`))
	write("small")
	n.settle()
	n.want("GET "+backing, "", "1=")
	var words strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&words, "%x ", i*2654435761)
	}
	write(words.String())
	n.await(backing, "1.index~-000004")
}

func TestTheWriteIndexIsNeitherBlockedNorDeleted(t *testing.T) {
	n := startLone(t, "")
	n.want("PUT /_ilm/policy/gone", phases(`"delete":{"actions":{"delete":{}}}`))
	n.want("PUT /_ilm/policy/still", phases(`"warm":{"actions":{"readonly":{}}}`))
	n.want("PUT /_index_template/t", `{"index_patterns":"s","data_stream":{},"template":{"settings":{"lifecycle.name":"gone"}}}`)
	first := n.want("POST /s/_doc", `{"@timestamp":"2100-03-01"}`).Get("_index")
	n.want("PUT /a-1", `{"aliases":{"a":{"is_write_index":true}},"settings":{"lifecycle.name":"gone"}}`)
	n.want("PUT /b-1", `{"aliases":{"b":{}},"settings":{"lifecycle":{"name":"gone","rollover_alias":"b"}}}`)
	n.want("PUT /c-1", `{"aliases":{"c":{"is_write_index":true}},"settings":{"lifecycle.name":"still"}}`)
	n.settle()
	for index, target := range map[string]string{first: "s", "a-1": "a", "b-1": "b", "c-1": "c"} {
		n.awaitStep(index, "step_info.message~is the write index")
		n.want("POST /"+target+"/_doc", `{"@timestamp":"2100-03-01"}`, "_index="+index)
		n.want("POST /"+target+"/_rollover", "")
		if target != "c" {
			n.await("/"+index, "status=404")
		}
	}
	n.await("/c-1/_settings", "c-1.settings.index.blocks.write=true")
}

func TestAFollowerWaitsForItsLeaderToRollOver(t *testing.T) {
	n, leader := startLone(t, ""), servertest.New(t)
	leader.Must("PUT", "/a-1", `{"aliases":{"a":{"is_write_index":true}}}`)
	n.want("PUT /_cluster/settings", `{"persistent":{"cluster.remote.far.seeds":"`+strings.TrimPrefix(leader.URL(), "http://")+`"}}`)
	n.want("PUT /_ilm/policy/p", phases(`"hot":{"actions":{"rollover":{"max_age":"1d"},"readonly":{}}},"delete":{"min_age":"1d","actions":{"delete":{}}}`))
	n.want("PUT /a-1/_ccr/follow", `{"remote_cluster":"far","leader_index":"a-1","settings":{"index.lifecycle.name":"p"}}`)
	n.awaitStep("a-1", "step=check-rollover-ready", "step_info.message~follows the write index [far:a-1]")
	leader.Must("POST", "/a/_rollover", "")
	n.awaitStep("a-1", "phase=hot", "step=complete")
	leader.Must("POST", "/a-1/_doc", `{}`)
	n.await("/a-1/_count", "count=1")
	n.setClock(day)
	n.await("/a-1", "status=404")
}

func TestAgeCountsFromAManualRolloverOrAGivenDate(t *testing.T) {
	n := startLone(t, "")
	n.want("PUT /_ilm/policy/rolls", phases(`"hot":{"actions":{"rollover":{"max_docs":9}}},"delete":{"min_age":"50000d","actions":{"delete":{}}}`))
	n.want("PUT /a-1", `{"aliases":{"a":{}},"settings":{"lifecycle":{"name":"rolls","rollover_alias":"a"}}}`)
	n.want("POST /a/_rollover", "")
	rolled := n.want("GET /a-000002/_settings", "").Get("a-000002.settings.index.creation_date")
	n.awaitStep("a-1", "phase=hot", "step=complete", "lifecycle_date_millis="+rolled)
	n.want("GET /_cat/indices/a-*?format=json&s=index", "", "0.index=a-000002", "2=")

	n.want("PUT /_ilm/policy/p", phases(`"delete":{"min_age":"2d","actions":{"delete":{}}}`))
	n.want("PUT /given", `{"settings":{"lifecycle":{"name":"p","origination_date":`+millis(-day)+`}}}`)
	for _, name := range []string{"d-2100.03.01-000001", "undated"} {
		n.want("PUT /"+name, `{"settings":{"lifecycle":{"name":"p","parse_origination_date":true}}}`)
	}
	n.settle()
	n.awaitStep("given", "phase=new", "age=1d")
	n.setClock(day)
	n.await("/given", "status=404")
	n.settle()
	n.awaitStep("d-2100.03.01-000001", "lifecycle_date_millis="+millis(0))
	n.awaitStep("undated", "step_info.reason~does not end with a date")
}

func TestAFailedStepIsExplainedAndTriedAgain(t *testing.T) {
	n := startLone(t, "")
	n.want("PUT /plain", "")
	n.want("PUT /orphan", `{"settings":{"lifecycle.name":"none"}}`)
	n.want("PUT /_ilm/policy/p", phases(`"hot":{"actions":{"rollover":{"max_docs":1}}}`))
	n.want("PUT /a-1", `{"settings":{"lifecycle.name":"p"}}`)
	n.want("POST /a-1/_doc?refresh", `{}`)
	n.awaitStep("a-1", "step=ERROR", "failed_step=check-rollover-ready", "step_info.reason~is empty or not defined")
	n.want("GET /*/_ilm/explain", "", "indices.plain.managed=false")
	n.want("GET /*/_ilm/explain?only_errors", "", "indices.plain=", "indices.orphan.step_info.reason=policy [none] does not exist", "indices.a-1.is_auto_retryable_error=true")
	n.want("POST /plain/_ilm/retry", "", "status=400", "error.reason~has not encountered an error")
	n.want("PUT /a-1/_settings", `{"lifecycle.rollover_alias":"a"}`)
	n.awaitStep("a-1", "step_info.reason~does not point to index")

	n.want("PUT /_cluster/settings", `{"persistent":{"indices.lifecycle.poll_interval":"1d"}}`)
	n.settle()
	n.want("PUT /a-1/_alias/a", "")
	n.settle()
	n.want("POST /a-1/_ilm/retry", "", "acknowledged=true")
	n.awaitStep("a-1", "step=complete", "failed_step=")
	n.want("GET /a", "", "a-000002.aliases.a={}")

	n.want("POST /a-1,plain/_ilm/remove", "", "has_failures=false")
	n.want("GET /a-1/_settings", "", "a-1.settings.index.lifecycle=")
	n.want("GET /*/_ilm/explain?only_managed", "", "indices.a-1=", "indices.orphan.managed=true")
}

func TestStoppingSkippingAndALongerAgeHoldAnIndex(t *testing.T) {
	n := startLone(t, "")
	policy := func(age string) string {
		return phases(`"delete":{"min_age":"` + age + `","actions":{"wait_for_snapshot":{"policy":"s"},"delete":{}}}`)
	}
	n.want("PUT /_ilm/policy/p", policy("1d"))
	n.want("PUT /x", `{"settings":{"lifecycle":{"name":"p","skip":true,"origination_date":`+millis(-day)+`}}}`)
	n.settle()
	n.awaitStep("x", "phase=new", "skip=true")
	n.want("POST /_ilm/stop", "")
	n.want("PUT /x/_settings", `{"lifecycle.skip":null}`)
	n.want("GET /_ilm/status", "", "operation_mode=STOPPED")
	n.setClock(time.Hour)
	n.want("POST /_ilm/start", "")
	n.awaitStep("x", "phase=delete", "phase_time_millis="+millis(time.Hour), "step_info.reason=configured policy 's' not found")

	schedule := func(indices string) {
		n.want("PUT /_slm/policy/s", `{"name":"s","schedule":"999d","repository":"r","config":{"indices":"`+indices+`"}}`)
		n.want("POST /_slm/policy/s/_execute", "")
	}
	schedule("other*")
	n.awaitStep("x", "step_info.reason~does not include index 'x'")
	n.want("PUT /_ilm/policy/p", policy("2d"))
	schedule("x")
	n.await("/_slm/stats", "total_snapshots_taken=2")
	n.settle()
	n.awaitStep("x", "phase=delete")
	n.setClock(day)
	n.await("/x", "status=404")
}

func TestReadOnlyCredentialsChangeNothing(t *testing.T) {
	n := servertest.Start(t, server.Options{Users: []server.User{{Name: "u", Password: "p", ReadOnly: true}}})
	for _, line := range strings.Split("GET /_ilm/policy,GET /_ilm/status,GET /*/_ilm/explain,GET /_slm/policy,GET /_slm/stats,GET /_slm/status,"+
		"PUT /_ilm/policy/p,DELETE /_ilm/policy/p,POST /_ilm/start,POST /_ilm/stop,POST /x/_ilm/retry,POST /x/_ilm/remove,PUT /_slm/policy/p,"+
		"DELETE /_slm/policy/p,POST /_slm/policy/p/_execute,POST /_slm/_execute_retention,POST /_slm/start,POST /_slm/stop", ",") {
		method, path, _ := strings.Cut(line, " ")
		if r := send(method, strings.Replace(n.URL(), "//", "//u:p@", 1)+path, ""); r.Status != map[bool]int{true: 200, false: 403}[method == "GET"] {
			t.Errorf("%s: %d %s", line, r.Status, r.Body)
		}
	}
}

// send returns the status 0 if no answer comes.
func send(method, url, body string) servertest.Response {
	request, err := http.NewRequest(method, url, strings.NewReader(body))
	if err != nil {
		return servertest.Response{Body: err.Error()}
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return servertest.Response{Body: err.Error()}
	}
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return servertest.Response{Body: err.Error()}
	}
	return servertest.Response{Status: response.StatusCode, Body: string(text)}
}

func TestAFollowedStreamRollsOverOnlyAtItsLeader(t *testing.T) {
	n, leader := startLone(t, ""), servertest.New(t)
	first := leader.Must("POST", "/logs-a-b/_doc", `{"@timestamp":1}`).Get("_index")
	n.want("PUT /_cluster/settings", `{"persistent":{"cluster.remote.far.seeds":"`+strings.TrimPrefix(leader.URL(), "http://")+`"}}`)
	n.want("PUT /"+first+"/_ccr/follow", `{"remote_cluster":"far","leader_index":"`+first+`"}`)
	n.want("GET /_data_stream/logs-a-b", "", "data_streams.0.replicated=true")
	n.want("POST /logs-a-b/_rollover", "", "status=403", "error.reason~unfollow it first")
}
