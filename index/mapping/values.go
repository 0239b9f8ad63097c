package mapping

import (
	"errors"
	"fmt"
	"math"
	"net/netip"
	"strconv"
	"time"

	"github.com/shardsmith/shardsmith/internal/java"
	"github.com/shardsmith/shardsmith/internal/jsonscan"
	"github.com/shardsmith/shardsmith/segment"
)

// This file gives one value to one field.

var (
	errNotScalar  = errors.New("expected a string, a number or a boolean")
	errNotBoolean = errors.New("expected true or false")
	errNotIP      = errors.New("is not an IP address")
	errNotDate    = errors.New("is not a date of the field's format")
	errNanosRange = errors.New("is outside the range of date_nanos, from 1970 to 2262-04-11")

	// errLongTerm rejects a document whatever ignore_malformed says.
	errLongTerm = fmt.Errorf("has a term of more than %d bytes", segment.MaxTermBytes)
)

// field gives a value to a field and its multi-fields.
func (p *Parser) field(n *node, v value) error {
	if n.clash != nil {
		if err := n.checkClash(v); err != nil {
			return err
		}
	}
	if err := p.index(n, v); err != nil {
		if err = p.malformed(n, v, err); err != nil {
			return err
		}
	}
	for _, multiField := range n.multiFields {
		if err := p.field(multiField, v); err != nil {
			return err
		}
	}
	return nil
}

// malformed decides whether a value that a field cannot read rejects the document.
func (p *Parser) malformed(n *node, v value, cause error) error {
	switch {
	case errors.Is(cause, errLongTerm), errors.Is(cause, errCoordinates):
	case n.ignoreMalformed && n.listsAsIgnored(v, cause):
		if n.typ.class != scaledFloatClass || p.mapping.dialect != OpenSearch {
			p.ignore(n)
		}
		return nil
	case n.skipsErrors && !errors.Is(cause, errNotBase64) && n.typ.class != scaledFloatClass:
		return nil
	}
	if errors.Is(cause, errNotDate) {
		cause = fmt.Errorf("is not a date of the format %q", n.format)
	}
	return n.reject(v, cause)
}

// listsAsIgnored reports whether a field's own ignore_malformed covers a fault. OpenSearch 2 rejects
// the document for the others, unless the index setting covers them.
func (n *node) listsAsIgnored(v value, cause error) bool {
	if n.typ.class == unsignedClass && v.kind.IsNumber() && errors.Is(cause, errOutOfRange) {
		return false
	}
	if n.typ.class == rangeClass {
		return !errors.As(cause, new(uncovered))
	}
	return !errors.Is(cause, errNotScalar) || n.typ.class == geoPointClass
}

func (p *Parser) index(n *node, v value) error {
	class := n.typ.class
	if class >= rangeClass || n.counter != nil {
		return p.indexOther(n, v)
	}
	if v.kind == jsonscan.Null || len(v.text) == 0 && n.coerce {
		if v = n.nullValue; v.kind == jsonscan.Null {
			return nil
		}
	}
	switch {
	case class == geoPointClass:
		return p.indexPoints(n, v)
	case v.kind.IsContainer():
		return errNotScalar
	case (class == binaryClass || class == booleanClass) && !n.indexed && !n.docValues && !n.stored:
		return nil // the server does not look at these
	}
	switch class {
	case textClass:
		p.addText(n, v.text)
		return nil
	case keywordClass:
		return p.indexKeyword(n, v.text)
	case dateClass, dateNanosClass:
		return p.indexDate(n, v.text)
	case booleanClass:
		return p.indexBoolean(n, v)
	case ipClass:
		return p.indexIP(n, v.text)
	case binaryClass:
		return p.indexBinary(n, v)
	}
	return p.indexNumber(n, v)
}

// indexOther is for the types that have their own rules for null and for objects.
func (p *Parser) indexOther(n *node, v value) error {
	switch class := n.typ.class; {
	case class == aliasClass:
		return errAlias
	case class == constantClass:
		return n.checkConstant(v)
	case class == flattenedClass:
		return p.indexFlattened(n, v)
	case n.counter != nil:
		return p.indexCount(n, v)
	case v.kind == jsonscan.Null:
		return nil
	}
	return p.indexRange(n, v)
}

func (p *Parser) addText(n *node, text []byte) {
	if n.indexed {
		for _, out := range p.targets {
			out.Text(n.field, text)
			for _, sub := range n.subfields {
				out.Text(sub.field, text)
			}
		}
	}
	p.finishBytes(n, text)
}

func (p *Parser) indexKeyword(n *node, term []byte) error {
	if java.LongerThan(view(term), n.ignoreAbove) {
		if p.mapping.dialect == Elasticsearch && (n.indexed || n.docValues || n.stored) || n.typ == wildcardType {
			p.ignore(n)
		}
		return nil
	}
	if n.normalizer != nil {
		if term = n.normalizer.Normalize(&p.tokens, term); p.tokens.Err() != nil {
			return p.tokens.Err()
		}
	}
	if len(term) > segment.MaxTermBytes && (n.indexed || n.docValues) && !n.field.LongTerms {
		return errLongTerm
	}
	p.addTerm(n, term)
	return nil
}

func (p *Parser) indexDate(n *node, text []byte) error {
	instant, ok := n.date(text)
	if !ok {
		if at, ok := n.format.Match(text); ok {
			return NanosRangeError{Date: string(text), Early: at.Unix() < 0}
		}
		return errNotDate
	}
	p.addNumber(n, instant, instant)
	return nil
}

// date returns the milliseconds or nanoseconds since 1970.
func (n *node) date(text []byte) (int64, bool) {
	t, ok := n.format.Match(text)
	column, inRange := n.instant(t)
	return column, ok && inRange
}

func (n *node) instant(t time.Time) (int64, bool) {
	if n.typ.class == dateClass {
		return t.UnixMilli(), true
	}
	nanos := t.UnixNano()
	return nanos, t.Unix() >= 0 && t.Unix() <= math.MaxInt64/1_000_000_000 && nanos >= 0
}

func (p *Parser) indexBoolean(n *node, v value) error {
	term, number := "F", int64(0)
	switch text := view(v.text); {
	case text == "true":
		term, number = "T", 1
	case text != "false" && text != "":
		return errNotBoolean
	}
	for _, out := range p.targets {
		if n.indexed {
			out.Term(n.field, bytesOf(term))
		}
		if n.docValues {
			out.Int(n.field, number)
		}
	}
	p.finishBytes(n, bytesOf(term))
	return nil
}

func (p *Parser) indexIP(n *node, text []byte) error {
	address, err := netip.ParseAddr(view(text))
	if err != nil {
		return errNotIP
	}
	term := address.As16()
	p.scratch = append(p.scratch[:0], term[:]...)
	p.addTerm(n, p.scratch)
	return nil
}

func (p *Parser) indexNumber(n *node, v value) error {
	if n.typ.class == unsignedClass {
		u, err := n.unsigned(v)
		if err == nil {
			p.addInt(n, int64(u))
			p.scratch = strconv.AppendUint(p.scratch[:0], u, 10)
			p.finishBytes(n, p.scratch)
		}
		return err
	}
	sortable, stored, err := n.number(v)
	if err == nil {
		p.addNumber(n, sortable, stored)
	}
	return err
}

func (p *Parser) addTerm(n *node, term []byte) {
	if n.indexed || n.docValues {
		for _, out := range p.targets {
			out.Term(n.field, term)
		}
	}
	p.finishBytes(n, term)
}

func (p *Parser) addInt(n *node, number int64) {
	if n.indexed || n.docValues {
		for _, out := range p.targets {
			out.Int(n.field, number)
		}
	}
}

func (p *Parser) addNumber(n *node, sortable, stored int64) {
	p.addInt(n, sortable)
	if n.stored {
		for _, out := range p.targets {
			out.StoreNumber(n.field, n.typ.stored, stored)
		}
	}
	p.addExists(n)
}

// finishBytes stores a value and notes that it exists, as far as the field asks for either.
func (p *Parser) finishBytes(n *node, stored []byte) {
	if n.stored || n.existsTerms != nil {
		p.storeBytes(n, stored)
	}
}

func (p *Parser) storeBytes(n *node, stored []byte) {
	if n.stored {
		for _, out := range p.targets {
			out.StoreBytes(n.field, n.typ.stored, stored)
		}
	}
	p.addExists(n)
}

func (p *Parser) addExists(n *node) {
	for _, term := range n.existsTerms {
		for _, out := range p.targets {
			out.Term(&metadataFields[fieldFieldNames], bytesOf(term))
		}
	}
}
