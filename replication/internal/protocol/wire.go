package protocol

import (
	"encoding/binary"
	"errors"
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/translog"
)

// On the wire a message is a byte each for the format's version, its kind and InSync; its numbers as varints; its file
// and its data; the number of its operations; and those. Text and bytes follow their length. Transports add the checksum.
const wireVersion = 1

var errMalformed = errors.New("a replication message is malformed, or of an unknown version")

func (m *Message) numbers() [8]*int64 {
	return [...]*int64{&m.Term, &m.Previous, &m.Shared, &m.Checkpoint, &m.KeepFrom, &m.Transfer, &m.Bytes, &m.Offset}
}

// AppendBinary implements [encoding.BinaryAppender].
func (m *Message) AppendBinary(dst []byte) ([]byte, error) {
	if dst = append(dst, wireVersion, byte(m.Kind), 0); m.InSync {
		dst[len(dst)-1] = 1
	}
	for _, n := range m.numbers() {
		dst = binary.AppendVarint(dst, *n)
	}
	dst = binary.AppendVarint(appendSized(appendSized(dst, m.File), m.Data), int64(len(m.Operations)))
	for i := range m.Operations {
		op := &m.Operations[i]
		for _, n := range [...]int64{int64(op.Kind), op.SeqNo, op.PrimaryTerm, op.Version} {
			dst = binary.AppendVarint(dst, n)
		}
		dst = appendSized(appendSized(appendSized(dst, op.ID), op.Routing), op.Source)
	}
	return dst, nil
}

func appendSized[T string | []byte](dst []byte, v T) []byte {
	return append(binary.AppendVarint(dst, int64(len(v))), v...)
}

// ReadBinary reads what [Message.AppendBinary] has written. The message is valid for as long as data is.
func (m *Message) ReadBinary(data []byte) error {
	if len(data) < 3 || data[0] != wireVersion || Kind(data[1]) > Install {
		return errMalformed
	}
	*m = Message{Kind: Kind(data[1]), InSync: data[2] != 0}
	r := reader{rest: data[3:]}
	for _, n := range m.numbers() {
		*n = r.number()
	}
	const leastOperation = 7
	m.File, m.Data = string(r.sized()), r.sized()
	if n := r.count(leastOperation); n > 0 {
		m.Operations = make([]index.Operation, n)
	}
	for i := range m.Operations {
		op := &m.Operations[i]
		op.Kind, op.SeqNo, op.PrimaryTerm, op.Version = translog.Kind(r.number()), r.number(), r.number(), r.number()
		op.ID, op.Routing, op.Source = r.text(), r.text(), r.sized()
	}
	if r.broken || len(r.rest) > 0 {
		return errMalformed
	}
	return nil
}

type reader struct {
	rest   []byte
	texts  strings.Builder
	broken bool
}

func (r *reader) number() int64 {
	n, size := binary.Varint(r.rest)
	if size <= 0 {
		r.rest, r.broken = nil, true
		return 0
	}
	r.rest = r.rest[size:]
	return n
}

// count reads how many things follow, of which each has at least so many bytes.
func (r *reader) count(least int) int {
	n := r.number()
	if n < 0 || n > int64(len(r.rest)/least) {
		r.rest, r.broken = nil, true
		return 0
	}
	return int(n)
}

func (r *reader) sized() (v []byte) {
	if n := r.count(1); n > 0 {
		v, r.rest = r.rest[:n:n], r.rest[n:]
	}
	return v
}

// text copies, since a shard keeps ids. All share a few allocations.
func (r *reader) text() string {
	start := r.texts.Len()
	r.texts.Write(r.sized())
	return r.texts.String()[start:]
}

// Clone returns operations that have sources of their own.
func Clone(ops []index.Operation) []index.Operation {
	size := 0
	for i := range ops {
		size += len(ops[i].Source)
	}
	ops, room := slices.Clone(ops), make([]byte, size)
	for i := range ops {
		n := copy(room, ops[i].Source)
		ops[i].Source, room = room[:n:n], room[n:]
	}
	return ops
}
