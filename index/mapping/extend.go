package mapping

import (
	"errors"

	"github.com/shardsmith/shardsmith/internal/jsonscan"
	"github.com/shardsmith/shardsmith/segment"
)

// NumberTypes has, by path, what a writer knows of its numbers beyond their text. It matters only for new fields.
type NumberTypes map[string]NumberType

// NumberType is the type that holds all the numbers that a field may get. Of two, the greater prevails.
type NumberType uint8

// The types of numbers.
const (
	UnsignedLong NumberType = iota + 1
	Double
)

// declaredSort returns the sort of a number whose type the writer knows.
func (p *Parser) declaredSort(path string, v value) (valueSort, bool) {
	switch declared := p.numbers[path]; {
	case declared == Double && (v.kind == jsonscan.Integer || v.kind == jsonscan.Fraction):
		return doubleOnlySort, true
	case declared == UnsignedLong && v.kind == jsonscan.Integer && v.text[0] != '-' && p.mapping.dialect == OpenSearch:
		return unsignedSort, true
	}
	return 0, false
}

// ParseAlone is [Parser.Parse] for a live index, whose mapping grows by one document at a time. If the
// document needs new fields, it returns the mapping that has them and takes the document, and doc is of no use.
func (p *Parser) ParseAlone(meta Meta, numbers NumberTypes, doc *segment.Document) (grown *Mapping, err error) {
	p.settled, p.numbers = true, numbers
	defer func() { p.numbers = nil }()
	if complete, err := p.Parse(meta, doc); complete || err != nil {
		return nil, err
	}
	inference := p.mapping.NewInference()
	inference.Observe(p, Place{Input: "document", Line: 1})
	if grown, err = inference.Mapping(); err != nil {
		if cause, ok := errors.AsType[*FieldError](err); ok {
			return nil, cause
		}
		return nil, err
	}
	check := grown.NewParser()
	if err = check.Scan(p.Source()); err == nil {
		_, err = check.Parse(meta, doc)
	}
	if err != nil {
		return nil, err
	}
	return grown, nil
}
