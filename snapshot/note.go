package snapshot

import "encoding/binary"

// note travels with a spooled record, and holds what it takes to parse it again, to rank it or to reject it.
type note struct {
	complete       bool // the entry holds all of the record's values
	input          int
	position       int64 // its line or, if that is unknown, the negative of its offset
	version        int64
	versionNanos   int64 // what a date has beyond the milliseconds of its version
	id, routingKey []byte
}

func (n *note) setPlace(input int, p Place) {
	if n.input, n.position = input, p.Line; p.Line == 0 {
		n.position = -p.Offset
	}
}

func (n *note) place(inputs []string) Place {
	return Place{Input: inputs[n.input], Line: max(n.position, 0), Offset: max(-n.position, 0)}
}

func (n *note) append(dst []byte) []byte {
	if dst = append(dst, 0); n.complete {
		dst[len(dst)-1] = 1
	}
	for _, number := range [...]int64{int64(n.input), n.position, n.version, n.versionNanos, int64(len(n.id))} {
		dst = binary.AppendVarint(dst, number)
	}
	return append(append(dst, n.id...), n.routingKey...)
}

func noteIsComplete(encoded []byte) bool { return encoded[0] == 1 }

func decodeNote(encoded []byte) note {
	rest := encoded[1:]
	number := func() int64 {
		n, size := binary.Varint(rest)
		rest = rest[size:]
		return n
	}
	n := note{complete: noteIsComplete(encoded), input: int(number()), position: number(), version: number(), versionNanos: number()}
	idSize := number()
	n.id, n.routingKey = rest[:idSize], rest[idSize:]
	return n
}
