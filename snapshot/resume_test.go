package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/snapshot/repository"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

// watchedStore notes the shards that get files, and refuses more than limit of them.
type watchedStore struct {
	store.Store
	limit  int
	mu     sync.Mutex
	shards []string
}

var errFull = errors.New("the store is full")

func (s *watchedStore) Create(ctx context.Context, name string) (io.WriteCloser, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if dir, file := path.Split(name); strings.HasPrefix(file, "__") && !slices.Contains(s.shards, dir) {
		if len(s.shards) == s.limit {
			return nil, errFull
		}
		s.shards = append(s.shards, dir)
	}
	return s.Store.Create(ctx, name)
}

func damageABlob(t *testing.T, dir string) {
	blobs, _ := filepath.Glob(filepath.Join(dir, "indices/*/*/__*"))
	data, _ := os.ReadFile(blobs[0])
	data[5]++
	expect.Success(t, os.WriteFile(blobs[0], data, 0o600))
}

func TestADamagedSnapshotIsBuiltAgain(t *testing.T) {
	dir := t.TempDir()
	st, opts := store.NewFolder(dir), Options{Index: "test", Resume: true}
	_, err := Build(t.Context(), st, lines(`{"n":1}`), opts)
	expect.Success(t, err)
	damageABlob(t, dir)
	m, err := Build(t.Context(), st, lines(`{"n":1}`), opts)
	expect.Success(t, err)
	_, err = repository.Verify(t.Context(), st, m.Snapshot, nil)
	expect.Success(t, err)
}

func TestABuildResumesOnlyItself(t *testing.T) {
	var sources []string
	for i := range 60 {
		sources = append(sources, fmt.Sprintf(`{"_id":"%d","n":%d}`, i%50, i))
	}
	first := Options{Index: "test", Shards: 4, Workers: 1, Resume: true}
	for name, c := range map[string]struct {
		change  func(records []Record, opts *Options, dir string)
		written int
	}{
		"more memory":     {func(_ []Record, o *Options, _ string) { o.Memory = 1 << 28 }, 1},
		"another byte":    {func(r []Record, _ *Options, _ string) { r[59].Source = []byte(`{"_id":"9","n":58}`) }, 4},
		"another routing": {func(r []Record, _ *Options, _ string) { r[59].Routing = "r" }, 4},
		"another option":  {func(_ []Record, o *Options, _ string) { o.VersionField = "n" }, 4},
		"no resuming":     {func(_ []Record, o *Options, _ string) { o.Resume = false }, 4},
		"a damaged blob": {func(_ []Record, _ *Options, dir string) {
			damageABlob(t, dir)
		}, 2},
	} {
		dir, records, opts := t.TempDir(), recordsOf(sources...), first
		if _, err := Build(t.Context(), &watchedStore{Store: store.NewFolder(dir), limit: 3}, sequence(records), opts); !errors.Is(err, errFull) {
			t.Fatal(err)
		}
		c.change(records, &opts, dir)
		st := &watchedStore{Store: store.NewFolder(dir), limit: 4}
		m, err := Build(t.Context(), st, sequence(records), opts)
		expect.Success(t, err)
		if len(st.shards) != c.written {
			t.Errorf("%s: %d shards were written, not %d", name, len(st.shards), c.written)
		}
		if diff := cmp.Diff(buildLocally(t, records, opts), new(outcome).read(t, st, m)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestRepeatingABuildChangesNothing(t *testing.T) {
	dir := t.TempDir()
	st := store.NewFolder(dir)
	files := func() []string {
		names, _ := filepath.Glob(filepath.Join(dir, "*"))
		blobs, _ := filepath.Glob(filepath.Join(dir, "indices/*/*/*"))
		return append(names, blobs...)
	}
	build := func(name, last string) (uuid string, err error) {
		o := new(outcome)
		m, err := Build(t.Context(), st, lines(`{"c":1}`, `bad`, `{"c":{}}`, last), Options{Index: "test", Snapshot: name, MaxErrors: 2, Reject: o.reject, Resume: true})
		if err != nil {
			return "", err
		}
		if len(o.Rejected) != 2 {
			t.Errorf("the rejected records are %q", o.Rejected)
		}
		return m.UUID, nil
	}
	var oldest string
	for _, name := range []string{"named", ""} {
		uuid, err := build(name, `{"n":1}`)
		expect.Success(t, err)
		before := files()
		if again, err := build(name, `{"n":1}`); again != uuid || !slices.Equal(files(), before) {
			t.Errorf("%q: the repetition made %s: %v", name, again, err)
		}
		if other, err := build(name, `{"n":2}`); other == uuid || errors.Is(err, repository.ErrNameTaken) != (name != "") {
			t.Errorf("%q: other records made %s: %v", name, other, err)
		}
		oldest = uuid
	}
	if back, err := build("", `{"n":1}`); back == oldest || err != nil {
		t.Errorf("going back to earlier records must make the newest snapshot: %v", err)
	}
}
