// Package vfs answers: how does an index reach its files, and when are they safe?
//
// All that a live index does to a disk goes through [Dir], so a test can fail any call or cut the power.
package vfs

import (
	"errors"
	"io"
)

// Dir is a folder. Names hold no separator. It is safe for concurrent use, and its errors name the
// file. Those about a missing one match [io/fs.ErrNotExist], and those about a taken name [io/fs.ErrExist].
//
// A file's content is durable after [File.Sync], and a change of names after [Dir.Sync].
// Until then a loss of power may drop, tear or reorder them, but it spares what was synced before.
type Dir interface {
	// Create makes an empty file under a name that is not taken.
	Create(name string) (File, error)
	// Edit opens a file that exists, for writing.
	Edit(name string) (File, error)
	// Open opens a file for reading. It may still be written meanwhile.
	Open(name string) (Reader, error)
	// Map returns a file that no longer changes. Its bytes outlast a removal, until they are closed.
	Map(name string) (Mapped, error)
	// Rename replaces to in one step.
	Rename(from, to string) error
	// Remove removes a file or an empty folder.
	Remove(name string) error
	// List returns the names of the files and folders, in order.
	List() ([]string, error)
	// Mkdir makes a folder, unless it exists.
	Mkdir(name string) error
	// Sub returns a folder inside this one. It touches nothing.
	Sub(name string) Dir
	Sync() error
	// Lock takes a file's lock, which ends with the process at the latest. It makes the file if need be.
	// If anyone holds the lock, in this process or another, it fails at once with [ErrLocked].
	Lock(name string) (io.Closer, error)
	// Path says where a file is, for messages.
	Path(name string) string
}

// File is open for writing. Sync may run beside WriteAt.
type File interface {
	io.WriterAt
	Truncate(size int64) error
	Sync() error
	io.Closer
}

// Reader is open for reading.
type Reader interface {
	io.ReaderAt
	// Size is the file's length when it was opened.
	Size() int64
	io.Closer
}

// Mapped is the content of a file.
type Mapped interface {
	// Bytes is read-only, and starts at a multiple of 8 in memory.
	Bytes() []byte
	io.Closer
}

var (
	// ErrLocked says that another writer holds a lock.
	ErrLocked = errors.New("another writer holds the lock")
	// ErrReadOnly is the error of a change to what is only open for reading.
	ErrReadOnly = errors.New("the index is read-only")
	// ErrCorrupt is the cause of the errors about a damaged file.
	ErrCorrupt = errors.New("the file is damaged")
)
