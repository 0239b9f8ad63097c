package translog

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"github.com/shardsmith/shardsmith/internal/vfs"
)

// windowSize is how much of a file is read at a time, unless a frame is larger.
const windowSize = 256 << 10

// cursor reads one generation's frames.
type cursor struct {
	file        vfs.Reader
	path        string
	salt        salt
	floor       int64
	offset, end int64
	window      []byte // the file from offset on, as far as it has been read
	buffer      []byte
}

// frame is a frame that matches its checksums.
type frame struct {
	frameHeader
	payload []byte
}

func openCursor(dir vfs.Dir, generation int64) (*cursor, error) {
	name := fileName(generation)
	file, err := dir.Open(name)
	if err != nil {
		return nil, err
	}
	c := &cursor{file: file, path: dir.Path(name), end: min(file.Size(), fileHeaderSize)}
	if err := c.readFileHeader(generation); err != nil {
		c.close()
		return nil, err
	}
	c.seek(fileHeaderSize)
	c.end = file.Size()
	return c, nil
}

func (c *cursor) readFileHeader(generation int64) error {
	if err := c.fill(fileHeaderSize); err != nil {
		return err
	}
	content, err := fileHeader.Decode(c.path, c.window[:min(len(c.window), floorOffset)])
	switch {
	case errors.Is(err, vfs.ErrCorrupt) || len(c.window) < fileHeaderSize:
		return c.damaged("the header does not match its checksum")
	case err != nil:
		return err
	case int64(le.Uint64(content)) != generation:
		return c.damaged("the header is that of another generation")
	}
	c.salt, c.floor = salt(content[8:]), parseFloor(c.window[floorOffset:])
	return nil
}

func (c *cursor) close() { _ = c.file.Close() } // nothing was written

func (c *cursor) damaged(what string) error {
	return fmt.Errorf("%s: %w: at offset %d, %s", c.path, vfs.ErrCorrupt, c.offset, what)
}

func (c *cursor) seek(offset int64) { c.offset, c.window = offset, nil }

func (c *cursor) skip(n int64) { c.offset, c.window = c.offset+n, c.window[n:] }

// fill has the window hold n bytes, or all that are left. If it must read, earlier payloads are lost.
func (c *cursor) fill(n int64) error {
	left := c.end - c.offset
	if int64(len(c.window)) >= min(n, left) {
		return nil
	}
	size := int(min(max(n, windowSize), left))
	c.buffer = slices.Grow(c.buffer[:0], size)[:size]
	kept := copy(c.buffer, c.window)
	read, err := c.file.ReadAt(c.buffer[kept:], c.offset+int64(kept))
	c.window = c.buffer[:kept+read]
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// holdsNext reports whether peek would leave the earlier payloads alone.
func (c *cursor) holdsNext() bool {
	h, ok := c.salt.parse(c.window, c.offset)
	return ok && h.length <= int64(len(c.window)-frameHeaderSize)
}

// peek returns the frame at the cursor, if a whole one is there.
func (c *cursor) peek() (f frame, ok bool, err error) {
	if err := c.fill(frameHeaderSize); err != nil {
		return f, false, err
	}
	if f.frameHeader, ok = c.salt.parse(c.window, c.offset); !ok || f.length > c.end-c.offset-frameHeaderSize {
		return f, false, nil
	}
	if err := c.fill(f.size()); err != nil || int64(len(c.window)) < f.size() {
		return f, false, err
	}
	f.payload = c.window[frameHeaderSize:f.size()]
	return f, crc32.Checksum(f.payload, castagnoli) == f.payloadCRC, nil
}

func (f frame) size() int64 { return frameHeaderSize + f.length }

// laterClaim returns the most that any frame from the cursor on says had been synced. It moves to the end.
func (c *cursor) laterClaim() (synced int64, err error) {
	for {
		if err := c.fill(frameHeaderSize); err != nil || len(c.window) < frameHeaderSize {
			return synced, err
		}
		if h, ok := c.salt.parse(c.window, c.offset); ok {
			synced = max(synced, h.synced)
		}
		next := bytes.Index(c.window[1:], c.salt[:])
		if next < 0 {
			next = len(c.window) - len(c.salt) // a salt may lie across the window's end
		}
		c.skip(int64(next) + 1)
	}
}
