package indices_test

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith/internal/clustertest"
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/server"
	"github.com/shardsmith/shardsmith/server/servertest"
)

const streamTemplate = `PUT /_index_template/t {"index_patterns": "s*", "data_stream": {}, "_meta": {"by": "us"}, "template": {"settings": {"number_of_replicas": 0}}}`

var backingName = regexp.MustCompile(`#([a-z-]+)(\d)`)

// playStreams is play in which #s2 stands for the second index that the stream s has had, whatever the date.
func playStreams(t *testing.T, n *servertest.Node, script string) {
	t.Helper()
	names := map[string]string{}
	for line := range strings.Lines(strings.TrimSpace(script)) {
		play(t, n, backingName.ReplaceAllStringFunc(line, func(short string) string {
			if names[short] == "" {
				parts := backingName.FindStringSubmatch(short)
				names[short] = n.Must("GET", "/_resolve/index/.ds-"+parts[1]+"-2*-00000"+parts[2], "").Get("indices.0.name")
			}
			if names[short] == "" {
				t.Fatalf("there is no %s for %s", short, line)
			}
			return names[short]
		}))
	}
}

func TestAStreamIsMadeOfItsTemplate(t *testing.T) {
	playStreams(t, servertest.New(t), `
		GET /_data_stream => 200 data_streams=[]
		GET /_data_stream/s*?expand_wildcards=all => 200 data_streams=[]
		GET /_data_stream/s => 404 error.type=index_not_found_exception
		PUT /_data_stream/s => 400 error.type=illegal_argument_exception
		PUT /sold {"aliases": {"salias": {}}}
		`+streamTemplate+`
		GET /_index_template/t => 200 index_templates.0.index_template.data_stream.hidden=false
		PUT /s => 400 error.type=illegal_argument_exception
		PUT /_data_stream/sold => 400 error.type=illegal_state_exception
		PUT /_data_stream/salias => 400 error.type=illegal_state_exception
		PUT /_data_stream/sUpper => 400 error.type=invalid_index_name_exception
		PUT /_data_stream/s`+strings.Repeat("x", 250)+` => 400 error.type=invalid_index_name_exception
		PUT /_data_stream/s => 200 acknowledged=true
		PUT /_data_stream/s => 400 error.type=resource_already_exists_exception
		PUT /sold/_alias/s => 400 error.type=invalid_alias_name_exception
		PUT /other {"aliases": {"s": {}}} => 400 error.type=invalid_alias_name_exception
		GET /_data_stream/sold => 404
		GET /_data_stream/s => 200 data_streams.0.name=s data_streams.0.generation=1 data_streams.0.status=GREEN data_streams.0.template=t
		GET /_data_stream => 200 data_streams.0.indices.0.index_name=#s1 data_streams.0._meta.by=us data_streams.0.timestamp_field.name=@timestamp
		GET /s => 200 #s1.data_stream=s #s1.settings.index.hidden=true #s1.mappings.properties.@timestamp.type=date #s1.mappings._data_stream_timestamp.enabled=true
		HEAD /s => 200
		GET /_resolve/index/* => 200 data_streams.0.backing_indices.0=#s1 indices.0.name=sold indices.1=
		GET /_resolve/index/#s1 => 200 indices.0.data_stream=s
		GET /_cat/indices?format=json&s=index => 200 0.index=#s1
		GET /_cat/shards/s?format=json => 200 0.index=#s1
		DELETE /_index_template/t => 400
		PUT /_index_template/t {"index_patterns": "s*"} => 400
		PUT /_index_template/u {"index_patterns": "s", "priority": 1} => 400
		PUT /_index_template/u {"index_patterns": "u", "data_stream": {}, "template": {"mappings": {"properties": {"@timestamp": {"type": "keyword"}}}}} => 400
		PUT /_index_template/u {"index_patterns": "u", "data_stream": {}, "template": {"lifecycle": {"data_retention": "1d"}}} => 400
		PUT /_index_template/u {"index_patterns": "u", "data_stream": {"hidden": true}, "template": {"mappings": {"properties": {"@timestamp": {"type": "date_nanos"}}}}}
		POST /u/_doc?refresh {"@timestamp": "2020-01-01T00:00:00.001002Z"} => 201
		GET /_count => 200 count=0
		GET /u*/_count?expand_wildcards=all => 200 count=1
		GET /_data_stream => 200 data_streams.1=
		GET /_data_stream/u?verbose => 200 data_streams.0.hidden=true data_streams.0.maximum_timestamp=1577836800001
		DELETE /_data_stream/s,missing => 404
		DELETE /_data_stream/*
		GET /_resolve/index/*?expand_wildcards=all => 200 data_streams.0.name=u data_streams.1= indices.2=
		DELETE /_index_template/t`)
}

func TestAStreamTakesOnlyNewDocumentsWithATimestamp(t *testing.T) {
	n := servertest.New(t)
	playStreams(t, n, streamTemplate+`
		PUT /s/_create/1 {"@timestamp": 1, "n": 1} => 201 _seq_no=0
		PUT /s/_create/1 {"@timestamp": 1} => 409
		POST /s/_doc {"@timestamp": [2]} => 201 _index=#s1
		POST /s/_doc {} => 400 error.type=mapper_parsing_exception
		POST /s/_doc {"@timestamp": null} => 400
		POST /s/_doc {"@timestamp": []} => 400
		POST /s/_doc {"@timestamp": [[null]]} => 400
		POST /s/_doc {"@timestamp": [1, 2]} => 400
		POST /s/_doc {"@timestamp": ""} => 400
		POST /s/_doc {"@timestamp": {}} => 400
		POST /s/_doc?routing=r {"@timestamp": 1} => 400
		PUT /s/_doc/2 {"@timestamp": 1} => 400 error.type=illegal_argument_exception
		POST /s/_update/1 {"doc": {"n": 2}} => 400
		DELETE /s/_doc/1 => 400
		GET /s/_doc/1 => 400
		POST /#s1/_doc {"@timestamp": 1} => 400
		PUT /#s1/_doc/1 {"@timestamp": 1} => 400
		PUT /#s1/_doc/1?if_seq_no=0&if_primary_term=1 {"n": 2} => 400
		PUT /#s1/_doc/1?if_seq_no=0&if_primary_term=1 {"@timestamp": 1, "n": 2} => 200
		POST /#s1/_update/1 {"doc": {"n": 3}} => 200
		GET /#s1/_doc/1 => 200 _source.n=3
		DELETE /#s1/_doc/1 => 200
		PUT /s/_mapping {"_data_stream_timestamp": {"enabled": false}} => 400
		PUT /s/_mapping {"properties": {"@timestamp": {"type": "date", "ignore_malformed": true}}} => 400
		POST /plain/_doc?require_data_stream {} => 404
		HEAD /plain => 404
		POST /plain/_doc {} => 201
		POST /plain/_doc?require_data_stream {} => 404
		POST /second/_doc?require_data_stream {"@timestamp": 1} => 201
		PUT /_index_template/r {"index_patterns": "r", "data_stream": {"allow_custom_routing": true}}
		POST /r/_doc?routing=r {"@timestamp": 1} => 201`)
	r := n.Must("POST", "/s/_bulk", `{"create":{}}
{"@timestamp":1}
{"index":{}}
{"@timestamp":1}
{"create":{}}
{}
{"create":{"_index":"plain","require_data_stream":true}}
{}
{"create":{}}
{"@timestamp":1}
`)
	for path, want := range map[string]string{"0.create": "201", "1.index": "400", "2.create": "400", "3.create": "404", "4.create": "201"} {
		if r.Get("items."+path+".status") != want {
			t.Errorf("%s is not %s in %s", path, want, r.Body)
		}
	}
}

func TestAStreamRollsOverAndKeepsItsWriteIndex(t *testing.T) {
	playStreams(t, servertest.New(t), streamTemplate+`
		POST /s/_doc?refresh {"@timestamp": 5, "n": 1}
		POST /s/_rollover {"conditions": {"max_docs": 2}} => 200 rolled_over=false
		POST /s/_rollover?dry_run => 200 rolled_over=false old_index=#s1
		POST /s/_rollover/next => 400
		POST /s/_rollover {"settings": {"priority": 1}} => 400
		PUT /_index_template/t {"index_patterns": "s*", "data_stream": {}, "template": {"settings": {"number_of_shards": 2}}}
		POST /s/_rollover {"conditions": {"max_docs": 1}} => 200 rolled_over=true
		POST /s/_doc?refresh {"@timestamp": 3, "n": 2} => 201 _index=#s2
		GET /_data_stream/s => 200 data_streams.0.generation=2 data_streams.0.status=YELLOW
		GET /_data_stream/_stats => 200 data_stream_count=1 backing_indices=2 _shards.total=5 _shards.successful=3 data_streams.0.maximum_timestamp=5
		GET /s/_count => 200 count=2
		GET /_count => 200 count=2
		GET /s*,.ds-*/_count => 200 count=2
		GET /s*,-s/_count => 200 count=0
		GET /s*,-#s1/_count => 200 count=1
		PUT /s/_settings {"priority": 7}
		PUT /s/_mapping {"properties": {"a": {"type": "ip"}}}
		PUT /s/_mapping?write_index_only {"properties": {"b": {"type": "ip"}}}
		GET /s => 200 #s1.settings.index.priority=7 #s1.mappings.properties.a.type=ip #s1.mappings.properties.b= #s2.mappings.properties.b.type=ip
		POST /s/_update_by_query?refresh {"script": "ctx._source.n += 10"} => 200 updated=2
		POST /_reindex {"source": {"index": "s"}, "dest": {"index": "s", "op_type": "create"}} => 400
		POST /_reindex?refresh {"source": {"index": "s"}, "dest": {"index": "second", "op_type": "create"}} => 200 created=2
		POST /s/_delete_by_query?refresh&q=n:12 => 200 deleted=1
		DELETE /s => 400
		DELETE /* => 200
		DELETE /.ds-s-* => 400
		DELETE /#s2 => 400
		POST /_aliases {"actions": [{"remove_index": {"index": "#s2"}}]} => 400
		POST /_data_stream/_modify {"actions": [{"remove_backing_index": {"data_stream": "s", "index": "#s2"}}]} => 400
		POST /_data_stream/_modify {"actions": [{"add_backing_index": {"data_stream": "second", "index": "#s1"}}]} => 400
		POST /_data_stream/_modify {"actions": [{"remove_backing_index": {"data_stream": "s", "index": "#s1"}}]}
		GET /s/_count => 200 count=0
		POST /_data_stream/_modify {"actions": [{"add_backing_index": {"data_stream": "s", "index": "#s1"}}]}
		GET /s/_search => 200 hits.hits.0._index=#s1 hits.hits.0._source.n=11
		POST /#s1/_close
		GET /_data_stream/s/_stats => 200 backing_indices=2 data_streams.0.maximum_timestamp=0
		DELETE /#s1
		GET /_data_stream/s => 200 data_streams.0.indices.0.index_name=#s2 data_streams.0.indices.1=`)
}

func TestAnAliasFollowsItsStream(t *testing.T) {
	playStreams(t, servertest.New(t), `
		PUT /_index_template/t {"index_patterns": "s*", "data_stream": {}, "template": {"aliases": {"all-{index}": {}}}}
		POST /s/_doc {"@timestamp": 1, "n": 1}
		POST /all-s/_doc {"@timestamp": 1} => 400
		POST /s/_rollover
		PUT /s/_alias/a {"is_write_index": true, "filter": {"range": {"n": {"gt": 1}}}}
		PUT /#s1/_alias/b => 400
		PUT /s/_alias/b {"routing": "r"} => 400
		POST /a/_doc {"@timestamp": 1, "n": 2} => 201 _index=#s2
		PUT /a/_doc/1 {"@timestamp": 1} => 400
		POST /a/_rollover => 200 old_index=#s2
		POST /a/_doc {"@timestamp": 1, "n": 3} => 201 _index=#s3
		POST /a/_refresh
		GET /a/_count => 200 count=2
		GET /all-s/_count => 200 count=3
		GET /_alias/a => 200 s.aliases.a.is_write_index=true #s1= #s3=
		GET /_cat/aliases/a?format=json => 200 0.index=s 1=
		DELETE /s/_alias/all-s
		POST /s/_rollover
		HEAD /all-s => 404
		DELETE /_data_stream/s
		HEAD /a => 404`)
}

func TestLogsNeedNoTemplate(t *testing.T) {
	playStreams(t, servertest.New(t), `
		PUT /_component_template/logs@custom {"template": {"mappings": {"properties": {"n": {"type": "long"}}}}}
		POST /logs-generic-default/_doc?refresh {"@timestamp": 1, "message": "Some words", "host": "a b", "n": "many"} => 201
		POST /logs-generic-default/_doc {"@timestamp": "soon"} => 400
		GET /logs-*/_search?q=message:words => 200 hits.hits.0._ignored.0=n
		POST /logs-generic-default/_rollover => 200 rolled_over=true
		GET /_data_stream => 200 data_streams.0.template=logs data_streams.0.generation=2
		PUT /logs-2020-01
		PUT /logs-2020-02/_doc/1 {} => 201 _index=logs-2020-02
		PUT /_template/own {"index_patterns": "logs-*"}
		POST /logs-2020-03/_doc {} => 201 _index=logs-2020-03`)
	play(t, servertest.Start(t, server.Options{Profile: "opensearch"}), `POST /logs-a-b/_doc {} => 201 _index=logs-a-b`)
}

func TestASnapshotLosesNothingOfAStream(t *testing.T) {
	const restore = "POST /_snapshot/r/all/_restore?wait_for_completion "
	script := streamTemplate + `
		PUT /_snapshot/r {"type": "fs", "settings": {"location": "r"}}
		POST /s/_doc {"@timestamp": 1}
		PUT /s/_alias/a {"filter": {"term": {"@timestamp": 1}}}
		POST /s/_rollover
		POST /s/_doc {"@timestamp": 2}
		PUT /plain/_doc/1 {}
		PUT /plain/_block/read
		POST /#s1/_close
		PUT /_snapshot/r/all?wait_for_completion {"indices": "*,-.*"} => 200 snapshot.data_streams=["s"] snapshot.indices.2=plain
		POST /#s1/_open
		PUT /s/_alias/a {"is_write_index": true}
		POST /a/_doc?refresh {"@timestamp": 3}
		GET /a/_count => 200 count=1
		POST /s/_close
		` + restore + `{"indices": "*,-.*,-plain", "rename_pattern": "^s$", "rename_replacement": "second", "include_aliases": false}
		GET /second/_count => 200 count=2
		POST /s/_open
		GET /s/_count => 200 count=3
		PUT /_index_template/n {"index_patterns": "new", "data_stream": {}}
		PUT /_data_stream/new
		` + restore + `{"indices": "-*", "include_global_state": true} => 500 error.type=snapshot_restore_exception
		POST /new/_rollover`
	playStreams(t, servertest.Start(t, server.Options{Data: t.TempDir(), RepoRoots: []string{t.TempDir()}}), script)
	playStreams(t, servertest.Start(t, server.Options{RepoRoots: []string{t.TempDir()}}), script)
	playStreams(t, clustertest.Start(t, server.Options{RepoRoots: []string{t.TempDir()}}).Nodes["b"], script)
}

func TestAStreamOutlastsARestartAndComesBackFromASnapshot(t *testing.T) {
	opts := server.Options{Data: t.TempDir(), RepoRoots: []string{t.TempDir()}}
	n := servertest.Start(t, opts)
	play(t, n, streamTemplate+`
		POST /s/_doc {"@timestamp": 1}
		PUT /s/_alias/a {"is_write_index": true}
		POST /s/_rollover
		POST /s/_doc {"@timestamp": 2}
		PUT /plain`)
	expect.Success(t, n.Close())
	const restore = "POST /_snapshot/r/all/_restore?wait_for_completion "
	playStreams(t, servertest.Start(t, opts), `
		PUT /_snapshot/r {"type": "fs", "settings": {"location": "r"}}
		PUT /_snapshot/r/all?wait_for_completion => 200 snapshot.data_streams=["s"]
		PUT /_snapshot/r/part?wait_for_completion {"indices": "#s2"} => 200 snapshot.data_streams=[]
		PUT /_snapshot/r/all/_clone/clone {"indices": "s"}
		GET /_snapshot/r/clone => 200 snapshots.0.data_streams=["s"] snapshots.0.indices.1=#s2 snapshots.0.indices.2=
		`+restore+`{"indices": "s"} => 500
		`+restore+`{"indices": "s", "rename_pattern": "^s", "rename_replacement": "second", "include_aliases": false}
		GET /_data_stream/second => 200 data_streams.0.indices.1.index_name=#second2
		GET /second/_count => 200 count=2
		DELETE /#s1
		`+restore+`{"indices": "#s1"}
		GET /a/_count => 200 count=1
		DELETE /#s1
		POST /s/_rollover
		POST /s/_close
		`+restore+`{"indices": "s"}
		POST /s/_open
		POST /a/_doc?refresh {"@timestamp": 3} => 201 _index=#s3
		GET /a/_count => 200 count=3
		DELETE /_data_stream/s
		DELETE /plain
		`+restore+`{"indices": "*,-s"} => 200 snapshot.indices=["plain"]
		`+restore+`{"indices": "s*"}
		POST /a/_doc?refresh {"@timestamp": 3} => 201 _index=#s2
		POST /s/_doc {} => 400
		GET /s/_count => 200 count=3
		POST /s/_rollover => 200 old_index=#s2`)
}

func TestAStreamLosesNothingWhileNodesRollItOver(t *testing.T) {
	c := clustertest.Start(t, server.Options{RepoRoots: []string{t.TempDir()}})
	play(t, c.Nodes["a"], streamTemplate)
	const writes = 6
	var group sync.WaitGroup
	for _, n := range c.Nodes {
		group.Go(func() {
			for i := range writes {
				play(t, n, fmt.Sprintf(`POST /s/_doc {"@timestamp": %d} => 201`, i))
				if i == writes/2 {
					play(t, n, "POST /s/_rollover => 200 rolled_over=true")
				}
			}
		})
	}
	group.Wait()
	play(t, c.Nodes["b"], `
		PUT /_snapshot/r {"type": "fs", "settings": {"location": "r"}}
		PUT /_snapshot/r/all?wait_for_completion => 200 snapshot.data_streams=["s"]
		DELETE /_data_stream/s
		POST /_snapshot/r/all/_restore?wait_for_completion`)
	c.Await("b", "3", "green")
	play(t, c.Nodes["b"], `
		GET /s/_count => 200 count=`+strconv.Itoa(writes*len(c.Nodes))+`
		GET /_data_stream/s => 200 data_streams.0.generation=4 data_streams.0.status=GREEN
		GET /_data_stream/s/_stats => 200 _shards.successful=4 data_streams.0.maximum_timestamp=5`)
	overtakeAWrite(t, c.Nodes["b"])
}

// overtakeAWrite has a write to the stream s wait for copies, while its index rolls over and is blocked.
func overtakeAWrite(t *testing.T, n *servertest.Node) {
	old := n.Must("GET", "/_data_stream/s", "").Get("data_streams.0.indices.3.index_name")
	play(t, n, `
		PUT /mark {"settings": {"number_of_replicas": 0}}
		PUT /`+old+`/_settings {"number_of_replicas": 3}`)
	answer := make(chan servertest.Response, 1)
	go func() {
		answer <- n.Do("POST", "/s/_bulk?wait_for_active_shards=all&timeout=10m",
			`{"create": {}}`+"\n"+`{"@timestamp": 9}`+"\n"+`{"index": {"_index": "mark", "_id": "1"}}`+"\n{}\n")
	}()
	for n.Do("GET", "/mark/_doc/1", "").Status != 200 && len(answer) == 0 {
		time.Sleep(5 * time.Millisecond)
	}
	play(t, n, `
		POST /s/_rollover
		PUT /`+old+`/_block/write
		PUT /`+old+`/_settings {"number_of_replicas": 0}`)
	if r := <-answer; r.Get("errors") != "false" || r.Get("items.0.create._index") == old {
		t.Errorf("the write has not followed the rollover: %s", r.Body)
	}
}
