package translog

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/vfs"
)

func operation(seqNo int64, size int) Operation {
	op := Operation{Kind: Kind(seqNo % 3), ID: fmt.Sprint("id", seqNo), SeqNo: seqNo, PrimaryTerm: 1 + seqNo/7, Version: math.MaxInt64 - seqNo}
	if seqNo%2 == 0 {
		op.Routing = "route"
	}
	if size > 0 {
		op.Source = bytes.Repeat([]byte{byte('a' + seqNo%26)}, size)
	}
	return op
}

func readAll(l *Log, generation, seqNo int64) (all []Operation, err error) {
	for ops, err := range l.Read(generation, seqNo) {
		if err != nil {
			return nil, err
		}
		for _, op := range ops {
			op.Source = slices.Clone(op.Source)
			all = append(all, op)
		}
	}
	return all, nil
}

func equal(a, b Operation) bool {
	return a.Kind == b.Kind && a.ID == b.ID && a.Routing == b.Routing && bytes.Equal(a.Source, b.Source) &&
		a.SeqNo == b.SeqNo && a.PrimaryTerm == b.PrimaryTerm && a.Version == b.Version
}

func create(t testing.TB, dir vfs.Dir) *Log {
	t.Helper()
	l, err := Create(dir)
	expect.Success(t, err)
	return l
}

func TestALogAgreesWithAModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		check := func(err error) {
			if err != nil {
				t.Fatal(err)
			}
		}
		dir := vfs.Memory()
		l, err := Create(dir)
		check(err)
		seqNos, checkpoint := rapid.Int64Range(0, 30), int64(-1)
		// model has the operations of each generation from oldest on.
		model, oldest := [][]Operation{nil}, int64(1)
		generations := func() *rapid.Generator[int64] { return rapid.Int64Range(oldest, oldest+int64(len(model))-1) }
		t.Repeat(map[string]func(*rapid.T){
			"append": func(t *rapid.T) {
				var ops []Operation
				for _, seqNo := range rapid.SliceOfN(seqNos, 0, 3).Draw(t, "seqNos") {
					ops = append(ops, operation(seqNo, rapid.SampledFrom([]int{0, 1, 9, 200, 200, 9000, windowSize / 3}).Draw(t, "size")))
				}
				l.Append(ops)
				model[len(model)-1] = append(model[len(model)-1], ops...)
			},
			"sync": func(*rapid.T) { check(l.Sync(l.Append(nil))) },
			"roll": func(t *rapid.T) {
				generation, err := l.Roll()
				if model = append(model, nil); err != nil || generation != oldest+int64(len(model))-1 {
					t.Fatalf("rolled to %d: %v", generation, err)
				}
			},
			"void": func(t *rapid.T) {
				above := seqNos.Draw(t, "above")
				check(l.Void(above))
				for i := range model {
					model[i] = slices.DeleteFunc(model[i], func(op Operation) bool { return op.SeqNo > above })
				}
				model = append(model, nil)
			},
			"trim": func(t *rapid.T) {
				generation, seqNo := generations().Draw(t, "generation"), seqNos.Draw(t, "seqNo")
				check(l.Trim(generation, seqNo))
				for ; oldest < l.generations[0].number; oldest, model = oldest+1, model[1:] {
					if oldest >= generation || slices.ContainsFunc(model[0], func(op Operation) bool { return op.SeqNo >= seqNo }) {
						t.Fatalf("generation %d is still needed", oldest)
					}
				}
			},
			"checkpoint": func(t *rapid.T) {
				seqNo := seqNos.Draw(t, "seqNo")
				l.SetCheckpoint(seqNo)
				checkpoint = max(checkpoint, seqNo)
			},
			"reopen": func(t *rapid.T) {
				size := l.Size(0)
				check(l.Close())
				if len(model[len(model)-1]) > 0 {
					model = append(model, nil)
				}
				l, err = Open(dir, generations().Draw(t, "needed"))
				check(err)
				if l.Size(0) != size || l.Checkpoint() != checkpoint {
					t.Fatalf("the size %d became %d, and the checkpoint %d became %d", size, l.Size(0), checkpoint, l.Checkpoint())
				}
			},
			"read": func(t *rapid.T) {
				generation, seqNo := generations().Draw(t, "generation"), seqNos.Draw(t, "seqNo")
				got, err := readAll(l, generation, seqNo)
				check(err)
				want := slices.DeleteFunc(slices.Concat(model[generation-oldest:]...), func(op Operation) bool { return op.SeqNo < seqNo })
				if !slices.EqualFunc(got, want, equal) {
					t.Fatal(cmp.Diff(want, got))
				}
			},
		})
	})
}

func sizesIn(t testing.TB, dir vfs.Dir) (sizes []int64) {
	t.Helper()
	names, err := dir.List()
	expect.Success(t, err)
	for _, name := range names {
		file, err := dir.Open(name)
		expect.Success(t, err)
		sizes = append(sizes, file.Size())
		expect.Success(t, file.Close())
	}
	return sizes
}

func TestAnIdleLogStaysSmall(t *testing.T) {
	dir := vfs.Folder(t.TempDir())
	l := create(t, dir)
	expect.Success(t, l.Sync(l.Append([]Operation{operation(0, 100)})))
	generation, err := l.Roll()
	expect.Success(t, errors.Join(err, l.Trim(generation, 1)))
	for range 3 {
		expect.Success(t, errors.Join(l.Close(), l.Close()))
		l, err = Open(dir, generation)
		expect.Success(t, err)
	}
	expect.Success(t, l.Close())
	if got := sizesIn(t, dir); !slices.Equal(got, []int64{fileHeaderSize + frameHeaderSize}) {
		t.Errorf("the files have the sizes %d", got)
	}
	end := l.Append([]Operation{operation(1, 1)})
	if !errors.Is(l.Sync(end), errClosed) || !errors.Is(l.Flush(end), errClosed) {
		t.Error("a closed log has taken an operation")
	}
}

func TestTrimSparesWhatIsBeingRead(t *testing.T) {
	dir := vfs.Memory()
	l := create(t, dir)
	for seqNo := range int64(3) {
		l.Append([]Operation{operation(seqNo, 10)})
		_, err := l.Roll()
		expect.Success(t, err)
	}
	read := 0
	for ops, err := range l.Read(1, 0) {
		expect.Success(t, errors.Join(err, l.Trim(4, 9)))
		l.Append(ops)
		read += len(ops)
	}
	expect.Success(t, l.Trim(4, 9))
	if _, err := readAll(l, 3, 0); read != 3 || !errors.Is(err, fs.ErrNotExist) || len(sizesIn(t, dir)) != 1 {
		t.Errorf("read %d operations, and then got %v", read, err)
	}
}

func TestAHugeOperation(t *testing.T) {
	size := 3 * windowSize
	if os.Getenv("TEST_FULL") != "" {
		size = 100 << 20
	}
	dir, want := vfs.Folder(t.TempDir()), []Operation{operation(0, 5), operation(1, size), operation(2, 5)}
	l := create(t, dir)
	for i := range want {
		expect.Success(t, l.Flush(l.Append(want[i:i+1])))
	}
	expect.Success(t, l.tail.file.Close()) // as the end of a process does
	l, err := Open(dir, 1)
	expect.Success(t, err)
	got, err := readAll(l, 1, 0)
	expect.Success(t, errors.Join(err, l.Close()))
	if !slices.EqualFunc(got, want, equal) {
		t.Error("the operations have changed")
	}
}

func TestTrimmingWithinSomeBytesKeepsTheNewestGenerations(t *testing.T) {
	l := create(t, vfs.Memory())
	for seqNo := range int64(3) {
		l.Append([]Operation{operation(seqNo, 1000)})
		_, err := l.Roll()
		expect.Success(t, err)
	}
	for bytes, want := range map[int64]int64{0: 3, 1500: 2, 2500: 1, 3500: 0} {
		if got := l.Within(bytes); got != want {
			t.Errorf("within %d bytes got %d, want %d", bytes, got, want)
		}
	}
	expect.Success(t, l.Close())
}
