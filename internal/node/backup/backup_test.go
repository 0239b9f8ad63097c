package backup

import (
	"context"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/internal/shards"
	"github.com/shardsmith/shardsmith/internal/vfs"
	"github.com/shardsmith/shardsmith/snapshot/repository"
)

// slowDisk holds the making of each folder up while held is locked.
type slowDisk struct {
	vfs.Dir
	held *sync.RWMutex
}

func (d slowDisk) Sub(name string) vfs.Dir { return slowDisk{d.Dir.Sub(name), d.held} }

func (d slowDisk) Mkdir(name string) error {
	d.held.RLock()
	defer d.held.RUnlock()
	return d.Dir.Mkdir(name)
}

func create(name string) func(*meta.State) error {
	return func(s *meta.State) error { return s.AutoCreate(name, false, time.Now()) }
}

// start returns a service whose repository "r" has the snapshot "s" of the index "a".
func start(t *testing.T) (s *Service, held *sync.RWMutex) {
	held = new(sync.RWMutex)
	host, err := shards.OpenHost(slowDisk{vfs.Memory(), held}, shards.Options{})
	expect.Success(t, err)
	s = New(&node.Node{Meta: host.Meta(), Shards: host, Log: slog.New(slog.DiscardHandler), RepoRoots: []string{t.TempDir()}})
	t.Cleanup(func() { s.Stop(); _ = host.Close() })
	expect.Success(t, s.Register(t.Context(), "r", meta.Repository{Type: "fs", Settings: map[string]string{"location": "."}}, true))
	_, err = host.Meta().Update(t.Context(), create("a"))
	expect.Success(t, err)
	job, err := s.Take(t.Context(), TakeRequest{Repository: "r", Snapshot: "s", Indices: []string{"a"}})
	expect.Success(t, err)
	_, err = job.Wait(t.Context())
	expect.Success(t, err)
	return s, held
}

func restoreAs(t *testing.T, s *Service, name string) (*Job, error) {
	renaming, err := NewRenaming("a", name)
	expect.Success(t, err)
	return s.Restore(t.Context(), RestoreRequest{Repository: "r", Snapshot: "s", RenameIndex: renaming})
}

func TestARestoreUnderWayShowsAndIsProtected(t *testing.T) {
	s, held := start(t)
	ctx := t.Context()
	_, err := s.node.Meta.Update(ctx, create("other"))
	expect.Success(t, err)
	held.Lock()
	job, err := restoreAs(t, s, "b")
	expect.Success(t, err)
	overtaken, err := restoreAs(t, s, "c")
	expect.Success(t, err)
	if found, err := s.Recoveries(ctx, []string{"b"}, meta.Selection{}); err != nil || len(found) != 1 || !found[0].Stopped.IsZero() || found[0].Bytes == 0 {
		t.Errorf("got %+v, %v", found, err)
	}
	_, again := restoreAs(t, s, "b")
	deleted, unregistered := s.Delete(ctx, "r", []string{"s"}), s.Unregister(ctx, []string{"r"})
	state, err := s.node.Meta.Update(ctx, func(state *meta.State) error {
		other := state.Edit(state.Indices["other"])
		other.Config = new(*other.Config)
		other.Config.Aliases = map[string]mapping.Alias{"c": {}}
		return nil
	})
	held.Unlock()
	expect.Success(t, err)
	expect.Error(t, again, "being restored already")
	expect.Error(t, deleted, "being taken, restored or deleted")
	expect.Error(t, unregistered, "currently used")

	_, err = overtaken.Wait(ctx)
	if expect.Error(t, err, "already exists"); s.node.Meta.State().Indices["c"] != state.Indices["c"] {
		t.Error("the restore has taken a name that is in use")
	}
	_, err = job.Wait(ctx)
	expect.Success(t, err)
	if found, err := s.Recoveries(ctx, []string{"b"}, meta.Selection{}); err != nil || found[0].Type != "SNAPSHOT" || found[0].CopiedBytes != found[0].Bytes {
		t.Errorf("got %+v, %v", found, err)
	}
}

func TestDeletingASnapshotUnderWayAbortsIt(t *testing.T) {
	s, _ := start(t)
	err := s.newTaking("r", "slow", Attached{}, nil).startTaking(t.Context(), nil, func(ctx context.Context) (*repository.Manifest, error) {
		<-ctx.Done()
		return nil, ctx.Err()
	})
	expect.Success(t, err)
	count := func(pattern string, want int) {
		t.Helper()
		if found, err := s.List(t.Context(), "r", []string{pattern}, false); err != nil || len(found) != want {
			t.Errorf("%s: got %v, %v", pattern, found, err)
		}
	}
	count("_current", 1)
	count("_all", 2)
	_, err = s.Take(t.Context(), TakeRequest{Repository: "r", Snapshot: "slow", Indices: []string{"a"}})
	expect.Error(t, err, "in-progress")
	expect.Success(t, s.Delete(t.Context(), "r", []string{"slow"}))
	count("_current", 0)
	count("_all", 1)
}

func TestRenamingIsJavas(t *testing.T) {
	r, err := NewRenaming(`(?<!old-)(?<all>logs.*)`, `\$${all}$1x`)
	expect.Success(t, err)
	for name, want := range map[string]string{"logs": "$logslogsx", "old-logs": "old-logs"} {
		if got, err := r.apply(name); got != want || err != nil {
			t.Errorf("%q became %q: %v", name, got, err)
		}
	}
}
