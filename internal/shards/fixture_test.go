package shards

import (
	"context"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/vfs"
)

var (
	ctx       = context.Background()
	anyIndex  = meta.Selection{Open: true, Closed: true}
	twoShards = `{"settings":{"number_of_shards":2}}`
)

func open(t testing.TB, dir vfs.Dir, opts Options) *Host {
	t.Helper()
	h, err := OpenHost(dir, opts)
	expect.Success(t, err)
	t.Cleanup(func() { _ = h.Close() })
	return h
}

func (h *Host) change(change func(*meta.State) error) error {
	_, err := h.Meta().Update(ctx, change)
	return err
}

func (h *Host) createIndex(name, body string) error {
	return h.change(func(s *meta.State) error {
		_, err := s.CreateIndex(name, []byte(body), time.Now())
		return err
	})
}

func (h *Host) deleteIndex(name string) error {
	return h.change(func(s *meta.State) error { return s.DeleteIndices([]string{name}, anyIndex) })
}

func (h *Host) setClosed(name string, closed bool) error {
	return h.change(func(s *meta.State) error {
		_, err := s.SetClosed([]string{name}, anyIndex, closed)
		return err
	})
}

func (h *Host) putMapping(name, body string) error {
	return h.change(func(s *meta.State) error { return s.UpdateMapping([]*meta.Index{s.Indices[name]}, []byte(body)) })
}

// putSetting changes the index "a".
func (h *Host) putSetting(key, value string) error {
	return h.change(func(s *meta.State) error {
		return s.UpdateSettings([]*meta.Index{s.Indices["a"]}, map[string]any{key: value}, false)
	})
}

func (h *Host) id(name string) ID { return ID{Index: h.Meta().State().Indices[name].UUID} }

// put writes to an index's first shard.
func (h *Host) put(name, id, source string) error {
	return h.putAt(h.id(name), id, source, RefreshLater)
}

func (h *Host) putAt(shard ID, id, source string, refresh Refresh) error {
	var results [1]index.Result
	_ = h.Write(ctx, shard, []index.Action{{ID: id, Source: []byte(source)}}, results[:], refresh)
	return results[0].Err
}

func (h *Host) stats(t testing.TB, name string) Stats {
	t.Helper()
	stats, err := h.Stats(ctx, h.id(name))
	expect.Success(t, err)
	return stats
}

func wantStatus(t testing.TB, err error, status int, parts ...string) {
	t.Helper()
	if expect.Error(t, err, parts...); failure.Of(err).Status != status {
		t.Fatalf("got the status %d, want %d: %v", failure.Of(err).Status, status, err)
	}
}

func list(t testing.TB, dir vfs.Dir) []string {
	t.Helper()
	names, err := dir.List()
	expect.Success(t, err)
	return names
}
