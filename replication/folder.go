package replication

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/vfs"
)

// folder is where a copy lies. A new set of files is gathered beside it, and takes its place in two renames.
type folder struct {
	parent index.Dir
	name   string
}

func (f folder) dir() index.Dir   { return f.parent.Sub(f.name) }
func (f folder) incoming() string { return f.name + ".incoming" }
func (f folder) old() string      { return f.name + ".old" }

func (f folder) clear() error { return vfs.RemoveAll(f.parent, f.incoming()) }

// Make replaces the data of a copy that is not open by what fill puts, durably, into an empty folder, as [index.Init] does.
func Make(parent index.Dir, name string, fill func(index.Dir) error) error {
	f := folder{parent, name}
	if err := errors.Join(Remove(parent, name), parent.Mkdir(f.incoming())); err != nil {
		return err
	}
	if err := fill(parent.Sub(f.incoming())); err != nil {
		return errors.Join(err, f.clear())
	}
	return f.rename(f.incoming(), name)
}

// Remove removes the data of a copy that is not open. If it is cut short, the copy has all of its data or none.
func Remove(parent index.Dir, name string) error {
	f := folder{parent, name}
	exists, err := f.recover()
	if err != nil || !exists {
		return err
	}
	if err := f.rename(f.name, f.incoming()); err != nil {
		return err
	}
	return f.clear()
}

// recover ends an install that a crash has cut short, removes what is left over, and reports whether there is data.
func (f folder) recover() (exists bool, err error) {
	names, err := f.parent.List()
	if err != nil {
		return false, err
	}
	if exists = slices.Contains(names, f.name); !exists && slices.Contains(names, f.old()) {
		if err := f.rename(f.incoming(), f.name); err != nil {
			return false, err
		}
		exists = true
	}
	for _, left := range []string{f.old(), f.incoming()} {
		if slices.Contains(names, left) {
			err = errors.Join(err, vfs.RemoveAll(f.parent, left), f.parent.Sync())
		}
	}
	return exists, err
}

// install puts the incoming files, which are durable, in the place of the copy's.
func (f folder) install() error {
	names, err := f.parent.List()
	if err == nil && slices.Contains(names, f.name) {
		err = f.rename(f.name, f.old())
	}
	if err == nil {
		err = f.rename(f.incoming(), f.name)
	}
	if err == nil {
		_, err = f.recover()
	}
	return err
}

func (f folder) rename(from, to string) error {
	if err := f.parent.Rename(from, to); err != nil {
		return err
	}
	return f.parent.Sync()
}

// incoming is the set of files that a replica is being sent.
type incoming struct {
	mu     sync.Mutex
	folder folder
	set    [2]int64 // its term and number
	open   bool
	bytes  int64

	name   string
	file   vfs.File
	offset int64
}

var errOutOfTurn = errors.New("a piece of a file has come out of turn")

// keep takes the next piece, which may start a later set.
func (in *incoming) keep(f folder, m *Message) (err error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	set := [2]int64{m.Term, m.Transfer}
	if slices.Compare(set[:], in.set[:]) > 0 {
		in.drop()
		in.folder, in.set, in.bytes = f, set, 0
		if err := errors.Join(f.clear(), f.parent.Mkdir(f.incoming())); err != nil {
			return err
		}
		in.open = true
	}
	switch {
	case !in.open || set != in.set || m.Offset > 0 && (m.File != in.name || m.Offset != in.offset):
		return errOutOfTurn
	case !filepath.IsLocal(m.File) || filepath.Base(m.File) != m.File:
		return fmt.Errorf("%q is not the name of a shard's file", m.File)
	}
	defer func() {
		if err != nil { // lest a full disk stay full
			in.drop()
		}
	}()
	if m.Offset == 0 {
		if err := in.endFile(); err != nil {
			return err
		}
		file, err := f.parent.Sub(f.incoming()).Create(m.File)
		if err != nil {
			return err
		}
		in.name, in.file = m.File, file
	}
	_, err = in.file.WriteAt(m.Data, m.Offset)
	in.offset, in.bytes = m.Offset+int64(len(m.Data)), in.bytes+int64(len(m.Data))
	return err
}

func (in *incoming) endFile() (err error) {
	if in.file != nil {
		err = errors.Join(in.file.Sync(), in.file.Close())
	}
	in.name, in.file = "", nil
	return err
}

// finish makes a whole set durable, and hands it to the caller.
func (in *incoming) finish(m *Message) error {
	in.mu.Lock()
	defer in.mu.Unlock()
	if !in.open || in.set != [2]int64{m.Term, m.Transfer} || in.bytes != m.Bytes {
		return errOutOfTurn
	}
	f := in.folder
	if err := errors.Join(in.endFile(), f.parent.Sub(f.incoming()).Sync(), f.parent.Sync()); err != nil {
		in.drop()
		return err
	}
	in.open = false
	return nil
}

func (in *incoming) discard() {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.drop()
}

// drop removes an unfinished set. What stays goes when the copy is next opened.
func (in *incoming) drop() {
	if in.file != nil {
		_ = in.file.Close()
	}
	if in.open {
		_ = in.folder.clear()
	}
	in.open, in.name, in.file = false, "", nil
}
