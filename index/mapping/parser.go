package mapping

import (
	"errors"
	"fmt"
	"strings"

	"github.com/shardsmith/shardsmith/analysis"
	"github.com/shardsmith/shardsmith/internal/jsonscan"
	"github.com/shardsmith/shardsmith/internal/sieve"
	"github.com/shardsmith/shardsmith/segment"
)

// Parser turns JSON into documents, for one goroutine. [Parser.Scan] starts a document; Take,
// Lookup and Put read and edit it; [Parser.Parse] maps it. The bytes that they return are
// read-only, and valid until the next Scan.
type Parser struct {
	mapping *Mapping
	tape    jsonscan.Tape
	scanned bool
	settled bool // no other record adds a field for this one

	// The state of one Parse.
	doc                    *segment.Document
	idTerm                 []byte
	seqNo, version         int64
	targets                []*segment.Values // the documents that values now go to
	scopes                 []scope
	targetStack            []*segment.Values // backs the scopes' targets
	nestedDocs, arrayDepth int
	ignored                []string
	blobs                  []blob
	blobBytes              []byte
	unmapped               []*guess
	accepted               bool
	nullPending            bool // a null went to a field that inference may yet add

	numbers NumberTypes // of the present document
	guesses map[guessKey]*guess
	points  []point
	tokens  analysis.Tokens
	sieve   sieve.Sieve
	scratch []byte
	key     []byte // within a flattened field
}

// NewParser returns a parser for documents of this mapping.
func (m *Mapping) NewParser() *Parser {
	return &Parser{mapping: m, settled: m.settled, guesses: map[guessKey]*guess{}}
}

// Use makes the parser one of another mapping. The scanned document stays.
func (p *Parser) Use(m *Mapping) { p.mapping, p.settled = m, m.settled }

var errNotScanned = errors.New("no document has been scanned")

// Scan starts a document, which must be a JSON object. The parser keeps source until the next Scan,
// and never changes it. The error is a [*SyntaxError].
func (p *Parser) Scan(source []byte) error {
	p.forgetUnmapped()
	err := p.tape.ScanAtMost(source, jsonscan.MaxDocumentValues)
	if kind := p.tape.Kind(jsonscan.Root); err == nil && kind != jsonscan.Object {
		err = &SyntaxError{Cause: fmt.Sprintf("a document must be an object, not %v", kind)}
	}
	p.scanned = err == nil
	return err
}

// Take removes a top-level member from the source, and returns its text. A null is removed too,
// but counts as not found. So is an object or an array, which is an error.
func (p *Parser) Take(key string) (text []byte, found bool, err error) {
	if !p.scanned {
		return nil, false, errNotScanned
	}
	i, found := p.tape.Member(jsonscan.Root, key)
	if !found {
		return nil, false, nil
	}
	p.tape.Remove(i)
	return p.scalar(i, key)
}

// Lookup is like [Parser.Take], but removes nothing, and follows a dotted path through objects and
// dotted keys.
func (p *Parser) Lookup(path string) (text []byte, found bool, err error) {
	if !p.scanned {
		return nil, false, errNotScanned
	}
	if i, found := p.find(jsonscan.Root, path); found {
		return p.scalar(i, path)
	}
	return nil, false, nil
}

// find returns the value at a path, or else an array that the path runs into.
func (p *Parser) find(object int, path string) (index int, found bool) {
	if i, found := p.tape.Member(object, path); found {
		return i, true
	}
	for dot := strings.LastIndexByte(path, '.'); dot > 0; dot = strings.LastIndexByte(path[:dot], '.') {
		i, found := p.tape.Member(object, path[:dot])
		if found && p.tape.Kind(i) == jsonscan.Object {
			i, found = p.find(i, path[dot+1:])
		} else {
			found = found && p.tape.Kind(i) == jsonscan.Array
		}
		if found {
			return i, true
		}
	}
	return 0, false
}

func (p *Parser) scalar(i int, path string) (text []byte, found bool, err error) {
	switch kind := p.tape.Kind(i); {
	case kind == jsonscan.Null:
		return nil, false, nil
	case kind.IsContainer():
		return nil, false, fieldErrorf(path, "expected a single value, but found %v", kind)
	}
	return p.tape.Text(i), true, nil
}

// Put adds a top-level string to the source. It does nothing if the member is there with that
// text, replaces a null, and fails if the member has another value.
func (p *Parser) Put(key string, text []byte) error {
	if !p.scanned {
		return errNotScanned
	}
	if i, found := p.tape.Member(jsonscan.Root, key); found {
		old, found, err := p.scalar(i, key)
		if err == nil && found && string(old) != string(text) {
			err = fieldErrorf(key, "has the value %.80q, and cannot also be %.80q", old, text)
		}
		if err != nil || found {
			return err
		}
		p.tape.Remove(i)
	}
	if err := p.tape.Add(key, text); err != nil {
		return &FieldError{Field: key, Err: err}
	}
	return nil
}

// Source returns the source to be stored: the bytes that were scanned, as edited by Take and Put.
func (p *Parser) Source() []byte { return p.tape.Bytes() }

// Parse fills doc with the values of the scanned document. They refer to [Parser.Source].
//
// If the document has fields that the mapping may yet gain, the result is not complete and doc
// is of no use. All of the document has been checked even so: give it to [Inference.Observe].
// The error is a [*FieldError].
func (p *Parser) Parse(meta Meta, doc *segment.Document) (complete bool, err error) {
	p.forgetUnmapped()
	if !p.scanned {
		return false, errNotScanned
	}
	if err := p.mapping.checkMeta(&meta); err != nil {
		return false, err
	}
	if p.mapping.stamped && !meta.Accepted {
		if err := p.checkTimestamp(); err != nil {
			return false, err
		}
	}
	source := p.Source()
	doc.Reset(source)
	root := doc.Root()
	p.doc, p.nestedDocs, p.arrayDepth, p.accepted = doc, 0, 0, meta.Accepted
	p.ignored, p.blobs, p.blobBytes = p.ignored[:0], p.blobs[:0], p.blobBytes[:0]
	p.targetStack = append(p.targetStack[:0], root)
	p.targets = p.targetStack
	p.scopes = append(p.scopes[:0], scope{targets: p.targets})

	p.addRootMetadata(root, &meta, source)
	if !p.mapping.root.disabled {
		if err := p.members(p.mapping.root, jsonscan.Root); err != nil {
			p.forgetUnmapped()
			return false, err
		}
	}
	if len(p.ignored) > 0 {
		p.addIgnored(root)
	}
	if len(p.blobs) > 0 {
		if err := p.addBlobs(); err != nil {
			p.forgetUnmapped()
			return false, err
		}
	}
	return len(p.unmapped) == 0 && !p.nullPending, nil
}
