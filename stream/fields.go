package stream

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"unicode"
	"unicode/utf8"

	"github.com/shardsmith/shardsmith/internal/jsonscan"
	"github.com/shardsmith/shardsmith/snapshot"
)

var errUnrouted = errors.New("the delete cannot be routed")

// FieldMapper is the default [Mapper]. It reads a JSON object as a build does: each field is a dotted path
// and stays in the document, while the members _id, _index, _routing and _version leave it. Where the field
// is missing, a header with the name of the field or the member stands in.
//
// A record without an id takes its key, or else one made from its place and content. A null value deletes:
// a key that is a JSON object then has the fields, and any other key is the id.
//
// For an index that was built with another routing field, it reads that one.
type FieldMapper struct {
	IDField, IndexField, RoutingField, VersionField string
	// TypeField is mapped as a keyword in an index that the stream creates.
	TypeField string
}

// fieldReaders is the memory that a Document keeps from record to record.
type fieldReaders struct {
	identifiers map[reading]*snapshot.Identifier
	index       string // the last
}

// reading is one use of an identifier. Each has its own, since a result lasts only until the next call.
type reading struct {
	FieldMapper
	of string
}

func (d *Document) identify(fields reading, r *snapshot.Record) (snapshot.Identity, error) {
	if d.readers == nil {
		d.readers = &fieldReaders{identifiers: map[reading]*snapshot.Identifier{}}
	}
	identifier := d.readers.identifiers[fields]
	if identifier == nil {
		identifier = snapshot.NewIdentifier(snapshot.Options{
			IDField: fields.IDField, IndexField: fields.IndexField, RoutingField: fields.RoutingField, VersionField: fields.VersionField,
		})
		d.readers.identifiers[fields] = identifier
	}
	return identifier.Identify(r)
}

func (d *Document) setIndex(name []byte) {
	if d.readers.index != string(name) {
		d.readers.index = string(name)
	}
	d.Index = d.readers.index
}

// noVersion is given to a delete, which need not have one.
var noVersion int64 = math.MaxInt64

// Map implements [Mapper].
func (f FieldMapper) Map(record *Record, doc *Document) error {
	if doc.routing != nil && !doc.routing.Carried {
		f.RoutingField = doc.routing.Field
	}
	r := snapshot.Record{
		Source: record.Value, Place: snapshot.Place{Input: record.Topic, Offset: int64(record.Partition)<<48 ^ record.Offset},
		ID: record.header(f.IDField, "_id"), Index: record.header(f.IndexField, "_index"), Routing: record.header(f.RoutingField, "_routing"),
	}
	doc.Delete = record.Value == nil
	if doc.Delete {
		if r.Source = record.Key; !isObject(record.Key) {
			r.Source = []byte("{}")
		}
	}
	err := f.read(record, &r, doc)
	if err != nil { // the index says which track must report it
		if x, err := doc.identify(reading{FieldMapper{IndexField: f.IndexField}, "index"}, &r); err == nil {
			doc.setIndex(x.Index)
		}
	}
	return err
}

func (f FieldMapper) read(record *Record, r *snapshot.Record, doc *Document) error {
	if text := record.header(f.VersionField, "_version"); text != "" && f.VersionField != "" {
		x, err := doc.identify(reading{of: "version"}, &snapshot.Record{Source: append(jsonscan.AppendQuoted([]byte(`{"_version":`), text), '}')})
		if err != nil {
			return err
		}
		r.Version = new(x.Version)
	}
	if doc.Delete {
		if r.ID == "" && !isObject(record.Key) {
			id, err := keyID(record.Key, doc)
			if r.ID = string(id); err != nil || len(id) == 0 {
				return cmp.Or(err, errors.New("the delete has no id: neither a key nor an _id header"))
			}
		}
		r.Version = cmp.Or(r.Version, &noVersion)
	}
	x, err := doc.identify(reading{f, "record"}, r)
	if err != nil && doc.Delete {
		return fmt.Errorf("%w by its key and headers: %w", errUnrouted, err)
	} else if err != nil {
		return err
	}
	doc.ID, doc.Routing, doc.Version = x.ID, x.RoutingKey, x.Version
	if doc.setIndex(x.Index); !doc.Delete {
		doc.Source = x.Source
	}
	doc.HasVersion = x.HasVersion && (!doc.Delete || x.Version != noVersion)
	if !x.HasID && len(record.Key) > 0 {
		doc.ID, err = keyID(record.Key, doc)
	}
	return err
}

// keyID returns the id that a key stands for: its _id, the content of a JSON string, or else its text.
func keyID(key []byte, doc *Document) ([]byte, error) {
	var quoted string
	switch {
	case isObject(key):
		if x, err := doc.identify(reading{of: "key"}, &snapshot.Record{Source: key}); err == nil && x.HasID {
			return x.ID, nil
		}
	case bytes.HasPrefix(key, []byte(`"`)) && json.Unmarshal(key, &quoted) == nil:
		return []byte(quoted), nil
	}
	if !utf8.Valid(key) || bytes.ContainsFunc(key, unicode.IsControl) {
		return nil, fmt.Errorf("the key %.40q is not text, and so cannot be the id", key)
	}
	return key, nil
}

func isObject(text []byte) bool {
	return bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) && json.Valid(text)
}

// header returns the value of the last header with one of two names.
func (r *Record) header(field, member string) (value string) {
	for _, h := range r.Headers {
		if h.Key == member || h.Key == field && field != "" {
			value = string(h.Value)
		}
	}
	return value
}

// applyType puts the document's type into its source.
func (d *Document) applyType() error {
	if d.Type == "" || d.Delete {
		return nil
	}
	x, err := d.identify(reading{of: "type"}, &snapshot.Record{Source: d.Source, Type: d.Type})
	d.Source = x.Source
	return err
}
