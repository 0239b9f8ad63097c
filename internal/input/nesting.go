package input

import "bytes"

// nesting finds the end of a JSON value that comes in pieces. It does not check the value. For
// speed it jumps from bracket to bracket, and counts the quotes between to know if it is in a string.
type nesting struct {
	open, close byte
	depth       int
	inString    bool
	escaped     bool // the last piece ended in a backslash that escapes
}

func objectNesting() nesting { return nesting{open: '{', close: '}'} }

// feed returns the length of the part of piece that ends the value, or -1 if the value goes on.
func (n *nesting) feed(piece []byte) int {
	for at := 0; ; {
		stretch := piece[at:]
		closer := bytes.IndexByte(stretch, n.close)
		if closer >= 0 {
			stretch = stretch[:closer+1]
		}
		at += len(stretch)
		for {
			opener := bytes.IndexByte(stretch, n.open)
			if opener < 0 {
				break
			}
			if n.passQuotes(stretch[:opener+1]); !n.inString {
				n.depth++
			}
			stretch = stretch[opener+1:]
		}
		n.passQuotes(stretch)
		if closer < 0 {
			return -1
		}
		if !n.inString {
			if n.depth--; n.depth == 0 {
				return at
			}
		}
	}
}

func (n *nesting) passQuotes(b []byte) {
	if len(b) == 0 {
		return
	}
	if n.escaped {
		b, n.escaped = b[1:], false
	}
	if len(b) == 1 && b[0] == n.open {
		return
	}
	quotes := bytes.Count(b, []byte{'"'})
	for {
		i := bytes.IndexByte(b, '\\')
		if i < 0 {
			break
		}
		if n.escaped = i == len(b)-1; n.escaped {
			break
		}
		if b[i+1] == '"' {
			quotes--
		}
		b = b[i+2:]
	}
	n.inString = n.inString != (quotes%2 == 1)
}

// valueLength returns the length of the JSON value that b starts with, or -1 if b ends before it
// is certain that the value has. b is not empty.
func valueLength(b []byte) int {
	switch b[0] {
	case '{':
		n := objectNesting()
		return n.feed(b)
	case '[':
		n := nesting{open: '[', close: ']'}
		return n.feed(b)
	case '"':
		for i := 1; i < len(b); i++ {
			switch b[i] {
			case '\\':
				i++
			case '"':
				return i + 1
			}
		}
		return -1
	}
	for i, c := range b {
		if c == ',' || c == ']' || c == '}' || isSpace(c) {
			return i
		}
	}
	return -1
}
