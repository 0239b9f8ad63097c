// Package location answers: which store does a folder's path or a URL stand for?
//
// A location is a path of this machine, s3://BUCKET/PATH or hdfs://[HOST:PORT|NAMESERVICE]/PATH. As with
// the tools of AWS and Hadoop, a URL's path is taken as it stands: nothing in it is escaped.
package location

import (
	"context"
	"errors"
	"io"
	"path"
	"path/filepath"
	"strings"

	"github.com/shardsmith/shardsmith/snapshot/store"
)

// IsURL reports whether a location is other than a path of this machine. One that lacks a slash, as in
// hdfs:/data, counts too, so that it is refused instead of becoming a folder.
func IsURL(location string) bool {
	scheme, _, found := strings.Cut(location, ":/")
	return strings.Contains(location, "://") || found && hosts[schemeNamed(scheme)] != nil
}

// Open returns the store whose top is the folder at a location. It is cheap, and fails only if the location
// is malformed: stores connect on first use, share their connections, and need no closing.
func Open(location string) (store.Ranged, error) {
	if !IsURL(location) {
		return store.NewFolder(location), nil
	}
	u, err := Parse(location)
	if err != nil {
		return nil, err
	}
	return u.Open()
}

// Split returns the store that holds the blob or folder at a location, and its name there.
// The name is empty for the top of a bucket or a file system, which is a folder.
func Split(location string) (st store.Ranged, name string, err error) {
	if !IsURL(location) {
		if location, err = filepath.Abs(location); err != nil {
			return nil, "", err
		}
		dir, name := filepath.Split(location)
		return store.NewFolder(dir), name, nil
	}
	u, err := Parse(location)
	if err != nil {
		return nil, "", err
	}
	u.Path, name = path.Split(u.Path)
	u.Path = strings.TrimSuffix(u.Path, "/")
	st, err = u.Open()
	return st, name, err
}

// ReaderAt reads a blob at random, with one request for each call. It is safe for concurrent use.
func ReaderAt(ctx context.Context, st store.Ranged, name string) io.ReaderAt {
	return readerAt{ctx, st, name}
}

type readerAt struct {
	ctx   context.Context
	store store.Ranged
	name  string
}

func (r readerAt) ReadAt(p []byte, offset int64) (n int, err error) {
	part, err := r.store.OpenRange(r.ctx, r.name, offset, int64(len(p)))
	if err != nil {
		return 0, err
	}
	defer func() { _ = part.Close() }()
	for n < len(p) && err == nil { // io.ReadFull could not tell a short blob from a broken connection
		var read int
		read, err = part.Read(p[n:])
		n += read
	}
	if n == len(p) && errors.Is(err, io.EOF) {
		err = nil
	}
	return n, err
}
