package input

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// maxTypeDepth is how deep tuples, bags and maps may lie in each other.
const maxTypeDepth = 20

// cellType is what a column list says of a column, or of a part of one.
type cellType struct {
	Name   string      `json:"name,omitempty"`
	Type   string      `json:"type,omitempty"`   // as it was written, in lower case; empty if the cells decide
	Fields []*cellType `json:"fields,omitempty"` // of a tuple, or of a bag's tuples, or a map's value

	kind cellKind
	bits int // of an integer
}

type cellKind uint8

const (
	textCell cellKind = iota
	integerCell
	decimalCell
	booleanCell
	dateCell
	tupleCell
	bagCell
	mapCell
)

// cellTypes has Pig's types, and then those of fields.
var cellTypes = map[string]cellType{
	"": {}, "chararray": {}, "bytearray": {}, "boolean": {kind: booleanCell}, "datetime": {kind: dateCell},
	"int": {kind: integerCell, bits: 32}, "long": {kind: integerCell, bits: 64}, "biginteger": {kind: integerCell},
	"float": {kind: decimalCell}, "double": {kind: decimalCell}, "bigdecimal": {kind: decimalCell},
	"tuple": {kind: tupleCell}, "bag": {kind: bagCell}, "map": {kind: mapCell},

	"string": {}, "keyword": {}, "text": {}, "ip": {}, "binary": {}, "geo_point": {}, "date": {kind: dateCell}, "date_nanos": {kind: dateCell},
	"byte": {kind: integerCell, bits: 8}, "short": {kind: integerCell, bits: 16}, "integer": {kind: integerCell, bits: 32},
	"unsigned_long": {kind: integerCell}, "half_float": {kind: decimalCell}, "scaled_float": {kind: decimalCell},
}

// resolveTypes looks up the types of fields, and checks their names.
func resolveTypes(fields []*cellType, needNames bool, depth int) error {
	if depth > maxTypeDepth || len(fields) > maxColumns {
		return fmt.Errorf("the limits are %d columns and %d levels", maxColumns, maxTypeDepth)
	}
	named := map[string]bool{}
	for i, f := range fields {
		if f == nil || f.Name == "" && (needNames || fields[0].Name != "") || f.Name != "" && fields[0].Name == "" {
			return fmt.Errorf("field %d has no name, or is the first to have one", i+1)
		}
		known, ok := cellTypes[f.Type]
		switch {
		case !ok:
			return fmt.Errorf("the type %q is unknown: use Pig's, such as chararray, int, long, double, boolean and datetime, or a field's, such as keyword and date", f.Type)
		case named[f.Name] && f.Name != "":
			return fmt.Errorf("two fields are named %q", f.Name)
		}
		f.kind, f.bits, named[f.Name] = known.kind, known.bits, true
		if err := resolveTypes(f.Fields, false, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// parseColumns reads a schema as Pig Latin has it after AS, or as DESCRIBE prints it.
func parseColumns(text string) ([]*cellType, error) {
	p := schemaParser{rest: text}
	var closer string
	if p.skip("(") {
		closer = ")"
	} else if p.skip("{") {
		closer = "}"
	}
	fields := p.fields(closer, 0)
	switch {
	case p.failed || strings.TrimSpace(p.rest) != "":
		return nil, fmt.Errorf("expected NAME:TYPE,... but found %.20q after %d characters", p.rest, len(text)-len(p.rest))
	case len(fields) == 0:
		return nil, errors.New("there are no columns")
	}
	return fields, resolveTypes(fields, true, 0)
}

type schemaParser struct {
	rest   string
	failed bool
}

func (p *schemaParser) skip(token string) (found bool) {
	if !p.failed {
		p.rest, found = strings.CutPrefix(strings.TrimSpace(p.rest), token)
	}
	return found
}

// word passes a name or a type. A name may hold the :: that a join gives it.
func (p *schemaParser) word() (word string) {
	for {
		end := strings.IndexAny(p.rest+",", ",:(){}[]")
		word, p.rest = word+p.rest[:end], p.rest[end:]
		if !strings.HasPrefix(p.rest, "::") {
			return strings.TrimSpace(word)
		}
		word, p.rest = word+"::", p.rest[2:]
	}
}

// fields passes a list and its closing bracket, if it has one.
func (p *schemaParser) fields(closer string, depth int) (fields []*cellType) {
	if p.failed = p.failed || depth > 2*maxTypeDepth; p.failed || closer != "" && p.skip(closer) {
		return nil
	}
	for more := true; more; more = p.skip(",") {
		fields = append(fields, p.field(depth))
	}
	p.failed = !p.skip(closer)
	return fields
}

var containers = []struct{ name, opener, closer string }{{"tuple", "(", ")"}, {"bag", "{", "}"}, {"map", "[", "]"}}

func (p *schemaParser) field(depth int) *cellType {
	f := &cellType{Name: p.word()}
	if _, isType := cellTypes[strings.ToLower(f.Name)]; p.skip(":") {
		f.Type = strings.ToLower(p.word())
	} else if isType && depth > 0 {
		f.Name, f.Type = "", strings.ToLower(f.Name)
	}
	for _, c := range containers {
		if (f.Type == "" || f.Type == c.name) && p.skip(c.opener) {
			f.Type, f.Fields = c.name, p.fields(c.closer, depth+1)
			break
		}
	}
	f.unwrapBag()
	return f
}

// unwrapBag gives a bag the fields of its tuple.
func (f *cellType) unwrapBag() {
	if f.Type == "bag" && len(f.Fields) == 1 && f.Fields[0].Type == "tuple" {
		f.Fields = f.Fields[0].Fields
	}
}

func hasUntyped(fields []*cellType) bool {
	return slices.ContainsFunc(fields, func(f *cellType) bool { return f.Type == "" })
}
