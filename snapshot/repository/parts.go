package repository

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/shardsmith/shardsmith/snapshot/store"
)

// A server keeps a file in one blob, or in several named BLOB.partN if it is longer than its
// part size, or in none if the blob's name starts with inlinePrefix: then the shard's file list holds it.
const inlinePrefix = "v__"

// maxParts is the most blobs that a file may have.
const maxParts = 1 << 20

func (f File) isInline() bool { return strings.HasPrefix(f.Blob, inlinePrefix) }

func (f File) partCount() int64 {
	switch {
	case f.isInline():
		return 0
	case f.PartSize <= 0 || f.Length <= f.PartSize:
		return 1
	}
	return (f.Length-1)/f.PartSize + 1
}

// part returns the name and the length of one of the file's blobs.
func (f File) part(number int64) (blob string, length int64) {
	if f.partCount() == 1 {
		return f.Blob, f.Length
	}
	return f.Blob + ".part" + strconv.FormatInt(number, 10), min(f.PartSize, f.Length-number*f.PartSize)
}

// inPart names the part that an error is about, if the file has several.
func (f File) inPart(blob string, err error) error {
	if err == nil || blob == f.Blob {
		return err
	}
	return fmt.Errorf("in parts, of which %s is %w", blob, err)
}

// copyTo writes the file's content, and checks the length of each blob.
func (f File) copyTo(ctx context.Context, st store.Store, dir shardDir, consume func([]byte) error) error {
	buffer := readBuffers.Get().(*readBuffer)
	defer readBuffers.Put(buffer)
	if f.isInline() {
		content, err := base64.StdEncoding.DecodeString(f.Content)
		if err != nil {
			return damaged("%w", err)
		}
		return pour(ctx, bytes.NewReader(content), f.Length, buffer, consume)
	}
	for number := range f.partCount() {
		name, length := f.part(number)
		blob, err := st.Open(ctx, dir.blob(name))
		if err != nil {
			return f.inPart(name, unreadable(err))
		}
		err = pour(ctx, blob, length, buffer, consume)
		if _ = blob.Close(); err != nil {
			return f.inPart(name, err)
		}
	}
	return nil
}

func pour(ctx context.Context, from io.Reader, want int64, buffer *readBuffer, consume func([]byte) error) error {
	for length := int64(0); ; {
		n, err := from.Read(buffer[:])
		length += int64(n)
		if err := errors.Join(context.Cause(ctx), consume(buffer[:n])); err != nil {
			return err
		}
		if errors.Is(err, io.EOF) {
			return checkLength(length, want)
		} else if err != nil {
			return unreadable(err)
		}
	}
}
