package shards

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/vfs"
	"github.com/shardsmith/shardsmith/internal/vfs/crash"
	"github.com/shardsmith/shardsmith/snapshot"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

// life returns changes of every kind, each of which alters the picture.
func life(t *testing.T) []func(*Host) error {
	source, repo := open(t, vfs.Memory(), Options{}), store.NewFolder(t.TempDir())
	expect.Success(t, errors.Join(source.createIndex("a", twoShards), source.put("a", "3", `{"n":3}`)))
	live, err := source.LatestOf(ctx, source.id("a").Index, nil)
	expect.Success(t, err)
	defer closeReaders(live.Readers)
	m, err := snapshot.Take(ctx, repo, "s", live)
	expect.Success(t, err)

	return []func(*Host) error{
		func(h *Host) error {
			return h.createIndex("a", `{"settings":{"number_of_shards":2},"aliases":{"now":{}}}`)
		},
		func(h *Host) error { return h.put("a", "1", `{"grows":true}`) },
		func(h *Host) error { return h.createIndex("b", `{"mappings":{"dynamic":false}}`) },
		func(h *Host) error { return h.put("b", "1", `{"late":"no number"}`) },
		func(h *Host) error { return h.putMapping("b", `{"properties":{"late":{"type":"long"}}}`) },
		func(h *Host) error {
			return h.change(func(s *meta.State) error {
				a, b := s.Edit(s.Indices["a"]), s.Edit(s.Indices["b"])
				a.Config, b.Config = new(*a.Config), new(*b.Config)
				a.Config.Aliases, b.Config.Aliases = b.Config.Aliases, a.Config.Aliases
				s.Persistent["cluster.metadata.list"] = []string{"x", "y"}
				return nil
			})
		},
		func(h *Host) error { return h.put("b", "2", `{"later":"no number"}`) },
		func(h *Host) error { return h.setClosed("b", true) },
		func(h *Host) error { return h.putMapping("b", `{"properties":{"later":{"type":"long"}}}`) },
		func(h *Host) error { return h.setClosed("b", false) },
		func(h *Host) error {
			x := &meta.Index{Name: "a", UUID: meta.NewUUID(), Config: live.Config}
			fill := func(dirs []index.Dir) error { return snapshot.Restore(ctx, repo, m, "a", dirs, snapshot.Resources{}) }
			return h.Prepare(ctx, x, fill, func() error {
				return h.change(func(s *meta.State) error { s.Indices["a"] = x; return nil })
			})
		},
		func(h *Host) error { return h.deleteIndex("b") },
	}
}

// picture describes all that the changes of a life bear on.
func picture(h *Host) string {
	state := h.Meta().State()
	lines := []string{fmt.Sprintf("%#v", state.Persistent)}
	for _, name := range slices.Sorted(maps.Keys(state.Indices)) {
		x := state.Indices[name]
		m := x.Config.Mapping
		line := fmt.Sprintln(name, x.Closed, slices.Collect(maps.Keys(x.Config.Aliases)), m.Kind("late"), m.Kind("later"))
		for _, id := range []string{"1", "2", "3"} {
			doc, err := h.Get(ctx, h.id(name), id, true)
			if line += fmt.Sprintln(string(doc.Source), err); strings.Contains(string(doc.Source), "grows") && m.Kind("grows") != mapping.Boolean {
				line += "its field is lost"
			}
		}
		for shard := range x.Shards() {
			stats, err := h.Stats(ctx, ID{x.UUID, shard})
			line += fmt.Sprintln(stats.Failure, err)
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

// live opens a host, and takes steps until one fails. It returns how many are done.
func live(disk *crash.Disk, steps []func(*Host) error) (h *Host, done int) {
	h, err := OpenHost(disk.Dir(), Options{})
	for err == nil && done < len(steps) {
		if err = steps[done](h); err == nil {
			done++
		}
	}
	return h, done
}

func TestAFaultAtAnyCallLeavesEachChangeWholeOrUndone(t *testing.T) {
	steps, clean := life(t), crash.New(0)
	h := open(t, crash.New(0).Dir(), Options{})
	pictures := []string{picture(h)}
	for _, step := range steps {
		expect.Success(t, step(h))
		pictures = append(pictures, picture(h))
	}
	h, _ = live(clean, steps)
	expect.Success(t, h.Close())

	stride := 37
	if os.Getenv("TEST_FULL") != "" {
		stride = 1
	}
	for i, fault := range crash.Faults {
		for call := 1 + 3*i%stride; call <= clean.Calls(); call += stride {
			synctest.Test(t, func(t *testing.T) { survive(t, steps, pictures, fault, call) })
		}
	}
}

func survive(t *testing.T, steps []func(*Host) error, pictures []string, fault crash.Fault, call int) {
	disk := crash.New(uint64(call))
	disk.Schedule(fault, call)
	h, done := live(disk, steps)
	story := fmt.Sprintf("%v at call %d (%s), after %d steps", fault, call, disk.Repair(), done)
	allowed := pictures[done:min(done+2, len(pictures))]
	check := func(h *Host) {
		t.Helper()
		got := picture(h)
		at := slices.Index(allowed, got)
		if at < 0 {
			t.Fatalf("%s: got\n%s\nwant\n%s", story, got, allowed[0])
		}
		done, allowed = done+at, allowed[at:at+1] // what has been seen stays
	}
	if h != nil && (fault == crash.Failure || fault == crash.Full) {
		time.Sleep(time.Minute)
		synctest.Wait()
		check(h)
		disk.Strike(crash.PowerCut)
	}
	if h != nil {
		defer func() { _ = h.Close() }()
	}
	if fault == crash.PowerCut || fault == crash.Kill {
		disk.Strike(fault) // in case the run was shorter than the clean one
	}

	for _, finish := range []bool{false, true} {
		next, err := OpenHost(disk.Dir(), Options{})
		if err != nil {
			t.Fatalf("%s: %v", story, err)
		}
		defer func() { _ = next.Close() }()
		check(next)
		if folders, want := list(t, next.indices), len(next.all()); len(folders) != want {
			t.Fatalf("%s: there are the folders %v for %d indices", story, folders, want)
		}
		if !finish {
			disk.Strike(crash.PowerCut)
			continue
		}
		for ; done < len(steps); done++ {
			if err := steps[done](next); err != nil {
				t.Fatalf("%s: step %d: %v", story, done, err)
			}
			allowed = pictures[done+1 : done+2]
			check(next)
		}
		if err := next.Close(); err != nil || disk.Handles() != 0 {
			t.Fatalf("%s: closing leaves %d files open: %v", story, disk.Handles(), err)
		}
	}
}
