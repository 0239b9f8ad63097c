package vfs

import (
	"errors"
	"io"
	"io/fs"
	"path"
)

// FromFS returns the root of a file system, in which every change fails with [ErrReadOnly].
func FromFS(fsys fs.FS) Dir { return readOnly{fsys, "."} }

type readOnly struct {
	fsys fs.FS
	path string
}

func (r readOnly) Path(name string) string { return path.Join(r.path, name) }

func (r readOnly) Sub(name string) Dir { return readOnly{r.fsys, r.Path(name)} }

func (r readOnly) List() ([]string, error) { return namesOf(fs.ReadDir(r.fsys, r.path)) }

func (r readOnly) Open(name string) (Reader, error) { return openAs(r, name, readerOf) }

func (r readOnly) Map(name string) (Mapped, error) { return openAs(r, name, mapAndClose) }

func openAs[T any](r readOnly, name string, convert func(fs.File) (T, error)) (opened T, err error) {
	file, err := r.fsys.Open(r.Path(name))
	if err == nil {
		opened, err = convert(file)
	}
	if _, named := errors.AsType[*fs.PathError](err); err != nil && !named {
		err = &fs.PathError{Op: "read", Path: r.Path(name), Err: err}
	}
	return opened, err
}

func (r readOnly) refuse(op, name string) error {
	return &fs.PathError{Op: op, Path: r.Path(name), Err: ErrReadOnly}
}

func (r readOnly) Create(name string) (File, error)    { return nil, r.refuse("create", name) }
func (r readOnly) Edit(name string) (File, error)      { return nil, r.refuse("edit", name) }
func (r readOnly) Rename(from, _ string) error         { return r.refuse("rename", from) }
func (r readOnly) Remove(name string) error            { return r.refuse("remove", name) }
func (r readOnly) Mkdir(name string) error             { return r.refuse("mkdir", name) }
func (r readOnly) Sync() error                         { return r.refuse("sync", ".") }
func (r readOnly) Lock(name string) (io.Closer, error) { return nil, r.refuse("lock", name) }
