package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"sync"

	"github.com/shardsmith/shardsmith/internal/vfs"
)

// Folder is a [Store] in a local or mounted folder. Only the umask limits who may read it.
type Folder struct {
	root string
	// syncSlots has one element for each closed blob whose fsync is still running.
	syncSlots chan struct{}

	mu       sync.Mutex
	unsynced map[string]*folderBlob // by path: being written, being synced, or failed
}

// NewFolder returns the store at path. The first write creates the folder.
func NewFolder(path string) *Folder {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	return &Folder{
		root:      filepath.Clean(path),
		syncSlots: make(chan struct{}, concurrentSyncs),
		unsynced:  map[string]*folderBlob{},
	}
}

// String returns the folder's absolute path.
func (f *Folder) String() string { return f.root }

// Path implements [Local]. It refuses names that lead out of the folder.
func (f *Folder) Path(name string) (string, error) {
	local, err := filepath.Localize(name)
	if err != nil || name == "." {
		return "", fmt.Errorf("%q is not a valid blob name", name)
	}
	return filepath.Join(f.root, local), nil
}

// locate is Path, unless ctx has ended.
func (f *Folder) locate(ctx context.Context, name string) (string, error) {
	path, err := f.Path(name)
	return path, cmp.Or(err, context.Cause(ctx))
}

// Create implements [Store].
func (f *Folder) Create(ctx context.Context, name string) (io.WriteCloser, error) {
	path, err := f.locate(ctx, name)
	if err != nil {
		return nil, err
	}
	file, err := f.createFile(path)
	if err != nil {
		return nil, err
	}
	blob := &folderBlob{ctx: ctx, folder: f, file: file, synced: make(chan struct{})}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.unsynced[path] = blob
	return blob, nil
}

// createFile creates a new file, and the folders above it.
func (f *Folder) createFile(path string) (*os.File, error) {
	const attempts = 10 // a Delete elsewhere may remove a new folder while it is still empty
	for attempt := 1; ; attempt++ {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if !errors.Is(err, fs.ErrNotExist) || attempt == attempts {
			return file, err
		}
		if _, err := vfs.MakeFolder(f.root); err != nil {
			return nil, err
		}
		err = os.MkdirAll(filepath.Dir(path), 0o777)
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
	}
}

// PutIfAbsent implements [Store].
func (f *Folder) PutIfAbsent(ctx context.Context, name string, data []byte) error {
	return f.put(ctx, name, data, func(temp, path string) error {
		err := os.Link(temp, path)
		if errors.Is(err, errors.ErrUnsupported) || errors.Is(err, fs.ErrPermission) {
			if err = renameIfAbsent(temp, path); err != nil {
				err = fmt.Errorf("the file system has no hard links, and a safe rename to %s failed: %w", path, err)
			}
		}
		return err
	})
}

// Replace implements [Store].
func (f *Folder) Replace(ctx context.Context, name string, data []byte) error {
	return f.put(ctx, name, data, os.Rename)
}

// put writes data to a durable temporary file, which install then gives its name.
func (f *Folder) put(ctx context.Context, name string, data []byte, install func(temp, path string) error) error {
	path, err := f.locate(ctx, name)
	if err != nil {
		return fmt.Errorf("%s %w: %w", name, ErrNotWritten, err)
	}
	temp := filepath.Join(filepath.Dir(path), TempPrefix+rand.Text())
	file, err := f.createFile(temp)
	if err == nil {
		defer func() { _ = os.Remove(temp) }() // harmless if it stays
		_, err = file.Write(data)
		err = errors.Join(err, syncAndClose(file))
	}
	if err != nil {
		return fmt.Errorf("%s %w: %w", name, ErrNotWritten, err)
	}
	if err := install(temp, path); err != nil {
		return err
	}
	return f.syncParents([]string{path})
}

// Open implements [Store].
func (f *Folder) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	return f.OpenRange(ctx, name, 0, -1)
}

// OpenRange implements [Ranged].
func (f *Folder) OpenRange(ctx context.Context, name string, offset, length int64) (io.ReadCloser, error) {
	path, err := f.locate(ctx, name)
	if err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if offset == 0 && length < 0 {
		return file, nil
	}
	if length < 0 {
		length = math.MaxInt64 - offset
	}
	return struct {
		io.Reader
		io.Closer
	}{io.NewSectionReader(file, offset, length), file}, nil
}

// Stat implements [Ranged].
func (f *Folder) Stat(ctx context.Context, name string) (Entry, error) {
	path, err := f.locate(ctx, name)
	if err != nil {
		return Entry{}, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return Entry{}, err
	}
	return EntryOf(info), nil
}

// List implements [Store].
func (f *Folder) List(ctx context.Context, dir string) ([]Entry, error) {
	path, err := f.root, context.Cause(ctx)
	if dir != "" {
		path, err = f.locate(ctx, dir)
	}
	if err != nil {
		return nil, err
	}
	files, err := os.ReadDir(path)
	if err != nil {
		return nil, err
	}
	return entriesOf(files, func(name string) (fs.FileInfo, error) { return os.Stat(filepath.Join(path, name)) })
}

// Delete implements [Store]. It also removes the inner folders that it leaves empty.
func (f *Folder) Delete(ctx context.Context, name string) error {
	path, err := f.locate(ctx, name)
	if err != nil {
		return err
	}
	if blob := f.unsyncedBlob(path); blob != nil {
		_ = blob.wait(ctx) // Windows cannot remove a file that is open
		f.forget(path)
	}
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for dir := filepath.Dir(path); dir != f.root && removeEmptyDir(dir); {
		dir = filepath.Dir(dir)
	}
	return nil
}

// removeEmptyDir spares a symbolic link to a folder, which os.Remove would take, empty or not.
func removeEmptyDir(dir string) bool {
	info, err := os.Lstat(dir)
	return err == nil && info.IsDir() && os.Remove(dir) == nil
}
