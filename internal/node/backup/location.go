package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/shardsmith/shardsmith/internal/location"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

// locate returns the store in a folder, which must lie under one of the node's roots. A relative one starts at the first.
func locate(n *node.Node, folder string) (store.Store, error) {
	roots := slices.DeleteFunc(slices.Clone(n.RepoRoots), location.IsURL)
	if len(roots) == 0 {
		return nil, fmt.Errorf("location [%s] doesn't match any of the locations specified by --repo-root because there are none", folder)
	}
	path := folder
	if !filepath.IsAbs(path) {
		path = filepath.Join(roots[0], path)
	}
	path, err := resolve(path)
	if err == nil && (n.Info.DataPath == "" || !liesIn(path, n.Info.DataPath)) {
		for _, root := range roots {
			if liesIn(path, root) {
				return confined{store.NewFolder(path)}, nil
			}
		}
	}
	// The error is the same for whatever is out there.
	return nil, fmt.Errorf("location [%s] doesn't match any of the locations specified by --repo-root, or lies in the data folder", folder)
}

// resolve returns a path, whose end need not exist yet, as an absolute one without links.
func resolve(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	resolved, err := filepath.EvalSymlinks(path)
	if !errors.Is(err, fs.ErrNotExist) || filepath.Dir(path) == path {
		return resolved, err
	}
	if info, err := os.Lstat(path); err == nil && info.Mode()&fs.ModeSymlink != 0 {
		return "", fmt.Errorf("%s is a link that leads nowhere", path)
	}
	parent, err := resolve(filepath.Dir(path))
	return filepath.Join(parent, filepath.Base(path)), err
}

// liesIn reports whether a resolved path is a folder, or within that.
func liesIn(path, folder string) bool {
	folder, err := resolve(folder)
	if err != nil {
		return false
	}
	way, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(way)
}

// confined is a folder that follows no link which leads out of it.
type confined struct{ *store.Folder }

func (c confined) Path(name string) (string, error) {
	path, err := c.Folder.Path(name)
	if err != nil {
		return "", err
	}
	resolved, err := resolve(path)
	if err != nil {
		return "", err
	}
	if way, err := filepath.Rel(c.String(), resolved); err != nil || !filepath.IsLocal(way) {
		return "", fmt.Errorf("a link leads %s out of the repository", name)
	}
	return path, nil
}

func (c confined) Create(ctx context.Context, name string) (io.WriteCloser, error) {
	if _, err := c.Path(name); err != nil {
		return nil, err
	}
	return c.Folder.Create(ctx, name)
}

func (c confined) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	if _, err := c.Path(name); err != nil {
		return nil, err
	}
	return c.Folder.Open(ctx, name)
}

func (c confined) OpenRange(ctx context.Context, name string, offset, length int64) (io.ReadCloser, error) {
	if _, err := c.Path(name); err != nil {
		return nil, err
	}
	return c.Folder.OpenRange(ctx, name, offset, length)
}

func (c confined) Stat(ctx context.Context, name string) (store.Entry, error) {
	if _, err := c.Path(name); err != nil {
		return store.Entry{}, err
	}
	return c.Folder.Stat(ctx, name)
}

func (c confined) List(ctx context.Context, dir string) ([]store.Entry, error) {
	if dir != "" {
		if _, err := c.Path(dir); err != nil {
			return nil, err
		}
	}
	return c.Folder.List(ctx, dir)
}

func (c confined) Delete(ctx context.Context, name string) error {
	if _, err := c.Path(name); err != nil {
		return err
	}
	return c.Folder.Delete(ctx, name)
}
