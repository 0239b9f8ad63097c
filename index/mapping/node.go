package mapping

import (
	"math"
	"math/bits"

	"github.com/shardsmith/shardsmith/analysis"
	"github.com/shardsmith/shardsmith/internal/datetime"
	"github.com/shardsmith/shardsmith/internal/jsonscan"
	"github.com/shardsmith/shardsmith/segment"
)

// node is a compiled object or field.
type node struct {
	name, path string
	hash       uint32 // of name
	typ        *fieldType
	clash      *clash // why inference turns some values away, if it does

	// A string of fewer than verbatimBelow bytes goes unchanged to these fields, and nowhere else.
	// That is a shortcut for the commonest mappings.
	verbatim      []verbatimField
	verbatimBelow int

	// Fields have these.
	field                        *segment.Field
	multiFields                  []*node
	copyTo                       []string
	existsTerms                  []string // what a value adds to _field_names
	indexed, docValues, stored   bool
	coerce, ignoreZ              bool
	ignoreMalformed, skipsErrors bool
	nullValue                    value // of the kind Null if there is none
	ignoreAbove                  int
	normalizer                   *analysis.Normalizer
	analyzer                     *analysis.Analyzer
	similarity                   *Similarity
	positionGap                  int
	format                       *datetime.Format
	scalingFactor                float64

	// Only some types have these.
	subfields []*node
	subfield
	ends       *node              // reads a range's bounds
	counter    *analysis.Analyzer // of a token_count
	countsGaps bool
	constant   string
	target     string // of an alias
	keyed      *segment.Field
	depthLimit int

	// Objects have these.
	children         []*node // a hash table: see child
	shift            uint8
	dynamic          dynamicMode
	setsDynamic      bool // rather than inheriting it
	disabled         bool
	inParent, inRoot bool // the include_in_ parameters, less what is redundant
	reachesRoot      bool // its values are also the root's

	scope      string // the path of the nearest nested object, itself included
	definition object
}

type verbatimField struct {
	field  *segment.Field
	isText bool
}

// findShortcut sets verbatim, once the fields have their IDs.
func (n *node) findShortcut() {
	if n.copyTo != nil || n.clash != nil {
		return
	}
	var fields []verbatimField
	longest := math.MaxInt32 - 1
	for _, f := range append([]*node{n}, n.multiFields...) {
		isText := f.typ.class == textClass
		if !isText && f.typ.class != keywordClass || !f.indexed || f.stored || f.existsTerms != nil ||
			f.normalizer != nil || f != n && f.multiFields != nil {
			return
		}
		if fields = append(fields, verbatimField{f.field, isText}); !isText {
			longest = min(longest, f.ignoreAbove, segment.MaxTermBytes)
		}
		for _, sub := range f.subfields {
			fields = append(fields, verbatimField{sub.field, true})
		}
	}
	n.verbatim, n.verbatimBelow = fields, longest+1
}

func (n *node) isObject() bool { return n.typ.class == objectClass }

// takesObjects reports whether the field's values may be JSON objects.
func (n *node) takesObjects() bool {
	return n.typ.class == geoPointClass || n.typ.class == rangeClass || n.keyed != nil
}

// dynamicMode says what happens to an object's unmapped members.
type dynamicMode uint8

const (
	dynamicTrue dynamicMode = iota
	dynamicFalse
	dynamicStrict
	dynamicTemplatesOnly
	dynamicTemplatesOrSkip
)

func (d dynamicMode) isStrict() bool { return d == dynamicStrict || d == dynamicTemplatesOnly }

// setChildren builds a table that is at most a quarter full, so that most searches take one step.
func (n *node) setChildren(children []*node) {
	size := bits.Len(uint(len(children))) + 2
	n.children, n.shift = make([]*node, 1<<size), uint8(32-size)
	for _, c := range children {
		slot := int(c.hash >> n.shift)
		for n.children[slot] != nil {
			slot = (slot + 1) & (len(n.children) - 1)
		}
		n.children[slot] = c
	}
}

// child returns the member of an object with that name and [jsonscan.Hash], or nil.
func (n *node) child(name string, hash uint32) *node {
	for slot := int(hash >> (n.shift & 31)); ; slot = (slot + 1) & (len(n.children) - 1) {
		if c := n.children[slot]; c == nil || c.hash == hash && c.name == name {
			return c
		}
	}
}

func (n *node) childNamed(name string) *node { return n.child(name, jsonscan.Hash(name)) }
