package lucene

import (
	"encoding/binary"
	"slices"

	"github.com/shardsmith/shardsmith/segment"
)

func hasNorms(f *segment.Field) bool     { return f.Norms && f.Postings != segment.NoPostings }
func hasDocValues(f *segment.Field) bool { return f.DocValues && f.Column != segment.NoColumn }
func hasPoints(f *segment.Field) bool    { return f.Points != segment.NoPoints }

func (w *writer) hasSkipIndex(f *segment.Field) bool {
	isNumber := f.Column == segment.IntColumn || f.Column == segment.IntsColumn
	return w.Format >= Lucene101 && f.DocValues && isNumber && slices.Contains(w.SkipIndexes, f.Name)
}

// endOfFields stands in place of a field's number after the last entry of a metadata file.
const endOfFields = -1

// The codes of the .fnm file. That of postings with offsets is the next.
var (
	postingsCodes  = [...]byte{segment.Docs: 1, segment.Freqs: 2, segment.Positions: 3}
	docValuesCodes = [...]byte{segment.IntColumn: 1, segment.BinaryColumn: 2, segment.TermsColumn: 4, segment.IntsColumn: 5}
)

// writeFieldInfos writes the .fnm file: the number of fields as a vint, and for each
//
//	name, number vint, flags, postings code, doc values code, since Lucene 10 whether
//	those have a skip index, doc values generation int64,
//	attributes map, point dimensions vint (unless 0: indexed dimensions vint, bytes in each vint),
//	vector dimensions vint, vector encoding, vector similarity
func (w *writer) writeFieldInfos(withTerms map[int]bool) error {
	const omitNorms, isParent = 2, 16
	fields := slices.SortedFunc(slices.Values(w.src.Fields()), func(a, b *segment.Field) int { return a.ID - b.ID })
	o := w.create("", "fnm", "Lucene94FieldInfos", w.Format.names().fieldsVersion)
	o.putVint(len(fields))
	for _, f := range fields {
		var flags, docValues byte
		var attributes []string
		if f.Postings != segment.NoPostings && !f.Norms {
			flags = omitNorms
		}
		if w.ParentField != "" && f.Name == w.ParentField {
			flags = isParent
		}
		if withTerms[f.ID] {
			attributes = append(attributes, "PerFieldPostingsFormat.format", w.Format.names().codec, "PerFieldPostingsFormat.suffix", "0")
		}
		if hasDocValues(f) {
			docValues = docValuesCodes[docValuesKind(f)]
			attributes = append(attributes, "PerFieldDocValuesFormat.format", "Lucene90", "PerFieldDocValuesFormat.suffix", "0")
		}
		o.buf = appendString(o.buf, f.Name)
		o.putVint(f.ID)
		o.buf = append(o.buf, flags, postingsCodes[f.Postings]+byte(oneIf(f.Offsets)), docValues)
		if w.Format >= Lucene101 {
			o.putByte(byte(oneIf(w.hasSkipIndex(f))))
		}
		o.buf = appendMap(binary.LittleEndian.AppendUint64(o.buf, noGeneration), attributes...)
		shape := layoutOf(f)
		o.putVint(shape.dims)
		if hasPoints(f) {
			o.putVint(shape.dims)
			o.putVint(shape.dimBytes)
		}
		o.buf = append(o.buf, 0, 1, 0) // No vector, with the default encoding and similarity.
		o.drain()
	}
	return o.close()
}
