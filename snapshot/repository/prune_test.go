package repository

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

func mustPrune(t *testing.T, st store.Store, opts PruneOptions) *Pruned {
	t.Helper()
	pruned, err := Prune(t.Context(), st, opts)
	expect.Success(t, err)
	return pruned
}

// age moves the times of all blobs back.
func age(t *testing.T, dir string, by time.Duration) {
	for _, name := range blobsIn(t, dir) {
		info, err := os.Stat(filepath.Join(dir, name))
		expect.Success(t, err)
		expect.Success(t, os.Chtimes(filepath.Join(dir, name), time.Time{}, info.ModTime().Add(-by)))
	}
}

func TestPruneKeepsTheNewestOfEachIndex(t *testing.T) {
	st := newDisk().healthy()
	for _, name := range []string{"a-1", "ab-2", "a-3", "c-4", "a-5", "a-6"} {
		indices, _, _ := strings.Cut(name, "-")
		expect.Success(t, build(t.Context(), st, name, 2, strings.Split(indices, "")...))
	}
	before, opts := st.names(), PruneOptions{Keep: 2, Delete: []string{"a-6"}, DryRun: true}
	planned := mustPrune(t, st, opts)
	if !slices.Equal(st.names(), before) {
		t.Error("a dry run changed the repository")
	}
	opts.DryRun, planned.DryRun = false, false
	pruned := mustPrune(t, st, opts)
	if got := fmt.Sprint(pruned.Deleted, pruned.Kept); got != "[a-1 a-6] [ab-2 a-3 c-4 a-5]" || fmt.Sprint(pruned) != fmt.Sprint(planned) {
		t.Errorf("pruned %+v, after a plan of %+v", pruned, planned)
	}
	gone := slices.DeleteFunc(before, func(name string) bool { return slices.Contains(st.names(), name) })
	if got := wholeSnapshots(t, st); !slices.Equal(got, pruned.Kept) || int64(len(gone)) < pruned.Freed.Blobs+pruned.Leftovers.Blobs {
		t.Errorf("%v remain, and %d blobs are gone, after %+v", got, len(gone), pruned)
	}
	mustPrune(t, st, PruneOptions{})
	before = st.names()
	if again := mustPrune(t, st, PruneOptions{Keep: 2}); len(again.Deleted) > 0 || !slices.Equal(st.names(), before) {
		t.Errorf("with nothing to do: %+v", again)
	}
}

func TestOfOverlappingBuildsTheLaterBegunIsTheNewest(t *testing.T) {
	ctx, st := t.Context(), newDisk().healthy()
	slow, err := Begin(ctx, st, "slow", OpenSearch)
	expect.Success(t, err)
	time.Sleep(2 * time.Millisecond)
	expect.Success(t, build(ctx, st, "quick", 1, "a"))
	summary, err := writeIndices(ctx, slow, 1, "a")
	expect.Success(t, err)
	_, err = slow.Commit(ctx, summary)
	expect.Success(t, err)
	if pruned := mustPrune(t, st, PruneOptions{Keep: 1}); fmt.Sprint(pruned.Deleted, wholeSnapshots(t, st)) != "[slow] [quick]" {
		t.Errorf("pruned %+v", pruned)
	}
}

func TestPruneSparesABuildForAsLongAsAnyTaskWrites(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	st := store.NewFolder(dir)
	killed, err := Begin(ctx, st, "killed", OpenSearch)
	expect.Success(t, err)
	lost, err := writeIndices(ctx, killed, 1, "a")
	expect.Success(t, errors.Join(err, killed.Keep(ctx, lost.Indices[0].Shards...), killed.Note(ctx, "shard 0")))
	planner, err := Begin(ctx, st, "slow", OpenSearch)
	expect.Success(t, err)
	if pruned := mustPrune(t, st, PruneOptions{}); len(pruned.Spared) != 2 || pruned.Spared[0].Blobs != 5 || pruned.Leftovers.Blobs > 0 {
		t.Errorf("at first: %+v", pruned)
	}
	if notes, err := Notes[string](ctx, st, killed.Lease().ID); err != nil || !slices.Equal(notes, []string{"shard 0"}) {
		t.Errorf("the notes are %q, %v", notes, err)
	}

	spec := IndexSpec{Name: "a", RoutingShards: 2, Shards: make([]Receipt, 2)}
	for _, shard := range []int{0, 0, 1} { // the first attempt loses
		age(t, dir, 20*time.Hour)
		mustPrune(t, st, PruneOptions{})
		task, err := Join(ctx, st, planner.Lease().ID)
		expect.Success(t, err)
		spec.Shards[shard], err = writeShard(ctx, task, "a", shard, 1)
		expect.Success(t, errors.Join(err, task.Keep(ctx, spec.Shards[shard])))
		task.Abort()
	}
	_, err = planner.Commit(ctx, Summary{Read: 2, Indices: []IndexSpec{spec}})
	expect.Success(t, err)
	if pruned := mustPrune(t, st, PruneOptions{}); pruned.Leftovers.Blobs != 3 || len(pruned.Spared) > 0 || len(wholeSnapshots(t, st)) != 1 {
		t.Errorf("after the commit: %+v", pruned)
	}
	if left := slices.DeleteFunc(blobsIn(t, dir), func(name string) bool { return !strings.Contains(name, killed.Lease().ID) }); len(left) > 0 {
		t.Errorf("the killed build still has %v", left)
	}
	if _, err := Join(ctx, st, killed.Lease().ID); !errors.Is(err, ErrAbandoned) {
		t.Errorf("joining a pruned build: %v", err)
	}
}

// The blobs in memory have no time, so every build counts as abandoned.
func TestPruneAtAnyCallOfABuild(t *testing.T) {
	failures := 0
	atEveryCall(t, func(st store.Store, offset int, call func() error) error {
		if offset == 0 {
			_, _ = Prune(t.Context(), st, PruneOptions{}) // what it does shows below
		}
		return call()
	}, func(_ *testing.T, _ memory, _ []string, err error) {
		if err != nil {
			failures++
		}
	})
	if failures == 0 {
		t.Error("no build was pruned")
	}
}

func TestCommitOrKillAtAnyCallOfAPrune(t *testing.T) {
	for _, kill := range []bool{false, true} {
		outcomes := map[bool]int{}
		for chosen, reached := int64(1), true; reached; chosen++ {
			ctx, st := t.Context(), newDisk().healthy()
			expect.Success(t, errors.Join(build(ctx, st, "old", 1, "a"), build(ctx, st, "new", 1, "a")))
			w, err := Begin(ctx, st, "late", OpenSearch)
			expect.Success(t, err)
			summary, err := writeIndices(ctx, w, 1, "b")
			expect.Success(t, err)
			var calls atomic.Int64
			commitErr := errInjected
			_, _ = Prune(ctx, memory{st.disk, func(_, _ string, call func() error) error {
				n := calls.Add(1)
				if n == chosen {
					_, commitErr = w.Commit(ctx, summary)
				}
				if kill && n >= chosen {
					return errInjected
				}
				return call()
			}}, PruneOptions{Keep: 1})
			reached = calls.Load() >= chosen
			outcomes[commitErr == nil]++
			wholeSnapshots(t, st)
			mustPrune(t, st, PruneOptions{Keep: 1})
			if names := wholeSnapshots(t, st); names[0] != "new" || slices.Contains(names, "late") != (commitErr == nil) {
				t.Fatalf("the commit at call %d returned %v, and the repository has %v", chosen, commitErr, names)
			}
		}
		if len(outcomes) != 2 {
			t.Errorf("the commits that succeeded, and failed: %v", outcomes)
		}
	}
}

func TestPruneRefusesWhatItCannotJudge(t *testing.T) {
	for mention, harm := range map[string]func(d *disk){
		"a server has written": func(d *disk) { d.blobs["index-2"] = bytes.TrimSpace(d.blobs["index-1"]) },
		"no root": func(d *disk) {
			for _, name := range []string{"index-0", "index-1", latestBlob} {
				delete(d.blobs, name)
			}
		},
		"is not whole": func(d *disk) {
			for name, data := range d.blobs {
				if bytes.Equal(data, withFooter([]byte("new"))) {
					delete(d.blobs, name)
				}
			}
		},
	} {
		st := newDisk().healthy()
		expect.Success(t, errors.Join(build(t.Context(), st, "old", 1, "a"), build(t.Context(), st, "new", 1, "a")))
		harm(st.disk)
		before := st.names()
		_, err := Prune(t.Context(), st, PruneOptions{Keep: 1})
		if expect.Error(t, err, mention); !slices.Equal(st.names(), before) {
			t.Errorf("%s: the repository has changed", mention)
		}
	}
}

func TestPruneLeavesOthersFilesAlone(t *testing.T) {
	st := newDisk().healthy()
	expect.Success(t, build(t.Context(), st, "only", 1, "a"))
	for _, name := range []string{"README", "shardsmith-linux.tar.gz", "data-2027.csv", "inner/indices/x/0/__y", "inner/snap-x.dat"} {
		st.blobs[name] = nil
	}
	if pruned := mustPrune(t, st, PruneOptions{}); pruned.Leftovers.Blobs > 0 {
		t.Errorf("%+v", pruned)
	}
}
