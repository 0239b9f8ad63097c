package vfs

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
)

// Folder returns a folder of the operating system. It touches nothing.
// Windows may refuse to remove a file while it is open or mapped.
func Folder(path string) Dir {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute // the program may change its working directory
	}
	return folder{path: path}
}

// MakeFolder is Folder, but makes the folder and those above it, durably, unless they exist.
func MakeFolder(path string) (Dir, error) {
	dir := Folder(path).(folder)
	return dir, dir.make()
}

// MakePrivateFolder is MakeFolder, but only their owner can read the folder, if it is new, and all that is made in it.
func MakePrivateFolder(path string) (Dir, error) {
	dir := Folder(path).(folder)
	dir.denied = 0o077
	return dir, dir.make()
}

// IsBystander reports whether a name is one that systems put into folders that are otherwise empty.
func IsBystander(name string) bool {
	return slices.Contains([]string{"lost+found", ".DS_Store", ".gitkeep", ".keep", "desktop.ini"}, name)
}

type folder struct {
	path   string
	denied fs.FileMode // the permissions that nothing new gets, whatever the umask
}

func (f folder) make() error {
	parent := folder{path: filepath.Dir(f.path)}
	_, err := os.Stat(f.path)
	if err == nil {
		_ = parent.Sync() // in case its maker died before doing so; we may not be allowed to
	}
	if !errors.Is(err, fs.ErrNotExist) || parent.path == f.path {
		return err
	}
	if err := parent.make(); err != nil {
		return err
	}
	if err := f.Mkdir("."); err != nil {
		return err
	}
	return parent.Sync()
}

func (f folder) Path(name string) string { return filepath.Join(f.path, name) }

func (f folder) Sub(name string) Dir { return folder{f.Path(name), f.denied} }

func (f folder) Create(name string) (File, error) { return f.write(name, os.O_CREATE|os.O_EXCL) }

func (f folder) Edit(name string) (File, error) { return f.write(name, 0) }

func (f folder) write(name string, flags int) (File, error) {
	file, err := os.OpenFile(f.Path(name), os.O_WRONLY|flags, 0o666&^f.denied)
	if err != nil {
		return nil, err
	}
	return osFile{file}, nil
}

type osFile struct{ *os.File }

// writeBehind is how many bytes of a file are sent to the disk at a time, so that a sync finds little left to do.
const writeBehind = 4 << 20

func (f osFile) WriteAt(p []byte, offset int64) (int, error) {
	n, err := f.File.WriteAt(p, offset)
	if from, to := offset&^(writeBehind-1), (offset+int64(n))&^(writeBehind-1); from < to {
		startWriting(f.File, from, to-from)
	}
	return n, err
}

func (f osFile) Sync() error { return syncContent(f.File) }

func (f folder) Open(name string) (Reader, error) {
	file, err := os.Open(f.Path(name))
	if err != nil {
		return nil, err
	}
	return readerOf(file)
}

func (f folder) Map(name string) (Mapped, error) {
	file, err := os.Open(f.Path(name))
	if err != nil {
		return nil, err
	}
	return mapAndClose(file)
}

func (f folder) Rename(from, to string) error { return os.Rename(f.Path(from), f.Path(to)) }

func (f folder) Remove(name string) error { return os.Remove(f.Path(name)) }

func (f folder) List() ([]string, error) { return namesOf(os.ReadDir(f.path)) }

func namesOf(entries []fs.DirEntry, err error) ([]string, error) {
	if err != nil {
		return nil, err
	}
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names, nil
}

func (f folder) Mkdir(name string) error {
	if err := os.Mkdir(f.Path(name), 0o777&^f.denied); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// Sync does nothing on Windows and on the file systems that have no such operation.
func (f folder) Sync() error {
	if runtime.GOOS == "windows" {
		return nil
	}
	file, err := os.Open(f.path)
	if err != nil {
		return err
	}
	if err = file.Sync(); errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		err = nil
	}
	return cmp.Or(err, file.Close())
}

func (f folder) Lock(name string) (io.Closer, error) {
	file, err := os.OpenFile(f.Path(name), os.O_RDWR|os.O_CREATE, 0o666&^f.denied)
	if err != nil {
		return nil, err
	}
	if err := lock(file); err != nil {
		_ = file.Close()
		return nil, &fs.PathError{Op: "lock", Path: file.Name(), Err: err}
	}
	// Closing alone would leave the lock with a child process that has not yet started its program.
	return closer(func() error { return cmp.Or(unlock(file), file.Close()) }), nil
}

type closer func() error

func (c closer) Close() error { return c() }
