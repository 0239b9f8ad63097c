package shards

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/vfs"
	"github.com/shardsmith/shardsmith/internal/vfs/crash"
)

func TestOnlyTransientSettingsEndWithTheProcess(t *testing.T) {
	dir := vfs.Memory()
	h := open(t, dir, Options{})
	expect.Success(t, h.change(func(s *meta.State) error {
		s.Persistent["kept"], s.Transient["lost"], s.Scripts["s"] = "1", "2", meta.Script{Lang: "painless", Source: "1"}
		return nil
	}))
	_, err := OpenHost(dir, Options{})
	if !errors.Is(err, vfs.ErrLocked) {
		t.Errorf("a second host got %v", err)
	}
	expect.Success(t, h.Close())
	wantStatus(t, h.createIndex("a", ""), http.StatusServiceUnavailable, "shutting down")

	again := open(t, dir, Options{})
	was, is := h.Meta().State(), again.Meta().State()
	if again.NodeID() != h.NodeID() || is.ClusterUUID != was.ClusterUUID || is.Version != was.Version ||
		is.Setting("kept") != "1" || is.Setting("lost") != "" || is.Scripts["s"].Source != "1" {
		t.Errorf("got %+v after %+v", is, was)
	}
}

func TestAStrangersFolderIsLeftAlone(t *testing.T) {
	for _, name := range []string{"thesis.pdf", metadataFolder, indicesFolder} {
		dir := vfs.Memory()
		expect.Success(t, dir.Mkdir(name))
		_, err := OpenHost(dir, Options{})
		if expect.Error(t, err, "not empty", name); len(list(t, dir)) != 1 {
			t.Errorf("it has %v now", list(t, dir))
		}
	}
}

func spoil(t *testing.T, dir vfs.Dir, name string) {
	t.Helper()
	expect.Success(t, vfs.Replace(dir, name, []byte("rubbish")))
}

func TestLostMetadataRemovesNoShard(t *testing.T) {
	dir := vfs.Memory()
	h := open(t, dir, Options{})
	expect.Success(t, errors.Join(h.createIndex("a", ""), h.Close()))
	spoil(t, dir.Sub(metadataFolder), "root")
	_, err := OpenHost(dir, Options{})
	expect.Error(t, err, "root", "damaged")
	expect.Success(t, dir.Sub(metadataFolder).Remove("root"))
	_, err = OpenHost(dir, Options{})
	if expect.Error(t, err, "root", "missing"); len(list(t, h.indices)) != 1 {
		t.Error("the index's folder is gone")
	}
}

func indexFiles(t *testing.T, dir vfs.Dir) []string {
	return slices.DeleteFunc(list(t, dir.Sub(metadataFolder)), func(name string) bool { return !strings.HasSuffix(name, ".index") })
}

func TestADamagedIndexIsRedAndOthersServe(t *testing.T) {
	dir := vfs.Memory()
	h := open(t, dir, Options{})
	expect.Success(t, h.createIndex("metadata", `{"aliases":{"alias":{}}}`))
	file := indexFiles(t, dir)[0]
	expect.Success(t, errors.Join(h.createIndex("shard", ""), h.createIndex("sound", ""), h.Close()))
	spoil(t, dir.Sub(metadataFolder), file)
	spoil(t, h.indices.Sub(h.id("shard").Index).Sub("0"), "commit-99")

	h = open(t, dir, Options{})
	expect.Success(t, h.put("sound", "1", `{"n":1}`))
	wantStatus(t, h.setClosed("metadata", true), http.StatusConflict, "only be deleted")
	if !h.Meta().State().IsAlias("alias") || len(list(t, h.indices)) != 3 {
		t.Error("the alias or a folder is gone")
	}
	for name, file := range map[string]string{"metadata": file, "shard": "commit-99"} {
		if why := h.stats(t, name).Failure; !strings.Contains(why, file) {
			t.Errorf("%s: got the failure %q", name, why)
		}
		_, err := h.ViewOf(ctx, h.id(name).Index, nil)
		wantStatus(t, err, http.StatusServiceUnavailable, file)
		wantStatus(t, h.put(name, "1", `{}`), http.StatusServiceUnavailable, file)
		expect.Success(t, h.deleteIndex(name))
	}
	if len(list(t, h.indices)) != 1 || len(indexFiles(t, dir)) != 1 {
		t.Errorf("%v and %v remain", list(t, h.indices), indexFiles(t, dir))
	}
}

func TestAGrowingMappingRewritesOnlyItsIndex(t *testing.T) {
	dir := vfs.Memory()
	h := open(t, dir, Options{})
	expect.Success(t, errors.Join(h.createIndex("a", ""), h.createIndex("b", ""), h.createIndex("c", "")))
	before, b := indexFiles(t, dir), h.Meta().State().Indices["b"]
	expect.Success(t, h.put("a", "1", `{"new":1}`))
	after := indexFiles(t, dir)
	fresh := slices.DeleteFunc(slices.Clone(after), func(name string) bool { return slices.Contains(before, name) })
	if len(after) != 3 || len(fresh) != 1 || h.Meta().State().Indices["b"] != b {
		t.Errorf("the files went from %v to %v", before, after)
	}
}

func TestShardsFollowTheirSettings(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := crash.New(1)
		h := open(t, disk.Dir(), Options{})
		expect.Success(t, errors.Join(h.createIndex("a", `{"settings":{"refresh_interval":-1}}`), h.put("a", "1", `{}`)))
		showsAfter := func(pause time.Duration, want int) {
			t.Helper()
			time.Sleep(pause)
			if synctest.Wait(); h.stats(t, "a").Documents != want {
				t.Fatalf("%d documents show, want %d", h.stats(t, "a").Documents, want)
			}
		}
		showsAfter(time.Hour, 0)
		expect.Success(t, h.putSetting("index.refresh_interval", "1h"))
		expect.Success(t, h.putSetting("index.refresh_interval", "2s"))
		showsAfter(3*time.Second, 1)

		// A writer that waits for a refresh is not left behind when none will come.
		expect.Success(t, h.putSetting("index.refresh_interval", "1h"))
		go func() { _ = h.putAt(h.id("a"), "2", `{}`, RefreshWait) }()
		showsAfter(time.Minute, 1)
		expect.Success(t, h.putSetting("index.refresh_interval", "-1"))
		showsAfter(0, 2)

		syncs := 0
		disk.DuringSync = func() { syncs++ }
		expect.Success(t, h.putSetting("index.translog.durability", "async"))
		before := syncs
		if expect.Success(t, h.put("a", "3", `{}`)); syncs != before {
			t.Error("an asynchronous write has synced")
		}
		expect.Success(t, h.putSetting("index.blocks.write", "true"))
		wantStatus(t, h.put("a", "4", `{}`), http.StatusForbidden, "index write")
	})
}

func TestAViewOutlastsItsIndex(t *testing.T) {
	h := open(t, vfs.Folder(t.TempDir()), Options{})
	expect.Success(t, h.createIndex("a", ""))
	id := h.id("a")
	view := func() View {
		v, err := h.ViewOf(ctx, id.Index, nil)
		expect.Success(t, err)
		t.Cleanup(v.Close)
		return v
	}
	empty := view()
	expect.Success(t, h.putAt(id, "1", `{"n":1}`, RefreshNow))
	first := view()
	expect.Success(t, errors.Join(h.Refresh(ctx, id), h.Commit(ctx, id)))
	if stats := h.stats(t, "a"); first.Version(0) == empty.Version(0) || first.Version(0) != view().Version(0) || !stats.Segments[0].Committed || stats.Indexed != 1 {
		t.Errorf("the versions are %d, %d and %d, with %+v", empty.Version(0), first.Version(0), view().Version(0), stats)
	}
	expect.Success(t, h.setClosed("a", true))
	wantStatus(t, h.putAt(id, "2", `{}`, RefreshLater), http.StatusBadRequest, "closed")
	expect.Success(t, h.setClosed("a", false))
	mapped := view()
	expect.Success(t, h.deleteIndex("a"))
	wantStatus(t, h.putAt(id, "2", `{}`, RefreshLater), http.StatusNotFound, "[a]")
	if err := mapped.Index().Shards[0][0].Verify(); err != nil {
		t.Error(err)
	}
}

func TestWritesStopAtTheFloodStage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var free atomic.Int64
		leave := func(bytes int64) { free.Store(bytes); time.Sleep(time.Second) }
		leave(51 << 20)
		h := open(t, vfs.Memory(), Options{Space: func() (Space, error) { return Space{Total: 1000 << 20, Free: free.Load()}, nil }})
		expect.Success(t, errors.Join(h.createIndex("a", ""), h.createIndex("b", ""), h.put("a", "1", `{}`)))
		leave(49 << 20)
		wantStatus(t, h.put("a", "2", `{}`), http.StatusTooManyRequests, "[a]", "flood-stage")
		wantStatus(t, h.createIndex("c", ""), http.StatusTooManyRequests, "flood-stage")
		expect.Success(t, h.deleteIndex("b"))
		for watermark, takes := range map[string]bool{"96%": true, "90%": false, "0.96": true, "0.9": false, "48mb": true, "1GB": false} {
			expect.Success(t, h.change(func(s *meta.State) error { s.Transient[FloodStageSetting] = watermark; return nil }))
			if err := h.put("a", "2", `{}`); (err == nil) != takes {
				t.Errorf("%s: got %v", watermark, err)
			}
		}
	})
	if space, err := SpaceOf(t.TempDir())(); err != nil || space.Free <= 0 || space.Free > space.Total {
		t.Errorf("got %+v, %v", space, err)
	}
}

func TestAFullDiskIsOutlasted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := crash.New(1)
		h := open(t, disk.Dir(), Options{})
		expect.Success(t, errors.Join(h.createIndex("a", ""), h.createIndex("b", ""), h.putAt(h.id("a"), "1", `{}`, RefreshNow)))
		disk.Strike(crash.Full)
		time.Sleep(time.Minute) // in which the commit fails
		wantStatus(t, h.put("a", "2", `{}`), http.StatusServiceUnavailable, "no space")
		if stats := h.stats(t, "a"); !strings.Contains(stats.Failure, "no space") || stats.Documents != 1 {
			t.Errorf("got %+v", stats)
		}
		disk.Strike(crash.Full)
		expect.Success(t, h.deleteIndex("b"))
		disk.Repair()
		time.Sleep(time.Minute)
		if expect.Success(t, h.putAt(h.id("a"), "2", `{}`, RefreshNow)); h.stats(t, "a").Documents != 2 {
			t.Errorf("got %+v", h.stats(t, "a"))
		}
	})
}

func TestShardsShareOneBudget(t *testing.T) {
	const budget, shards = 2 << 20, 16
	h := open(t, vfs.Memory(), Options{BufferBytes: budget})
	expect.Success(t, h.createIndex("a", fmt.Sprintf(`{"settings":{"number_of_shards":%d,"refresh_interval":-1}}`, shards)))
	actions, results, id := make([]index.Action, 20), make([]index.Result, 20), h.id("a")
	for round := range 300 {
		for i := range actions {
			actions[i] = index.Action{ID: fmt.Sprint(round, "-", i), Source: fmt.Appendf(nil, `{"text":"%d %s"}`, round, strings.Repeat("word ", 40))}
		}
		expect.Success(t, h.Write(ctx, ID{id.Index, round % shards}, actions, results, RefreshLater))
		total := 0
		for _, s := range h.all()[0].shards {
			total += s.open.Load().lone.Buffered()
		}
		if total > budget*3/2 {
			t.Fatalf("the buffers hold %d bytes", total)
		}
	}
}

func TestWritersRaceWithChangesOfTheirIndex(t *testing.T) {
	disk := crash.New(1)
	h := open(t, disk.Dir(), Options{})
	expect.Success(t, h.createIndex("a", twoShards))
	uuid := h.id("a").Index
	var group sync.WaitGroup
	var acknowledged [4][]string
	for writer := range acknowledged {
		group.Go(func() {
			for i := range 60 {
				id := fmt.Sprint(writer, "_", i)
				if err := h.putAt(ID{uuid, writer % 2}, id, fmt.Sprintf(`{"f%d":1}`, i/2), Refresh(i%2)); err == nil {
					acknowledged[writer] = append(acknowledged[writer], id)
				} else if failure.Of(err).Type != typeClosed {
					t.Error(err)
				}
			}
		})
	}
	for i := range 10 {
		expect.Success(t, h.putMapping("a", fmt.Sprintf(`{"properties":{"explicit%d":{"type":"long"}}}`, i)))
		if i%4 == 3 {
			expect.Success(t, errors.Join(h.setClosed("a", true), h.setClosed("a", false)))
		}
	}
	group.Wait()
	disk.Strike(crash.PowerCut)
	h = open(t, disk.Dir(), Options{})
	for writer, ids := range acknowledged {
		for _, id := range ids {
			doc, err := h.Get(ctx, ID{uuid, writer % 2}, id, true)
			expect.Success(t, err)
			if field := strings.Split(string(doc.Source), `"`)[1]; h.Meta().State().Indices["a"].Config.Mapping.Field(field) == nil {
				t.Fatalf("the mapping lacks %s", field)
			}
		}
	}
}

func BenchmarkManyIndices(b *testing.B) {
	dir := vfs.Folder(b.TempDir())
	h := open(b, dir, Options{})
	for i := range 500 {
		expect.Success(b, errors.Join(h.createIndex(fmt.Sprint(i), `{"settings":{"mapping.total_fields.limit":100000}}`), h.put(fmt.Sprint(i), "1", `{"a":1,"b":"text"}`)))
	}
	fields := 0
	b.Run("grow a mapping", func(b *testing.B) {
		for b.Loop() {
			fields++
			expect.Success(b, h.put(fmt.Sprint(fields%500), "1", fmt.Sprintf(`{"f%d":1}`, fields)))
		}
	})
	expect.Success(b, h.Close())
	b.Run("start", func(b *testing.B) {
		for b.Loop() {
			h := open(b, dir, Options{})
			b.StopTimer()
			expect.Success(b, h.Close())
			b.StartTimer()
		}
	})
}

func TestTheHighWatermarkStopsOnlyNewIndices(t *testing.T) {
	h := open(t, vfs.Memory(), Options{Space: func() (Space, error) { return Space{Total: 100 << 20, Free: 20 << 20}, nil }})
	expect.Success(t, h.createIndex("a", ""))
	expect.Success(t, h.change(func(s *meta.State) error { s.Transient[HighWatermarkSetting] = "70%"; return nil }))
	wantStatus(t, h.createIndex("b", ""), http.StatusTooManyRequests, "watermark.high")
	expect.Success(t, h.put("a", "1", `{}`))
}
