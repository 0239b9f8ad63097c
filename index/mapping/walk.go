package mapping

import (
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/internal/jsonscan"
	"github.com/shardsmith/shardsmith/segment"
)

// This file walks a document's tape and the mapping's tree side by side.

// value is a JSON value on its way to a field.
type value struct {
	text  []byte // unescaped
	index int    // on the tape, for objects and arrays
	kind  jsonscan.Kind
}

func (p *Parser) valueAt(i int) value { return value{p.tape.Text(i), i, p.tape.Kind(i)} }

// scope is an open nested object, or the root.
type scope struct {
	path    string
	targets []*segment.Values // its own document, and those that include it
}

func (p *Parser) members(parent *node, object int) error {
	t := &p.tape
	for i, end := object+1, t.Next(object); i < end; i = t.Next(i) {
		key, text, plain := t.Written(i)
		if !plain {
			key, text = t.Key(i), t.Text(i)
		}
		var err error
		switch n, v := parent.child(view(key), t.KeyHash(i)), (value{text, i, t.Kind(i)}); {
		case n == nil:
			err = p.otherMember(parent, view(key), v)
		case v.kind == jsonscan.String && len(text) < n.verbatimBelow:
			for _, out := range p.targets {
				for _, f := range n.verbatim {
					if f.isText {
						out.Text(f.field, text)
					} else {
						out.Term(f.field, text)
					}
				}
			}
		case !n.isObject() && v.kind != jsonscan.Array && n.copyTo == nil:
			err = p.field(n, v)
		default:
			err = p.value(n, v)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// otherMember handles a key that is dotted or unmapped.
func (p *Parser) otherMember(parent *node, key string, v value) error {
	path, err := checkKey(key)
	if err != nil {
		return &FieldError{Field: strings.Clone(joinPath(parent.path, key)), Err: err}
	}
	// OpenSearch judges a null by the object that holds its key, wherever a dotted key leads.
	if v.kind == jsonscan.Null && p.mapping.dialect == OpenSearch && parent.setsDynamic && parent.dynamic.isStrict() && !parent.reaches(path) {
		if p.settled || parent.dynamic == dynamicStrict && !strings.Contains(path, ".") {
			return parent.notAllowed(path)
		}
		p.nullPending = true // another record may add the field
		return nil
	}
	return p.descend(parent, path, v, false)
}

// reaches reports whether a dotted path leads from an object to a mapped field, or into a disabled object.
func (n *node) reaches(path string) bool {
	for name := range strings.SplitSeq(path, ".") {
		if n.disabled || n.keyed != nil {
			break
		}
		if !n.isObject() {
			return false
		}
		if n = n.childNamed(name); n == nil {
			return false
		}
	}
	return true
}

// passesDisabled reports whether a dotted path from an object goes through a disabled one.
func (n *node) passesDisabled(path string) bool {
	name, rest, dotted := strings.Cut(path, ".")
	n = n.childNamed(name)
	return dotted && n != nil && n.isObject() && (n.disabled || n.passesDisabled(rest))
}

// descend gives a value to the field at a dotted path under parent.
func (p *Parser) descend(parent *node, path string, v value, isCopy bool) error {
	name, rest, dotted := strings.Cut(path, ".")
	n := parent.childNamed(name)
	if n == nil && parent.path == "" && isMetadata(name, p.mapping.dialect) {
		return &FieldError{Field: strings.Clone(name), Err: ErrMetadataName}
	}
	if n == nil {
		var err error
		if n, err = p.standIn(parent, name, v, dotted); n == nil {
			if err == nil && !dotted && v.kind == jsonscan.Array && !p.mapping.skipsArray(parent, name) {
				err = p.unmappedArray(parent, name, v.index)
			}
			return err
		}
	}
	switch {
	case !dotted && isCopy && !n.isObject():
		return p.field(n, v)
	case !dotted:
		return p.value(n, v)
	case n.keyed != nil:
		if err := p.flatten(n, rest, v, 1); err != nil {
			return n.reject(v, err)
		}
		return nil
	case !n.isObject() && v.kind == jsonscan.Null && p.mapping.dialect == OpenSearch, n.disabled:
		return nil
	case !n.isObject():
		return n.mismatch(v, "the key of "+joinPath(n.path, rest)+" treats this field as an object")
	case n.typ != nestedType || isCopy && p.isOpen(n):
		return p.descend(n, rest, v, isCopy)
	case p.mapping.dialect == Elasticsearch && !isCopy:
		return p.nested(n, func() error { return p.descend(n, rest, v, false) })
	case !isCopy && n.passesDisabled(rest), p.accepted && v.kind == jsonscan.Null:
		return nil
	}
	return fieldErrorf(joinPath(n.path, rest), "a dotted name cannot lead into the nested object %q", n.path)
}

func (p *Parser) value(n *node, v value) error {
	switch {
	case v.kind == jsonscan.Array && n.typ.class != geoPointClass:
		return p.array(n, "", v.index, func(element value) error { return p.value(n, element) })
	case !n.isObject():
		if err := p.field(n, v); err != nil || n.copyTo == nil {
			return err
		}
		return p.copy(n, v)
	case n.disabled || v.kind == jsonscan.Null:
		return nil
	case v.kind != jsonscan.Object:
		return n.mismatch(v, "expected an object")
	case n.typ == nestedType:
		return p.nested(n, func() error { return p.members(n, v.index) })
	}
	return p.members(n, v.index)
}

// array visits the elements of the field n, or of its unmapped member if name is not empty.
func (p *Parser) array(n *node, name string, array int, visit func(value) error) error {
	if p.arrayDepth++; p.arrayDepth > p.mapping.maxDepth && p.mapping.dialect == OpenSearch {
		return fieldErrorf(strings.Clone(strings.Trim(n.path+"."+name, ".")), "arrays are more than %d deep (index.mapping.depth.limit)", p.mapping.maxDepth)
	}
	for i, end := array+1, p.tape.Next(array); i < end; i = p.tape.Next(i) {
		if err := visit(p.valueAt(i)); err != nil {
			return err
		}
	}
	p.arrayDepth--
	return nil
}

func (p *Parser) unmappedArray(parent *node, name string, array int) error {
	return p.array(parent, name, array, func(element value) error { return p.descend(parent, name, element, false) })
}

// nested runs fill with a new nested document as the target of values.
func (p *Parser) nested(n *node, fill func() error) error {
	if p.nestedDocs++; p.nestedDocs > p.mapping.maxNestedDocs {
		return fieldErrorf(n.path, "the document has more than %d nested objects (index.mapping.nested_objects.limit)", p.mapping.maxNestedDocs)
	}
	own, outer, start := p.doc.StartNested(), p.targets, len(p.targetStack)
	p.addIdentity(own)
	own.Term(&metadataFields[fieldNestedPath], bytesOf(n.path))
	p.targetStack = append(p.targetStack, own)
	if n.inParent {
		p.targetStack = append(p.targetStack, outer...)
	}
	if n.inRoot {
		p.targetStack = append(p.targetStack, p.doc.Root())
	}
	p.targets = p.targetStack[start:]
	p.scopes = append(p.scopes, scope{n.path, p.targets})
	err := fill()
	p.doc.EndNested(own)
	p.targets, p.targetStack, p.scopes = outer, p.targetStack[:start], p.scopes[:len(p.scopes)-1]
	return err
}

func (p *Parser) isOpen(nested *node) bool {
	return slices.ContainsFunc(p.scopes, func(s scope) bool { return s.path == nested.path })
}

// scopeOf returns the innermost open scope that holds a path.
func (p *Parser) scopeOf(path string) scope {
	i := len(p.scopes) - 1
	for !isWithin(path, p.scopes[i].path) {
		i--
	}
	return p.scopes[i]
}

// copy gives a field's value to its copy_to targets, which do not copy it further.
func (p *Parser) copy(from *node, v value) (err error) {
	if v.kind.IsContainer() {
		return nil // it was malformed, and has been skipped
	}
	own := p.targets
	for i := 0; err == nil && i < len(from.copyTo); i++ {
		path := from.copyTo[i]
		p.targets = p.scopeOf(path).targets
		if n := p.mapping.nodes[path]; n != nil && !n.isObject() {
			err = p.field(n, v)
		} else {
			err = p.descend(p.mapping.root, path, v, true)
		}
	}
	p.targets = own
	return err
}
