package translog

import (
	"encoding/binary"
	"slices"
	"strings"
)

// Kind is what an [Operation] does.
type Kind uint8

// The kinds of operation.
const (
	Index Kind = iota
	Delete
	// NoOp only uses up a sequence number.
	NoOp
)

// Operation is a write that has its place in a shard's history. It is plain data.
type Operation struct {
	Kind                        Kind
	ID, Routing                 string
	Source                      []byte
	SeqNo, PrimaryTerm, Version int64
}

// appendOperations adds a frame that holds ops, and is not yet stamped.
func appendOperations(buf []byte, ops []Operation) []byte {
	room := frameHeaderSize
	for i := range ops {
		room += 1 + 6*binary.MaxVarintLen64 + len(ops[i].ID) + len(ops[i].Routing) + len(ops[i].Source)
	}
	start := len(buf)
	buf = slices.Grow(buf, room)[:start+frameHeaderSize]
	for i := range ops {
		op := &ops[i]
		buf = append(buf, byte(op.Kind))
		for _, n := range [...]int64{op.SeqNo, op.PrimaryTerm, op.Version, int64(len(op.ID)), int64(len(op.Routing)), int64(len(op.Source))} {
			buf = binary.AppendUvarint(buf, uint64(n))
		}
		buf = append(append(append(buf, op.ID...), op.Routing...), op.Source...)
	}
	setLength(buf[start:])
	return buf
}

// batch gathers decoded operations whose sequence numbers lie in a range.
type batch struct {
	from, to int64
	highest  int64 // of all that it has decoded
	ops      []Operation
	texts    strings.Builder // ids and routings share an allocation
}

func (b *batch) reset() {
	b.ops = b.ops[:0]
	b.texts.Reset()
}

func (b *batch) text(p []byte) string {
	start := b.texts.Len()
	b.texts.Write(p)
	return b.texts.String()[start:]
}

// add decodes a payload, to which the sources then point, and reports whether it is well-formed.
func (b *batch) add(payload []byte) bool {
	for len(payload) > 0 {
		kind := Kind(payload[0])
		payload = payload[1:]
		var numbers [6]uint64
		for i := range numbers {
			var width int
			if numbers[i], width = binary.Uvarint(payload); width <= 0 {
				return false
			}
			payload = payload[width:]
		}
		var parts [3][]byte
		for i, size := range numbers[3:] {
			if size > uint64(len(payload)) {
				return false
			}
			if size > 0 {
				parts[i], payload = payload[:size:size], payload[size:]
			}
		}
		if kind > NoOp {
			return false
		}
		seqNo := int64(numbers[0])
		if b.highest = max(b.highest, seqNo); b.from <= seqNo && seqNo <= b.to {
			b.ops = append(b.ops, Operation{kind, b.text(parts[0]), b.text(parts[1]), parts[2], seqNo, int64(numbers[1]), int64(numbers[2])})
		}
	}
	return true
}
