package location

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

func TestFolder(t *testing.T) { checkContract(t, t.TempDir()) }

// checkContract holds the stores under a location to what store.Ranged promises.
func checkContract(t *testing.T, location string) {
	for name, check := range map[string]func(*testing.T, store.Ranged){
		"missing": checkMissing, "sizes": checkSizes, "ranges": checkRanges, "names": checkNames, "puts": checkPuts, "unfinished": checkUnfinished,
	} {
		t.Run(name, func(t *testing.T) {
			st, err := Open(location + "/" + name)
			expect.Success(t, err)
			check(t, st)
		})
	}
}

func write(t *testing.T, st store.Store, name string, data []byte) {
	t.Helper()
	blob, err := st.Create(t.Context(), name)
	expect.Success(t, err)
	for piece := range slices.Chunk(data, 100_003) {
		_, err := blob.Write(piece)
		expect.Success(t, err)
	}
	expect.Success(t, errors.Join(blob.Close(), st.Sync(t.Context(), []string{name})))
}

func wantBlob(t *testing.T, st store.Store, name string, want []byte) {
	t.Helper()
	if got, err := store.ReadAll(t.Context(), st, name); err != nil || !bytes.Equal(got, want) {
		t.Errorf("%s: read %d bytes, %v; want %d of others", name, len(got), err, len(want))
	}
}

func wantListing(t *testing.T, st store.Store, dir, want string) {
	t.Helper()
	entries, err := st.List(t.Context(), dir)
	var got []string
	for _, entry := range entries {
		if entry.Dir {
			got = append(got, entry.Name+"/")
		} else if got = append(got, fmt.Sprint(entry.Name, " ", entry.Size)); time.Since(entry.Modified).Abs() > time.Hour {
			t.Errorf("%s is from %v", entry.Name, entry.Modified)
		}
	}
	if fmt.Sprint(got) != want || err != nil && !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("%q holds %v, %v; want %s", dir, got, err, want)
	}
}

func checkMissing(t *testing.T, st store.Ranged) {
	ctx := t.Context()
	expect.Success(t, st.Delete(ctx, "a/b"))
	_, openErr := st.Open(ctx, "a")
	_, rangeErr := st.OpenRange(ctx, "a", 1, 0)
	_, statErr := st.Stat(ctx, "a")
	_, listErr := st.List(ctx, "")
	for i, err := range []error{openErr, rangeErr, statErr, listErr} {
		if expect.Error(t, err, st.String()); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("call %d: %v", i, err)
		}
	}
	for _, name := range []string{"", ".", "../x", "/x", "a/../../x", "a//b"} {
		if err := st.PutIfAbsent(ctx, name, nil); !errors.Is(err, store.ErrNotWritten) {
			t.Errorf("%q: %v", name, err)
		}
	}
}

func checkSizes(t *testing.T, st store.Ranged) {
	data := make([]byte, 16<<20+1)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	for _, size := range []int{0, 1, 300_000, 8 << 20, len(data)} { // S3's parts have 8 MiB
		write(t, st, "a/b/blob", data[:size])
		wantBlob(t, st, "a/b/blob", data[:size])
		wantListing(t, st, "a/b", fmt.Sprintf("[blob %d]", size))
		expect.Success(t, st.Delete(t.Context(), "a/b/blob"))
		wantListing(t, st, "a/b", "[]")
	}
}

func checkRanges(t *testing.T, st store.Ranged) {
	write(t, st, "digits", []byte("0123456789"))
	write(t, st, "empty", nil)
	for _, c := range []struct {
		name           string
		offset, length int64
		want           string
	}{
		{"digits", 0, 1, "0"}, {"digits", 3, 4, "3456"}, {"digits", 7, -1, "789"}, {"digits", 8, 100, "89"}, {"digits", 5, 0, ""},
		{"digits", 10, 1, ""}, {"digits", 99, -1, ""}, {"digits", 9, 1<<63 - 1, "9"}, {"empty", 0, 4, ""},
	} {
		part, err := st.OpenRange(t.Context(), c.name, c.offset, c.length)
		expect.Success(t, err)
		if got, err := io.ReadAll(part); errors.Join(err, part.Close()) != nil || string(got) != c.want {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
	random, p := ReaderAt(t.Context(), st, "digits"), make([]byte, 4)
	for offset, want := range map[int64]string{0: "0123 <nil>", 6: "6789 <nil>", 8: "89 EOF", 10: " EOF"} {
		if n, err := random.ReadAt(p, offset); fmt.Sprintf("%s %v", p[:n], err) != want {
			t.Errorf("at %d: %q, %v", offset, p[:n], err)
		}
	}
}

func checkNames(t *testing.T, st store.Ranged) {
	const dir, name = "city=São Paulo", "a+b %20&c#東京.json"
	write(t, st, dir+"/"+name, []byte("abc"))
	write(t, st, "city", []byte("x"))
	wantListing(t, st, "", "[city 1 "+dir+"/]")
	wantListing(t, st, dir, "["+name+" 3]")
	if entry, err := st.Stat(t.Context(), dir); err != nil || !entry.Dir || entry.Name != dir {
		t.Errorf("the folder is %+v, %v", entry, err)
	}
	parent, base, err := Split(st.String() + "/" + dir + "/" + name)
	expect.Success(t, err)
	if entry, err := parent.Stat(t.Context(), base); err != nil || entry.Dir || entry.Name != name || entry.Size != 3 {
		t.Errorf("the blob is %+v, %v", entry, err)
	}
	wantBlob(t, parent, base, []byte("abc"))
}

func checkPuts(t *testing.T, st store.Ranged) {
	var racers sync.WaitGroup
	outcomes := make([]error, 4)
	for i := range outcomes {
		racers.Go(func() { outcomes[i] = st.PutIfAbsent(t.Context(), "root", []byte{byte(i)}) })
	}
	racers.Wait()
	winner := slices.Index(outcomes, nil)
	for i, err := range outcomes {
		if winner < 0 || i != winner && !errors.Is(err, fs.ErrExist) {
			t.Fatalf("the racers got %v", outcomes)
		}
	}
	wantBlob(t, st, "root", []byte{byte(winner)})
	if err := st.PutIfAbsent(t.Context(), "root", []byte{byte(winner)}); !errors.Is(err, fs.ErrExist) {
		t.Errorf("putting the same again: %v", err)
	}
	for _, text := range []string{"old", "newer"} {
		expect.Success(t, st.Replace(t.Context(), "latest", []byte(text)))
		wantBlob(t, st, "latest", []byte(text))
	}
	wantListing(t, st, "", "[latest 5 root 1]")
}

func checkUnfinished(t *testing.T, st store.Ranged) {
	ctx, cancel := context.WithCancel(t.Context())
	blob, err := st.Create(ctx, "open")
	expect.Success(t, err)
	_, err = blob.Write([]byte("x"))
	expect.Success(t, err)
	expect.Error(t, st.Sync(ctx, []string{"open"}), "still being written")
	cancel()
	if _, err := blob.Write([]byte("x")); !errors.Is(err, context.Canceled) {
		t.Errorf("a write after the end of the context: %v", err)
	}
	_ = blob.Close()
	expect.Success(t, st.Delete(t.Context(), "open"))
	wantListing(t, st, "", "[]")
}
