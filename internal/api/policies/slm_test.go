package policies_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith/internal/expect"
)

func TestSnapshotsFollowTheirScheduleAndExpire(t *testing.T) {
	n := startLone(t, t.TempDir())
	n.want("PUT /x/_doc/1", `{}`)
	n.want("PUT /_snapshot/r/manual?wait_for_completion", "")
	n.want("PUT /_slm/policy/nightly", `{"name":"<night-{now/d}>","schedule":"0 0 1 * * ?","repository":"r",
		"config":{"indices":["x"],"metadata":{"by":"us"}},"retention":{"expire_after":"10d","min_count":2,"max_count":3}}`)
	n.want("GET /_slm/policy/nightly?human", "", "nightly.version=1", "nightly.next_execution=2100-03-01T01:00:00.000Z", "nightly.policy.retention.max_count=3")
	for i := range time.Duration(4) {
		n.setClock(i*day + time.Hour)
		n.await("/_slm/policy", fmt.Sprint("nightly.stats.snapshots_taken=", int(i+1)), "nightly.last_success.start_time="+millis(i*day+time.Hour),
			"nightly.next_execution_millis="+millis((i+1)*day+time.Hour), fmt.Sprint("nightly.last_success.snapshot_name~night-2100.03.0", int(i+1)))
	}
	n.want("GET /_snapshot/r/night-2100.03.04*", "", "total=1", "snapshots.0.metadata.policy=nightly", "snapshots.0.metadata.by=us", `snapshots.0.indices=["x"]`)
	n.setClock(3*day + 90*time.Minute)
	n.await("/_slm/stats", "total_snapshots_deleted=1", "policy_stats.0.snapshots_taken=4")
	n.want("GET /_snapshot/r/night-2100.03.01*", "", "total=0")

	// Of the snapshots that a node has missed, it takes one.
	n.restart(30 * day)
	n.await("/_slm/policy", "nightly.stats.snapshots_taken=5", "nightly.next_execution_millis="+millis(30*day+time.Hour))
	n.want("POST /_slm/_execute_retention", "")
	n.await("/_slm/stats", "total_snapshots_deleted=3", "retention_failed=0")
	n.want("GET /_snapshot/r/*", "", "total=3", "snapshots.0.snapshot=manual", "snapshots.1.snapshot~night-2100.03.04", "snapshots.2.snapshot~night-2100.03.31")
}

func TestAStoppedScheduleRunsOnlyWhenAsked(t *testing.T) {
	n := startLone(t, "")
	n.want("PUT /_slm/policy/s", `{"name":"s","schedule":"6h","repository":"r"}`)
	n.want("POST /_slm/stop", "")
	n.want("GET /_slm/status", "", "operation_mode=STOPPED")
	n.setClock(13 * time.Hour)
	name := n.want("POST /_slm/policy/s/_execute", "").Get("snapshot_name")
	n.want("GET /_snapshot/r/"+name, "", "total=1")
	n.await("/_slm/policy/s", "s.last_success.snapshot_name="+name, "s.in_progress=")
	n.want("POST /_slm/start", "")
	n.want("GET /_slm/policy/s", "", "s.next_execution_millis="+millis(18*time.Hour), "s.stats.snapshots_taken=1")

	folder := filepath.Join(n.opts.RepoRoots[0], "r")
	expect.Success(t, os.RemoveAll(folder))
	expect.Success(t, os.WriteFile(folder, nil, 0o600))
	n.setClock(18 * time.Hour)
	n.await("/_slm/policy/s", "s.stats.snapshots_failed=1", "s.invocations_since_last_success=1", "s.last_failure.details~repository_exception", "s.last_success.snapshot_name="+name)
	n.want("DELETE /_slm/policy/s", "")
	n.want("GET /_slm/policy/s", "", "status=404")
	n.want("POST /_slm/policy/s/_execute", "", "status=404")
}

func TestPoliciesComeBackWithTheGlobalState(t *testing.T) {
	n := startLone(t, "")
	n.want("PUT /_ilm/policy/p", phases(`"warm":{}`))
	n.want("PUT /_slm/policy/s", `{"name":"s","schedule":"1d","repository":"r"}`)
	name := n.want("POST /_slm/policy/s/_execute", "").Get("snapshot_name")
	n.await("/_slm/stats", "total_snapshots_taken=1")
	n.want("DELETE /_ilm/policy/p", "")
	n.want("DELETE /_slm/policy/s", "")
	n.want("POST /_snapshot/r/"+name+"/_restore?wait_for_completion", `{"include_global_state":true}`)
	n.want("GET /_ilm/policy/p", "", "p.policy.phases.warm.actions={}")
	n.want("GET /_slm/policy/s", "", "s.next_execution_millis="+millis(day), "s.in_progress=")
}

func TestBadSchedulesAreRefused(t *testing.T) {
	n := startLone(t, "")
	const rest = `"name":"s","repository":"r","schedule":`
	for members, reason := range map[string]string{
		`"name":"s"`: "needs [name], [schedule] and [repository]",
		`"name":"s","repository":"none","schedule":"1d"`:        "no such repository [none]",
		`"name":"S","repository":"r","schedule":"1d"`:           "invalid snapshot name",
		rest + `"30 1 * * *"`:                                   "5 fields",
		rest + `"0 0/5 * * * ?"`:                                "too frequent",
		rest + `"14m"`:                                          "more than every [15m]",
		rest + `"0s"`:                                           "an interval is from",
		rest + `"1d","config":{"metadata":{"policy":"x"}}`:      "reserved",
		rest + `"1d","config":{"feature_states":["kibana"]}`:    "feature_states] is not supported",
		rest + `"1d","retention":{"min_count":3,"max_count":2}`: "above its max_count",
		rest + `"1d","retention":{"max_count":0}`:               "at least 1",
		rest + `"1d","unhealthy_if_no_snapshot_within":"2d"`:    "unhealthy_if_no_snapshot_within] is unknown",
	} {
		n.want("PUT /_slm/policy/s", "{"+members+"}", "status=400", "error.reason~"+reason)
	}
	n.want("PUT /_cluster/settings", `{"persistent":{"slm.retention_schedule":"daily"}}`, "status=400")
	n.want("PUT /_cluster/settings", `{"persistent":{"slm.minimum_interval":"1s"}}`)
	n.want("PUT /_slm/policy/s", "{"+rest+`"0 0/5 * * * ?"}`)
}

func TestRetentionSparesTheNewestAndClonesAndThoseOfOtherClusters(t *testing.T) {
	n := startLone(t, t.TempDir())
	take := func(count string) string {
		n.want("PUT /x/_doc/1", `{}`)
		n.want("PUT /_slm/policy/s", `{"name":"s","schedule":"999d","repository":"r","retention":{"expire_after":"1d"}}`)
		name := n.want("POST /_slm/policy/s/_execute", "").Get("snapshot_name")
		n.await("/_slm/stats", "total_snapshots_taken="+count)
		return name
	}
	theirs := take("1")
	n.opts.Data = t.TempDir()
	n.restart(time.Minute)
	n.want("PUT /_snapshot/r", repository)
	expired := take("1")
	n.setClock(2 * time.Minute)
	newest := take("2")
	n.setClock(3 * time.Minute)
	n.want("PUT /_snapshot/r/"+expired+"/_clone/kept", `{"indices":"x"}`)

	n.want("POST /_slm/stop", "")
	n.setClock(30 * day)
	n.want("POST /_slm/_execute_retention", "")
	n.await("/_slm/stats", "retention_runs=1")
	n.want("GET /_snapshot/r/*", "", "total=3", "snapshots.0.snapshot="+theirs, "snapshots.1.snapshot="+newest, "snapshots.2.snapshot=kept")
}

func TestARestoredStreamAgesFromItsRestore(t *testing.T) {
	n := startLone(t, "")
	n.want("PUT /_ilm/policy/p", phases(`"hot":{"actions":{"rollover":{"max_docs":1}}},"delete":{"min_age":"2d","actions":{"delete":{}}}`))
	n.want("PUT /_index_template/t", `{"index_patterns":"s","data_stream":{},"template":{"settings":{"lifecycle.name":"p"}}}`)
	first := n.want("POST /s/_doc?refresh", `{"@timestamp":"2100-03-01"}`).Get("_index")
	n.awaitStep(first, "phase=hot", "step=complete")
	n.want("PUT /_snapshot/r/all?wait_for_completion", "")
	n.want("DELETE /_data_stream/s", "")

	n.setClock(30 * day)
	n.want("POST /_snapshot/r/all/_restore?wait_for_completion", `{"indices":"s"}`)
	n.awaitStep(first, "phase=hot", "step=complete", "lifecycle_date_millis="+millis(30*day))
	n.want("GET /s/_count", "", "count=1")
	n.setClock(32 * day)
	n.await("/"+first, "status=404")
}
