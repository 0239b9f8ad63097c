package index_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/index/merge"
	"github.com/shardsmith/shardsmith/index/update"
	"github.com/shardsmith/shardsmith/internal/vfs"
)

func putNumbered(t *testing.T, s *index.Shard, n int) {
	t.Helper()
	results := make([]index.Result, 1)
	source := fmt.Appendf(nil, `{"n": %d, "text": "word%d %s"}`, n, n, strings.Repeat("and more ", 50))
	if err := s.Write(t.Context(), []index.Action{{ID: fmt.Sprint(n), Source: source}}, results); err != nil || results[0].Err != nil {
		t.Fatal(err, results[0].Err)
	}
}

func TestTheBufferStaysWithinItsBound(t *testing.T) {
	const bound = 64 << 10
	s := index.InMemory(index.Options{Mappings: newVolatileMapping(""), Settings: index.Settings{BufferBytes: bound, RefreshInterval: -1}})
	defer func() { _ = s.Close() }()
	for n := range 1000 {
		putNumbered(t, s, n)
		if stats := s.Stats(); stats.BufferBytes > bound+8<<10 || stats.Documents != 0 {
			t.Fatalf("after %d documents: %+v", n, stats)
		}
	}
	if err := s.Refresh(t.Context()); err != nil || s.Stats().Documents != 1000 {
		t.Fatal(err, s.Stats())
	}
}

type policyFunc func([]merge.Segment) []int

func (f policyFunc) Next(segments []merge.Segment) []int { return f(segments) }

func TestABadPolicyOnlyStopsMerging(t *testing.T) {
	for want, policy := range map[string]policyFunc{
		"the merge policy panicked: no": func([]merge.Segment) []int { panic("no") },
		"7 cannot be merged":            func([]merge.Segment) []int { return []int{0, 7} },
		"0 cannot be merged":            func([]merge.Segment) []int { return []int{0} },
	} {
		s := index.InMemory(index.Options{Mappings: newVolatileMapping(""), Settings: index.Settings{MergePolicy: policy}})
		putNumbered(t, s, 1)
		err := s.Refresh(t.Context())
		if stats := s.Stats(); err != nil || stats.Documents != 1 || !strings.Contains(fmt.Sprint(stats.MergeError), want) {
			t.Errorf("%v, %+v, want %q", err, stats, want)
		}
		if err := s.ForceMerge(t.Context(), policy); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("a forced merge gave %v, want %q", err, want)
		}
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	}
}

// stingyDir refuses new segments while it is full.
type stingyDir struct {
	vfs.Dir
	full atomic.Bool
}

var errFull = errors.New("the disk is full")

func (d *stingyDir) Create(name string) (vfs.File, error) {
	if d.full.Load() && strings.HasSuffix(name, ".segment") {
		return nil, errFull
	}
	return d.Dir.Create(name)
}

func TestAFailedMergeIsTriedAgainAfterACommit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := &stingyDir{Dir: vfs.Memory()}
		if err := index.Init(dir); err != nil {
			t.Fatal(err)
		}
		s, err := index.Open(t.Context(), dir, index.Options{Mappings: newVolatileMapping("")})
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = s.Close() }()
		dir.full.Store(true)
		n := 0
		for ; s.Stats().MergeError == nil && n < 20_000; n++ {
			if putNumbered(t, s, n); n%200 == 0 {
				err = errors.Join(err, s.Refresh(t.Context()))
				synctest.Wait()
			}
		}
		for end := n + 40; n < end; n++ { // whose merges need no file, and succeed
			putNumbered(t, s, n)
			err = errors.Join(err, s.Refresh(t.Context()))
			synctest.Wait()
		}
		before := s.Stats()
		if err != nil || !errors.Is(before.MergeError, errFull) {
			t.Fatal(err, before)
		}
		dir.full.Store(false)
		err = errors.Join(s.Refresh(t.Context()), s.Commit(t.Context()))
		synctest.Wait()
		if after := s.Stats(); err != nil || after.MergeError != nil || after.Segments >= before.Segments || after.Documents != n {
			t.Fatalf("%v: from %+v to %+v", err, before, after)
		}
	})
}

func TestALargeTranslogStartsACommit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const bound = 8 << 10
		dir := vfs.Memory()
		if err := index.Init(dir); err != nil {
			t.Fatal(err)
		}
		s, err := index.Open(t.Context(), dir, index.Options{Mappings: newVolatileMapping(""), Settings: index.Settings{TranslogBytes: bound}})
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = s.Close() }()
		largest := int64(0)
		for n := range 100 {
			putNumbered(t, s, n)
			synctest.Wait()
			largest = max(largest, s.Stats().TranslogBytes)
		}
		if largest > bound || largest < bound/2 {
			t.Fatalf("the translog grew to %d bytes", largest)
		}
	})
}

func TestAMergeFindsDamageInWhatHasBeenRead(t *testing.T) {
	folder := t.TempDir()
	open := func() *index.Shard {
		s, err := index.Open(t.Context(), index.Folder(folder), index.Options{Mappings: newVolatileMapping(`{"mappings": {"dynamic": false}}`)})
		if err != nil {
			t.Fatal(err)
		}
		return s
	}
	if err := index.Init(index.Folder(folder)); err != nil {
		t.Fatal(err)
	}
	s := open()
	putNumbered(t, s, 1)
	if err := s.Close(); err != nil {
		t.Fatal(err)
	}
	s = open()
	defer func() { _ = s.Close() }()
	paths, _ := filepath.Glob(filepath.Join(folder, "*.segment"))
	data, err := os.ReadFile(paths[0])
	if err != nil {
		t.Fatal(err)
	}
	file, err := os.OpenFile(paths[0], os.O_WRONLY, 0)
	if err != nil {
		t.Skip(err) // where a mapped file cannot be written
	}
	_, err = file.WriteAt([]byte("ward"), int64(bytes.Index(data, []byte("word"))))
	if err := errors.Join(err, file.Close()); err != nil {
		t.Fatal(err)
	}
	putNumbered(t, s, 2)
	if err := s.ForceMerge(t.Context(), merge.Down(1)); !errors.Is(err, index.ErrCorrupt) || !strings.Contains(err.Error(), paths[0]) {
		t.Fatal(err)
	}
}

func TestUpdatesOfLargeDocumentsReturnOnlyTheSourcesThatAreWanted(t *testing.T) {
	s := index.InMemory(index.Options{Mappings: newVolatileMapping("")})
	defer func() { _ = s.Close() }()
	source := []byte(`{"n": 0, "text": "` + strings.Repeat(" ", 400_000) + `"}`)
	var actions []index.Action
	for i := range 8 {
		actions = append(actions, index.Action{ID: fmt.Sprint(i), Source: source})
	}
	for i := range 8 {
		change := &update.Request{Doc: fmt.Appendf(nil, `{"n": %d}`, i)}
		actions = append(actions, index.Action{Verb: index.Update, ID: fmt.Sprint(i), Change: change, OmitSource: i != 5})
	}
	results := make([]index.Result, len(actions))
	if err := s.Write(t.Context(), actions, results); err != nil {
		t.Fatal(err)
	}
	for i, r := range results[8:] {
		if r.Err != nil || r.Version != int64(min(i+1, 2)) || (r.Source != nil) != (i == 5) {
			t.Errorf("update %d: version %d, %d bytes, %v", i, r.Version, len(r.Source), r.Err)
		}
	}
}
