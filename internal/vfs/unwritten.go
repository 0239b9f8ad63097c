package vfs

import "io/fs"

// Folder returns a folder of the operating system. It touches nothing.
func Folder(path string) Dir { panic("unwritten") }

// MakeFolder is Folder, but makes the folder and those above it, durably, unless they exist.
func MakeFolder(path string) (Dir, error) { panic("unwritten") }

// FromFS returns the root of a file system, in which every change fails with [ErrReadOnly].
func FromFS(fsys fs.FS) Dir { panic("unwritten") }

// Memory returns an empty folder on the Go heap.
func Memory() Dir { panic("unwritten") }
