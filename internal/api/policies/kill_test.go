package policies_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/parallel"
)

const (
	everyPhase = `{"policy":{"phases":{
		"hot":{"actions":{"set_priority":{"priority":100},"rollover":{"max_age":"1d","min_docs":20}}},
		"warm":{"min_age":"1h","actions":{"readonly":{},"allocate":{"exclude":{"box":"hot"}},"forcemerge":{"max_num_segments":1}}},
		"cold":{"min_age":"2h","actions":{"set_priority":{"priority":0},"allocate":{"number_of_replicas":0,"require":{"box":"cold"}}}},
		"delete":{"min_age":"3h","actions":{"wait_for_snapshot":{"policy":"s"},"delete":{}}}}}}`
	everyStep = "new/complete hot/set_priority hot/check-rollover-ready hot/complete " +
		"warm/readonly warm/allocate warm/check-allocation warm/forcemerge warm/complete " +
		"cold/set_priority cold/allocate cold/check-allocation cold/complete delete/wait-for-snapshot delete/delete"
)

// traps returns the places for a kill: before and after each step of the index a-1 counts, and around its snapshot.
func traps() []string {
	all := []string{"snapshot is about to begin", "snapshot has begun", "snapshot has been taken"}
	for step := range strings.FieldsSeq(everyStep) {
		place := `" index=a-1 phase=` + strings.Replace(step, "/", " step=", 1) + "\n"
		all = append(all, "is about to count"+place, "has taken a lifecycle step"+place)
	}
	return all
}

func TestAnIndexPassesEveryPhaseWhileNodesAreKilled(t *testing.T) {
	if os.Getenv("TEST_FULL") == "" {
		t.Parallel()
		passEveryPhase(startProcesses(t, slices.DeleteFunc(traps(), func(trap string) bool {
			return !strings.HasPrefix(trap, "is about") || !strings.Contains(trap, "check-rollover-ready")
		}), "hot"))
		return
	}
	for name, boxes := range map[string][]string{"cluster": {"hot", "warm", "cold"}, "lone": {"hot"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			passEveryPhase(startProcesses(t, traps(), boxes...))
		})
	}
}

func passEveryPhase(p *processes) {
	p.want("PUT /_cluster/settings", quickPolls)
	p.want("PUT /_snapshot/r", repository)
	p.want("PUT /_ilm/policy/p", everyPhase)
	p.want("PUT /_slm/policy/s", `{"name":"s","schedule":"4h","repository":"r","config":{"indices":"a-*"}}`)
	p.want("PUT /_index_template/t", `{"index_patterns":"a-*","template":{"mappings":{"dynamic":false},
		"settings":{"number_of_shards":2,"refresh_interval":"50ms","lifecycle":{"name":"p","rollover_alias":"a"}}}}`)
	p.do("PUT", "/a-1", `{"aliases":{"a":{"is_write_index":true}}}`) // whose answer may die with its node
	acknowledged, stop := p.load()
	defer stop()
	waitsAt := func(elapsed time.Duration, phase, step string) {
		p.t.Helper()
		p.setClock(elapsed)
		p.awaitStep("a-1", "phase="+phase, "step="+step)
		p.settle()
		p.awaitAll("a-1", acknowledged("a-1"))
		p.awaitStep("a-1", "phase="+phase, "step="+step, "phase_time_millis="+millis(elapsed.Truncate(time.Hour)))
	}
	clustered := len(p.urls) > 1

	waitsAt(0, "hot", "complete")
	waitsAt(time.Hour-time.Millisecond, "hot", "complete")
	waitsAt(time.Hour, "warm", "complete")
	p.want("POST /a-1/_doc", `{}`, "status=403")
	if clustered {
		p.await("/_cat/shards/a-1?format=json&h=node,segments.count&s=node", `0={"node":"cold","segments.count":"1"}`, "1.node=cold", "2.node=warm", `3={"node":"warm","segments.count":"1"}`, "4=")
	}
	waitsAt(2*time.Hour-time.Millisecond, "warm", "complete")
	waitsAt(2*time.Hour, "cold", "complete")
	if clustered {
		p.await("/_cat/shards/a-1?format=json", "0.node=cold", "1.node=cold", "2=")
	}
	waitsAt(3*time.Hour-time.Millisecond, "cold", "complete")
	waitsAt(3*time.Hour, "delete", "wait-for-snapshot")
	p.setClock(4 * time.Hour)
	p.await("/a-1", "status=404")
	p.awaitTraps()
	stop()

	p.await("/_cluster/health", fmt.Sprint("number_of_nodes=", len(p.urls)))
	p.awaitAll("a-000002", acknowledged("a-000002"))
	p.await("/_cat/indices?format=json", "0.index=a-000002", "1=")
	p.await("/_slm/stats", "total_snapshots_taken=1", "total_snapshots_failed=0")
	name := p.want("GET /_snapshot/r/*", "", "total=1", "snapshots.0.state=SUCCESS").Get("snapshots.0.snapshot")
	p.do("POST", "/_snapshot/r/"+name+"/_restore", `{"indices":"a-1","include_aliases":false,"ignore_index_settings":"index.lifecycle.*,index.routing.*"}`)
	p.awaitAll("a-1", acknowledged("a-1"))
}

// load writes to the alias through all nodes, until it is stopped. It keeps the ids that each index has acknowledged.
func (p *processes) load() (acknowledged func(index string) []string, stop func()) {
	var mu sync.Mutex
	var writers sync.WaitGroup
	ids := map[string][]string{}
	ctx, cancel := context.WithCancel(p.t.Context())
	for node, url := range p.urls {
		writers.Go(func() {
			for n := 0; parallel.Sleep(ctx, 10*time.Millisecond) == nil; n++ {
				id := fmt.Sprint(node, "-", n)
				if r := send("PUT", url+"/a/_doc/"+id+"?require_alias=true", `{"n":1}`); r.Status/100 == 2 {
					mu.Lock()
					ids[r.Get("_index")] = append(ids[r.Get("_index")], id)
					mu.Unlock()
				}
			}
		})
	}
	return func(index string) []string {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(ids[index])
	}, func() { cancel(); writers.Wait() }
}

// awaitAll waits until a search of an index finds all of some ids.
func (p *processes) awaitAll(index string, ids []string) {
	p.t.Helper()
	for some := range slices.Chunk(ids, 10_000) {
		query, err := json.Marshal(some)
		expect.Success(p.t, err)
		eventually(p.t, func() string {
			return differs(p.do("POST", "/"+index+"/_count", `{"query":{"ids":{"values":`+string(query)+`}}}`), []string{fmt.Sprint("count=", len(some))})
		})
	}
}
