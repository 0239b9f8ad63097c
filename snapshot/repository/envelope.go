package repository

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zstd"

	"github.com/shardsmith/shardsmith/internal/smile"
	"github.com/shardsmith/shardsmith/internal/vfs"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

// Metadata blobs have the header and the footer of a Lucene file, both big-endian:
//
//	header  3F D7 6C 17, the format's name after a length byte, version int32
//	body    SMILE, or JSON in a manifest, a lease or a note. A server may compress it, after DFL\0 or ZSTD\0
//	footer  C0 28 93 E8, 0 int32, the CRC-32 of all that comes before it as int64
const (
	headerMagic   = "\x3f\xd7\x6c\x17"
	footerMagic   = "\xc0\x28\x93\xe8\x00\x00\x00\x00"
	checksumSize  = 8
	footerSize    = len(footerMagic) + checksumSize
	formatVersion = 1
)

// format is the name in a metadata blob's header.
type format string

const (
	snapshotFormat format = "snapshot"
	clusterFormat  format = "metadata"
	indexFormat    format = "index-metadata"
	catalogFormat  format = "snapshots"
	manifestFormat format = "shardsmith-manifest"
	leaseFormat    format = "shardsmith-lease"
	noteFormat     format = "shardsmith-note"
)

func (f format) isOurs() bool { return f == manifestFormat || f == leaseFormat || f == noteFormat }

func (f format) prefix() []byte { return append(append([]byte(headerMagic), byte(len(f))), f...) }

func (f format) encode(v any) ([]byte, error) {
	body, err := json.Marshal(v)
	if err == nil && !f.isOurs() {
		body, err = smile.FromJSON(body)
	}
	if err != nil {
		return nil, err
	}
	blob := binary.BigEndian.AppendUint32(f.prefix(), formatVersion)
	blob = append(append(blob, body...), footerMagic...)
	return binary.BigEndian.AppendUint64(blob, uint64(crc32.ChecksumIEEE(blob))), nil
}

func (f format) decode(blob []byte, v any) (err error) {
	rest, ok := bytes.CutPrefix(blob, f.prefix())
	if !ok || len(rest) < 4+footerSize {
		return damaged("not a whole %q blob", f)
	}
	var sum checksum
	sum.add(blob)
	if _, err := sum.verified(); err != nil {
		return err
	}
	if version := binary.BigEndian.Uint32(rest); version != formatVersion {
		return fmt.Errorf("of format version %d, but this shardsmith reads only %d", version, formatVersion)
	}
	body := rest[4 : len(rest)-footerSize]
	if !f.isOurs() {
		if body, err = expand(body); err == nil {
			body, err = smile.ToJSON(body)
		}
	}
	if err == nil {
		err = json.Unmarshal(body, v)
	}
	if err != nil {
		return damaged("%w", err)
	}
	return nil
}

// expand undoes a body's compression, if it has any.
func expand(body []byte) ([]byte, error) {
	var plain io.Reader
	if rest, ok := bytes.CutPrefix(body, []byte("DFL\x00")); ok {
		plain = flate.NewReader(bytes.NewReader(rest))
	} else if rest, ok := bytes.CutPrefix(body, []byte("ZSTD\x00")); ok {
		decoder, err := zstd.NewReader(bytes.NewReader(rest), zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(smile.MaxJSON))
		if err != nil {
			return nil, err
		}
		defer decoder.Close()
		plain = decoder
	} else {
		return body, nil
	}
	body, err := io.ReadAll(io.LimitReader(plain, smile.MaxJSON))
	if len(body) == smile.MaxJSON {
		return nil, fmt.Errorf("it expands to %d MiB or more", smile.MaxJSON>>20)
	}
	return body, err
}

// read decodes a blob into v, and returns its size. The error leaves naming the blob to the caller.
func (f format) read(ctx context.Context, st store.Store, name string, v any) (int64, error) {
	blob, err := store.ReadAll(ctx, st, name)
	if err != nil {
		return 0, unreadable(err)
	}
	return int64(len(blob)), f.decode(blob, v)
}

var (
	errMissing    = errors.New("missing")
	errUnreadable = errors.New("unreadable")
)

// damageError matches [vfs.ErrCorrupt].
type damageError struct{ error }

func (damageError) Is(target error) bool { return target == vfs.ErrCorrupt }

// damaged returns an error that can follow "the blob is".
func damaged(format string, args ...any) error {
	return damageError{fmt.Errorf("damaged: "+format, args...)}
}

// isDamage reports whether an error of read lies in the blob, and not in the way to it.
func isDamage(err error) bool { return err != nil && !errors.Is(err, errUnreadable) }

// unreadable words a store's error so that it can follow "the blob is".
func unreadable(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return errMissing
	}
	return fmt.Errorf("%w: %w", errUnreadable, err)
}

// footer follows a stream, and keeps its length and its last bytes.
type footer struct {
	length int64
	last   [footerSize]byte
}

func (f *footer) add(p []byte) {
	f.length += int64(len(p))
	p = p[max(0, len(p)-footerSize):]
	copy(f.last[:], f.last[len(p):])
	copy(f.last[footerSize-len(p):], p)
}

// stated returns the checksum that the stream's footer states.
func (f *footer) stated() (uint32, error) {
	crc := binary.BigEndian.Uint64(f.last[len(footerMagic):])
	if string(f.last[:len(footerMagic)]) != footerMagic || crc>>32 != 0 {
		return 0, damaged("it does not end in a checksum footer")
	}
	return uint32(crc), nil
}

// checksum follows a stream, and also computes the checksum that its footer should state.
type checksum struct {
	footer
	crc uint32 // of all but the last checksumSize bytes
}

func (c *checksum) add(p []byte) {
	held := c.last[footerSize-int(min(c.length, checksumSize)):]
	released := max(0, len(held)+len(p)-checksumSize)
	c.crc = crc32.Update(c.crc, crc32.IEEETable, held[:min(released, len(held))])
	c.crc = crc32.Update(c.crc, crc32.IEEETable, p[:max(0, released-len(held))])
	c.footer.add(p)
}

// whole returns the checksum of a stream that has no footer.
func (c *checksum) whole() uint32 {
	return crc32.Update(c.crc, crc32.IEEETable, c.last[footerSize-int(min(c.length, checksumSize)):])
}

// verified returns the stream's checksum, if its footer agrees.
func (c *checksum) verified() (uint32, error) {
	stated, err := c.stated()
	if err == nil && stated != c.crc {
		err = damaged("its checksum is %08x, but its footer says %08x", c.crc, stated)
	}
	return c.crc, err
}
