package mapping

import (
	"errors"
	"fmt"
	"slices"

	"github.com/shardsmith/shardsmith/internal/jsonscan"
)

// This file holds the types that put nothing into a segment: alias and constant_keyword.

var errAlias = errors.New("an alias cannot be given a value")

func (c *compiler) fieldAlias(n, parent *node, p *params) {
	if n.target = p.text("path", ""); n.target == "" || !parent.isObject() {
		p.refuse(`an alias needs a "path", and cannot be a multi-field`)
	}
}

func (c *compiler) checkAliases(m *Mapping) {
	for _, n := range c.nodes {
		if n.target == "" {
			continue
		}
		to, fault := m.nodes[n.target], ""
		isNamed := func(f *Field) bool { return f.Path == n.target }
		switch {
		case to == nil && n.scope == "" && slices.ContainsFunc(describeMetadata(), isNamed):
		case to == nil || to.isObject():
			fault = "must be a field of the mapping"
		case to.typ.class == aliasClass:
			fault = "is an alias itself"
		case to.scope != n.scope:
			fault = "must lie in the same nested object as the alias"
		}
		if fault != "" {
			c.problems.add(fieldName(n.path), "the path %q %s", n.target, fault)
		}
	}
}

// resolveAliases makes each alias a copy of its target, once that is complete.
func (c *catalog) resolveAliases() {
	for _, f := range c.ordered {
		if alias := f.node; alias.typ.class == aliasClass {
			*f = *c.byPath[alias.target]
			f.Name, f.alias = alias.path, alias.definition
		}
	}
}

// IsAlias reports whether the field has been reached through an alias, whose path is its Name.
func (f *Field) IsAlias() bool { return f.alias != nil }

func (c *compiler) constantKeyword(n *node, p *params) {
	given, _ := p.take("value")
	text, isString := given.(string)
	if !isString {
		p.refuse(`"value" must be given as a string`)
	}
	n.constant, n.indexed, n.docValues = text, true, true
	c.malformedPolicy(n, p)
}

func (n *node) checkConstant(v value) error {
	if v.kind.IsContainer() {
		return errNotScalar
	}
	if v.kind == jsonscan.Null || view(v.text) != n.constant {
		return fmt.Errorf("the only value of this field is %.80q", n.constant)
	}
	return nil
}

// Constant returns the value that all documents have, if the field is a constant_keyword.
func (f *Field) Constant() (value string, isConstant bool) {
	return f.node.constant, f.node.typ.class == constantClass
}
