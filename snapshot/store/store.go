// Package store answers: where do a repository's blobs live, and when are they safe?
package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"
)

// Store holds blobs under relative, slash-separated names. It is safe for concurrent use, also by
// several processes. Errors about a missing blob match [io/fs.ErrNotExist].
type Store interface {
	// Create starts a blob under a name that nobody else uses. Until Sync has covered it, others
	// may see it in part, and a crash may lose it.
	Create(ctx context.Context, name string) (io.WriteCloser, error)
	// Sync returns once the named blobs, which were created and closed, are durable.
	Sync(ctx context.Context, names []string) error
	// PutIfAbsent writes a whole blob atomically and durably. If the name is taken, the error
	// matches [io/fs.ErrExist]. After any other error but [ErrNotWritten], the blob may exist.
	PutIfAbsent(ctx context.Context, name string, data []byte) error
	// Replace writes a whole blob atomically and durably, whether or not the name is taken.
	Replace(ctx context.Context, name string, data []byte) error
	// Open reads a blob from its start.
	Open(ctx context.Context, name string) (io.ReadCloser, error)
	// List returns what lies directly in a folder, or at the top if dir is empty. A store that can
	// tell a missing folder from an empty one reports it as it does a missing blob.
	List(ctx context.Context, dir string) ([]Entry, error)
	// Delete removes a blob. A missing one is no error.
	Delete(ctx context.Context, name string) error
	// String says where the store is, without secrets.
	String() string
}

// Local is a [Store] whose blobs are files of this machine, and so can be read in place.
type Local interface {
	// Path returns where a blob is, or would be.
	Path(name string) (string, error)
}

// Ranged is a [Store] that can read any part of a blob.
type Ranged interface {
	Store
	// Stat describes a blob or a folder.
	Stat(ctx context.Context, name string) (Entry, error)
	// OpenRange reads length bytes from offset, or fewer if the blob ends first. A negative length reads to its end.
	OpenRange(ctx context.Context, name string, offset, length int64) (io.ReadCloser, error)
}

// Staged is a [Store] in which a killed writer can leave data that no listing shows.
type Staged interface {
	// Unfinished returns the uploads that have begun, and were neither completed nor aborted.
	Unfinished(ctx context.Context) ([]Upload, error)
}

// Upload is an unfinished blob of a [Staged] store.
type Upload struct {
	Name  string // with its folders
	Began time.Time
	Abort func(context.Context) error
}

// Based is a [Store] that lies under a base path, such as a prefix in a bucket. OpenSearch may keep
// a repository's shards in folders that come before that path.
type Based interface {
	// Under returns the store that has the same base path under a folder at the very top.
	Under(folder string) Store
}

// Entry is a blob or a folder in a listing.
type Entry struct {
	Name string // without its folder
	Size int64
	Dir  bool
	// Modified is when a blob was last written, by the store's clock.
	Modified time.Time
}

// ErrNotWritten marks a failed put that certainly had no effect.
var ErrNotWritten = errors.New("not written")

// TempPrefix starts the names of the temporary blobs that a killed writer may leave behind.
const TempPrefix = "pending-"

// CheckName refuses a name that leads out of a store, or that has an empty part.
func CheckName(name string) error {
	if !fs.ValidPath(name) || name == "." {
		return fmt.Errorf("%q is not a valid blob name", name)
	}
	return nil
}

// ReadAll returns a whole blob.
func ReadAll(ctx context.Context, st Store, name string) ([]byte, error) {
	blob, err := st.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(blob)
	return data, errors.Join(err, blob.Close())
}
