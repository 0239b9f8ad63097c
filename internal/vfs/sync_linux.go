package vfs

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// syncContent makes a file's bytes and length durable. Leaving out its times spares a journal commit.
func syncContent(file *os.File) error {
	conn, err := file.SyscallConn()
	if err != nil {
		return err
	}
	var syncErr error
	err = conn.Control(func(fd uintptr) {
		for syncErr = unix.EINTR; errors.Is(syncErr, unix.EINTR); {
			syncErr = unix.Fdatasync(int(fd))
		}
	})
	if err = errors.Join(err, syncErr); err != nil {
		return &fs.PathError{Op: "sync", Path: file.Name(), Err: err}
	}
	return nil
}

// startWriting has the system begin to write a range of a file. Any failure shows in the next sync.
func startWriting(file *os.File, offset, size int64) {
	if conn, err := file.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) { _ = unix.SyncFileRange(int(fd), offset, size, unix.SYNC_FILE_RANGE_WRITE) })
	}
}
