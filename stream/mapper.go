package stream

import (
	"time"

	"github.com/shardsmith/shardsmith/internal/feed"
)

// Record is a record of Kafka, or a tuple of Storm. Its bytes must not be changed.
type Record struct {
	Topic     string // of a tuple that names none, the component that sent it
	Partition int32
	Offset    int64 // -1 for a tuple without one
	Time      time.Time
	Key       []byte
	Value     []byte // nil for a null
	Headers   []Header
}

// Header is a header of a Kafka record.
type Header struct {
	Key   string
	Value []byte
}

// Document is what a record means for an index. The stream copies what it needs of it.
type Document struct {
	// Index is empty for the stream's own.
	Index string
	// Type becomes the keyword field "type", since servers no longer have document types.
	Type string
	ID   []byte
	// Routing is the routing key, of which each index's own strategy makes the _routing.
	Routing []byte
	// Version counts only if the stream has a [FieldMapper.VersionField]. Then only a delete may lack it.
	Version    int64
	HasVersion bool
	// Source is a JSON object.
	Source []byte
	// Delete removes the document instead. Skip leaves the record out.
	Delete, Skip bool

	routing *feed.Routing // of the index that it is for, if that is known
	readers *fieldReaders
}

// Mapper says what records mean.
type Mapper interface {
	// Map fills in doc, which is empty. An error makes the record a bad one.
	//
	// Map is called from several goroutines, and for a record once for each index and again in a replay.
	// It must make the same of it each time.
	Map(record *Record, doc *Document) error
}

// MapperFunc makes a function a [Mapper].
type MapperFunc func(record *Record, doc *Document) error

// Map calls f.
func (f MapperFunc) Map(record *Record, doc *Document) error { return f(record, doc) }

func (d *Document) reset() { *d = Document{routing: d.routing, readers: d.readers} }
