package cli

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/shardsmith/shardsmith/snapshot"
)

func (o outcome) output(t *testing.T) string {
	t.Helper()
	if o.status != success {
		t.Fatalf("%+v", o)
	}
	return o.stdout
}

// shardsIn returns the config of an index, and then the export of each shard.
func shardsIn(t *testing.T, repo, index string, shards int) []string {
	t.Helper()
	export := []string{"export", "-q", "--repo", repo, "--index", index}
	all := []string{run(t, "", append(export, "--config-only")...).output(t)}
	for shard := range shards {
		all = append(all, run(t, "", append(export, "--splits", fmt.Sprint(shards), "--split", fmt.Sprint(shard))...).output(t))
	}
	return all
}

// writeJobInput makes a folder of awkward names and records, with two bad ones, and returns the flags for it.
func writeJobInput(t *testing.T, records int) []string {
	const dir = "in put, $(x) 'é'"
	if err := os.Mkdir(dir, 0o777); err != nil {
		t.Fatal(err)
	}
	var lines, rows strings.Builder
	rows.WriteString("the tenant,price,note\r\n")
	for i := range records {
		fmt.Fprintf(&lines, "{\"_id\":\"a\\t%d\",\t\"the tenant\":\"t%d\",\r\"n\":%d,\"text\":\"naïve 日本 %d\"}\n", i%(records*9/10), i%(records*9/10)%7, i, i)
		fmt.Fprintf(&rows, "t%d,%d,\"two\nlines\"\r\n", i%7, i)
	}
	write(t, dir+"/a.ndjson", lines.String()+"{\"text\":\"\xff\"}\n"+`{"_index":"other","the tenant":"t1"}`+"\n"+`{"the tenant":"t1","n":0.5}`+"\n{}\n")
	write(t, dir+"/b.csv", rows.String())
	return []string{
		"--index", "shop", "--shards", "3", "--routing-field", "the tenant", "--routing-strategy", "spread", "--shards-per-key", "2",
		"--max-errors", "2", dir,
	}
}

// sameAsLocal compares a job's result with a local build's.
func sameAsLocal(t *testing.T, got snapshot.Manifest, repo, rejects string, flags []string) {
	t.Helper()
	want := decode[snapshot.Manifest](t, run(t, "", append([]string{"build", "--repo", "local", "--rejects", "local.rejects"}, flags...)...))
	if got.Read != want.Read || got.Rejected != 2 || got.Superseded != want.Superseded || len(got.Indices) != 2 {
		t.Fatalf("got %+v, want %+v", got, want)
	}
	for i, x := range want.Indices {
		if diff := cmp.Diff(shardsIn(t, "local", x.Name, 3), shardsIn(t, repo, x.Name, 3)) + cmp.Diff(x.Lineage, got.Indices[i].Lineage); diff != "" {
			t.Errorf("%s: %.2000s", x.Name, diff)
		}
	}
	local, _ := os.ReadFile("local.rejects")
	if distributed, err := os.ReadFile(rejects); err != nil || string(local) != string(distributed) {
		t.Errorf("the rejects are %q, not %q: %v", distributed, local, err)
	}
	run(t, "", "verify", "--repo", repo).output(t)
}

func TestTheStagesOfAJobByHand(t *testing.T) {
	t.Chdir(t.TempDir())
	flags := writeJobInput(t, 200)
	stage := func(name, stdin string, more ...string) outcome {
		return run(t, stdin, append([]string{"job", name, "--plan", "plan.json"}, more...)...)
	}
	plan := append([]string{"job", "plan", "--split-size", "2KiB"}, flags...)
	write(t, "plan.json", run(t, "", append(plan, "--no-scan")...).output(t))
	parts := stage("parts", "").output(t)
	if strings.Count(parts, "\n") < 5 {
		t.Fatalf("the parts are %q", parts)
	}
	stage("map", parts).mustFail(t, failure, "not been settled")
	write(t, "plan.json", stage("settle", stage("scan", parts).output(t)).output(t))
	stage("map", "0\t99\n").mustFail(t, failure, "the number of a part")
	sorted := slices.Sorted(strings.Lines(stage("map", parts).output(t)))
	stage("commit", stage("reduce", strings.Join(sorted[:len(sorted)-1], "")).output(t)).mustFail(t, failure, "incomplete", "index shop, shard 2")

	t.Setenv("mapreduce_task_attempt_id", "attempt_1")
	reduced := stage("reduce", strings.Join(sorted, ""))
	if !strings.Contains(reduced.stderr, "reporter:counter:shardsmith,reduced,402\n") {
		t.Errorf("Hadoop is told %q", reduced.stderr)
	}
	stage("commit", reduced.output(t), "--rejects", "plan.json").mustFail(t, wrongCall, "would overwrite")
	m := decode[snapshot.Manifest](t, stage("commit", reduced.output(t), "--rejects", "job.rejects"))
	sameAsLocal(t, m, defaultRepo, "job.rejects", flags)

	write(t, "plan.json", run(t, "", plan...).output(t))
	if again := decode[snapshot.Manifest](t, stage("commit", stage("reduce", stage("map", parts).output(t)).output(t))); again.UUID != m.UUID {
		t.Errorf("repeating the job made %s", again.Snapshot)
	}
}

func TestSubmittersRefuseWhatCannotWork(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("PATH", "")
	write(t, "a.ndjson", "{}\n")
	submit := func(args ...string) outcome {
		return run(t, "{}", append(append([]string{"job"}, args...), "--program", "a.ndjson")...)
	}
	submit("hadoop", "a.ndjson").mustFail(t, failure, "hadoop is not on the PATH")
	submit("spark", "a.ndjson").mustFail(t, failure, "spark-submit is not on the PATH")
	submit("spark", "--index", "x", "-").mustFail(t, failure, "a pipe cannot be shared")
	submit("hadoop", "--work-dir", "a,b", "a.ndjson").mustFail(t, wrongCall, "--work-dir", "shardsmith job hadoop --help")
	submit("spark", "--conf", "plain", "a.ndjson").mustFail(t, wrongCall, "NAME=VALUE")
	submit("spark", "--reducers", "10001", "a.ndjson").mustFail(t, wrongCall, "--reducers")
}

func TestBuildingTwiceChangesNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	build := func(record string, flags ...string) string {
		return decode[snapshot.Manifest](t, run(t, record, append([]string{"build", "--index", "x", "-"}, flags...)...)).UUID
	}
	first := build(`{"n":1}`)
	if build(`{"n":1}`, "--workers", "1") != first || build(`{"n":1}`, "--fresh") == first || build(`{"n":2}`) == first {
		t.Error("only the same build must be skipped")
	}
}
