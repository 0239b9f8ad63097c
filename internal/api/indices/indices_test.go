package indices_test

import (
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/shardsmith/shardsmith/server"
	"github.com/shardsmith/shardsmith/server/servertest"
)

// play sends each line's request, "METHOD PATH BODY", and compares the answer with what follows " => ": a status, and
// any number of PATH=VALUE. A line without that must succeed.
func play(t *testing.T, n *servertest.Node, script string) {
	t.Helper()
	for line := range strings.Lines(strings.TrimSpace(script)) {
		line = strings.TrimSpace(line)
		request, expected, _ := strings.Cut(line, " => ")
		parts := strings.SplitN(request+" ", " ", 3)
		if expected == "" {
			n.Must(parts[0], parts[1], strings.TrimSpace(parts[2]))
			continue
		}
		response, wants := n.Do(parts[0], parts[1], strings.TrimSpace(parts[2])), strings.Fields(expected)
		right := strconv.Itoa(response.Status) == wants[0]
		for _, want := range wants[1:] {
			path, value, _ := strings.Cut(want, "=")
			right = right && response.Get(path) == value
		}
		if !right {
			t.Errorf("%s\ngot %d %s", line, response.Status, response.Body)
		}
	}
}

func TestCreate(t *testing.T) {
	play(t, servertest.New(t), `
		PUT /a {"aliases": {"one": {"is_write_index": true}}} => 200 index=a shards_acknowledged=true
		PUT /a => 400 error.type=resource_already_exists_exception error.index=a
		PUT /one => 400 error.type=invalid_index_name_exception
		PUT /Upper => 400 error.type=invalid_index_name_exception
		PUT /..%2Fb => 400 error.type=invalid_index_name_exception
		PUT /%3C..%2F%7Bnow%7D%3E => 400 error.type=invalid_index_name_exception
		PUT /b {"aliases": {"a": {}}} => 400 error.type=invalid_alias_name_exception
		PUT /b {"aliases": {"b": {}}} => 400 error.type=invalid_alias_name_exception
		PUT /b {"aliases": {"one": {"is_write_index": true}}} => 400 error.type=illegal_state_exception
		PUT /b {"aliases": {"f": {"filter": {"colour": {}}}}} => 400 error.type=illegal_argument_exception
		PUT /b {"mappings": {"properties": {"f": {"type": "colour"}}}} => 400 error.type=mapper_parsing_exception
		PUT /b {"mappings": {"_doc": {}}} => 400
		PUT /b {"settings": {"colour": 1}} => 400 error.type=illegal_argument_exception
		PUT /b {"b": {"settings": {}}} => 400
		PUT /b?wait_for_active_shards=3 => 400
		HEAD /b => 404
		PUT /b?wait_for_active_shards=all => 200 shards_acknowledged=false
		PUT /%3Cc-%7B2020.01.01%7C%7C%2B1d%7D%3E => 200 index=c-2020.01.02
		GET /c-*?features=settings => 200 c-2020.01.02.settings.index.provided_name=<c-{2020.01.01||+1d}>`)
}

func TestClusterSettingsGuardIndices(t *testing.T) {
	play(t, servertest.New(t), `
		PUT /_cluster/settings {"transient": {"cluster.max_shards_per_node": 3, "action": {"auto_create_index": "-nob*,+n*", "destructive_requires_name": true}}}
		PUT /a {"settings": {"number_of_shards": 2}}
		PUT /b {"settings": {"number_of_shards": 2}} => 400 error.type=validation_exception
		POST /a/_close
		PUT /b {"settings": {"number_of_shards": 2}}
		POST /a/_open => 400 error.type=validation_exception
		POST /nobody/_doc {} => 404
		POST /other/_doc {} => 404
		POST /new/_doc {} => 201
		DELETE /* => 400
		POST /_all/_close => 400
		DELETE /a,b,new`)
}

func TestBlocks(t *testing.T) {
	play(t, servertest.New(t), `
		PUT /a/_doc/1 {}
		PUT /a/_block/colour => 400
		PUT /a/_block/read => 200 indices.0.blocked=true
		GET /a/_doc/1 => 403 error.type=cluster_block_exception
		GET /a/_search => 403
		PUT /a/_doc/2 {}
		PUT /a/_block/read_only
		PUT /a/_doc/3 {} => 403
		PUT /a/_mapping {"dynamic": false} => 403
		PUT /a/_alias/b => 403
		PUT /a/_settings {"refresh_interval": "5s"} => 403
		POST /a/_close => 403
		DELETE /a => 403
		PUT /a/_block/metadata
		GET /a => 403
		PUT /a/_settings {"blocks.*": null, "blocks.read_only_allow_delete": true}
		GET /a/_doc/1
		PUT /a/_doc/3 {} => 429
		DELETE /a`)
}

func TestChangesTakeEffectAndLast(t *testing.T) {
	opts := server.Options{Data: t.TempDir()}
	n := servertest.Start(t, opts)
	play(t, n, `
		PUT /a {"mappings": {"dynamic": false, "properties": {"t": {"type": "text"}}}}
		PUT /a/_doc/1 {"t": "Red fox", "n": "many"}
		PUT /a/_mapping {"properties": {"t": {"type": "text", "fields": {"raw": {"type": "keyword"}}}, "n": {"type": "long"}}}
		PUT /a/_mapping {"properties": {"n": {"type": "ip"}}} => 400 error.type=illegal_argument_exception
		PUT /a/_doc/2 {"t": "Red fox", "n": 1}
		POST /a/_refresh => 200 _shards={"total":2,"successful":1,"failed":0}
		POST /a/_forcemerge?max_num_segments=1 => 200 _shards.successful=1
		POST /a/_cache/clear => 200 _shards.successful=1
		PUT /a/_settings {"max_result_window": 5}
		GET /a/_search?size=6 => 400
		PUT /a/_settings {"analysis.analyzer.whole.tokenizer": "keyword"} => 400
		POST /a/_close
		POST /a/_refresh => 400 error.type=index_closed_exception
		PUT /a/_settings {"number_of_shards": 2} => 400
		PUT /a/_settings {"analysis.analyzer.whole.tokenizer": "keyword"}
		POST /a/_open
		PUT /a/_mapping {"properties": {"w": {"type": "text", "analyzer": "whole"}}}
		PUT /a/_doc/3?refresh {"w": "Red fox"}
		PUT /a/_alias/foxes {"filter": {"match": {"t": "fox"}}}
		PUT /a/_block/read_only`)
	if err := n.Close(); err != nil {
		t.Fatal(err)
	}
	play(t, servertest.Start(t, opts), `
		GET /foxes/_count => 200 count=2
		GET /a/_count {"query": {"term": {"t.raw": "Red fox"}}} => 200 count=1
		GET /a/_count {"query": {"term": {"w": "Red fox"}}} => 200 count=1
		GET /a/_mapping/field/t.*,_id => 200 a.mappings.t.raw.mapping.raw.type=keyword a.mappings._id.full_name=_id
		GET /a/_settings/index.max_res*?include_defaults => 200 a.settings={"index":{"max_result_window":"5"}} a.defaults.index.max_rescore_window=5
		GET /a/_settings/nothing => 200 a=
		DELETE /a => 403`)
}

func TestAliases(t *testing.T) {
	play(t, servertest.New(t), `
		PUT /a {"mappings": {"properties": {"n": {"type": "long"}}}}
		PUT /b
		PUT /a/_alias/x {"filter": {"term": {"n": "many"}}} => 400
		POST /_aliases {"actions": [{"add": {"index": "a", "alias": "x"}}, {"add": {"index": "missing", "alias": "x"}}]} => 404
		POST /_aliases {"actions": [{"add": {"index": "a", "alias": "x"}}, {"remove": {"index": "b", "alias": "y", "must_exist": true}}]} => 404
		POST /_aliases {"actions": [{"remove_index": {"index": "b"}}, {"add": {"index": "b", "alias": "x"}}]} => 404
		POST /_aliases {"actions": [{"add": {"index": "a", "alias": "x", "is_hidden": true}}, {"add": {"index": "b", "alias": "x"}}]} => 400
		POST /_aliases {"actions": [{"add": {"index": "a"}}]} => 400
		POST /_aliases {"actions": [{"remove": {"index": "a", "alias": "x", "routing": "1"}}]} => 400
		GET /_alias => 200 a.aliases={} b.aliases={}
		POST /_aliases {"actions": [{"remove": {"index": "a", "alias": "x"}}]} => 404 error.type=aliases_not_found_exception
		POST /_aliases {"actions": [{"remove": {"index": "a", "alias": "x", "must_exist": false}}]}
		PUT /a,b/_alias/x
		POST /x/_doc {} => 400
		PUT /b/_alias/x {"is_write_index": true}
		POST /x/_doc {} => 201 _index=b
		PUT /x/_mapping?write_index_only {"properties": {"k": {"type": "keyword"}}}
		GET /x/_mapping => 200 a.mappings.properties.k= b.mappings.properties.k.type=keyword
		POST /_aliases {"actions": [{"add": {"index": "a", "alias": "x", "is_write_index": true}}, {"add": {"index": "b", "alias": "x"}}]}
		POST /x/_doc {} => 201 _index=a
		PUT /a/_alias/big {"filter": {"term": {"n": 9007199254740993}}}
		GET /_alias/big => 200 a.aliases.big.filter.term.n=9007199254740993
		PUT /a/_alias/listed {"filter": {"terms": {"n": {"index": "b", "id": "list", "path": "ns"}}}, "is_hidden": true}
		PUT /b/_doc/list {"ns": [7]}
		POST /a/_doc?refresh {"n": 7}
		GET /listed/_count => 200 count=1
		PUT /a/_alias/s {"filter": {"script": {"script": {"id": "missing"}}}} => 400
		PUT /b/_settings {"hidden": true}
		GET /_resolve/index/*,-big => 200 indices.0.name=a indices.1= aliases.0.indices=["a","b"]
		GET /_resolve/index/b => 200 indices.0.attributes=["hidden","open"]`)
}

func TestNoSearchSeesHalfASwap(t *testing.T) {
	n := servertest.New(t)
	play(t, n, `
		PUT /v0/_doc/1?refresh {}
		PUT /v1/_doc/1?refresh {}
		PUT /v0/_alias/live`)
	var searches sync.WaitGroup
	searches.Go(func() {
		for range 200 {
			if response := n.Do("GET", "/live/_count", ""); response.Get("count") != "1" {
				t.Errorf("got %s", response.Body)
			}
		}
	})
	for i := range 100 {
		n.Must("POST", "/_aliases", `{"actions": [{"remove": {"index": "v*", "alias": "live"}}, {"add": {"index": "v`+strconv.Itoa(i%2)+`", "alias": "live"}}]}`)
	}
	searches.Wait()
}

func TestNoWriteEndsAfterItsBlock(t *testing.T) {
	n := servertest.New(t)
	bulk := strings.Repeat(`{"index": {}}`+"\n"+`{"t": "some words to analyse"}`+"\n", 2000)
	n.Must("POST", "/a/_bulk", bulk)
	started := make(chan struct{}, 1)
	var writers sync.WaitGroup
	for range 4 {
		writers.Go(func() {
			for strings.Contains(n.Do("POST", "/a/_bulk?filter_path=errors", bulk).Body, "false") {
				select {
				case started <- struct{}{}:
				default:
				}
			}
		})
	}
	count := func() string {
		n.Must("POST", "/a/_refresh", "")
		return n.Must("GET", "/a/_count", "").Get("count")
	}
	<-started
	n.Must("PUT", "/a/_block/write", "")
	blocked := count()
	if writers.Wait(); count() != blocked {
		t.Errorf("%s documents became %s", blocked, count())
	}
}

func TestRulesForAllocationAreObeyed(t *testing.T) {
	play(t, servertest.Start(t, server.Options{Name: "one", Attributes: map[string]string{"box": "hot"}}), `
		PUT /a {"settings": {"routing.allocation": {"require": {"box": "h*", "_name": "one"}, "exclude.rack": "*"}}}
		PUT /b {"settings": {"routing.allocation.include": {"box": ["warm", "hot"], "rack": "1", "_tier_preference": "data_content"}}}
		PUT /c {"settings": {"routing.allocation.require.box": "hot,cold"}} => 400
		PUT /c {"settings": {"routing.allocation.include.rack": "*"}} => 400
		PUT /c {"settings": {"routing.allocation.exclude._ip": "127.*"}} => 400
		PUT /c {"settings": {"routing.allocation.enable": "none"}} => 400
		PUT /c {"settings": {"number_of_shards": 2, "routing.allocation.total_shards_per_node": 1}} => 400
		PUT /_cluster/settings {"transient": {"cluster.routing.allocation.enable": "none"}}
		PUT /c/_doc/1 {} => 503
		PUT /a/_doc/1 {}
		PUT /d {"settings": {"routing.allocation.enable": "all"}}
		PUT /_cluster/settings {"transient": {"cluster.routing.allocation.enable": "primaries"}}
		PUT /c/_doc/1 {}`)
}

func TestReplicasAreLimited(t *testing.T) {
	play(t, servertest.New(t), `
		PUT /a {"settings": {"number_of_replicas": 2000000000}} => 400
		PUT /_template/t {"index_patterns": "t", "settings": {"number_of_replicas": 129}} => 400
		PUT /a {"settings": {"number_of_replicas": 128}}
		PUT /a/_settings {"auto_expand_replicas": "2000000000-all"} => 400
		GET /_cluster/health => 200 unassigned_shards=128`)
}
