package shardsmith_test

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"github.com/shardsmith/shardsmith"
	"github.com/shardsmith/shardsmith/analysis"
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/snapshot"
	"github.com/shardsmith/shardsmith/snapshot/repository"
)

type restoreOptions = shardsmith.RestoreOptions

func closeLater(t testing.TB, ix *shardsmith.Index) *shardsmith.Index {
	t.Cleanup(func() { expect.Success(t, ix.Close()) })
	return ix
}

// buildRepository builds 30 documents of one tenant, at version 7.
func buildRepository(t *testing.T, path string, opts snapshot.Options) shardsmith.Repository {
	repo := shardsmith.Folder(path)
	opts.Index = "books"
	must(snapshot.Build(t.Context(), repo, func(yield func(snapshot.Record, error) bool) {
		for i := 0; i < 30 && yield(snapshot.Record{Source: fmt.Appendf(nil, `{"_id":"%d","_routing":"acme","_version":7,"title":"dune %[1]d"}`, i)}, nil); i++ {
		}
	}, opts))
	return repo
}

func TestARestoredBuildTakesWrites(t *testing.T) {
	for target, config := range map[repository.Target]string{
		repository.Native: ``, repository.OpenSearch: ``, repository.Elasticsearch: `{"settings":{"lifecycle.name":"books"}}`,
	} {
		ctx, path, acme := t.Context(), filepath.Join(t.TempDir(), "new"), shardsmith.Routing("acme")
		repo := buildRepository(t, t.TempDir(), snapshot.Options{Target: target, Config: []byte(config), Shards: 3, RoutingStrategy: "spread", ShardsPerKey: 2})
		ix := must(shardsmith.Restore(ctx, repo, path, &restoreOptions{Options: options{Name: "novels"}}))
		doc := must(ix.Get(ctx, "0", acme))
		written := must(ix.Put(ctx, "0", `{"year":1965}`, acme, shardsmith.IfRevision(doc.Revision)))
		if doc.Version != 7 || written.Version != 8 || written.Revision.SeqNo < 5 {
			t.Errorf("%s: got %+v, and then %+v", target, doc, written)
		}
		wantIs(t, errorOf(shardsmith.Restore(ctx, repo, path, nil)), shardsmith.ErrLocked)
		expect.Success(t, ix.Close())
		wantIs(t, errorOf(shardsmith.Restore(ctx, repo, path, nil)), fs.ErrExist, "already holds an index")

		ix = openAt(t, path, &options{Name: "novels", Config: `{"mappings":{"properties":{"added":{"type":"ip"}}}}`})
		again := shardsmith.Folder(t.TempDir())
		must(ix.Snapshot(ctx, again, ""))
		for _, ix := range []*shardsmith.Index{ix, closeLater(t, must(shardsmith.Restore(ctx, again, t.TempDir(), nil)))} {
			wantCount(t, ix, "title:dune", 29, acme)
			wantCount(t, ix, "year:1965", 1, acme)
		}
	}
}

func TestSnapshotsBesideWritesAndEachOther(t *testing.T) {
	path, repo := t.TempDir(), shardsmith.Folder(t.TempDir())
	ix := openAt(t, path, &options{Shards: 2, Async: true})
	var acknowledged atomic.Int64
	var writer, takers sync.WaitGroup
	ctx, stop := context.WithCancel(t.Context())
	writer.Go(func() {
		for n := 0; ctx.Err() == nil && n < 2000; n++ {
			must(ix.Put(t.Context(), fmt.Sprint(n), fmt.Sprintf(`{"f%d":1}`, n/20)))
			acknowledged.Add(1)
		}
	})
	for range 3 {
		takers.Go(func() {
			least := acknowledged.Load()
			if m, err := ix.Snapshot(t.Context(), repo, ""); err != nil || m.Read < least {
				t.Errorf("got %+v and %v, want %d documents", m, err, least)
			}
		})
	}
	takers.Wait()
	stop()
	writer.Wait()
	follower := openAt(t, path, &options{ReadOnly: true, RefreshInterval: -1})
	must(ix.Put(t.Context(), "last", `{"fresh":1}`))
	expect.Success(t, ix.Commit(t.Context()))
	if m := must(follower.Snapshot(t.Context(), repo, "")); m.Read != acknowledged.Load()+1 {
		t.Errorf("a read-only index has %d documents of %d", m.Read, acknowledged.Load()+1)
	}
	taken := must(shardsmith.Snapshots(t.Context(), repo))
	for _, m := range taken {
		opened := must(shardsmith.OpenSnapshot(t.Context(), repo, &restoreOptions{Snapshot: m.Snapshot}))
		wantCount(t, opened, "f\\*:1", int(m.Read)) // so the mapping has every field
		expect.Success(t, errors.Join(opened.Close(), shardsmith.DeleteSnapshot(t.Context(), repo, m.Snapshot)))
	}
	if left := must(shardsmith.Snapshots(t.Context(), repo)); len(taken) != 4 || len(left) > 0 {
		t.Errorf("%d were taken, and %d are left", len(taken), len(left))
	}
}

// watched is a repository that calls a function before each read.
type watched struct {
	shardsmith.Repository
	before func() error
}

func (w watched) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	if err := w.before(); err != nil {
		return nil, err
	}
	return w.Repository.Open(ctx, name)
}

func TestAFailedOrKilledRestoreLeavesNoIndex(t *testing.T) {
	ix, repo := openAt(t, "", nil), shardsmith.Folder(t.TempDir())
	must(ix.Put(t.Context(), "1", `{}`))
	must(ix.Snapshot(t.Context(), repo, ""))
	for failAt := 1; ; failAt++ {
		failed, killed, reads := t.TempDir(), t.TempDir(), 0
		restored, err := shardsmith.Restore(t.Context(), watched{repo, func() error {
			if reads++; reads == failAt {
				return errors.Join(io.ErrUnexpectedEOF, os.CopyFS(killed, os.DirFS(failed)))
			}
			return nil
		}}, failed, nil)
		if reads < failAt {
			expect.Success(t, errors.Join(err, restored.Close()))
			return
		}
		wantIs(t, err, io.ErrUnexpectedEOF)
		for _, path := range []string{failed, killed} {
			wantIs(t, errorOf(shardsmith.Open(path, &options{ReadOnly: true})), fs.ErrNotExist, "no index")
			wantCount(t, closeLater(t, must(shardsmith.Restore(t.Context(), repo, path, nil))), nil, 1)
		}
	}
}

func TestPluggedCodeIsNeededAgainAndNotExported(t *testing.T) {
	whole := func(*analysis.Params) *analysis.Analyzer {
		return must(must(analysis.NewRegistry(nil)).Analyzer("keyword"))
	}
	for _, name := range []string{"whole", "simple"} {
		opts := options{
			Strategy: byInitial{"initial"}, Plugins: []analysis.Plugin{{Analyzers: map[string]func(*analysis.Params) *analysis.Analyzer{name: whole}}},
			Config: `{"mappings":{"properties":{"title":{"type":"text","analyzer":"` + name + `"}}}}`,
		}
		ctx, ix, path := t.Context(), openAt(t, "", &opts), t.TempDir()
		must(ix.Put(ctx, "1", `{"title":"Dune Messiah"}`, shardsmith.Routing("acme")))
		expect.Error(t, errorOf(ix.Export(ctx, shardsmith.Folder(path), nil)), `"`+name+`"`)
		if files := filesIn(path); len(files) > 0 {
			t.Errorf("the export has written %v", files)
		}
		repo := shardsmith.Folder(path)
		must(ix.Snapshot(ctx, repo, ""))
		expect.Error(t, errorOf(shardsmith.Restore(ctx, repo, t.TempDir(), &restoreOptions{Options: options{Plugins: opts.Plugins}})), "Options.Strategy")
		wantCount(t, closeLater(t, must(shardsmith.Restore(ctx, repo, t.TempDir(), &restoreOptions{Options: opts}))), `title:"Dune Messiah"`, 1)
	}
}

// embedded returns the files of a folder that go:embed takes.
func embedded(t *testing.T, module, folder string) fs.FS {
	source := "package p\nimport \"embed\"\n//go:embed " + folder + "\nvar f embed.FS\n"
	expect.Success(t, errors.Join(
		os.WriteFile(filepath.Join(module, "go.mod"), []byte("module p\n"), 0o600), os.WriteFile(filepath.Join(module, "p.go"), []byte(source), 0o600)))
	list := exec.CommandContext(t.Context(), "go", "list", "-f", `{{join .EmbedFiles " "}}`)
	list.Dir = module
	files := fstest.MapFS{}
	for name := range strings.FieldsSeq(string(must(list.Output()))) {
		files[name] = &fstest.MapFile{Data: must(os.ReadFile(filepath.Join(module, name)))}
	}
	return files
}

func zipped(t *testing.T, path string) fs.FS {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	expect.Success(t, errors.Join(w.AddFS(os.DirFS(path)), w.Close()))
	return must(zip.NewReader(bytes.NewReader(archive.Bytes()), int64(archive.Len())))
}

func TestOpenFS(t *testing.T) {
	ctx, root, acme := t.Context(), t.TempDir(), shardsmith.Routing("acme")
	built := buildRepository(t, filepath.Join(root, "built"), snapshot.Options{Target: repository.Native, Shards: 2})
	ix := must(shardsmith.Restore(ctx, built, filepath.Join(root, "closed"), nil))
	must(ix.Put(ctx, "1", `{"title":"solaris"}`, acme))
	must(ix.Snapshot(ctx, shardsmith.Folder(filepath.Join(root, "live")), ""))
	expect.Success(t, ix.Close())
	for folder, want := range map[string]int{"built": 30, "live": 29, "closed": 29} {
		path := filepath.Join(root, folder)
		before := filesIn(path)
		for _, fsys := range []fs.FS{os.DirFS(path), zipped(t, path), embedded(t, root, folder)} {
			ix := must(shardsmith.OpenFS(fsys, nil))
			wantCount(t, ix, "title:dune", want)
			if doc := must(ix.Get(ctx, "2", acme)); string(doc.Source) != `{"title":"dune 2"}` || doc.Version != 7 {
				t.Errorf("%s: got %+v", folder, doc)
			}
			wantIs(t, errorOf(ix.Put(ctx, "2", `{}`)), shardsmith.ErrReadOnly)
			if m := must(ix.Snapshot(ctx, shardsmith.Folder(t.TempDir()), "")); m.Read != 30 {
				t.Errorf("%s: got %+v", folder, m)
			}
			expect.Success(t, errors.Join(ix.Refresh(ctx), ix.Close()))
		}
		if !maps.Equal(filesIn(path), before) {
			t.Errorf("%s has changed", folder)
		}
	}
	wantIs(t, errorOf(shardsmith.OpenFS(os.DirFS(root), nil)), shardsmith.ErrNoSnapshot, "neither an index nor a repository")
	wantIs(t, errorOf(shardsmith.OpenFS(fstest.MapFS{}, nil)), shardsmith.ErrNoSnapshot)
	wantIs(t, errorOf(shardsmith.OpenFS(os.DirFS(built.String()), &options{Name: "films"})), shardsmith.ErrNoSnapshot, "books")
	forServer := buildRepository(t, t.TempDir(), snapshot.Options{})
	expect.Error(t, errorOf(shardsmith.OpenFS(os.DirFS(forServer.String()), nil)), "target native")
}

func TestSnapshotCallsRefuseMisuse(t *testing.T) {
	ctx, path := t.Context(), filepath.Join(t.TempDir(), "new")
	ix, repo := openAt(t, "", nil), shardsmith.Folder(path)
	ended, cancel := context.WithCancel(ctx)
	cancel()
	wantIs(t, errorOf(ix.Snapshot(ended, repo, "")), context.Canceled)
	wantIs(t, errorOf(shardsmith.Restore(ctx, repo, path, nil)), shardsmith.ErrNoSnapshot)
	wantIs(t, shardsmith.DeleteSnapshot(ctx, repo, "a"), shardsmith.ErrNoSnapshot)
	expect.Error(t, shardsmith.DeleteSnapshot(ctx, repo, ""), "name the snapshot")
	expect.Error(t, errorOf(ix.Export(ctx, nil, nil)), "nil")
	expect.Error(t, errorOf(shardsmith.OpenFS(nil, nil)), "nil")
	expect.Success(t, ix.Close())
	wantIs(t, errorOf(ix.Snapshot(ctx, repo, "")), shardsmith.ErrClosed)
	wantIs(t, errorOf(os.Stat(path)), fs.ErrNotExist)
}
