package jsonscan

import (
	"bytes"
	"unsafe"
)

// AppendOneLine appends a JSON text with a space for each line break, which can only stand between its tokens.
func AppendOneLine(out, text []byte) []byte {
	out = append(out, text...)
	for _, lineBreak := range [...]byte{'\n', '\r'} {
		rest := out[len(out)-len(text):]
		for i := bytes.IndexByte(rest, lineBreak); i >= 0; i = bytes.IndexByte(rest, lineBreak) {
			rest[i], rest = ' ', rest[i+1:]
		}
	}
	return out
}

// AppendQuotedBytes is [AppendQuoted] for text that is not a string.
func AppendQuotedBytes(out, text []byte) []byte {
	return AppendQuoted(out, unsafe.String(unsafe.SliceData(text), len(text)))
}
