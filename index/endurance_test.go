package index_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/index/merge"
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/vfs"
)

// openNew makes a shard in an empty folder.
func openNew(t *testing.T, dir vfs.Dir, opts index.Options) *index.Shard {
	t.Helper()
	expect.Success(t, index.Init(dir))
	return reopen(t, dir, opts)
}

func reopen(t *testing.T, dir vfs.Dir, opts index.Options) *index.Shard {
	t.Helper()
	if opts.Mappings == nil {
		opts.Mappings = newVolatileMapping("")
	}
	s, err := index.Open(t.Context(), dir, opts)
	expect.Success(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func write(t *testing.T, s *index.Shard, a index.Action) index.Result {
	t.Helper()
	results := make([]index.Result, 1)
	expect.Success(t, s.Write(t.Context(), []index.Action{a}, results))
	return results[0]
}

func filesWith(t *testing.T, dir vfs.Dir, part string) []string {
	t.Helper()
	names, err := dir.List()
	expect.Success(t, err)
	return slices.DeleteFunc(names, func(name string) bool { return !strings.Contains(name, part) })
}

// hookedDir asks before it removes a file.
type hookedDir struct {
	vfs.Dir
	before func(name string) error
}

func (d hookedDir) Remove(name string) error {
	if err := d.before(name); err != nil {
		return err
	}
	return d.Dir.Remove(name)
}

func TestAFileThatWasInUseIsRemovedLater(t *testing.T) {
	var inUse atomic.Bool // as on Windows, while another process reads the index
	dir := hookedDir{vfs.Memory(), func(name string) error {
		if inUse.Load() && strings.HasSuffix(name, ".segment") {
			return os.ErrPermission
		}
		return nil
	}}
	s := openNew(t, dir, index.Options{})
	for n := range 3 {
		inUse.Store(n < 2)
		putNumbered(t, s, n)
		expect.Success(t, s.ForceMerge(t.Context(), merge.Down(1)))
	}
	if left := filesWith(t, dir, ".segment"); len(left) != 1 {
		t.Errorf("one segment has the files %q", left)
	}
}

func TestCommitsDoNotQueueBehindASlowOne(t *testing.T) {
	var slow atomic.Bool
	reached, resume := make(chan struct{}), make(chan struct{})
	dir := hookedDir{vfs.Memory(), func(name string) error {
		if strings.HasPrefix(name, "commit-") && slow.CompareAndSwap(true, false) {
			close(reached)
			<-resume
		}
		return nil
	}}
	s := openNew(t, dir, index.Options{Settings: index.Settings{TranslogBytes: 1}})
	defer close(resume)
	slow.Store(true)
	putNumbered(t, s, 0)
	<-reached
	before := runtime.NumGoroutine()
	for n := range 100 {
		putNumbered(t, s, n)
		time.Sleep(100 * time.Microsecond)
	}
	if more := runtime.NumGoroutine() - before; more > 10 {
		t.Errorf("%d goroutines wait to commit", more)
	}
}

func TestAStalledCheckpointKeepsFewCommits(t *testing.T) {
	dir, opts := vfs.Memory(), index.Options{Mappings: newVolatileMapping(""), Replicated: true}
	s := openNew(t, dir, opts)
	for n := range 20 {
		putNumbered(t, s, n)
		s.Acknowledge(int64(min(n-1, 4)), 0)
		expect.Success(t, s.Commit(t.Context()))
	}
	if kept := filesWith(t, dir, "commit-"); len(kept) > 3 {
		t.Errorf("the shard keeps %q", kept)
	}
	expect.Success(t, errors.Join(s.Close(), index.RollBack(dir, 11)))
	if stats := reopen(t, dir, opts).Stats(); stats.Documents != 12 || stats.MaxSeqNo != 11 {
		t.Errorf("rolled back to %+v", stats)
	}
}

func TestDeletesAreForgottenAfterTheClockIsSetBack(t *testing.T) {
	dir := vfs.Memory()
	s := openNew(t, dir, index.Options{})
	write(t, s, index.Action{Verb: index.Delete, ID: "1", Versioning: index.External, Version: 9})
	expect.Success(t, s.Close())
	synctest.Test(t, func(t *testing.T) { // in which it is the year 2000
		s := reopen(t, dir, index.Options{})
		late := index.Action{ID: "1", Source: []byte(`{}`), Versioning: index.External, Version: 8}
		if r := write(t, s, late); !errors.Is(r.Err, index.ErrConflict) {
			t.Errorf("at once, a late write gave %+v", r)
		}
		time.Sleep(61 * time.Second)
		if r := write(t, s, late); r.Outcome != index.Created {
			t.Errorf("after a minute, a late write gave %+v", r)
		}
	})
}

func TestAMergeOfADamagedSegmentOnlyFails(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a mapped file cannot be cut short")
	}
	for _, tenths := range []int{1, 5, 9} {
		for name, damage := range map[string]func(f *os.File, at int64) error{
			"cut": (*os.File).Truncate,
			"overwritten": func(f *os.File, at int64) error {
				_, err := f.WriteAt([]byte("nonsense"), at+16)
				return err
			},
		} {
			t.Run(fmt.Sprint(name, tenths), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) { mergeDamaged(t, tenths, damage) })
			})
		}
	}
}

func mergeDamaged(t *testing.T, tenths int, damage func(*os.File, int64) error) {
	var merging atomic.Bool
	path := t.TempDir()
	dir, opts := vfs.Folder(path), index.Options{Mappings: newVolatileMapping("")}
	opts.Async, opts.MergePolicy = true, policyFunc(func(segments []merge.Segment) []int {
		if merging.Load() && len(segments) == 2 && !segments[0].Merging {
			return []int{0, 1}
		}
		return nil
	})
	s := openNew(t, dir, opts)
	for n := range 2000 {
		putNumbered(t, s, n)
	}
	expect.Success(t, errors.Join(s.ForceMerge(t.Context(), merge.Down(1)), s.Close()))
	s = reopen(t, dir, opts)
	putNumbered(t, s, -1)
	expect.Success(t, s.Refresh(t.Context()))
	size := s.Stats().SegmentBytes
	f, err := os.OpenFile(filepath.Join(path, filesWith(t, dir, ".segment")[0]), os.O_WRONLY, 0)
	expect.Success(t, err)
	expect.Success(t, errors.Join(damage(f, size*int64(tenths)/10), f.Close()))
	merging.Store(true)
	expect.Success(t, s.Commit(t.Context()))
	synctest.Wait()
	if stats := s.Stats(); !strings.Contains(fmt.Sprint(stats.MergeError), ".segment") || stats.Segments != 2 {
		t.Errorf("%+v", stats)
	}
	if err := s.ForceMerge(t.Context(), merge.Down(1)); !strings.Contains(fmt.Sprint(err), ".segment") {
		t.Errorf("a forced merge gave %v", err)
	}
}

// wildDir panics at a new segment while it is told to.
type wildDir struct {
	vfs.Dir
	wild *atomic.Bool
}

func (d wildDir) Create(name string) (vfs.File, error) {
	if d.wild.Load() && strings.HasSuffix(name, ".segment") {
		panic("a bug")
	}
	return d.Dir.Create(name)
}

func TestAPanicInTheBackgroundFailsTheShard(t *testing.T) {
	for _, docs := range []int{1, 3000} { // whose segment gets its file in a commit, or in a refresh
		synctest.Test(t, func(t *testing.T) {
			dir, opts := wildDir{vfs.Memory(), new(atomic.Bool)}, index.Options{Mappings: newVolatileMapping("")}
			s := openNew(t, dir, opts)
			dir.wild.Store(true)
			for n := range docs {
				putNumbered(t, s, n)
			}
			time.Sleep(time.Minute)
			if err := s.Close(); !errors.Is(err, index.ErrFailed) || !strings.Contains(err.Error(), "a bug") {
				t.Errorf("closing gave %v", err)
			}
			dir.wild.Store(false)
			if stats := reopen(t, dir, opts).Stats(); stats.Documents != docs {
				t.Errorf("of %d documents there is %+v", docs, stats)
			}
		})
	}
}

func TestAWriteIsReplayedThoughTheMappingWouldNowRefuseIt(t *testing.T) {
	dir := vfs.Memory()
	opts := index.Options{Mappings: newVolatileMapping(`{"mappings": {"dynamic_templates": [{"t": {"match": "a", "mapping": {"type": "nested"}}}]}}`)}
	s := openNew(t, dir, opts)
	early := index.Action{ID: "1", Source: []byte(`{"a.b": null}`)}
	expect.Success(t, write(t, s, early).Err)
	expect.Success(t, write(t, s, index.Action{ID: "2", Source: []byte(`{"a": {"b": 1}}`)}).Err)
	expect.Error(t, write(t, s, early).Err, "nested")
	if stats := reopen(t, killed(t, dir), opts).Stats(); stats.Documents != 2 {
		t.Errorf("%+v", stats)
	}
}

// killed returns a copy of the folder of an idle shard, as a killed process would leave it.
func killed(t *testing.T, dir vfs.Dir) vfs.Dir {
	left := vfs.Memory()
	for _, name := range filesWith(t, dir, "") {
		data, err := vfs.ReadFile(dir, name)
		expect.Success(t, errors.Join(err, vfs.WriteFile(left, name, vfs.Bytes(data))))
	}
	return left
}
