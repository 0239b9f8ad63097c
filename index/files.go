package index

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/shardsmith/shardsmith/internal/vfs"
)

// Besides its translog, a shard's folder has these files. None changes once it is written.
const (
	segmentSuffix    = ".segment"    // after 128 random bits
	tombstonesSuffix = ".tombstones" // likewise
	deletesSuffix    = ".deletes"    // after a hash of the content
	commitPrefix     = "commit-"     // before a number, of which the highest counts
)

func newName(suffix string) string {
	return nameOf(xxh3.Uint128{Hi: rand.Uint64(), Lo: rand.Uint64()}, suffix)
}

func contentName(data []byte, suffix string) string { return nameOf(xxh3.Hash128(data), suffix) }

func nameOf(id xxh3.Uint128, suffix string) string {
	bytes := id.Bytes()
	return hex.EncodeToString(bytes[:]) + suffix
}

func commitName(number int64) string { return commitPrefix + strconv.FormatInt(number, 10) }

// commitNumber returns 0 for the name of another file.
func commitNumber(name string) int64 {
	number, _ := strconv.ParseInt(strings.TrimPrefix(name, commitPrefix), 10, 64)
	if number < 1 || commitName(number) != name {
		return 0
	}
	return number
}

// files is a shard's folder. It removes a file when no open segment and no commit holds it any more.
// A removal that fails, as on Windows while another process reads the file, is tried again after each commit.
type files struct {
	Dir

	mu      sync.Mutex
	holders map[string]int
	removes bool
	stuck   []string // could not be removed
}

func newFiles(dir Dir) *files { return &files{Dir: dir, holders: map[string]int{}} }

func (f *files) hold(names ...string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, name := range names {
		f.holders[name]++
	}
}

func (f *files) has(name string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.holders[name] > 0
}

func (f *files) release(names ...string) {
	for _, name := range names {
		f.mu.Lock()
		f.holders[name]--
		last, removes := f.holders[name] == 0, f.removes
		if last {
			delete(f.holders, name)
		}
		f.mu.Unlock()
		if last && removes {
			f.discard(name)
		}
	}
}

func (f *files) discard(name string) {
	if err := f.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.stuck = append(f.stuck, name)
	}
}

// discardStuck must not run beside put, which may use a name again.
func (f *files) discardStuck() {
	f.mu.Lock()
	stuck := f.stuck
	f.stuck = nil
	f.mu.Unlock()
	for _, name := range stuck {
		if !f.has(name) {
			f.discard(name)
		}
	}
}

// sweep removes the shard's files that nobody holds, and from then on those that are released.
func (f *files) sweep(names []string) {
	ours := func(name string) bool {
		return commitNumber(name) > 0 || vfs.IsPending(name) && strings.HasPrefix(name, commitPrefix) ||
			slices.ContainsFunc([]string{segmentSuffix, deletesSuffix, tombstonesSuffix}, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
	}
	for _, name := range names {
		if ours(name) && !f.has(name) {
			f.discard(name)
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.removes = true
}

// close leaves the folder to whoever opens it next.
func (f *files) close() {
	if f != nil {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.removes = false
	}
}

// put writes a file, unless it is held.
func (f *files) put(file File) error {
	if f.has(file.Name) {
		return nil
	}
	_ = f.Remove(file.Name) // in case an earlier removal has failed
	return vfs.WriteFile(f.Dir, file.Name, file.write)
}

func (f *files) corrupt(name, what string) error {
	return fmt.Errorf("%s: %w: %s", f.Path(name), ErrCorrupt, what)
}

// isUnique reports whether a segment's name is one that a shard has chosen.
func isUnique(name string) bool {
	return len(name) == 32+len(segmentSuffix) && strings.HasSuffix(name, segmentSuffix)
}
