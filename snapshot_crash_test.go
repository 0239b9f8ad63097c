package shardsmith

import (
	"errors"
	"fmt"
	"io/fs"
	"testing"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/vfs/crash"
	"github.com/shardsmith/shardsmith/snapshot"
)

// After a fault at any call of a restore, and then a power cut, the index is whole or can be restored again.
func TestARestoreIsWholeOrAbsentAfterAnyFault(t *testing.T) {
	ctx, native, exported := t.Context(), Folder(t.TempDir()), Folder(t.TempDir())
	ix, err := InMemory(nil)
	expect.Success(t, err)
	for i := range 5 {
		_, err := ix.Put(ctx, fmt.Sprint(i%3), `{"a":1}`, Refresh())
		expect.Success(t, err)
	}
	_, snapshotErr := ix.Snapshot(ctx, native, "")
	_, exportErr := ix.Export(ctx, exported, nil)
	expect.Success(t, errors.Join(snapshotErr, exportErr, ix.Close()))

	for _, repo := range []Repository{native, exported} {
		restore := func(disk *crash.Disk) (*Index, error) {
			from, err := findIndex(ctx, repo, &RestoreOptions{})
			expect.Success(t, err)
			return from.restore(ctx, disk.Dir(), snapshot.Resources{Memory: snapshot.MinMemory})
		}
		for call, struck := 1, "all"; struck != ""; call++ {
			for _, fault := range []crash.Fault{crash.Failure, crash.PowerCut} {
				disk := crash.New(uint64(call))
				disk.Schedule(fault, call)
				ix, restoreErr := restore(disk)
				_ = ix.Close() // which the fault may strike as well
				struck = disk.Repair()
				disk.Strike(crash.PowerCut)
				ix, err := openDir(ctx, disk.Dir(), &Options{ReadOnly: true})
				if _, missing := readDefinition(disk.Dir()); restoreErr != nil && errors.Is(missing, fs.ErrNotExist) {
					ix, err = restore(disk)
				}
				count, countErr := ix.Count(ctx, nil)
				if err = errors.Join(err, countErr, ix.Close()); count != 3 || err != nil {
					t.Fatalf("after %v at %s: %d documents, %v", fault, struck, count, err)
				}
			}
		}
	}
}
