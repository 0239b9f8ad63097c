package mapping

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/shardsmith/shardsmith/internal/java"
	"github.com/shardsmith/shardsmith/internal/jsonscan"
	"github.com/shardsmith/shardsmith/segment"
)

// This file holds the types that only our own segments have: wildcard, which is a keyword of any length, and flattened.
// Each single value in a flattened object is a term of the field itself, and one of its keyed field: see [segment.KeyedName].

const defaultDepthLimit = 20

var (
	errNotObject = errors.New("expected an object")
	errZeroInKey = errors.New(`the keys of a flattened field cannot contain the character \0`)
)

// ownField reads the parameters of a wildcard or a flattened field.
func (c *compiler) ownField(n, parent *node, p *params) {
	if c.forServer {
		p.refuse("the type %s is not supported in a snapshot for OpenSearch or Elasticsearch, only by shardsmith itself", n.typ.name)
	}
	n.field = &segment.Field{Name: n.path, LongTerms: n.typ == wildcardType}
	n.indexed, n.docValues, n.ignoreAbove = true, true, p.count("ignore_above", math.MaxInt32)
	if n.typ == wildcardType {
		n.field.Postings, n.similarity = segment.Docs, c.similarities["default"]
		c.nullValue(n, p)
		c.copies(n, parent, p)
	} else {
		c.flattened(n, parent, p)
	}
	if n.field.DocValues = n.docValues; n.docValues {
		n.field.Column = segment.TermsColumn
	} else if n.indexed {
		n.existsTerms = c.existsTerms(n.path)
	}
	checkMeta(p)
}

func (c *compiler) flattened(n, parent *node, p *params) {
	if !parent.isObject() {
		p.refuse("a flattened field cannot be a multi-field")
	}
	if p.has("norms") {
		p.refuse(`the parameter "norms" is unknown or not supported for the type flattened`)
	}
	n.indexed, n.docValues, n.depthLimit = p.flag("index", true), p.flag("doc_values", true), p.count("depth_limit", defaultDepthLimit)
	n.keyed = &segment.Field{Name: segment.KeyedName(n.path), Postings: segment.Docs}
	c.postings(n, p, false, "docs", "freqs")
	p.flag("split_queries_on_whitespace", false)
	if p.unread["null_value"] == nil {
		p.take("null_value")
	} else {
		n.nullValue = value{kind: jsonscan.String, text: []byte(p.text("null_value", ""))}
	}
}

// indexFlattened takes the value of a flattened field itself.
func (p *Parser) indexFlattened(n *node, v value) error {
	switch {
	case v.kind == jsonscan.Null:
		return nil
	case v.kind != jsonscan.Object:
		return errNotObject
	}
	return p.flatten(n, "", v, 0)
}

// flatten takes a value that lies at a key, within so many of the field's objects.
func (p *Parser) flatten(n *node, key string, v value, depth int) error {
	if !n.indexed && !n.docValues {
		return nil
	}
	p.key = append(p.key[:0], key...)
	return p.flattenAtKey(n, v, depth)
}

func (p *Parser) flattenAtKey(n *node, v value, depth int) (err error) {
	if !v.kind.IsContainer() {
		return p.addLeaf(n, v)
	}
	isObject, keyBytes := v.kind == jsonscan.Object, len(p.key)
	if isObject {
		if depth++; depth > max(n.depthLimit, 1) {
			return fmt.Errorf("exceeds the maximum depth limit of [%d] (depth_limit)", n.depthLimit)
		}
	}
	for i, end := v.index+1, p.tape.Next(v.index); i < end && err == nil; i = p.tape.Next(i) {
		if p.key = p.key[:keyBytes]; isObject {
			if depth > 1 {
				p.key = append(p.key, '.')
			}
			p.key = append(p.key, p.tape.Key(i)...)
		}
		err = p.flattenAtKey(n, p.valueAt(i), depth)
	}
	return err
}

func (p *Parser) addLeaf(n *node, v value) error {
	if v.kind == jsonscan.Null {
		v = n.nullValue
	}
	if v.kind == jsonscan.Null || java.LongerThan(view(v.text), n.ignoreAbove) {
		return nil
	}
	if strings.Contains(view(p.key), "\x00") {
		return errZeroInKey
	}
	if p.scratch = segment.AppendKeyed(p.scratch[:0], p.key, v.text); len(p.scratch) > segment.MaxTermBytes {
		return errLongTerm
	}
	for _, out := range p.targets {
		out.Term(n.keyed, p.scratch)
	}
	p.addTerm(n, v.text)
	return nil
}

// keyAt returns the field that a path stands for within a flattened one, or nil.
func (c *catalog) keyAt(path string) *Field {
	for dot := range len(path) - 1 {
		if path[dot] != '.' {
			continue
		}
		around := c.byPath[path[:dot]]
		if around == nil || strings.Contains(path[dot:], "\x00") {
			return nil
		} else if around.node.keyed != nil {
			f := *around
			f.Name, f.Path, f.Key, f.Keyed = path, around.Path+path[dot:], path[dot+1:], around.node.keyed
			f.Segment = segment.KeyField(f.Path)
			return &f
		}
	}
	return nil
}

// IsKeyword reports whether each of the field's values is one term, as it is written or normalised.
func (f *Field) IsKeyword() bool {
	return !f.Metadata && (f.node.typ.class == keywordClass || f.node.typ.class == flattenedClass)
}

// IsFlattened reports whether the field is a flattened one, or one of its keys.
func (f *Field) IsFlattened() bool { return f.node.keyed != nil }
