package mapping

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/shardsmith/shardsmith/internal/java"
	"github.com/shardsmith/shardsmith/internal/jsonscan"
	"github.com/shardsmith/shardsmith/segment"
)

// compiler turns definitions into nodes.
type compiler struct {
	*environment
	problems *problems
	nodes    []*node // all that it has made, parents first
	// template is the name of the dynamic template that is being checked, if any.
	template string
}

// compile makes a mapping of a definition whose dots are expanded. The fields of base, which may
// be nil, keep their IDs. The result is only usable if no problem was added.
func compile(definition object, env *environment, base *Mapping, clashes map[string]*clash, problems *problems) *Mapping {
	c := &compiler{environment: env, problems: problems}
	m := &Mapping{environment: env, nodes: map[string]*node{}, clashes: clashes, schema: metadataSchema()}
	m.catalog, m.likeness, m.report = sync.OnceValue(m.newCatalog), sync.OnceValue(m.newLikeness), sync.OnceValue(m.newReport)
	m.root = &node{typ: objectType, reachesRoot: true, definition: definition}
	p := newParams("mappings", definition, problems)
	c.object(m.root, p)
	if base == nil {
		m.rootRules = c.rootRules(p)
		p.finish()
	} else {
		m.rootRules, m.schema = base.rootRules, slices.Clone(base.schema)
	}

	for _, n := range c.nodes {
		m.nodes[n.path], n.clash = n, clashes[n.path]
		switch {
		case n.typ == nestedType:
			m.nested++
		case n.field == nil:
		case base != nil && base.nodes[n.path] != nil:
			n.field, n.keyed = base.nodes[n.path].field, base.nodes[n.path].keyed
		default:
			n.field.ID = len(m.schema)
			m.schema = append(m.schema, segment.SchemaField{
				Field: n.field, Analyzer: n.analyzer, PositionGap: n.positionGap, CountsOverlaps: n.similarity != nil && n.similarity.countsOverlaps,
			})
			if n.keyed != nil {
				n.keyed.ID = len(m.schema)
				m.schema = append(m.schema, segment.SchemaField{Field: n.keyed})
			}
		}
		m.hasSimilarities = m.hasSimilarities || n.similarity != nil && !n.similarity.isUsual()
	}
	for _, n := range c.nodes {
		n.findShortcut()
	}
	if m.stamped {
		c.settleTimestamp(m)
	}
	c.checkCopies(m)
	c.checkAliases(m)
	if err := env.checkCounts(len(m.nodes), m.nested); err != nil {
		problems.add("mappings", "%w", err)
	}
	return m
}

func (e *environment) checkCounts(fields, nested int) error {
	if fields > e.maxFields {
		return fmt.Errorf("there are more than %d fields, objects and multi-fields (index.mapping.total_fields.limit)", e.maxFields)
	}
	if nested > 0 && e.staysFlat {
		return errSortedNested
	}
	if nested > e.maxNestedFields {
		return fmt.Errorf("there are more than %d nested fields (index.mapping.nested_fields.limit)", e.maxNestedFields)
	}
	return nil
}

func (c *compiler) checkCopies(m *Mapping) {
	for _, n := range c.nodes {
		for _, target := range n.copyTo {
			if err := m.checkCopy(n, target); err != nil {
				c.problems.add(fieldName(n.path), "copy_to %q: %w", target, err)
			}
		}
	}
}

func (m *Mapping) checkCopy(from *node, target string) error {
	if n := m.nodes[target]; n != nil && (n.isObject() || n.keyed != nil) {
		return errors.New("the target is an object")
	}
	if parent, _ := splitPath(target); m.nodes[target] != nil && parent != "" && !m.nodes[parent].isObject() {
		return errors.New("the target is a multi-field")
	}
	for path := target; path != ""; path, _ = splitPath(path) {
		if n := m.nodes[path]; n != nil && n.scope != "" && !isWithin(from.path, n.scope) {
			return fmt.Errorf("the target is in the nested object %q, and this field is not", n.scope)
		}
	}
	return nil
}

// node compiles a member of an object, or a multi-field. It returns nil if the type is unknown.
func (c *compiler) node(parent *node, name string, definition object) *node {
	n := &node{
		name: name, path: joinPath(parent.path, name), hash: jsonscan.Hash(name),
		scope: parent.scope, dynamic: parent.dynamic, definition: definition,
	}
	p := newParams(fieldName(n.path), definition, c.problems)
	if c.template != "" {
		p.where = c.template
	}
	p.take("type")
	if n.typ = typeNamed(typeName(definition)); n.typ == nil {
		if definition["type"] == nil {
			p.refuse(`"type" is missing`)
		} else {
			p.refuse("the type %s is unknown or not supported", show(definition["type"]))
		}
		return nil
	}
	c.nodes = append(c.nodes, n)
	c.checkName(n, parent, p)
	if c.dialect == Elasticsearch && n.typ.isOpenSearchOnly() {
		p.refuse("the type %s is not supported for Elasticsearch", n.typ.name)
	}
	if c.onNode {
		readHints(n, p)
		if n.typ.class == constantClass && !p.has("value") { // as in shippers' templates: each document keeps its own
			n.typ = typeNamed("keyword")
		}
	}
	switch class := n.typ.class; {
	case class == objectClass:
		c.nesting(n, parent, p)
		c.object(n, p)
	case class == aliasClass:
		c.fieldAlias(n, parent, p)
	case class == constantClass:
		c.constantKeyword(n, p)
	case n.typ == wildcardType || n.typ == flattenedType:
		c.ownField(n, parent, p)
	default:
		c.field(n, parent, p)
	}
	for _, key := range sortedKeys(p.unread) {
		p.refuse("the parameter %q is unknown or not supported for the type %s", key, n.typ.name)
	}
	return n
}

// readHints takes the parameters in shippers' templates that bear only on index modes which a node refuses.
func readHints(n *node, p *params) {
	if p.oneOf("synthetic_source_keep", "none", "arrays", "all"); !n.isObject() {
		p.flag("time_series_dimension", false)
		p.oneOf("time_series_metric", "gauge", "counter", "position")
	}
}

func (c *compiler) checkName(n, parent *node, p *params) {
	switch {
	case parent.path == "" && isMetadata(n.name, c.dialect):
		p.refuse("%w", ErrMetadataName)
	case java.IsBlank(n.name) && (parent.path != "" || n.isObject() || c.dialect == Elasticsearch):
		p.refuse("%w", errBlankName)
	case c.template != "":
	case java.LongerThan(n.name, c.maxNameLength):
		p.refuse("the name is longer than %d characters (index.mapping.field_name_length.limit)", c.maxNameLength)
	case n.isObject() && strings.Count(n.path, ".")+2 > c.maxDepth:
		p.refuse("its members are more than %d deep (index.mapping.depth.limit)", c.maxDepth)
	}
}

func (c *compiler) nesting(n, parent *node, p *params) {
	if n.typ != nestedType {
		n.reachesRoot = parent.reachesRoot && c.dialect == Elasticsearch // OpenSearch loses track, and includes twice
		return
	}
	n.scope = n.path
	n.inParent, n.inRoot = p.flag("include_in_parent", false), p.flag("include_in_root", false)
	throughParent := n.inParent && parent.reachesRoot
	n.reachesRoot = throughParent || n.inRoot
	if throughParent || n.inParent && parent.scope == "" {
		n.inRoot = false
	}
}

func (c *compiler) object(n *node, p *params) {
	n.disabled = !p.flag("enabled", true)
	if n.setsDynamic = p.has("dynamic"); n.setsDynamic {
		modes := []string{"true", "false", "strict", "strict_allow_templates", "false_allow_templates"} // in the order of dynamicMode
		if c.dialect == Elasticsearch {
			modes = modes[:dynamicTemplatesOnly]
		} else if !c.onNode {
			modes = modes[:dynamicTemplatesOrSkip] // which fields it makes depends on the order of the documents
		}
		n.dynamic = dynamicMode(slices.Index(modes, p.oneOf("dynamic", modes...)))
	}
	n.setChildren(c.members(n, p, "properties"))
}

// members compiles the definitions under a parameter, in the order of their names.
func (c *compiler) members(parent *node, p *params, key string) (nodes []*node) {
	definitions := p.object(key)
	all := newParams(p.where, definitions, c.problems)
	for _, name := range sortedKeys(definitions) {
		if len(c.nodes)-spareFields > c.maxFields {
			break // the mapping is refused anyway
		}
		if definition := all.object(name); definition != nil {
			if n := c.node(parent, name, definition); n != nil {
				nodes = append(nodes, n)
			}
		}
	}
	return nodes
}
