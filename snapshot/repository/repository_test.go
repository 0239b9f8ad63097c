package repository

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

func TestCommitFromReceiptsAndReadBack(t *testing.T) {
	ctx, st := t.Context(), store.NewFolder(filepath.Join(t.TempDir(), "repo"))
	task, err := Begin(ctx, st, "first", OpenSearch)
	must(t, err)
	summary, err := writeIndices(ctx, task, 2, "a", "b")
	must(t, err)
	summary.Read, summary.Rejected, summary.Superseded = summary.Read+3, 1, 2
	summary.Indices[0].Settings = map[string]any{"index.query.default_field": []string{"x", "y"}}
	summary.Indices[0].Mappings = json.RawMessage(`{"properties":{"y":{"type":"long"},"x":{"type":"text"}}}`)
	summary.Indices[0].Aliases = map[string]mapping.Alias{"mine": {IndexRouting: "7", SearchRouting: "7"}}
	sent, err := json.Marshal(summary.Indices[1].Shards)
	must(t, err)
	summary.Indices[1].Shards = nil
	must(t, json.Unmarshal(sent, &summary.Indices[1].Shards))

	w, err := Begin(ctx, st, "first", OpenSearch)
	must(t, err)
	committed, err := w.Commit(ctx, summary)
	must(t, err)
	w.Abort()
	_, err = w.Commit(ctx, summary)
	wantError(t, err, "already committed")

	m, err := Find(ctx, st, "", "")
	must(t, err)
	want, _ := json.Marshal(committed)
	if got, _ := json.Marshal(m); !bytes.Equal(got, want) || m.Indices[1].Documents != 3 {
		t.Errorf("read the manifest\n%s\nafter committing\n%s", got, want)
	}
	const config = `{"settings":{"index.number_of_shards":"2","index.query.default_field":["x","y"]},` +
		`"mappings":{"properties":{"y":{"type":"long"},"x":{"type":"text"}}},"aliases":{"mine":{"index_routing":"7","search_routing":"7"}}}`
	if string(m.Indices[0].Config) != config {
		t.Errorf("the config is %s", m.Indices[0].Config)
	}

	var done, total int64
	report, err := Verify(ctx, st, "first", func(d, t int64) { done, total = d, t })
	must(t, err)
	// The root and index.latest belong to no snapshot.
	if blobs := len(blobsIn(t, st.String())) - 2; report.Blobs != blobs || report.Documents != 6 || done != total || done == 0 {
		t.Errorf("%d blobs, but the report is %+v after %d of %d bytes", blobs, report, done, total)
	}

	dir := filepath.Join(t.TempDir(), "shard")
	must(t, Extract(ctx, st, "", "b", 1, dir))
	for name, want := range shardFiles("first", 2) {
		if got, err := os.ReadFile(filepath.Join(dir, name)); err != nil || !bytes.Equal(got, want) {
			t.Errorf("extracted %s as %q, %v", name, got, err)
		}
	}
	wantError(t, Extract(ctx, st, "", "b", 1, dir), "exists")
	wantError(t, Extract(ctx, st, "", "b", 2, dir), "no shard 2")
	wantError(t, Extract(ctx, st, "", "", 0, dir), "several indices")
}

func TestFindDefaults(t *testing.T) {
	ctx, st := t.Context(), store.NewFolder(filepath.Join(t.TempDir(), "repo"))
	check := func(snapshot, index, want string) {
		t.Helper()
		m, err := Find(ctx, st, snapshot, index)
		if err != nil {
			wantError(t, err, want)
		} else if m.Snapshot != want {
			t.Errorf("Find(%q, %q) = %s, want %s", snapshot, index, m.Snapshot, want)
		}
	}
	check("", "", "there is no repository")
	must(t, build(ctx, st, "z1", 1, "a"))
	must(t, build(ctx, st, "y2", 1, "a"))
	check("", "", "y2")
	check("z1", "", "z1")
	must(t, build(ctx, st, "x3", 1, "b"))
	check("", "", "several indices (a, b)")
	check("", "a", "y2")
	check("", "c", `no index "c"`)
	check("z1", "b", `has no index "b"; it holds: a`)
	check("w4", "", `no snapshot "w4"`)
	must(t, build(ctx, st, "w4", 1, "a", "b"))
	check("", "", "w4")
}

func TestBeginRefuses(t *testing.T) {
	ctx, st := t.Context(), store.NewFolder(t.TempDir())
	refuses := func(st store.Store, name string, target Target, want string) {
		t.Helper()
		_, err := Begin(ctx, st, name, target)
		wantError(t, err, want)
	}
	must(t, build(ctx, st, "first", 1, "a"))
	refuses(st, "first", OpenSearch, "already has a snapshot")
	refuses(st, "Second", OpenSearch, "lower case")
	refuses(st, "second", "solr", "unknown target")
	refuses(st, "second", Elasticsearch, "holds snapshots for opensearch")
	refuses(store.NewFolder(filepath.Join(st.String(), "index-0")), "second", OpenSearch, "repository")

	edit(t, st.String(), "index-0", bytes.TrimSpace)
	refuses(st, "second", OpenSearch, "a server has written")
	must(t, os.Remove(filepath.Join(st.String(), "index-0")))
	refuses(st, "second", OpenSearch, "index-0, which index.latest names, is missing")

	st = store.NewFolder(t.TempDir())
	must(t, os.WriteFile(filepath.Join(st.String(), "notes.txt"), nil, 0o666))
	refuses(st, "first", OpenSearch, `it holds "notes.txt"`)
	if _, err := List(ctx, st); !errors.Is(err, ErrNotFound) {
		t.Errorf("listing a folder of other things: %v", err)
	}
}

func TestCommitRefuses(t *testing.T) {
	for want, spoil := range map[string]func(*Summary){
		"at least one index":      func(s *Summary) { s.Indices = nil },
		"4 records were read":     func(s *Summary) { s.Read++ },
		"given twice":             func(s *Summary) { s.Indices = append(s.Indices, s.Indices[0]) },
		"3 routing shards":        func(s *Summary) { s.Indices[0].RoutingShards = 3 },
		"receipts of 2 shards":    func(s *Summary) { s.Indices[0].Settings = map[string]any{shardsSetting: "3"} },
		"the receipt for shard 0": func(s *Summary) { slices.Reverse(s.Indices[0].Shards) },
		"is missing":              func(s *Summary) { s.Indices[0].Shards[0].Files[0].Blob = "__lost" },
		"no segments_N":           func(s *Summary) { s.Indices[0].Shards[0].Files = nil },
	} {
		ctx, st := t.Context(), store.NewFolder(t.TempDir())
		w, err := Begin(ctx, st, "first", OpenSearch)
		must(t, err)
		summary, err := writeIndices(ctx, w, 2, "a")
		must(t, err)
		spoil(&summary)
		_, err = w.Commit(ctx, summary)
		wantError(t, err, want)
		w.Abort()
		if left, err := os.ReadDir(st.String()); err != nil || len(left) > 0 {
			t.Errorf("%s: Abort left %v, %v", want, left, err)
		}
	}
}

func TestAnAliasHasOneWriteIndex(t *testing.T) {
	aliases := map[string]mapping.Alias{"x": {IsWriteIndex: new(true)}}
	summary := Summary{Indices: []IndexSpec{{Name: "a", Aliases: aliases}, {Name: "b", Aliases: aliases}}}
	wantError(t, summary.checkAliases(), `has "a" and "b"`)
}

func TestShardWriterRefusesUnfinishedFiles(t *testing.T) {
	w, err := Begin(t.Context(), store.NewFolder(t.TempDir()), "first", OpenSearch)
	must(t, err)
	defer w.Abort()
	shard := w.Shard(t.Context(), "a", 0)
	_, err = shard.Create("../segments_1")
	wantError(t, err, "not a valid name")
	file, err := shard.Create("segments_1")
	must(t, err)
	_, err = shard.Finish(0, 0)
	wantError(t, err, "not closed")
	wantError(t, file.Close(), "checksum footer")
	_, err = shard.Finish(0, 0)
	wantError(t, err, "checksum footer")
}

// catalogs returns, for each shard, the snapshots that its catalog lists.
func catalogs(t *testing.T, st store.Store, index string) string {
	r, _, err := readRoot(t.Context(), st)
	must(t, err)
	var shards []string
	for shard, id := range r.Indices[index].Catalogs {
		var c catalog
		_, err := catalogFormat.read(t.Context(), st, dirOf(index, shard).catalog(id), &c)
		must(t, err)
		var names []string
		for name := range c.Snapshots {
			names = append(names, name)
		}
		slices.Sort(names)
		shards = append(shards, fmt.Sprint(names, len(c.Files)))
	}
	return strings.Join(shards, ", ")
}

func TestCatalogsFollowChangingShardCountsAndHeal(t *testing.T) {
	ctx, st := t.Context(), store.NewFolder(t.TempDir())
	must(t, build(ctx, st, "two", 2, "a"))
	must(t, build(ctx, st, "one", 1, "a"))
	r, _, err := readRoot(ctx, st)
	must(t, err)
	must(t, st.Delete(ctx, dirOf("a", 1).catalog(r.Indices["a"].Catalogs[1])))
	must(t, build(ctx, st, "three", 3, "a"))
	if got, want := catalogs(t, st, "a"), "[one three two] 9, [three two] 6, [three] 3"; got != want {
		t.Errorf("the catalogs hold %s, want %s", got, want)
	}
	wholeSnapshots(t, st)
}
