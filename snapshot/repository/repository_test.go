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
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

func TestCommitFromReceiptsAndReadBack(t *testing.T) {
	ctx, st := t.Context(), store.NewFolder(filepath.Join(t.TempDir(), "repo"))
	task, err := Begin(ctx, st, "first", OpenSearch)
	expect.Success(t, err)
	summary, err := writeIndices(ctx, task, 2, "a", "b")
	expect.Success(t, err)
	summary.Read, summary.Rejected, summary.Superseded = summary.Read+3, 1, 2
	summary.Indices[0].Settings = map[string]any{"index.query.default_field": []string{"x", "y"}}
	summary.Indices[0].Mappings = json.RawMessage(`{"properties":{"y":{"type":"long"},"x":{"type":"text"}}}`)
	summary.Indices[0].Aliases = map[string]mapping.Alias{"mine": {IndexRouting: "7", SearchRouting: "7"}}
	sent, err := json.Marshal(summary.Indices[1].Shards)
	expect.Success(t, err)
	summary.Indices[1].Shards = nil
	expect.Success(t, json.Unmarshal(sent, &summary.Indices[1].Shards))

	w, err := Begin(ctx, st, "first", OpenSearch)
	expect.Success(t, err)
	committed, err := w.Commit(ctx, summary)
	expect.Success(t, err)
	w.Abort()
	_, err = w.Commit(ctx, summary)
	expect.Error(t, err, "already committed")

	m, err := Find(ctx, st, "", "")
	expect.Success(t, err)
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
	expect.Success(t, err)
	// The root and index.latest belong to no snapshot.
	if blobs := len(blobsIn(t, st.String())) - 2; report.Blobs != blobs || report.Documents != 6 || done != total || done == 0 {
		t.Errorf("%d blobs, but the report is %+v after %d of %d bytes", blobs, report, done, total)
	}

	dir := filepath.Join(t.TempDir(), "shard")
	expect.Success(t, Extract(ctx, st, "", "b", 1, dir))
	for name, want := range shardFiles("first", 2) {
		if got, err := os.ReadFile(filepath.Join(dir, name)); err != nil || !bytes.Equal(got, want) {
			t.Errorf("extracted %s as %q, %v", name, got, err)
		}
	}
	expect.Error(t, Extract(ctx, st, "", "b", 1, dir), "exists")
	expect.Error(t, Extract(ctx, st, "", "b", 2, dir), "no shard 2")
	expect.Error(t, Extract(ctx, st, "", "", 0, dir), "several indices")
}

func TestFindDefaults(t *testing.T) {
	ctx, st := t.Context(), store.NewFolder(filepath.Join(t.TempDir(), "repo"))
	check := func(snapshot, index, want string) {
		t.Helper()
		m, err := Find(ctx, st, snapshot, index)
		if err != nil {
			expect.Error(t, err, want)
		} else if m.Snapshot != want {
			t.Errorf("Find(%q, %q) = %s, want %s", snapshot, index, m.Snapshot, want)
		}
	}
	check("", "", "there is no repository")
	expect.Success(t, build(ctx, st, "z1", 1, "a"))
	expect.Success(t, build(ctx, st, "y2", 1, "a"))
	check("", "", "y2")
	check("z1", "", "z1")
	expect.Success(t, build(ctx, st, "x3", 1, "b"))
	check("", "", "several indices (a, b)")
	check("", "a", "y2")
	check("", "c", `no index "c"`)
	check("z1", "b", `has no index "b"; it holds: a`)
	check("w4", "", `no snapshot "w4"`)
	expect.Success(t, build(ctx, st, "w4", 1, "a", "b"))
	check("", "", "w4")
}

func TestBeginRefuses(t *testing.T) {
	ctx, st := t.Context(), store.NewFolder(t.TempDir())
	refuses := func(st store.Store, name string, target Target, want string) {
		t.Helper()
		_, err := Begin(ctx, st, name, target)
		expect.Error(t, err, want)
	}
	expect.Success(t, build(ctx, st, "first", 1, "a"))
	refuses(st, "first", OpenSearch, "already has a snapshot")
	refuses(st, "Second", OpenSearch, "lower case")
	refuses(st, "second", "solr", "unknown target")
	refuses(st, "second", Elasticsearch, "holds snapshots for opensearch")
	refuses(store.NewFolder(filepath.Join(st.String(), "index-0")), "second", OpenSearch, "repository")

	edit(t, st.String(), "index-0", bytes.TrimSpace)
	refuses(st, "second", OpenSearch, "a server has written")
	expect.Success(t, os.Remove(filepath.Join(st.String(), "index-0")))
	refuses(st, "second", OpenSearch, "index-0, which index.latest names, is missing")

	st = store.NewFolder(t.TempDir())
	expect.Success(t, os.WriteFile(filepath.Join(st.String(), "notes.txt"), nil, 0o666))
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
		expect.Success(t, err)
		summary, err := writeIndices(ctx, w, 2, "a")
		expect.Success(t, err)
		spoil(&summary)
		_, err = w.Commit(ctx, summary)
		expect.Error(t, err, want)
		w.Abort()
		if left, err := os.ReadDir(st.String()); err != nil || len(left) > 0 {
			t.Errorf("%s: Abort left %v, %v", want, left, err)
		}
	}
}

func TestAnAliasHasOneWriteIndex(t *testing.T) {
	aliases := map[string]mapping.Alias{"x": {IsWriteIndex: new(true)}}
	summary := Summary{Indices: []IndexSpec{{Name: "a", Aliases: aliases}, {Name: "b", Aliases: aliases}}}
	expect.Error(t, summary.checkAliases(), `has "a" and "b"`)
}

func TestShardWriterRefusesUnfinishedFiles(t *testing.T) {
	w, err := Begin(t.Context(), store.NewFolder(t.TempDir()), "first", OpenSearch)
	expect.Success(t, err)
	defer w.Abort()
	shard := w.Shard(t.Context(), "a", 0)
	_, err = shard.Create("../segments_1")
	expect.Error(t, err, "not a valid name")
	file, err := shard.Create("segments_1")
	expect.Success(t, err)
	_, err = shard.Finish(0, 0)
	expect.Error(t, err, "not closed")
	expect.Error(t, file.Close(), "checksum footer")
	_, err = shard.Finish(0, 0)
	expect.Error(t, err, "checksum footer")
}

// catalogs returns, for each shard, the snapshots that its catalog lists.
func catalogs(t *testing.T, st store.Store, index string) string {
	r, _, err := readRoot(t.Context(), st)
	expect.Success(t, err)
	var shards []string
	for shard, id := range r.Indices[index].Catalogs {
		var c catalog
		_, err := catalogFormat.read(t.Context(), st, dirOf(index, shard).catalog(id), &c)
		expect.Success(t, err)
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
	expect.Success(t, build(ctx, st, "two", 2, "a"))
	expect.Success(t, build(ctx, st, "one", 1, "a"))
	r, _, err := readRoot(ctx, st)
	expect.Success(t, err)
	expect.Success(t, st.Delete(ctx, dirOf("a", 1).catalog(r.Indices["a"].Catalogs[1])))
	expect.Success(t, build(ctx, st, "three", 3, "a"))
	if got, want := catalogs(t, st, "a"), "[one three two] 9, [three two] 6, [three] 3"; got != want {
		t.Errorf("the catalogs hold %s, want %s", got, want)
	}
	wholeSnapshots(t, st)
}

func TestNoIndexFolderIsHiddenFromEmbed(t *testing.T) {
	for i := range 1000 {
		if id := indexID(fmt.Sprint(i)); id[0] == '_' {
			t.Fatalf("index %d has the folder %s", i, id)
		}
	}
}
