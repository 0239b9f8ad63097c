package repository

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

// Verify reads every blob of a snapshot, or of all if snapshot is empty, and checks lengths,
// checksums and document counts. If any is wrong, it returns the report with a [*DamageError].
// Unless progress is nil, it hears how many bytes of the shards' files are done, one call at a time.
func Verify(ctx context.Context, st store.Store, snapshot string, progress func(done, total int64)) (*Report, error) {
	return (&verifier{readAll: true, progress: progress}).run(ctx, st, snapshot)
}

// Check is the quick part of [Verify]: of the shards' large files it checks only the length.
func Check(ctx context.Context, st store.Store, snapshot string) (*Report, error) {
	return new(verifier).run(ctx, st, snapshot)
}

type verifier struct {
	*reader
	readAll  bool
	progress func(done, total int64)
	segments sync.Map // the names of the native ones that have been opened

	mu          sync.Mutex
	report      Report
	counted     map[string]bool        // by blob
	toRead      map[string]*storedFile // by blob; of the right length
	done, total int64
}

// place says which blob a check is about. It is a Problem that lacks only its cause.
type place Problem

type storedFile struct {
	places []place // in each snapshot that has it
	store  store.Store
	dir    shardDir
	file   File
}

func (v *verifier) run(ctx context.Context, st store.Store, snapshot string) (_ *Report, err error) {
	if v.reader, err = open(ctx, st); err != nil {
		return nil, err
	}
	snapshots, err := v.named(snapshot)
	if err != nil {
		return nil, err
	}
	v.report.Problems, v.counted, v.toRead = []Problem{}, map[string]bool{}, map[string]*storedFile{}
	v.checkLatest(ctx)
	var group errgroup.Group
	group.SetLimit(max(concurrentCalls, runtime.GOMAXPROCS(0)))
	spawn := func(task func()) { group.Go(func() error { task(); return nil }) }
	for _, s := range snapshots {
		v.checkSnapshot(ctx, s, spawn)
	}
	_ = group.Wait() // tasks report through note
	for _, f := range slices.SortedFunc(maps.Values(v.toRead), func(a, b *storedFile) int { return cmp.Compare(b.file.Length, a.file.Length) }) {
		spawn(func() {
			err := readFile(ctx, f.store, f.dir, f.file, v.advance)
			for _, at := range f.places {
				v.note(at, err)
			}
		})
	}
	_ = group.Wait()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if len(v.report.Problems) == 0 {
		return &v.report, nil
	}
	slices.SortFunc(v.report.Problems, func(a, b Problem) int { return strings.Compare(a.String(), b.String()) })
	return &v.report, &DamageError{Repository: st.String(), Problems: v.report.Problems}
}

// checkLatest lets index.latest lag, as it does during a commit or after a crash. If it were ahead, the repository would not open.
func (v *verifier) checkLatest(ctx context.Context) {
	if latest, err := store.ReadAll(ctx, v.store, latestBlob); err == nil && (len(latest) != 8 || int8(latest[0]) < 0) {
		v.note(place{Blob: latestBlob, Role: "number of the root"}, damaged("it holds none; remove it"))
	}
}

// note records err, if there is one, and reports whether all is well.
func (v *verifier) note(at place, err error) bool {
	if err != nil {
		v.mu.Lock()
		defer v.mu.Unlock()
		at.Cause = err.Error()
		v.report.Problems = append(v.report.Problems, Problem(at))
	}
	return err == nil
}

func (v *verifier) count(blob string, size int64) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if !v.counted[blob] {
		v.counted[blob], v.report.Blobs, v.report.Bytes = true, v.report.Blobs+1, v.report.Bytes+size
	}
}

func (v *verifier) advance(piece []byte) error {
	if v.progress != nil && len(piece) > 0 {
		v.mu.Lock()
		defer v.mu.Unlock()
		v.done += int64(len(piece))
		v.progress(v.done, v.total)
	}
	return nil
}

// load decodes a metadata blob into body, and reports whether it is whole.
func (v *verifier) load(ctx context.Context, at place, f format, body any) bool {
	return v.loadFrom(ctx, v.store, at, f, body)
}

func (v *verifier) loadFrom(ctx context.Context, st store.Store, at place, f format, body any) bool {
	size, err := f.read(ctx, st, at.Blob, body)
	v.count(at.Blob, size)
	return v.note(at, err)
}

// expect notes a contradiction unless ok.
func (v *verifier) expect(at place, ok bool, format string, args ...any) bool {
	return ok || v.note(at, fmt.Errorf("inconsistent: "+format, args...))
}

func (v *verifier) checkSnapshot(ctx context.Context, s rootSnapshot, spawn func(func())) {
	at := func(blob, role string) place { return place{Snapshot: s.Name, Blob: blob, Role: role} }
	v.report.Snapshots = append(v.report.Snapshots, s.Name)
	v.load(ctx, at(metadataBlob(s.UUID), "cluster metadata"), clusterFormat, new(any))
	var body snapshotBody
	if where := at(snapshotBlob(s.UUID), "snapshot metadata"); v.load(ctx, where, snapshotFormat, &body) {
		v.expect(where, body.Snapshot.UUID == s.UUID, "it describes snapshot %q", body.Snapshot.Name)
	}

	if v.isServers(s) {
		v.checkServers(ctx, s, spawn)
		return
	}
	var m Manifest
	inManifest, inRoot := at(manifestBlob(s.UUID), "manifest"), at(rootBlob(v.generation), "root")
	if !v.load(ctx, inManifest, manifestFormat, &m) ||
		!v.expect(inManifest, m.UUID == s.UUID, "it describes snapshot %q", m.Snapshot) {
		return
	}
	if err := m.checkCounts(); err != nil {
		v.expect(inManifest, false, "%w", err)
	}
	want, _ := m.Target.release() // An unknown target fails the comparison.
	v.expect(inRoot, m.Snapshot == s.Name && s.State == stateSuccess &&
		(v.foreign || s.Version == want.rootVersion && s.IndexVersion == want.indexVersion && v.MinVersion == want.minReader),
		"it has a wrong name, state or version for the snapshot")

	for _, index := range m.Indices {
		v.report.Documents += index.Documents
		entry := v.Indices[index.Name]
		metadataID := v.MetadataIDs[s.MetadataKeys[entry.ID]]
		if v.expect(inRoot, entry.ID == indexID(index.Name) && slices.Contains(entry.Snapshots, s.UUID) &&
			metadataID != "" && len(entry.Catalogs) >= len(index.Shards), "it lacks parts of index %q", index.Name) {
			var body indexBody
			where := at(indexBlob(index.Name, metadataID), fmt.Sprintf("metadata of index %q", index.Name))
			if v.load(ctx, where, indexFormat, &body) {
				v.expect(where, body[index.Name].Settings["index.uuid"] == metadataID, "it describes another index")
			}
		}
		for shard := range index.Shards {
			spawn(func() { v.checkShard(ctx, s, index, shard) })
		}
	}
}

// checkServers checks the indices of a snapshot that has no manifest to agree with.
func (v *verifier) checkServers(ctx context.Context, s rootSnapshot, spawn func(func())) {
	for name, entry := range v.Indices {
		where := place{Snapshot: s.Name, Blob: v.metadataOf(s, name), Role: fmt.Sprintf("metadata of index %q", name)}
		if !slices.Contains(entry.Snapshots, s.UUID) || !v.load(ctx, where, indexFormat, new(struct{})) {
			continue
		}
		m, err := v.describe(ctx, s, name, true)
		if err != nil {
			v.note(where, fmt.Errorf("unusable: %w", err))
			continue
		}
		v.report.Documents += m.Read
		for shard := range m.Indices[0].Shards {
			spawn(func() { v.checkShard(ctx, s, m.Indices[0], shard) })
		}
	}
}

func (v *verifier) checkShard(ctx context.Context, s rootSnapshot, index IndexManifest, shard int) {
	st, dir := locate(v.store, &index, shard)
	want := index.Shards[shard]
	at := func(blob, role string) place {
		return place{Snapshot: s.Name, Blob: blob, Role: fmt.Sprintf("%s of index %q, shard %d", role, index.Name, shard)}
	}
	// A server that has written to the repository has put in catalogs of its own.
	if ids := v.Indices[index.Name].Catalogs; !v.foreign && shard < len(ids) {
		v.load(ctx, at(dir.catalog(ids[shard]), "catalog"), catalogFormat, new(struct{}))
	}
	var body shardBody
	inList := at(dir.snapshot(s.UUID), "file list")
	if want.Failure != "" {
		v.note(inList, fmt.Errorf("that of a shard that cannot be read: %s", want.Failure))
		return
	}
	if !v.loadFrom(ctx, st, inList, snapshotFormat, &body) {
		return
	}
	v.expect(inList, body.Name == s.Name && totalLength(body.Files) == want.Bytes,
		"it lists %d bytes of snapshot %q, and the manifest %d", totalLength(body.Files), body.Name, want.Bytes)
	sizes, err := listSizes(ctx, st, dir)
	if err != nil {
		v.note(at(string(dir), "folder"), unreadable(err))
		return
	}

	files, whole := &ShardReader{store: st, dir: dir, files: body.Files, want: want}, true
	for _, file := range body.Files {
		where, err := at(dir.blob(file.Blob), file.Name), sizes.check(file)
		if !file.isInline() {
			v.count(where.Blob, file.Length)
		}
		if err == nil && (file.isCommit() || strings.HasSuffix(file.Name, ".si")) {
			err = readFile(ctx, st, dir, file, func([]byte) error { return nil })
		} else if err == nil && v.readAll {
			v.readLater(where, storedFile{store: st, dir: dir, file: file})
		}
		whole = v.note(where, err) && whole
	}
	if !whole {
		return
	}
	if slices.ContainsFunc(body.Files, File.isNative) {
		err = v.checkNative(ctx, files)
	} else {
		var found ShardManifest
		err = files.measure(ctx, &found)
		v.expect(inList, err != nil || found.Documents == want.Documents+want.Nested,
			"its segments hold %d documents, and the manifest counts %d", found.Documents, want.Documents+want.Nested)
	}
	if err != nil {
		v.note(inList, fmt.Errorf("that of a damaged shard: %w", err))
	}
}

// readLater has a blob read once, however many snapshots share it.
func (v *verifier) readLater(at place, f storedFile) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.toRead[at.Blob] == nil {
		v.toRead[at.Blob], v.total = &f, v.total+f.file.Length
	}
	v.toRead[at.Blob].places = append(v.toRead[at.Blob].places, at)
}

// checkNative opens a shard, which counts its documents, and checks the pages of the segments
// that no other snapshot has had checked.
func (v *verifier) checkNative(ctx context.Context, files *ShardReader) error {
	shard, err := files.OpenNative(ctx, index.Options{})
	if err != nil {
		return err
	}
	defer func() { _ = shard.Close() }() // it was only read
	reader, err := shard.Reader()
	if err != nil {
		return err
	}
	defer reader.Close()
	for _, view := range reader.Views() {
		if _, seen := v.segments.LoadOrStore(view.Name(), true); v.readAll && !seen {
			err = cmp.Or(err, view.Verify())
		}
	}
	return err
}
