package scratch

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestArraysKeepTheirContent(t *testing.T) {
	dir := t.TempDir()
	pool, err := NewPool(1<<20, dir, func(err error) { t.Error(err) })
	if err != nil {
		t.Fatal(err)
	}
	type array struct{ got, want []uint32 }
	arenas, arrays := []*Arena{pool.Arena(), pool.Arena(), pool.Arena(), nil}, make([][]array, 4)
	rng := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		i, want := rng.IntN(len(arenas)), make([]uint32, rng.IntN(1<<rng.IntN(17)))
		if rng.IntN(20) == 0 {
			for _, a := range arrays[i] {
				if !slices.Equal(a.got, a.want) {
					t.Fatal("an array has changed")
				}
			}
			arenas[i].Release()
			arrays[i] = nil
		}
		got := Make[uint32](arenas[i], len(want))
		if !slices.Equal(got, want) {
			t.Fatal("a new array is not zero")
		}
		for j := range want {
			want[j] = rng.Uint32()
		}
		copy(got, want)
		arrays[i] = append(arrays[i], array{got, want}, array{Keep(arenas[i], want), want})
	}
	for _, a := range arenas {
		a.Release()
	}
	if len(pool.files) != 1 {
		t.Fatalf("%d files, want 1", len(pool.files))
	}
	for _, r := range append(pool.files, pool.memory) {
		if !slices.Equal(r.free, []span{{0, len(r.bytes)}}) {
			t.Errorf("free after releasing everything: %v", r.free)
		}
	}
	pool.Close()
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestEmptiedFilesAreGivenBack(t *testing.T) {
	pool, err := NewPool(0, t.TempDir(), func(err error) { t.Error(err) })
	if err != nil {
		t.Fatal(err)
	}
	defer pool.Close()
	a := pool.Arena()
	defer a.Release()
	small, large := Make[byte](a, 1), Make[byte](a, spareBytes+1)
	ReadAhead(large[1:])
	if Drop(a, [][]byte{small, large}); len(pool.files) != 0 || small[0] != 0 {
		t.Errorf("%d files are left", len(pool.files))
	}
}

func TestFailureToSpillIsReported(t *testing.T) {
	var failure error
	pool, err := NewPool(0, filepath.Join(t.TempDir(), "missing"), func(err error) { failure = err })
	if err != nil {
		t.Fatal(err)
	}
	defer pool.Close()
	if s := Make[byte](pool.Arena(), 1<<20); len(s) != 1<<20 || failure == nil || !strings.Contains(failure.Error(), "missing") {
		t.Errorf("got %d bytes and the failure %v", len(s), failure)
	}
}
