package snapshot

import "github.com/shardsmith/shardsmith/index/mapping"

// Identity is what a build makes of a record before it looks at the mapping.
type Identity struct {
	// RoutingKey is what a routing strategy turns into the routing. Source is the record without its metadata.
	Index, ID, RoutingKey, Source []byte
	// Version is 1 unless HasVersion. Nanos is what a date has beyond the milliseconds that are its version.
	Version, Nanos int64
	// HasID is false if the id is generated from the record and its place.
	HasID, HasVersion bool
}

// Identifier gives records the metadata that a build gives them, for a program that indexes them in
// another way. It serves one goroutine.
type Identifier struct{ p recordParser }

// NewIdentifier heeds the Index of opts, and the fields that hold metadata.
func NewIdentifier(opts Options) *Identifier {
	config, _ := mapping.ParseConfig(nil, mapping.Options{}) // an empty config is valid
	return &Identifier{recordParser{build: &build{Options: opts}, parser: config.Mapping.NewParser()}}
}

// Parser returns a parser of m that has scanned the source of the last identity. It serves until the next call of either method.
func (i *Identifier) Parser(m *mapping.Mapping) *mapping.Parser {
	i.p.parser.Use(m)
	return i.p.parser
}

// Identify returns the identity of a record, or the cause for which a build rejects it.
// The bytes are valid until the next call, and as long as the record's are.
func (i *Identifier) Identify(r *Record) (Identity, error) {
	p := &i.p
	if err := p.scan(r); err != nil {
		return Identity{}, err
	}
	return Identity{p.indexName, p.note.id, p.note.routingKey, p.parser.Source(), p.note.version, p.note.versionNanos, p.hasID, p.hasVersion}, nil
}
