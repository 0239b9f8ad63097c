package shardsmith

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"unsafe"

	"github.com/shardsmith/shardsmith/internal/fault"
)

// encoder turns documents into JSON, and keeps that until it is reset. It must not be copied.
type encoder struct {
	block []byte
	json  *json.Encoder
	// last is the copy that Write has made.
	last    []byte
	numbers numberFinder
}

// The blocks of an encoder double between these sizes.
const minBlock, maxBlock = 1 << 10, 1 << 20

// Write keeps a copy of one document.
func (e *encoder) Write(doc []byte) (int, error) {
	if len(doc) > cap(e.block)-len(e.block) {
		e.block = make([]byte, 0, max(len(doc), minBlock, min(2*cap(e.block), maxBlock)))
	}
	start := len(e.block)
	e.block = append(e.block, doc...)
	e.last = e.block[start:len(e.block):len(e.block)]
	return len(doc), nil
}

func (e *encoder) reset() {
	e.numbers.reset()
	if e.block, e.last = e.block[:0], nil; cap(e.block) > maxBlock {
		e.block = nil
	}
}

// encode returns a document as JSON. The bytes are its own only if it is asked to copy them.
func (e *encoder) encode(doc any, copied bool) (source []byte, err error) {
	switch doc := doc.(type) {
	case nil:
	case []byte:
		source = doc
	case JSON:
		source = doc
	case string:
		source = bytesOf(doc)
	default:
		return e.marshal(doc)
	}
	switch {
	case len(source) == 0:
		return nil, errors.New("the document is empty, and must be a JSON object")
	case copied:
		_, err = e.Write(source)
		return e.last, err
	}
	return source, nil
}

func (e *encoder) marshal(doc any) (_ []byte, err error) {
	defer fault.Contain(&err, "encoding the document")
	if e.json == nil {
		e.json = json.NewEncoder(e)
		e.json.SetEscapeHTML(false)
	}
	if err := e.json.Encode(doc); err != nil {
		return nil, fmt.Errorf("the document cannot be written as JSON: %w", err)
	}
	source := bytes.TrimSuffix(e.last, []byte("\n"))
	if string(source) == "{}" && hidesAllFields(doc) {
		return nil, fmt.Errorf("%T has no exported field, so nothing of the document would be stored: start the fields' names with a capital", doc)
	}
	e.numbers.search(doc)
	return source, nil
}

func hidesAllFields(doc any) bool {
	v := reflect.Indirect(reflect.ValueOf(doc))
	if _, ownWay := doc.(json.Marshaler); ownWay || v.Kind() != reflect.Struct {
		return false
	}
	return v.NumField() > 0 && !slices.ContainsFunc(reflect.VisibleFields(v.Type()), reflect.StructField.IsExported)
}

// decode reads a source, if there is one. Numbers that go into an interface are of the type json.Number, and so stay exact.
func decode[T any](id string, source []byte, into *T) (err error) {
	defer fault.Contain(&err, "decoding the document")
	if raw, ok := any(into).(*JSON); ok {
		*raw = source
		return nil
	}
	if len(source) == 0 {
		return nil
	}
	d := decoders.Get().(*decoder)
	d.source.Reset(source)
	if err := d.json.Decode(into); err != nil {
		return fmt.Errorf("[%s]: %w", id, err)
	}
	if d.source.Reset(nil); len(source) <= maxBlock {
		decoders.Put(d)
	}
	return nil
}

// decoder reads one source after another, as long as none fails. At most white space is left over from each.
type decoder struct {
	source bytes.Reader
	json   *json.Decoder
}

var decoders = sync.Pool{New: func() any {
	d := new(decoder)
	d.json = json.NewDecoder(&d.source)
	d.json.UseNumber()
	return d
}}

// bytesOf returns s as bytes, which must not be changed.
func bytesOf(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }
