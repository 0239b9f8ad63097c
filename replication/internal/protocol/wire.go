package protocol

import (
	"fmt"
	"slices"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/translog"
	"github.com/shardsmith/shardsmith/internal/wire"
)

// On the wire a message is the format's version, its kind, InSync and its numbers; its file and its data;
// the number of its operations; and those. Transports add the checksum.
const wireVersion = 1

func (m *Message) numbers() [8]*int64 {
	return [...]*int64{&m.Term, &m.Previous, &m.Shared, &m.Checkpoint, &m.KeepFrom, &m.Transfer, &m.Bytes, &m.Offset}
}

// AppendBinary implements [encoding.BinaryAppender].
func (m *Message) AppendBinary(dst []byte) ([]byte, error) {
	dst = wire.Append(dst, wireVersion, int64(m.Kind), wire.Flag(m.InSync))
	for _, n := range m.numbers() {
		dst = wire.Append(dst, *n)
	}
	dst = wire.Append(wire.AppendSized(wire.AppendSized(dst, m.File), m.Data), int64(len(m.Operations)))
	for i := range m.Operations {
		op := &m.Operations[i]
		dst = wire.Append(dst, int64(op.Kind), op.SeqNo, op.PrimaryTerm, op.Version)
		dst = wire.AppendSized(wire.AppendSized(wire.AppendSized(dst, op.ID), op.Routing), op.Source)
	}
	return dst, nil
}

// ReadBinary reads what [Message.AppendBinary] has written. The message is valid for as long as data is.
func (m *Message) ReadBinary(data []byte) error {
	r := wire.Reader{Rest: data}
	if version := r.Number(); version > wireVersion {
		return fmt.Errorf("a message has the version %d, and this release reads only %d", version, wireVersion)
	}
	if *m = (Message{Kind: Kind(r.Number()), InSync: r.Flag()}); m.Kind > Install {
		r.Fail()
	}
	for _, n := range m.numbers() {
		*n = r.Number()
	}
	const leastOperation = 7
	m.File, m.Data = r.Text(), r.Bytes()
	if n := r.Count(leastOperation); n > 0 {
		m.Operations = make([]index.Operation, n)
	}
	for i := range m.Operations {
		op := &m.Operations[i]
		op.Kind, op.SeqNo, op.PrimaryTerm, op.Version = translog.Kind(r.Number()), r.Number(), r.Number(), r.Number()
		op.ID, op.Routing, op.Source = r.Text(), r.Text(), r.Bytes()
	}
	return r.End()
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
