//go:build !linux

package vfs

import "os"

// syncContent makes a file's bytes and length durable. On macOS, Go uses F_FULLFSYNC for that.
func syncContent(file *os.File) error { return file.Sync() }

func startWriting(*os.File, int64, int64) {}
