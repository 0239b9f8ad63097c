package rest

import "bytes"

// indentation is as deep as it gets, so that a deep document cannot swell a response without bound.
const indentation = "                                                                "

// appendPretty appends a JSON text as the server lays it out for people.
func appendPretty(dst, src []byte) []byte {
	depth := 0
	newLine := func() { dst = append(append(dst, '\n'), indentation[:min(2*max(depth, 0), len(indentation))]...) }
	for i := skipSpace(src, 0); i < len(src); i = skipSpace(src, i+1) {
		switch c := src[i]; c {
		case '"':
			end := stringEnd(src, i)
			dst, i = append(dst, src[i:end]...), end-1
		case '{', '[':
			if next := skipSpace(src, i+1); next < len(src) && closes(src[next]) {
				dst, i = append(dst, c, ' ', src[next]), next
				continue
			}
			dst, depth = append(dst, c), depth+1
			newLine()
		case '}', ']':
			depth--
			newLine()
			dst = append(dst, c)
		case ',':
			dst = append(dst, c)
			newLine()
		case ':':
			dst = append(dst, " : "...)
		default:
			dst = append(dst, c)
		}
	}
	return append(dst, '\n')
}

// The functions below walk the JSON that a handler has written, which they need not check. Unlike jsonscan, they take
// a document of the greatest depth inside a response. No text makes them leave its bounds.

func closes(c byte) bool { return c == '}' || c == ']' }

func skipSpace(src []byte, i int) int {
	for i < len(src) && src[i] <= ' ' {
		i++
	}
	return i
}

// stringEnd returns the offset after the string that starts at i.
func stringEnd(src []byte, i int) int {
	for {
		next := bytes.IndexByte(src[i+1:], '"')
		if next < 0 {
			return len(src)
		}
		i += 1 + next
		slashes := 0
		for src[i-1-slashes] == '\\' {
			slashes++
		}
		if slashes%2 == 0 {
			return i + 1
		}
	}
}

// valueEnd returns the offset of the comma or the bracket after the value that starts at i.
func valueEnd(src []byte, i int) int {
	for depth := 0; i < len(src); i++ {
		switch c := src[i]; {
		case c == '"':
			i = stringEnd(src, i) - 1
		case c == '{' || c == '[':
			depth++
		case depth == 0 && (c == ',' || closes(c)):
			return i
		case closes(c):
			depth--
		}
	}
	return len(src)
}
