package load

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/cluster"
	"github.com/shardsmith/shardsmith/segment"
	"github.com/shardsmith/shardsmith/snapshot"
)

// fields follows the mapping of one index. A cluster would type each new field by whichever value reaches it first,
// and then cut 10.99 to 10, so the load adds those fields itself, with the types of a build.
type fields struct {
	index string
	// The mapping was before when the load began, and is now current.
	before, current *mapping.Mapping
	parser          *mapping.Parser
	doc             segment.Document
	// inference is nil once new fields are left to the cluster.
	inference *mapping.Inference
	noted     map[string]bool // the fields that are known to drop fractions
}

// ReadMapping returns the mapping of a create-index body or of a cluster's description of an index, or nil if we cannot read it.
func ReadMapping(body []byte, dialect mapping.Dialect) *mapping.Mapping {
	noWords := func(string) ([]byte, error) { return nil, nil } // no field's type depends on the server's files
	config, err := mapping.ParseConfig(body, mapping.Options{Dialect: dialect, Node: true, Basis: mapping.Basis{PassThrough: true}, ReadFile: noWords})
	if err != nil {
		return nil
	}
	return config.Mapping
}

// fieldsOf returns those of the index that takes the writes to a name, or nil if they are not known.
func (l *loader) fieldsOf(ctx context.Context, name string, indices map[string]cluster.Index) *fields {
	for index, x := range indices {
		var alias mapping.Alias
		if len(indices) > 1 && (json.Unmarshal(x.Aliases[name], &alias) != nil || !alias.Writes()) {
			continue
		}
		dialect := mapping.OpenSearch
		if info, _ := l.client.Info(ctx); info.Product == "elasticsearch" && !info.Shardsmith { // a user may not be allowed to ask
			dialect = mapping.Elasticsearch
		}
		if f := (&fields{index: index, noted: map[string]bool{}}); f.adopt(x, dialect) {
			f.before = f.current
			return f
		}
	}
	return nil
}

func (f *fields) adopt(x cluster.Index, dialect mapping.Dialect) bool {
	body, _ := json.Marshal(x) // which has just been decoded
	m := ReadMapping(body, dialect)
	if m != nil {
		f.current, f.parser, f.inference = m, m.NewParser(), m.NewInference()
	}
	return m != nil
}

// scan takes a record, and reports whether there is anything to ask about it.
func (f *fields) scan(id *snapshot.Identity) bool { return f != nil && f.parser.Scan(id.Source) == nil }

// lackSome reports whether the scanned record may have fields that the load has to add.
func (f *fields) lackSome(id *snapshot.Identity) bool {
	if f.inference == nil || f.parser.Covered() {
		return false
	}
	complete, err := f.parser.Parse(mapping.Meta{ID: id.ID, Routing: id.RoutingKey, Version: 1}, &f.doc)
	return !complete && err == nil
}

// checkFractions refuses the scanned record if it loses a fraction to a type that the load has chosen. Other such fields get a note.
func (f *fields) checkFractions(at snapshot.Place, note func(string)) error {
	switch path, text := f.parser.Truncated(); {
	case path == "" || f.noted[path]:
	case f.before.Kind(path) == mapping.Unmapped:
		return fmt.Errorf("field %q: %.40s would lose its fraction, as earlier records have made this a field of integers: load into a new index whose config maps it", path, text)
	default:
		f.noted[path] = true
		note(fmt.Sprintf("%v: field %q of %s holds integers, so searches and aggregations see %.40s and its like without their fractions", at, path, f.index, text))
	}
	return nil
}

// addFields has the cluster map what has been observed. If it does not, all new fields are left to it from then on.
func (l *loader) addFields(ctx context.Context, f *fields, seenAll bool) error {
	if !seenAll {
		f.inference.Widen()
	}
	added, refusal := f.inference.Additions()
	if added == nil && refusal == nil {
		return nil
	} else if refusal == nil {
		refusal = l.client.Do(ctx, http.MethodPut, cluster.Path(f.index, "_mapping"), added, nil)
		if refusal != nil && !cluster.HasStatus(refusal, http.StatusBadRequest, http.StatusForbidden) {
			return refusal
		}
	}
	indices, err := l.client.Indices(ctx, f.index)
	if err != nil {
		return err
	}
	if refusal != nil {
		l.Note(fmt.Sprintf("The cluster will type each new field of %s by the first value that it gets, as the load cannot add them: %v", f.index, refusal))
	}
	if !f.adopt(indices[f.index], f.current.Dialect()) || refusal != nil {
		f.inference = nil
	}
	return nil
}
