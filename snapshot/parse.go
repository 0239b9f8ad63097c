package snapshot

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/datetime"
	"github.com/shardsmith/shardsmith/segment"
)

var errNeedsID = errors.New("the record has no id, without which the stream's updates and deletes would miss it: give it an _id, or name the id's field")

// recordParser is one worker's part of the first pass.
type recordParser struct {
	*build
	worker     int
	parser     *mapping.Parser
	indices    map[string]*index // those that it has met
	overflowed bool              // one of them has more fields than it may

	// These describe the last record.
	doc        segment.Document
	note       note
	indexName  []byte
	hasID      bool // or else the id is generated
	hasVersion bool
	// generatedID says that the record has got as far as its generated id, which it then keeps if it is rejected.
	generatedID bool

	encodedNote, hashed []byte
}

func (b *build) newRecordParser(worker int) *recordParser {
	return &recordParser{build: b, worker: worker, parser: b.config.Mapping.NewParser(), indices: map[string]*index{}}
}

// parse reads a record into doc and note, and returns its shard, or nil if the pass does not keep it.
func (p *recordParser) parse(r *Record, input int, ordinal int64) (s *shard, err error) {
	if err := p.scan(r); err != nil {
		return nil, err
	}
	p.note.setPlace(input, r.Place)
	x := p.indices[string(p.indexName)]
	if p.pass == scanning && x != nil && p.parser.Covered() {
		return nil, nil
	}
	meta := p.meta(&p.note)
	if p.pass == routingChecked && !p.parser.Covered() {
		p.note.complete = false
	} else if p.note.complete, err = p.parser.Parse(meta, &p.doc); err != nil {
		return nil, err
	}
	if x == nil {
		if x, err = p.index(string(p.indexName)); err != nil {
			return nil, err
		}
		p.indices[x.name] = x
	}
	if !p.note.complete {
		if p.pass != routingAll && p.pass != routingChecked {
			inference := x.inference(p.worker, p.config.Mapping)
			inference.Observe(p.parser, mapping.Place{Ordinal: ordinal, Input: r.Place.name(), Line: r.Place.Line})
			p.overflowed = p.overflowed || inference.Overflowed()
		}
		p.doc.Reset(p.parser.Source()) // the second pass parses it again
	}
	if p.pass == scanning || p.pass == checking && p.note.complete {
		return nil, nil
	}
	return x.shards[p.config.Routing.Shard(meta.ID, meta.Routing)], nil
}

// meta returns the metadata of a document. Sequence numbers are given when its shard is merged.
func (b *build) meta(n *note) mapping.Meta {
	routing := b.strategy.Routing(n.id, n.routingKey)
	return mapping.Meta{ID: n.id, Routing: routing, Version: b.storedVersion(n.version), PrimaryTerm: 1}
}

// scan checks that a record is a JSON object, and takes its metadata out of it.
func (p *recordParser) scan(r *Record) error {
	if p.generatedID = false; r.Err != nil {
		return r.Err
	}
	if len(r.Source) > MaxRecordBytes {
		return errRecordTooLarge
	}
	if err := p.parser.Scan(r.Source); err != nil {
		return err
	}
	return p.readMetadata(r)
}

func (p *recordParser) readMetadata(r *Record) (err error) {
	n := &p.note
	var found bool
	if n.id, p.hasID, err = p.metadata(n.id, p.IDField, r.ID, "_id"); err != nil {
		return err
	} else if !p.hasID && p.Stream != nil {
		return errNeedsID
	} else if !p.hasID {
		n.id, p.generatedID = p.generateID(n.id, r), p.pass != scanning
	}
	if p.indexName, found, err = p.metadata(p.indexName, p.IndexField, r.Index, "_index"); err != nil {
		return err
	} else if !found {
		p.indexName = append(p.indexName, p.Index...)
	}
	if n.routingKey, _, err = p.metadata(n.routingKey, p.RoutingField, r.Routing, "_routing"); err != nil {
		return err
	}
	if n.version, n.versionNanos, err = p.version(r); err != nil {
		return err
	}
	return p.keepType(r)
}

// metadata takes a member out of the record, and returns in buffer the first that there is of the
// named field, the given value and that member.
func (p *recordParser) metadata(buffer []byte, field, given, member string) (value []byte, found bool, err error) {
	var inField bool
	if field != "" {
		if value, inField, err = p.parser.Lookup(field); err != nil {
			return buffer, false, err
		}
	}
	taken, found, err := p.parser.Take(member)
	switch {
	case inField:
		if strings.HasPrefix(field, member+".") {
			err = nil // the member is the object around the field
		}
		return append(buffer[:0], value...), true, err
	case given != "":
		return append(buffer[:0], given...), true, err
	case !found && field != "" && err == nil:
		err = fmt.Errorf("field %q, which holds the %s, is missing", field, member[1:])
	}
	return append(buffer[:0], taken...), found, err
}

// generateID hashes a record and its place to 120 bits, written as a server writes its own ids.
func (p *recordParser) generateID(buffer []byte, r *Record) []byte {
	if p.pass == scanning {
		return append(buffer[:0], '-') // any will do
	}
	content := xxh3.Hash128(r.Source).Bytes()
	p.hashed = append(append(p.hashed[:0], content[:]...), r.Place.Input...)
	p.hashed = binary.LittleEndian.AppendUint64(p.hashed, uint64(r.Place.Offset))
	sum := xxh3.Hash128(p.hashed).Bytes()
	return base64.RawURLEncoding.AppendEncode(buffer[:0], sum[:15])
}

// version returns the record's version. A date stands for its milliseconds since 1970, and some nanoseconds.
func (p *recordParser) version(r *Record) (version, nanos int64, err error) {
	var given string
	if r.Version != nil {
		given = strconv.FormatInt(*r.Version, 10)
	}
	text, found, err := p.metadata(p.hashed, p.VersionField, given, "_version")
	if p.hashed, p.hasVersion = text, found; !found || err != nil {
		return 1, 0, err
	}
	version = -1
	if len(text) > len("2006-") && text[len("2006")] == '-' {
		if date, ok := datetime.Default.Match(text); ok {
			version, nanos = date.UnixMilli(), int64(date.Nanosecond()%1e6)
		}
	} else if n, err := strconv.ParseInt(string(text), 10, 64); err == nil {
		version = n
	}
	if version < 0 {
		return 0, 0, fmt.Errorf("the version %.40q is neither an integer from 0 to 2^63-1 nor an ISO 8601 date from 1970 on", text)
	}
	return version, nanos, nil
}

// keepType turns a document type into the field "type". The type _doc means that there is none.
func (p *recordParser) keepType(r *Record) error {
	if r.Hit {
		p.hashed = append(p.hashed[:0], r.Type...)
		return p.putType(p.hashed, r.Type != "")
	}
	for _, member := range typeMembers {
		name, found, err := p.metadata(p.hashed, "", r.Type, member)
		if p.hashed = name; err == nil {
			err = p.putType(name, found)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

var typeMembers = []string{"_type", "_mapping"}

func (p *recordParser) putType(name []byte, found bool) error {
	if !found || string(name) == "_doc" {
		return nil
	}
	return p.parser.Put("type", name)
}
