package mapping

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"slices"
	"unicode/utf8"

	"github.com/shardsmith/shardsmith/internal/java"
	"github.com/shardsmith/shardsmith/segment"
)

// The IDs of the metadata fields, with which every schema starts: m.Schema()[FieldSeqNo].Field.
const (
	FieldID = iota
	FieldSource
	FieldSeqNo
	FieldVersion
	FieldPrimaryTerm
	FieldRouting
	fieldFieldNames
	fieldIgnored
	fieldNestedPath
)

var metadataFields = [...]segment.Field{
	{ID: FieldID, Name: "_id", Postings: segment.Docs},
	{ID: FieldSource, Name: "_source"},
	{ID: FieldSeqNo, Name: "_seq_no", Column: segment.IntColumn, DocValues: true, Points: segment.Int64Points},
	{ID: FieldVersion, Name: "_version", Column: segment.IntColumn, DocValues: true},
	{ID: FieldPrimaryTerm, Name: "_primary_term", Column: segment.IntColumn, DocValues: true},
	{ID: FieldRouting, Name: "_routing", Postings: segment.Docs},
	{ID: fieldFieldNames, Name: "_field_names", Postings: segment.Docs},
	{ID: fieldIgnored, Name: "_ignored", Postings: segment.Docs},
	{ID: fieldNestedPath, Name: "_nested_path", Postings: segment.Docs},
}

func metadataSchema() segment.Schema {
	schema := make(segment.Schema, len(metadataFields))
	for i := range metadataFields {
		schema[i].Field = &metadataFields[i]
	}
	return schema
}

// ErrMetadataName is the cause of the error about a top-level member such as _id.
var ErrMetadataName = errors.New("the name belongs to a metadata field")

// isMetadata reports whether the server keeps a top-level name for itself.
func isMetadata(name string, dialect Dialect) bool {
	switch name {
	case "_id", "_source", "_seq_no", "_version", "_primary_term", "_routing", "_field_names", "_ignored", "_nested_path",
		"_index", "_doc_count", "_feature", "_data_stream_timestamp", "_recovery_source", "_tombstone", "__soft_deletes":
		return true
	case "_tier", "_index_mode", "_ignored_source", "_inference_fields", "_tsid", "_ts_routing_hash":
		return dialect == Elasticsearch
	}
	return false
}

// Meta is what a document has besides its source.
type Meta struct {
	// ID is not empty. An empty Routing means none.
	ID, Routing                 []byte
	Version, SeqNo, PrimaryTerm int64
	// Accepted says that the index has taken the document before. Fields that it has gained since must not keep that out.
	Accepted bool
}

// MaxIDBytes is the length of the longest _id.
const MaxIDBytes = 512

func (m *Mapping) checkMeta(meta *Meta) error {
	switch {
	case len(meta.ID) == 0 || len(meta.ID) > MaxIDBytes:
		return fieldErrorf("_id", "must have 1 to %d bytes, not %d", MaxIDBytes, len(meta.ID))
	case !utf8.Valid(meta.ID):
		return fieldErrorf("_id", "is not valid UTF-8")
	case len(meta.Routing) == 0 && m.routingRequired:
		return fieldErrorf("_routing", "is required by the mapping")
	case len(meta.Routing) == 0:
	case len(meta.Routing) > segment.MaxTermBytes:
		return fieldErrorf("_routing", "%w", errLongTerm)
	case !utf8.Valid(meta.Routing):
		return fieldErrorf("_routing", "is not valid UTF-8")
	}
	return nil
}

// addIdentity adds what a root and its nested documents share.
func (p *Parser) addIdentity(out *segment.Values) {
	out.Term(&metadataFields[FieldID], p.idTerm)
	out.Int(&metadataFields[FieldSeqNo], p.seqNo)
	out.Int(&metadataFields[FieldVersion], p.version)
}

func (p *Parser) addRootMetadata(root *segment.Values, meta *Meta, source []byte) {
	p.idTerm, p.seqNo, p.version = AppendID(p.idTerm[:0], meta.ID), meta.SeqNo, meta.Version
	p.addIdentity(root)
	root.Int(&metadataFields[FieldPrimaryTerm], meta.PrimaryTerm)
	root.StoreBytes(&metadataFields[FieldID], segment.StoredBytes, p.idTerm)
	if len(meta.Routing) > 0 {
		routing := &metadataFields[FieldRouting]
		root.Term(routing, meta.Routing)
		root.StoreBytes(routing, segment.StoredString, meta.Routing)
		root.Term(&metadataFields[fieldFieldNames], bytesOf(routing.Name))
	}
	if p.mapping.FiltersSource() {
		source = p.sieve.Stored(&p.mapping.sourceFilter, &p.tape, p.mapping.streamsSource)
	}
	if p.mapping.storesSource {
		root.StoreBytes(&metadataFields[FieldSource], segment.StoredBytes, source)
	}
}

// ignore notes that a field has dropped a value.
func (p *Parser) ignore(n *node) {
	if !slices.Contains(p.ignored, n.path) {
		p.ignored = append(p.ignored, n.path)
	}
}

// addIgnored lists the fields that dropped values. The server returns them with each hit, in the
// order of a Java hash set, and so they are stored in that order.
func (p *Parser) addIgnored(root *segment.Values) {
	buckets := uint32(java.HashBuckets(len(p.ignored)))
	slices.SortStableFunc(p.ignored, func(a, b string) int { return cmp.Compare(java.HashKey(a)%buckets, java.HashKey(b)%buckets) })
	for _, path := range p.ignored {
		root.Term(&metadataFields[fieldIgnored], bytesOf(path))
		root.StoreBytes(&metadataFields[fieldIgnored], segment.StoredString, bytesOf(path))
	}
}

// The first byte of an _id term says how the rest is encoded. Below idEscape, it is itself the
// first of the bytes that the id spells in base64url.
const (
	idEscape = 0xFD // the bytes that the id spells in base64url
	idDigits = 0xFE // two decimal digits to a byte, padded with 0xF
	idText   = 0xFF // UTF-8
)

var idBase64 = base64.RawURLEncoding.Strict()

// AppendID appends the term of an _id, which is also its stored value.
func AppendID(dst, id []byte) []byte {
	digits, letters := true, true
	for _, c := range id {
		if c-'0' > 9 {
			digits = false
			letters = letters && ((c|0x20)-'a' < 26 || c == '-' || c == '_')
		}
	}
	if digits {
		dst = append(dst, idDigits)
		for ; len(id) > 1; id = id[2:] {
			dst = append(dst, id[0]<<4|id[1]&15)
		}
		if len(id) == 1 {
			dst = append(dst, id[0]<<4|15)
		}
		return dst
	}
	if letters && len(id)%4 != 1 {
		if term, err := idBase64.AppendDecode(dst, id); err == nil {
			if term[len(dst)] >= idEscape {
				term = slices.Insert(term, len(dst), idEscape)
			}
			return term
		}
	}
	return append(append(dst, idText), id...)
}

// DecodeID returns the _id that [AppendID] made a term of.
func DecodeID(term []byte) string {
	var room [64]byte
	return string(AppendDecodedID(room[:0], term))
}

// AppendDecodedID appends what [DecodeID] returns.
func AppendDecodedID(dst, term []byte) []byte {
	if rest, ok := bytes.CutPrefix(term, []byte{idText}); ok {
		return append(dst, rest...)
	}
	if rest, ok := bytes.CutPrefix(term, []byte{idDigits}); ok {
		for i, pair := range rest {
			if dst = append(dst, '0'+pair>>4); pair&15 < 15 || i < len(rest)-1 {
				dst = append(dst, '0'+pair&15)
			}
		}
		return dst
	}
	return idBase64.AppendEncode(dst, bytes.TrimPrefix(term, []byte{idEscape}))
}
