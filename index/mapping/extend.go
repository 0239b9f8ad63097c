package mapping

import (
	"errors"

	"github.com/shardsmith/shardsmith/segment"
)

// ParseAlone is [Parser.Parse] for a live index, whose mapping grows by one document at a time. If the
// document needs new fields, it returns the mapping that has them and takes the document, and doc is of no use.
func (p *Parser) ParseAlone(meta Meta, doc *segment.Document) (grown *Mapping, err error) {
	p.settled = true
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
