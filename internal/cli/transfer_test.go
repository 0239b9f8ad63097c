package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/cluster"
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/load"
	"github.com/shardsmith/shardsmith/server"
	"github.com/shardsmith/shardsmith/server/servertest"
)

// remote is the cluster of a test of load and export, whose indices are named t-*.
type remote struct {
	*testing.T
	url    string
	client *cluster.Client
}

// transferTests run against our node, and with the tag "servers" against real ones.
var transferTests = map[string]func(remote){
	"load agrees with build":        loadAgreesWithBuild,
	"load types as build does":      loadTypesAsBuildDoes,
	"load guards numbers":           loadGuardsNumbers,
	"load notes repeated rows":      loadNotesRepeatedRows,
	"load doubts a dump's index":    loadDoubtsADumpsIndex,
	"export is recent and verbatim": exportIsRecentAndVerbatim,
	"load overwrites":               loadOverwrites,
	"rejects load again":            rejectsLoadAgain,
	"settings come back":            settingsComeBack,
	"tasks add nothing":             tasksAddNothing,
	"export survives a round trip":  exportSurvives,
	"export in splits and by query": exportInSplits,
}

func runTransferTests(t *testing.T, url string) {
	client, err := cluster.New(cluster.Options{URL: url})
	expect.Success(t, err)
	defer client.Close()
	for name, test := range transferTests {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			r := remote{t, url, client}
			defer func() {
				indices, _ := client.Indices(t.Context(), "t-*")
				for index := range indices {
					r.do("DELETE", "/"+index, "")
				}
			}()
			test(r)
		})
	}
}

func TestLoadAndExport(t *testing.T) { runTransferTests(t, servertest.New(t).URL()) }

func (r remote) do(method, path, body string) string {
	r.Helper()
	reply, err := r.client.Raw(r.Context(), method, path, cluster.JSON, []byte(body), nil)
	expect.Success(r, err)
	return string(reply)
}

func (r remote) load(stdin string, args ...string) outcome {
	return run(r.T, stdin, append([]string{"load", "--to", r.url}, args...)...)
}

func (r remote) export(index string, args ...string) []string {
	r.Helper()
	return exported(r.T, "", append(args, "--from", r.url, "--index", index)...)
}

// exported returns the sorted lines of an export.
func exported(t *testing.T, stdin string, args ...string) []string {
	t.Helper()
	o := run(t, stdin, append([]string{"export"}, args...)...)
	if o.status != success {
		t.Fatalf("%v: %s", args, o.stderr)
	}
	return slices.Sorted(strings.Lines(o.stdout))
}

func (r remote) same(got, want []string) {
	r.Helper()
	if !slices.Equal(got, want) {
		r.Errorf("got\n%.3000s\nwant\n%.3000s", strings.Join(got, ""), strings.Join(want, ""))
	}
}

func (r remote) counts(o outcome, want load.Counts) {
	r.Helper()
	var got load.Result
	if err := json.Unmarshal([]byte(o.stdout), &got); err != nil || got.Counts != want || got.Unconfirmed != 0 {
		r.Errorf("got %+v, want %+v", o, want)
	}
}

// expectSettings checks an index's replicas, refresh interval and number of aliases.
func (r remote) expectSettings(index, want string) {
	r.Helper()
	indices, err := r.client.Indices(r.Context(), index)
	expect.Success(r, err)
	x := indices[index]
	if got := fmt.Sprint(x.Setting("index.number_of_replicas"), " ", cmp.Or(x.Setting("index.refresh_interval"), "default"), " ", len(x.Aliases)); got != want {
		r.Errorf("%s has %q, not %q", index, got, want)
	}
}

func loadAgreesWithBuild(r remote) {
	chance := rand.New(rand.NewPCG(1, 2))
	var records strings.Builder
	for i := range 400 {
		id := chance.IntN(40)
		fmt.Fprintf(&records, `{"n":%d,"tenant":"t%d","_index":"t-%d"`, i, id%7, chance.IntN(2))
		switch chance.IntN(8) {
		case 0:
			records.WriteString(`,"_type":"old"`)
		case 1:
			fmt.Fprintf(&records, `,"_id":"%d"`, id)
		case 2, 3:
			fmt.Fprintf(&records, `,"_id":"%d","_version":%d`, id, chance.IntN(3))
		default:
			fmt.Fprintf(&records, `,"_id":"d%d","_version":"2020-01-01T00:00:00.00%d00%dZ"`, id, chance.IntN(2), chance.IntN(3))
		}
		records.WriteString("}\n")
	}
	write(r.T, "in.ndjson", records.String()+`{"_index":"t-0","_id":"d1","tenant":"t1","n":"bad","_version":"2030-01-01"}`)
	write(r.T, "config.json", `{"mappings":{"properties":{"n":{"type":"long"}}}}`)
	flags := strings.Fields("in.ndjson --config config.json --shards 3 --max-errors 1 --routing-field tenant --routing-strategy spread --shards-per-key 2")
	built := decode[load.Counts](r.T, run(r.T, "", append([]string{"build"}, flags...)...))
	want := exported(r.T, "", "--index", "t-*")
	flags = append(flags, "--batch-size", "23", "--requests", "3")
	got := decode[load.Result](r.T, r.load("", flags...))
	if got.Read != 401 || got.Rejected != 1 || got.Indexed+got.Superseded != 400 || got.Superseded+got.Replaced != built.Superseded || len(got.Indices) != 2 {
		r.Errorf("loaded %+v, but built %+v", got, built)
	}
	r.same(r.export("t-*"), want)
	decode[load.Result](r.T, r.load("", flags...))
	r.same(r.export("t-*"), want)
}

func loadOverwrites(r remote) {
	r.do("PUT", "/t-x", `{"settings":{"refresh_interval":"9s"},"mappings":{"properties":{"zip":{"type":"keyword"}}}}`)
	r.do("PUT", "/t-x/_doc/a?version=7&version_type=external", `{}`)
	r.do("PUT", "/t-x/_doc/b?version=7&version_type=external", `{}`)
	r.do("DELETE", "/t-x/_doc/b", "")
	write(r.T, "t-x.csv", "id,zip\na,1\nb,2\na,3\n")
	r.counts(r.load("", "t-x.csv", "--id-field", "id"), load.Counts{Read: 3, Indexed: 3, Replaced: 2})
	r.same(r.export("t-x"), []string{
		`{"_id":"a","_version":7,"_source":{"id":"a","zip":"3"}}` + "\n", `{"_id":"b","_version":8,"_source":{"id":"b","zip":"2"}}` + "\n",
	})
	r.counts(r.load(`{"_id":"a","_version":6}`, "--index", "t-x", "-"), load.Counts{Read: 1, Superseded: 1})
	r.expectSettings("t-x", "1 9s 0")
}

func rejectsLoadAgain(r remote) {
	write(r.T, "config.json", `{"mappings":{"properties":{"n":{"type":"long"}}}}`)
	const records = `{"_id":"a","n":1}
{"_id":"b","_index":"t-y","_routing":"r","_version":4,"n":"bad"}
{"_id":"c","n":bad}
{"_id":"d","_index":"t-Bad"}
`
	o := r.load(records, "--index", "t-x", "--config", "config.json", "--rejects", "rejects.ndjson", "-")
	o.mustFail(r.T, failure, "3 of 4 records were rejected", ":2: ", "rejects.ndjson")
	r.counts(o, load.Counts{Read: 4, Indexed: 1, Rejected: 3})
	rejects, err := os.ReadFile("rejects.ndjson")
	expect.Success(r, err)
	mended := strings.NewReplacer(`"bad"`, "2", "bad", "3", "Bad", "x").Replace(string(rejects))
	r.counts(r.load(mended, "--index", "t-x", "-"), load.Counts{Read: 3, Indexed: 3})
	r.same(r.export("t-y"), []string{`{"_id":"b","_routing":"r","_version":4,"_source":{"n":2}}` + "\n"})

	r.load(records, "--index", "t-x", "--max-errors", "0", "-").mustFail(r.T, failure, "more than 0 bad records")
	r.do("PUT", "/t-x/_settings", `{"blocks.write":true}`)
	r.load("{}", "--index", "t-x", "--max-errors", "-1", "-").mustFail(r.T, failure, `"t-x" takes no writes`)
}

func settingsComeBack(r remote) {
	r.do("PUT", "/_index_template/t-slow", `{"index_patterns":["t-slow*"],"template":{"settings":{"refresh_interval":"30s","number_of_replicas":2}}}`)
	defer r.do("DELETE", "/_index_template/t-slow", "")
	ctx, interrupt := context.WithCancel(r.Context())
	defer interrupt()
	stdin, feed := io.Pipe()
	defer func() { _ = feed.Close() }()
	ended := make(chan int)
	go func() {
		ended <- Run(ctx, []string{"load", "--to", r.url + "/t-slow", "--batch-size", "10", "-"}, stdin, io.Discard, io.Discard)
	}()
	_, _ = io.WriteString(feed, strings.Repeat(`{"_id":"a","text":"`+strings.Repeat("x ", 500)+"\"}\n", 300))
	for r.client.Get(ctx, "/t-slow/_doc/a", nil) != nil {
		time.Sleep(20 * time.Millisecond)
	}
	r.expectSettings("t-slow", "0 -1 1")
	if interrupt(); <-ended != failure {
		r.Error("an interrupted load has succeeded")
	}
	r.expectSettings("t-slow", "2 30s 0")

	// This leaves what a killed load does.
	decode[load.Result](r.T, r.load("", "--index", "t-x", "--prepare"))
	r.expectSettings("t-x", "0 -1 1")
	if config := run(r.T, "", "export", "--from", r.url+"/t-x", "--config-only").stdout; strings.Contains(config, "refresh") || !strings.Contains(config, `replicas": "1"`) {
		r.Errorf("the config is that of the load: %s", config)
	}
	r.do("PUT", "/t-x/_settings", `{"number_of_replicas":3}`)
	decode[load.Result](r.T, r.load("{}", "--index", "t-x", "-"))
	r.expectSettings("t-x", "3 default 0")
}

func tasksAddNothing(r remote) {
	write(r.T, "config.json", `{"mappings":{"properties":{"n":{"type":"long"}}}}`)
	decode[load.Result](r.T, r.load("", "--index", "t-x", "--config", "config.json", "--prepare"))
	const lines = "{\"n\":1}\t\n{\"n\":1}\t\n{\"n\":\"bad\",\"_id\":\"b\"}\t\n"
	r.Setenv("mapreduce_task_attempt_id", "attempt_1_0001_m_000000_0")
	r.Setenv("mapreduce_task_ismap", "true")
	r.Setenv("mapreduce_map_input_file", "part-0")
	for _, start := range []string{"0", "100", "0"} {
		r.Setenv("mapreduce_map_input_start", start)
		o := r.load(lines, "--index", "t-x", "--max-errors", "-1")
		if o.mustFail(r.T, success, "reporter:counter:shardsmith,indexed,2\n", "reporter:status:"); o.stdout != `{"_id":"b","n":"bad"}`+"\n" {
			r.Errorf("the output is %q", o.stdout)
		}
	}
	r.Setenv("mapreduce_task_ismap", "false")
	r.load(lines, "--index", "t-x").mustFail(r.T, failure, "has no id", "--id-field")
	r.expectSettings("t-x", "0 -1 1")
	r.Setenv("mapreduce_task_attempt_id", "")
	decode[load.Result](r.T, r.load("", "--index", "t-*", "--finish"))
	r.expectSettings("t-x", "1 default 0")
	if got := r.export("t-x"); len(got) != 4 {
		r.Errorf("got %q", got)
	}
}

func exportSurvives(r remote) {
	const source = "{ \"n\" :9007199254740993,\n\"f\":1.0e3, \"s\":\"\\u00e9\\/é\"}"
	r.do("PUT", "/t-a", `{"settings":{"number_of_shards":2,"number_of_routing_shards":6,"analysis":{"analyzer":{"mine":{"tokenizer":"standard"}}}},
		"mappings":{"properties":{"s":{"type":"text","analyzer":"mine"}}}}`)
	r.do("PUT", "/t-a/_doc/%22%C3%A9?routing=r&version=9007199254740993&version_type=external&refresh", source)
	r.do("PUT", "/t-b/_doc/1?refresh", "{}")
	r.do("PUT", "/t-a/_settings", `{"blocks.write":true}`)
	want := []string{`{"_id":"\"é","_routing":"r","_version":9007199254740993,"_source":` + strings.ReplaceAll(source, "\n", " ") + "}\n"}
	r.export("t-a", "--out", "a.ndjson", "--write-config", "a.json")
	decode[load.Counts](r.T, run(r.T, "", "build", "--config", "a.json", "a.ndjson"))
	r.same(exported(r.T, "", "--index", "a", "--write-config", "again.json"), want)
	decode[load.Result](r.T, r.load("", "--index", "t-copy", "--config", "again.json", "a.ndjson"))
	r.same(r.export("t-copy"), want)
	if shards, err := r.client.RoutingShards(r.Context(), "t-copy"); shards != 6 {
		r.Errorf("the copy has %d routing shards: %v", shards, err)
	}

	both := r.export("t-a,t-b", "--write-config", "{index}.json")
	decode[load.Counts](r.T, run(r.T, strings.Join(both, ""), "build", "--repo", "both", "--config", "t-b.json", "-"))
	r.same(exported(r.T, "", "--repo", "both", "--index", "*"), both)
	run(r.T, "", "export", "--from", r.url+"/t-*", "--config-only").mustFail(r.T, failure, "differ", "{index}")

	r.do("PUT", "/t-bare", `{"mappings":{"_source":{"enabled":false}}}`)
	for index, cause := range map[string]string{"t-bare": "disables _source", "t-none": "no such index", "t-none*": "no open index"} {
		run(r.T, "", "export", "--from", r.url, "--index", index, "--out", "short").mustFail(r.T, failure, cause)
	}
	if _, err := os.Stat("short"); err == nil {
		r.Error("a failed export has left a file")
	}
}

func exportInSplits(r remote) {
	var records strings.Builder
	for i := range 200 {
		fmt.Fprintf(&records, "{\"n\":%d}\n", i)
	}
	decode[load.Result](r.T, r.load(records.String(), "--index", "t-x", "--shards", "2", "-"))
	all := r.export("t-x", "--page-size", "25", "--splits", "1")
	if len(slices.Compact(slices.Clone(all))) != 200 {
		r.Fatalf("got %q", all)
	}
	r.same(r.export("t-x", "--page-size", "7"), all)
	decode[load.Counts](r.T, run(r.T, strings.Join(all, ""), "build", "--index", "t-x", "--shards", "2", "-"))
	for _, from := range []string{"--from=" + r.url, "--repo=snapshots"} {
		flags := []string{from, "--index", "t-x", "--splits", "3", "--split"}
		one, others := exported(r.T, "", append(flags, "1")...), exported(r.T, "0\t2\t\n\n0\n", append(flags, "-")...)
		if r.same(slices.Sorted(slices.Values(append(others, one...))), all); len(one) == 0 || len(exported(r.T, "", append(flags, "-")...)) != 0 {
			r.Errorf("%s: split 1 has %d documents, or no split has some", from, len(one))
		}
	}
	for _, query := range []string{`{"range":{"n":{"lt":30}}}`, `{"query":{"range":{"n":{"lt":30}}}}`, "n:<30"} {
		if got := r.export("t-x", "--query", query); len(got) != 30 {
			r.Errorf("%s: %d documents", query, len(got))
		}
	}
	if stats := r.do("GET", "/t-x/_stats/search?filter_path=_all.total.search.open_contexts", ""); !strings.Contains(stats, `"open_contexts":0`) {
		r.Errorf("scrolls are left: %s", stats)
	}
}

func TestLoadKeepsToThePromotedRouting(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	r := remote{T: t, url: servertest.Start(t, server.Options{RepoRoots: []string{dir}}).URL()}
	const record, flags = `{"_id":"a","tenant":"acme"}`, "--index x --routing-field tenant --routing-strategy spread --shards-per-key 2 -"
	decode[load.Counts](t, run(t, record, strings.Fields("build --shards 5 "+flags)...))
	decode[load.Counts](t, run(t, "", "promote", "--to", r.url))
	r.load(record, "--index", "x", "-").mustFail(t, failure, "has no routing", "--routing-field tenant --routing-strategy spread --shards-per-key 2")
	r.load(record, "--index", "x", "--routing-field", "tenant", "-").mustFail(t, failure, "give the same")
	replaced := load.Counts{Read: 1, Indexed: 1, Replaced: 1}
	r.counts(r.load(record, strings.Fields(flags)...), replaced)
	r.counts(r.load(r.export("x")[0], "--index", "x", "-"), replaced)
}

func TestAFailedExportFailsItsReader(t *testing.T) {
	t.Chdir(t.TempDir())
	url := servertest.New(t).URL()
	failed := run(t, "", "export", "--from", url+"/none").stdout
	for _, before := range []string{"", `{"_id":"a","_version":1,"_source":{}}` + "\n"} {
		for _, command := range [][]string{{"build"}, {"load", "--to", url}} {
			run(t, before+failed, append(command, "--index", "x", "--max-errors", "-1", "-")...).mustFail(t, failure, "is not whole")
		}
	}
}

func TestAnIndexNameLeadsToNoOtherFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	source := exportSource{indices: []string{"../x"}, config: func(string) (*mapping.UncheckedConfig, error) { return nil, nil }}
	expect.Error(t, (&exportCommand{WriteConfig: "{index}.json"}).writeConfigs(nil, source), "cannot be part of a file's")
}

func TestWrongCallsOfLoadAndExport(t *testing.T) {
	t.Chdir(t.TempDir())
	url := servertest.New(t).URL()
	for args, mention := range map[string]string{
		"load --to URL":                                     "expected an input",
		"load --to URL -":                                   "give --index",
		"load --to URL/a --index b -":                       "the URL ends in",
		"load --to URL/a --prepare -":                       "take no input",
		"load --to URL/a --routing-strategy nonsense -":     "nonsense",
		"load --to URL/a --batch-bytes 1GiB -":              "not a size",
		"export --from URL":                                 "give --index",
		"export --from URL/a --repo r":                      "neither --repo",
		"export --config-only --out f":                      "--write-config",
		"export --from URL/a --out s3://bucket/a":           "files of this machine",
		"export --from URL/a --out a --write-config a":      "two files",
		"export --query a:b":                                "not supported on a repository",
		"export --from URL/a --split 0":                     "needs --splits",
		"export --from URL/a --split 2 --splits 2":          "from 0 to 1",
		`export --from URL/a --query {"query":{},"size":1}`: "no size",
	} {
		run(t, "{}", strings.Fields(strings.ReplaceAll(args, "URL", url))...).mustFail(t, wrongCall, mention)
	}
}

func TestTheCopyOfADataStreamIsNotHidden(t *testing.T) {
	node := servertest.New(t)
	node.Must("PUT", "/_index_template/events", `{"index_patterns":["events"],"data_stream":{}}`)
	node.Must("PUT", "/_data_stream/events", "")
	if o := run(t, "", "export", "--from", node.URL()+"/events", "--config-only"); !strings.Contains(o.stdout, "@timestamp") || strings.Contains(o.stdout, "hidden") {
		t.Errorf("got %+v", o)
	}
}
