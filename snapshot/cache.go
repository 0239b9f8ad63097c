package snapshot

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/shardsmith/shardsmith/segment/native"
)

// The cache has a folder for each restored index, with a folder for each shard:
//
//	restored-KEY/SHARD/   KEY is a hash of the snapshot's UUID, the index and the format's version
//	restored-KEY.RANDOM/  an entry that is being written or removed
//
// An entry appears and disappears by one rename, and the time of its folder is that of its last use.
// Nothing is synced: a segment that a crash has cut short fails its checksums, and is restored again.
var entryName = regexp.MustCompile(`^restored-[0-9a-f]{32}(\.\w+)?$`)

// When an entry is added, the least recently used others go until the cache is within these limits.
const (
	MaxCacheEntries = 16
	MaxCacheBytes   = 20 << 30
)

// abandonedAfter is the time without a change after which an unfinished entry has no writer any more.
const abandonedAfter = 24 * time.Hour

type cacheEntry struct{ path string }

func newCacheEntry(dir, uuid, index string) (*cacheEntry, error) {
	if dir == "" {
		userDir, err := os.UserCacheDir()
		if err != nil {
			return nil, fmt.Errorf("a folder for the cache has to be named: %w", err)
		}
		dir = filepath.Join(userDir, "shardsmith")
	}
	key := sha256.Sum256(fmt.Appendf(nil, "%q %q %d", uuid, index, native.FormatVersion))
	return &cacheEntry{filepath.Join(dir, fmt.Sprintf("restored-%x", key[:16]))}, nil
}

func shardPath(entry string, shard int) string { return filepath.Join(entry, strconv.Itoa(shard)) }

// touch notes a use of the entry, and reports whether it exists. A read-only cache serves too.
func (e *cacheEntry) touch() bool {
	_ = os.Chtimes(e.path, time.Time{}, time.Now())
	_, err := os.Stat(e.path)
	return err == nil
}

func isBrokenEntry(err error) bool {
	return errors.Is(err, native.ErrCorrupt) || errors.Is(err, fs.ErrNotExist)
}

func (e *cacheEntry) temporaryPath() string { return e.path + "." + rand.Text() }

// fill adds the entry. If another process has done so meanwhile, that one's stays.
func (e *cacheEntry) fill(restore func(writeFile) error) error {
	temporary := e.temporaryPath()
	if err := os.MkdirAll(temporary, 0o700); err != nil {
		return fmt.Errorf("the cache cannot be written: %w", err)
	}
	defer func() { _ = os.RemoveAll(temporary) }()
	err := restore(func(shard int, name string, write func(io.Writer) error) error {
		if err := os.MkdirAll(shardPath(temporary, shard), 0o700); err != nil {
			return err
		}
		file, err := os.OpenFile(filepath.Join(shardPath(temporary, shard), name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return err
		}
		return cmp.Or(write(file), file.Close())
	})
	if err != nil {
		return err
	}
	if err := os.Rename(temporary, e.path); !e.touch() {
		return fmt.Errorf("the cache has lost %s: %w", e.path, errors.Join(err, fs.ErrNotExist))
	}
	e.trimOthers(MaxCacheEntries, MaxCacheBytes)
	return nil
}

// remove reports whether the entry is gone. Whoever has it open can go on reading it.
func (e *cacheEntry) remove() bool {
	temporary := e.temporaryPath()
	err := os.Rename(e.path, temporary)
	_ = os.RemoveAll(temporary)
	return err == nil || errors.Is(err, fs.ErrNotExist)
}

// trimOthers touches only what has the name of an entry. What it cannot remove costs only space.
func (e *cacheEntry) trimOthers(maxEntries int, maxBytes int64) {
	type other struct {
		cacheEntry
		bytes int64
		used  time.Time
	}
	var others []other
	dir := filepath.Dir(e.path)
	listing, _ := os.ReadDir(dir)
	for _, item := range listing {
		match, o := entryName.FindStringSubmatch(item.Name()), other{cacheEntry: cacheEntry{filepath.Join(dir, item.Name())}}
		if match == nil {
			continue
		}
		switch o.bytes, o.used = measure(o.path); {
		case o.path == e.path:
			maxEntries, maxBytes = maxEntries-1, maxBytes-o.bytes
		case match[1] == "":
			others = append(others, o)
		case !o.used.IsZero() && time.Since(o.used) > abandonedAfter:
			_ = os.RemoveAll(o.path)
		}
	}
	slices.SortFunc(others, func(a, b other) int { return b.used.Compare(a.used) })
	for i, o := range others {
		if maxBytes -= o.bytes; i >= maxEntries || maxBytes < 0 {
			o.remove()
		}
	}
}

// measure returns the size of a folder's files, and the last time that it or one of them changed.
func measure(dir string) (bytes int64, changed time.Time) {
	_ = filepath.WalkDir(dir, func(_ string, item fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if info, err := item.Info(); err == nil {
			if bytes += info.Size(); info.ModTime().After(changed) {
				changed = info.ModTime()
			}
		}
		return nil
	})
	return bytes, changed
}
