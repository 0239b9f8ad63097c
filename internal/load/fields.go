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
	// name leads to the index. It may be an alias, as a user may have rights on no more than that.
	name string
	// The mapping was before when the load began, and is now current.
	before, current *mapping.Mapping
	parser          *mapping.Parser // of the scanned record
	doc             segment.Document
	// inference is nil once new fields are left to the cluster.
	inference *mapping.Inference
	observed  bool
	// typedByValues says, of each field that has had an inexact number, whether other values have given it its type.
	typedByValues map[string]bool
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

// writeIndex returns the one among the indices of a name that takes its writes, or "".
func writeIndex(name string, indices map[string]cluster.Index) string {
	for index, x := range indices {
		var alias mapping.Alias
		if len(indices) == 1 || json.Unmarshal(x.Aliases[name], &alias) == nil && alias.Writes() {
			return index
		}
	}
	return ""
}

// fieldsOf returns those of a name's write index, or nil if they are not known.
func (l *loader) fieldsOf(ctx context.Context, name string, indices map[string]cluster.Index) *fields {
	index := writeIndex(name, indices)
	if index == "" || l.fields[index] != nil {
		return l.fields[index]
	}
	if l.dialect == nil {
		info, _ := l.client.Info(ctx) // a user may not be allowed to ask
		if l.dialect = new(mapping.OpenSearch); info.Product == "elasticsearch" && !info.Shardsmith {
			*l.dialect = mapping.Elasticsearch
		}
	}
	if f := (&fields{name: name, typedByValues: map[string]bool{}}); f.adopt(indices, *l.dialect) {
		f.before, l.fields[index] = f.current, f
	}
	return l.fields[index]
}

func (f *fields) adopt(indices map[string]cluster.Index, dialect mapping.Dialect) bool {
	x, found := indices[writeIndex(f.name, indices)]
	body, _ := json.Marshal(x) // which has just been decoded
	m := ReadMapping(body, dialect)
	if !found || m == nil {
		return false
	}
	f.current, f.inference = m, m.NewInference()
	return true
}

// take turns to the record that has just been identified, and reports whether there is anything to ask about it.
func (f *fields) take(from *snapshot.Identifier) bool {
	if f != nil {
		f.parser = from.Parser(f.current)
	}
	return f != nil
}

func metaOf(id *snapshot.Identity) mapping.Meta {
	return mapping.Meta{ID: id.ID, Routing: id.RoutingKey, Version: 1}
}

// lackSome reports whether the scanned record may have fields that the load has to add.
func (f *fields) lackSome(id *snapshot.Identity) bool {
	if f.inference == nil || f.parser.Covered() {
		return false
	}
	complete, err := f.parser.Parse(metaOf(id), &f.doc)
	return !complete && err == nil
}

// checkNumbers refuses the scanned record if a number does not fit the type that other records have given its field.
// Where that type is the user's, there is a note.
func (f *fields) checkNumbers(id *snapshot.Identity, at snapshot.Place, note func(string)) error {
	for path, text := range f.parser.Inexact() {
		if _, known := f.typedByValues[path]; !known {
			if f.typedByValues[path] = f.wouldSuit(id, path, text); !f.typedByValues[path] {
				note(fmt.Sprintf("%v: the type of field %q in %s does not hold %.40s, so searches and aggregations see it and its like rounded", at, path, f.name, text))
			}
		}
		if f.typedByValues[path] {
			return fmt.Errorf("field %q: the type that other records have given it does not hold %.40s: load into a new index whose config maps it", path, text)
		}
	}
	return nil
}

// wouldSuit reports whether a value would have got a field that holds it, had it been the only one.
func (f *fields) wouldSuit(id *snapshot.Identity, path string, number []byte) bool {
	source, err := json.Marshal(map[string]json.RawMessage{path: number})
	p, inference := f.before.NewParser(), f.before.NewInference()
	if err != nil || p.Scan(source) != nil {
		return f.before.Kind(path) == mapping.Unmapped
	}
	if _, err := p.Parse(metaOf(id), new(segment.Document)); err == nil {
		inference.Observe(p, mapping.Place{})
	}
	if m, err := inference.Mapping(); err == nil {
		p = m.NewParser()
	}
	_ = p.Scan(source) // as before
	for range p.Inexact() {
		return false
	}
	return true
}

// addFields has the cluster map what has been observed. If it does not, all new fields are left to it from then on.
func (l *loader) addFields(ctx context.Context, f *fields, seenAll bool) error {
	if f.observed = false; !seenAll {
		f.inference.Widen()
	}
	added, refusal := f.inference.Additions()
	if added == nil && refusal == nil {
		return nil
	}
	var indices map[string]cluster.Index
	err := l.sender.Persist(ctx, func() (err error) {
		if added != nil {
			refusal = l.client.Do(ctx, http.MethodPut, cluster.Path(f.name, "_mapping")+"?write_index_only=true", added, nil)
			if !cluster.HasStatus(refusal, http.StatusBadRequest, http.StatusForbidden) && refusal != nil {
				return refusal
			}
		}
		indices, err = l.client.Indices(ctx, f.name)
		return err
	})
	if err != nil && !cluster.HasStatus(err, http.StatusForbidden) {
		return err
	}
	if refusal != nil {
		l.Note(fmt.Sprintf("The cluster will type each new field of %s by the first value that it gets, as the load cannot add them: %v", f.name, refusal))
	}
	if !f.adopt(indices, f.current.Dialect()) || refusal != nil {
		f.inference = nil
	}
	return nil
}
