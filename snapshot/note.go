package snapshot

import "encoding/binary"

// note travels with a spooled record, and holds what it takes to parse it again or to reject it.
type note struct {
	complete       bool // the entry holds all of the record's values
	input          int
	line, version  int64
	id, routingKey []byte
}

func (n *note) append(dst []byte) []byte {
	if dst = append(dst, 0); n.complete {
		dst[len(dst)-1] = 1
	}
	for _, number := range [...]int64{int64(n.input), n.line, n.version, int64(len(n.id))} {
		dst = binary.AppendUvarint(dst, uint64(number))
	}
	return append(append(dst, n.id...), n.routingKey...)
}

func noteIsComplete(encoded []byte) bool { return encoded[0] == 1 }

func decodeNote(encoded []byte) note {
	rest := encoded[1:]
	number := func() int64 {
		n, size := binary.Uvarint(rest)
		rest = rest[size:]
		return int64(n)
	}
	n := note{complete: noteIsComplete(encoded), input: int(number()), line: number(), version: number()}
	idSize := number()
	n.id, n.routingKey = rest[:idSize], rest[idSize:]
	return n
}
