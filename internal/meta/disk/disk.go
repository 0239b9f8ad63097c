// Package disk answers: how does a node's state outlast its process?
package disk

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"reflect"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/parallel"
	"github.com/shardsmith/shardsmith/internal/vfs"
)

// Folder keeps a state in files. Whoever opens it has a lock, and makes one call at a time.
type Folder struct {
	dir     vfs.Dir
	state   *meta.State
	root    *root
	encoded []byte           // the root's file
	damaged map[string]error // by UUID
	inDoubt bool
}

// ErrNoState says that a folder has no root file.
var ErrNoState = errors.New("it is missing")

// Holds reports whether a folder has the root of a state.
func Holds(dir vfs.Dir) bool {
	_, err := format.Read(dir, rootFile)
	return err == nil
}

// Create stores the empty state of a new node.
func Create(dir vfs.Dir) (*Folder, error) {
	f := &Folder{dir: dir, state: new(meta.State), root: &root{NodeID: meta.NewUUID()}}
	if err := f.Save((&meta.State{ClusterUUID: meta.NewUUID()}).Clone()); err != nil {
		return nil, err
	}
	return f, f.sweep()
}

// Open reads the state. An index whose file is damaged is in it with only its names and shards: see [Folder.Damage].
func Open(dir vfs.Dir) (*Folder, error) {
	r, err := read(dir, rootFile, decodeRoot)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w", dir.Path(rootFile), ErrNoState)
	} else if err != nil {
		return nil, err
	}
	// A killed process may have left the root before it was durable.
	if err := dir.Sync(); err != nil {
		return nil, err
	}
	f := &Folder{dir: dir, root: r, damaged: map[string]error{}}
	if f.encoded, err = r.encode(); err != nil {
		return nil, err
	}
	if f.state, err = read(dir, r.Global, DecodeGlobal); err != nil {
		return nil, err
	}
	f.state.Version, f.state.ClusterUUID = r.Version, r.ClusterUUID
	if err := f.readIndices(); err != nil {
		return nil, err
	}
	return f, f.sweep()
}

func (r *root) encode() ([]byte, error) {
	content, err := json.Marshal(r)
	return format.Encode(content), err
}

func (f *Folder) readIndices() error {
	names := slices.Collect(maps.Keys(f.root.Indices))
	indices, errs := make([]*meta.Index, len(names)), make([]error, len(names))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, name := range names {
		group.Go(func() (err error) {
			e := f.root.Indices[name]
			indices[i], err = read(f.dir, e.File, DecodeIndex)
			if errors.Is(err, vfs.ErrCorrupt) || errors.Is(err, fs.ErrNotExist) {
				errs[i] = err
				indices[i], err = e.standIn(name)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for i, x := range indices {
		if f.state.Indices[names[i]] = x; errs[i] != nil {
			f.damaged[x.UUID] = errs[i]
		}
	}
	return nil
}

// sweep removes what changes that did not finish have left.
func (f *Folder) sweep() error {
	names, err := f.dir.List()
	f.remove(slices.DeleteFunc(names, func(name string) bool {
		return !strings.HasSuffix(name, indexSuffix) && !strings.HasSuffix(name, globalSuffix) && !vfs.IsPending(name)
	}), f.root)
	return err
}

// remove removes files, but not those that a root names. One that stays goes at the next start.
func (f *Folder) remove(names []string, keep *root) {
	kept := map[string]bool{}
	for _, name := range keep.files() {
		kept[name] = true
	}
	for _, name := range names {
		if !kept[name] {
			_ = f.dir.Remove(name)
		}
	}
}

func (r *root) files() (names []string) {
	if r.Global != "" {
		names = append(names, r.Global)
	}
	for _, e := range r.Indices {
		names = append(names, e.File)
	}
	return names
}

// NodeID returns the id that the node got with its folder.
func (f *Folder) NodeID() string { return f.root.NodeID }

// State returns the state that was last read or saved.
func (f *Folder) State() *meta.State { return f.state }

// Damage says why an index's file could not be read, if so. Such an index can only be deleted.
func (f *Folder) Damage(uuid string) error { return f.damaged[uuid] }

// Save makes a state the one that counts, at once and durably. It writes only the indices that are not the very same
// as before. If it fails, the old state counts, but see [Folder.Settle].
func (f *Folder) Save(next *meta.State) error {
	err := f.save(next)
	if err != nil && len(next.Indices) < len(f.state.Indices) && f.dir.Remove(reserveFile) == nil {
		err = f.save(next)
	}
	return err
}

func (f *Folder) save(next *meta.State) error {
	if err := f.Settle(); err != nil {
		return err
	}
	r := &root{NodeID: f.root.NodeID, ClusterUUID: next.ClusterUUID, Version: next.Version, Global: f.root.Global, Indices: map[string]entry{}}
	err := f.writeParts(next, r)
	var encoded []byte
	if err == nil {
		encoded, err = r.encode()
	}
	if err == nil {
		if err = vfs.Replace(f.dir, rootFile, encoded); err != nil {
			found, readErr := vfs.ReadFile(f.dir, rootFile)
			f.inDoubt = readErr != nil || !bytes.Equal(found, f.encoded)
		}
	}
	if err != nil {
		if f.encoded != nil && f.Settle() == nil {
			f.remove(r.files(), f.root)
		}
		return err
	}
	f.remove(f.root.files(), r)
	f.state, f.root, f.encoded = next, r, encoded
	return nil
}

// writeParts writes the files that have changed, and names all in r.
func (f *Folder) writeParts(next *meta.State, r *root) (err error) {
	if r.Global == "" || !reflect.DeepEqual(global(next), global(f.state)) {
		content, err := EncodeGlobal(next)
		if err != nil {
			return err
		}
		r.Global = rand.Text() + globalSuffix
		if err := f.write(r.Global, content); err != nil {
			return err
		}
	}
	var changed []*meta.Index
	for name, x := range next.Indices {
		if x == f.state.Indices[name] {
			r.Indices[name] = f.root.Indices[name]
			continue
		}
		if damage := f.damaged[x.UUID]; damage != nil {
			return failure.New(http.StatusConflict, "illegal_state_exception", "index [%s] can only be deleted: %v", name, damage)
		}
		r.Indices[name] = entry{x.UUID, rand.Text() + indexSuffix, x.Shards(), slices.Sorted(maps.Keys(x.Config.Aliases)), x.Backs}
		changed = append(changed, x)
	}
	return parallel.SideBySide(len(changed), func(i int) error {
		content, err := EncodeIndex(changed[i])
		if err != nil {
			return err
		}
		return f.write(r.Indices[changed[i].Name].File, content)
	})
}

func (f *Folder) write(name string, content []byte) error {
	return vfs.WriteFile(f.dir, name, vfs.Bytes(format.Encode(content)))
}

// InDoubt reports whether a state that [Folder.Save] failed on may count after a restart.
func (f *Folder) InDoubt() bool { return f.inDoubt }

// Settle ends such a doubt, in favour of the old state.
func (f *Folder) Settle() error {
	if !f.inDoubt {
		return nil
	}
	err := vfs.Replace(f.dir, rootFile, f.encoded)
	f.inDoubt = err != nil
	return err
}

// Reserve sets room aside for another root, if it can.
func (f *Folder) Reserve() {
	const spare = 16 << 10
	if r, err := f.dir.Open(reserveFile); err == nil {
		size := r.Size()
		if _ = r.Close(); size >= int64(len(f.encoded)) || f.dir.Remove(reserveFile) != nil {
			return
		}
	}
	_ = vfs.WriteFile(f.dir, reserveFile, vfs.Bytes(make([]byte, spare+2*len(f.encoded))))
}
