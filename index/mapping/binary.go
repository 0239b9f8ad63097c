package mapping

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"iter"
	"slices"

	"github.com/shardsmith/shardsmith/internal/jsonscan"
	"github.com/shardsmith/shardsmith/segment"
)

var errNotBase64 = errors.New("is not padded base64")

// blob is a value of a binary field, waiting for the others that share its doc value.
type blob struct {
	out, own *segment.Values // own is the document that out includes, or out itself
	field    *segment.Field
	bytes    []byte
}

func (p *Parser) indexBinary(n *node, v value) error {
	start := len(p.blobBytes)
	decoded, ok := appendBase64(p.blobBytes, v.text)
	if !ok || v.kind != jsonscan.String {
		return errNotBase64
	}
	p.blobBytes = decoded
	if n.docValues {
		for _, out := range p.targets {
			p.blobs = append(p.blobs, blob{out, p.targets[0], n.field, decoded[start:]})
		}
	}
	p.finishBytes(n, decoded[start:])
	return nil
}

// appendBase64 decodes groups of four characters, between which there may be white space.
func appendBase64(dst, text []byte) ([]byte, bool) {
	for len(text) > 0 {
		run := 0
		for run < len(text) && text[run] > ' ' && (run == 0 || run%4 != 0 || text[run-1] != '=') {
			run++
		}
		var err error
		if dst, err = base64.StdEncoding.AppendDecode(dst, text[:run]); err != nil {
			return nil, false
		}
		text = text[max(run, 1):]
	}
	return dst, true
}

// addBlobs gives each document one doc value for each binary field: the number of distinct values,
// and then each one in byte order, after its length. The numbers are uvarints.
func (p *Parser) addBlobs() error {
	for rest := p.blobs; len(rest) > 0; {
		first, size := rest[0], 0
		for i := range rest {
			if rest[i].out == first.out && rest[i].field == first.field {
				if rest[i].own != first.own {
					return fieldErrorf(first.field.Name, "a parent cannot include the binary doc values of several nested objects")
				}
				rest[size], rest[i] = rest[i], rest[size]
				size++
			}
		}
		group := rest[:size]
		rest = rest[size:]
		slices.SortFunc(group, func(a, b blob) int { return cmp.Compare(view(a.bytes), view(b.bytes)) })
		group = slices.CompactFunc(group, func(a, b blob) bool { return bytes.Equal(a.bytes, b.bytes) })
		p.scratch = binary.AppendUvarint(p.scratch[:0], uint64(len(group)))
		for _, b := range group {
			p.scratch = append(binary.AppendUvarint(p.scratch, uint64(len(b.bytes))), b.bytes...)
		}
		first.out.Term(first.field, p.scratch)
	}
	return nil
}

// Blobs yields the values that a term in the column of a binary field holds.
func Blobs(term []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		_, n := binary.Uvarint(term)
		for rest := term[n:]; len(rest) > 0; {
			size, n := binary.Uvarint(rest)
			if !yield(rest[n:][:size]) {
				return
			}
			rest = rest[n:][size:]
		}
	}
}
