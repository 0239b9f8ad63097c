package vfs

import (
	"errors"
	"io/fs"
)

// RemoveAll removes a folder with all that it holds. It follows no link, as it first tries to remove each name.
func RemoveAll(parent Dir, name string) error {
	err := parent.Remove(name)
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if errors.Is(err, fs.ErrPermission) {
		return err
	}
	dir := parent.Sub(name)
	names, listErr := dir.List()
	if listErr != nil {
		return err
	}
	for _, inner := range names {
		if err := RemoveAll(dir, inner); err != nil {
			return err
		}
	}
	return parent.Remove(name)
}
