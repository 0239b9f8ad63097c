package crash

import (
	"bytes"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/vfs"
)

// outcomes describes, in order, each state that a power cut can leave.
func outcomes(t *testing.T, disk *Disk) []string {
	seen := map[string]bool{}
	for seed := range uint64(1000) {
		cut := disk.Clone(seed)
		cut.Strike(PowerCut)
		names, err := cut.Dir().List()
		expect.Success(t, err)
		for i, name := range names {
			data, err := vfs.ReadFile(cut.Dir(), name)
			expect.Success(t, err)
			names[i] += "=" + string(bytes.ReplaceAll(data, []byte{0}, []byte(".")))
		}
		seen[strings.Join(names, " ")] = true
	}
	return slices.Sorted(maps.Keys(seen))
}

func expectOutcomes(t *testing.T, disk *Disk, want ...string) {
	t.Helper()
	if got := outcomes(t, disk); !slices.Equal(got, want) {
		t.Errorf("got the outcomes %q, want %q", got, want)
	}
}

func edited(t *testing.T, disk *Disk) vfs.File {
	expect.Success(t, vfs.Replace(disk.Dir(), "f", []byte("a")))
	f, err := disk.Dir().Edit("f")
	expect.Success(t, err)
	_, err = f.WriteAt([]byte("bc"), 1)
	expect.Success(t, err)
	return f
}

func TestUnsyncedWritesAreDroppedAndTorn(t *testing.T) {
	disk := New(1)
	f := edited(t, disk)
	expectOutcomes(t, disk, "f=a", "f=a.", "f=a..", "f=a.c", "f=ab", "f=ab.", "f=abc")
	expect.Success(t, f.Sync())
	expectOutcomes(t, disk, "f=abc")
}

func TestUnsyncedNamesOvertakeEachOther(t *testing.T) {
	disk := New(1)
	dir := disk.Dir()
	expect.Success(t, errors.Join(vfs.Replace(dir, "a", []byte("1")), vfs.Replace(dir, "b", []byte("2"))))
	expect.Success(t, errors.Join(dir.Rename("a", "c"), dir.Remove("b")))
	expectOutcomes(t, disk, "a=1", "a=1 b=2", "b=2 c=1", "c=1")
	expect.Success(t, dir.Sync())
	expectOutcomes(t, disk, "c=1")
}

func TestNoSyncMakesUpForOneThatFailed(t *testing.T) {
	lost := 0
	for seed := range uint64(10) {
		disk := New(seed)
		f := edited(t, disk)
		disk.Schedule(Failure, 1)
		expect.Error(t, f.Sync(), "/disk/f", ErrIO.Error())
		expect.Success(t, f.Sync())
		if data, err := vfs.ReadFile(disk.Dir(), "f"); string(data) != "abc" {
			t.Fatalf("read %q, %v", data, err)
		}
		if !slices.Contains(outcomes(t, disk), "f=abc") {
			lost++
		}
	}
	if lost == 0 {
		t.Error("the bytes always reached the disk")
	}
}

func TestAKillEndsCallsAndLocks(t *testing.T) {
	disk := New(1)
	f, old := edited(t, disk), disk.Dir()
	_, err := old.Lock("f")
	expect.Success(t, err)
	disk.Schedule(Kill, 2)
	_, err = old.Lock("f")
	expect.Error(t, err, vfs.ErrLocked.Error())
	expect.Error(t, f.Sync(), ErrDead.Error())
	expect.Error(t, old.Sync(), ErrDead.Error())
	_, err = disk.Dir().Lock("f")
	expect.Success(t, err)
	if data, err := vfs.ReadFile(disk.Dir(), "f"); string(data) != "abc" || disk.Repair() != "sync /disk/f" || outcomes(t, disk)[0] != "f=a" {
		t.Errorf("read %q, %v", data, err)
	}
}

func TestAFullDiskTakesWhatWasFreed(t *testing.T) {
	disk := New(1)
	dir := disk.Dir()
	expect.Success(t, vfs.Replace(dir, "old", []byte("123")))
	disk.Strike(Full)
	expect.Error(t, vfs.Replace(dir, "a", []byte("12")), ErrFull.Error())
	expect.Success(t, errors.Join(dir.Remove("old"), vfs.Replace(dir, "a", []byte("12"))))
	expect.Error(t, vfs.Replace(dir, "b", []byte("12")), ErrFull.Error())
	disk.Repair()
	expect.Success(t, vfs.Replace(dir, "b", []byte("12")))
}

func TestAClosedMappingIsPoisoned(t *testing.T) {
	disk := New(1)
	expect.Success(t, vfs.Replace(disk.Dir(), "f", []byte("a")))
	m, err := disk.Dir().Map("f")
	expect.Success(t, err)
	if string(m.Bytes()) != "a" || disk.Handles() != 1 || m.Close() != nil || string(m.Bytes()) == "a" || disk.Handles() != 0 {
		t.Error("closing made no difference")
	}
}
