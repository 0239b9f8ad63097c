// Package stored answers: how are stored values kept small, so that any one document is quick to read?
package stored

import (
	"context"
	"encoding/binary"
	"io"

	"github.com/shardsmith/shardsmith/segment"
)

// Write writes the stored values of src to w, compressing on up to workers goroutines.
// It reads each document once.
func Write(_ context.Context, w io.Writer, src segment.Source, _ int) error {
	var doc []byte
	table, size := make([]byte, 8), 0
	err := src.Stored(0, src.Docs(), func(values []segment.StoredValue) error {
		doc = appendDocument(doc[:0], values)
		size += len(doc)
		table = binary.LittleEndian.AppendUint64(table, uint64(size))
		_, err := w.Write(doc)
		return err
	})
	if err == nil {
		_, err = w.Write(table)
	}
	return err
}
