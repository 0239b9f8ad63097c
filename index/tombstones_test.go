package index_test

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/vfs"
)

// writeRange writes the ids from and to with an external version, and returns how many conflict.
func writeRange(t *testing.T, s *index.Shard, verb index.Verb, from, to int, version int64) (conflicts int) {
	t.Helper()
	actions, results := make([]index.Action, to-from), make([]index.Result, to-from)
	for i := range actions {
		if actions[i] = (index.Action{Verb: verb, ID: fmt.Sprint("id", from+i), Versioning: index.External, Version: version}); verb == index.Put {
			actions[i].Source = []byte("{}")
		}
	}
	expect.Success(t, s.Write(t.Context(), actions, results))
	for _, r := range results {
		if errors.Is(r.Err, index.ErrConflict) {
			conflicts++
		}
	}
	return conflicts
}

func openIn(t *testing.T, dir index.Dir) *index.Shard {
	t.Helper()
	s, err := index.Open(t.Context(), dir, index.Options{Mappings: newVolatileMapping(""), Settings: index.Settings{BufferBytes: 2 << 20, RememberDeletes: time.Hour}})
	expect.Success(t, err)
	return s
}

func tombstoneFiles(t *testing.T, dir index.Dir) int {
	t.Helper()
	names, err := dir.List()
	expect.Success(t, err)
	return len(slices.DeleteFunc(names, func(name string) bool { return !strings.HasSuffix(name, ".tombstones") }))
}

func TestManyTombstonesStayOffTheHeapAndAllCount(t *testing.T) {
	const deletes = 150_000
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	dir := index.Folder(t.TempDir())
	expect.Success(t, index.Init(dir))
	s := openIn(t, dir)
	writeRange(t, s, index.Delete, 0, deletes, 5)
	writeRange(t, s, index.Delete, 0, deletes/3, 7)
	expect.Success(t, s.Close())

	before := heap()
	s = openIn(t, dir)
	defer func() { _ = s.Close() }()
	if grown, files := heap()-before, tombstoneFiles(t, dir); grown > 10*deletes || files > 6 {
		t.Errorf("the tombstones take %d bytes of the heap, and %d files", grown, files)
	}
	if conflicts := writeRange(t, s, index.Put, 0, deletes+100, 5); conflicts != deletes {
		t.Errorf("%d writes of the first version conflict", conflicts)
	}
	if conflicts := writeRange(t, s, index.Put, deletes/3-500, deletes/3+500, 6); conflicts != 500 {
		t.Errorf("%d writes between the versions conflict", conflicts)
	}
}

func TestAnIdleShardDropsTombstonesWhenTheyExpire(t *testing.T) {
	for _, reopen := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			dir := vfs.Memory()
			expect.Success(t, index.Init(dir))
			s := openIn(t, dir)
			defer func() { _ = s.Close() }()
			writeRange(t, s, index.Delete, 0, 100, 5)
			time.Sleep(30 * time.Minute)
			writeRange(t, s, index.Delete, 100, 200, 5) // these join the first in one file
			if time.Sleep(30*time.Minute - time.Second); reopen {
				expect.Success(t, s.Close())
				s = openIn(t, dir)
			}
			if conflicts := writeRange(t, s, index.Put, 0, 200, 4); conflicts != 200 {
				t.Errorf("%d deletes are remembered for their time", conflicts)
			}
			time.Sleep(2 * time.Second)
			if conflicts := writeRange(t, s, index.Put, 0, 200, 4); conflicts != 100 || tombstoneFiles(t, dir) != 1 {
				t.Errorf("%d deletes are remembered, in %d files", conflicts, tombstoneFiles(t, dir))
			}
			if time.Sleep(31 * time.Minute); tombstoneFiles(t, dir) != 0 {
				t.Error("a file of tombstones is left")
			}
		})
	}
}
