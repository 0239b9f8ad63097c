package repository

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

var errInjected = errors.New("injected failure")

// atEveryCall builds "second", once for each store call that this takes, into an empty repository
// and into one that has "first". The fault sees the number of each call less that of the chosen one.
func atEveryCall(
	t *testing.T,
	fault func(st store.Store, offset int, call func() error) error,
	check func(t *testing.T, st memory, before []string, err error),
) {
	for _, earlier := range []bool{false, true} {
		for chosen, reached := 1, true; reached; chosen++ {
			d := newDisk()
			st := d.healthy()
			if earlier {
				expect.Success(t, build(t.Context(), st, "first", 1, "a"))
			}
			before := d.names()
			var calls atomic.Int64
			err := build(t.Context(), memory{d, func(_, _ string, call func() error) error {
				return fault(st, int(calls.Add(1))-chosen, call)
			}}, "second", 1, "a")
			if reached = int(calls.Load()) >= chosen; !reached {
				expect.Success(t, err)
				continue
			}
			check(t, st, before, err)
			names := wholeSnapshots(t, st)
			if slices.Contains(names, "first") != earlier || err == nil && !slices.Contains(names, "second") {
				t.Fatalf("after a fault at call %d, the build returned %v and the repository has %v", chosen, err, names)
			}
			expect.Success(t, build(t.Context(), st, "third", 1, "a"))
			wholeSnapshots(t, st)
		}
	}
}

func TestFailureOfAnyCall(t *testing.T) {
	atEveryCall(t, func(_ store.Store, offset int, call func() error) error {
		if offset == 0 {
			return errInjected
		}
		return call()
	}, func(t *testing.T, st memory, before []string, err error) {
		if err == nil {
			return // only the lease's removal failed, and the caller checks the snapshot
		}
		if !errors.Is(err, errInjected) {
			t.Fatalf("the build returned %v", err)
		}
		left := slices.DeleteFunc(st.names(), func(blob string) bool {
			return slices.Contains(before, blob) || strings.HasPrefix(blob, store.TempPrefix)
		})
		if published := slices.Contains(wholeSnapshots(t, st), "second"); published {
			expect.Error(t, err, "the change is published")
		} else if len(left) > 0 {
			t.Fatalf("after %v, Abort left %v", err, left)
		}
	})
}

func TestLostReplyToAnyCall(t *testing.T) {
	atEveryCall(t, func(_ store.Store, offset int, call func() error) error {
		if err := call(); offset != 0 {
			return err
		}
		return errInjected
	}, func(t *testing.T, _ memory, _ []string, err error) {
		if err != nil { // else the reply was to the lease's removal
			expect.Error(t, err, errInjected.Error())
		}
	})
}

func TestPowerCutAtAnyCall(t *testing.T) {
	atEveryCall(t, func(_ store.Store, offset int, call func() error) error {
		if offset >= 0 {
			return errInjected
		}
		return call()
	}, func(t *testing.T, st memory, _ []string, _ error) {
		st.cutPower()
	})
}

func TestSecondBuilderAtAnyCall(t *testing.T) {
	atEveryCall(t, func(st store.Store, offset int, call func() error) error {
		if offset == 0 {
			if err := build(t.Context(), st, "rival", 2, "a"); err != nil {
				return err
			}
		}
		return call()
	}, func(t *testing.T, st memory, _ []string, err error) {
		expect.Success(t, err)
		if got := catalogs(t, st, "a"); !strings.Contains(got, "rival second]") || !strings.HasSuffix(got, "[rival] 3") {
			t.Fatalf("the catalogs hold %s", got)
		}
		latest, err := store.ReadAll(t.Context(), st, latestBlob)
		if want := len(wholeSnapshots(t, st)) - 1; err != nil || int(latest[7]) != want {
			t.Fatalf("index.latest is %v, %v; want %d", latest, err, want)
		}
	})
}

func TestRetriedPutMeetsItsOwnWrite(t *testing.T) {
	st := memory{newDisk(), func(op, name string, call func() error) error {
		if err := call(); op != "put" || name != "index-0" {
			return err
		}
		return fs.ErrExist
	}}
	expect.Success(t, build(t.Context(), st, "first", 1, "a"))
	if names := wholeSnapshots(t, st); len(names) != 1 {
		t.Errorf("the repository has %v", names)
	}
}

func TestManyBuildersAtOnce(t *testing.T) {
	dir := t.TempDir()
	var group sync.WaitGroup
	var refused atomic.Int32
	for i := range 8 {
		group.Go(func() {
			if err := build(t.Context(), store.NewFolder(dir), fmt.Sprint("s", i/2), 1+i%3, "a", "b"); err != nil {
				expect.Error(t, err, "already has a snapshot")
				refused.Add(1)
			}
		})
	}
	group.Wait()
	if names := wholeSnapshots(t, store.NewFolder(dir)); len(names) != 4 || refused.Load() != 4 {
		t.Errorf("two builders for each of four names left %v, and %d were refused", names, refused.Load())
	}
}

func TestADeletionThatFailsHarmsNoOtherSnapshot(t *testing.T) {
	for _, lasting := range []bool{false, true} {
		for chosen, reached := int64(1), true; reached; chosen++ {
			d := newDisk()
			expect.Success(t, errors.Join(build(t.Context(), d.healthy(), "first", 1, "a"), build(t.Context(), d.healthy(), "second", 1, "a")))
			var calls atomic.Int64
			err := Delete(t.Context(), memory{d, func(_, _ string, call func() error) error {
				if n := calls.Add(1); n == chosen || n > chosen && lasting {
					return errInjected
				}
				return call()
			}}, "second")
			d.cutPower()
			reached = calls.Load() >= chosen
			names := wholeSnapshots(t, d.healthy())
			if reached != errors.Is(err, errInjected) || names[0] != "first" || err == nil && len(names) > 1 {
				t.Fatalf("after a fault at call %d: %v, and the repository has %v", chosen, err, names)
			}
		}
	}
}
