package mapping_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/segment"
)

// failer is what testing and rapid have in common.
type failer interface {
	Helper()
	Fatal(args ...any)
}

func mustConfig(t failer, body string, dialect mapping.Dialect) *mapping.Config {
	t.Helper()
	config, err := mapping.ParseConfig([]byte(body), mapping.Options{Dialect: dialect})
	if err != nil {
		t.Fatal(err)
	}
	return config
}

func mustMapping(t failer, mappings string) *mapping.Mapping {
	t.Helper()
	return mustConfig(t, `{"mappings":`+mappings+`}`, mapping.OpenSearch).Mapping
}

func toJSON(t failer, v any) string {
	t.Helper()
	text, err := json.Marshal(v)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func placeOf(i int) mapping.Place {
	return mapping.Place{Ordinal: int64(i), Input: "in", Line: int64(i + 1)}
}

// parse maps a document whose id and sequence number are i.
func parse(p *mapping.Parser, i int, source string, doc *segment.Document) (complete bool, err error) {
	if err := p.Scan([]byte(source)); err != nil {
		return false, err
	}
	return p.Parse(mapping.Meta{ID: []byte(strconv.Itoa(i)), Version: 1, SeqNo: int64(i), PrimaryTerm: 1}, doc)
}

// built is the outcome of both passes over some documents.
type built struct {
	mapping *mapping.Mapping
	source  segment.Source
	errs    []error // by document
}

func build(t failer, base *mapping.Mapping, docs []string) built {
	t.Helper()
	var doc segment.Document
	b := built{errs: make([]error, len(docs))}
	p, inference := base.NewParser(), base.NewInference()
	for i, source := range docs {
		if _, b.errs[i] = parse(p, i, source, &doc); b.errs[i] == nil {
			inference.Observe(p, placeOf(i))
		}
	}
	var err error
	if b.mapping, err = inference.Mapping(); err != nil {
		t.Fatal(err)
	}
	var batch segment.Batch
	p = b.mapping.NewParser()
	for i, source := range docs {
		if b.errs[i] != nil {
			continue
		}
		var complete bool
		if complete, b.errs[i] = parse(p, i, source, &doc); complete {
			batch = batch.Append(&doc, nil)
		} else if b.errs[i] == nil {
			t.Fatal("the settled mapping lacks a field of ", source)
		}
	}
	var builder segment.Builder
	builder.Reset(b.mapping.Schema())
	if refused := builder.Add(batch, nil); len(refused) > 0 {
		t.Fatal(refused[0].Err)
	}
	b.source = builder.Seal(nil)
	return b
}

// facts describes each document of a segment, less the metadata that all have: "field:term" for
// postings, "field=value" for a column and "field#value" for what is stored.
func (b built) facts(t *testing.T) []string {
	t.Helper()
	docs := make([][]string, b.source.Docs())
	add := func(doc int, f *segment.Field, sign string, value any) {
		if f.ID > mapping.FieldPrimaryTerm {
			docs[doc] = append(docs[doc], fmt.Sprint(f.Name, sign, value))
		}
	}
	quote := func(b []byte) string { return strings.Trim(strconv.Quote(string(b)), `"`) }
	for _, f := range b.source.Fields() {
		for terms := b.source.Terms(f, nil, nil); terms.Next(); {
			var postings segment.Postings
			for terms.Read(&postings) {
			}
			for _, doc := range postings.Docs {
				add(int(doc), f, ":", quote(terms.Term()))
			}
		}
		column, err := b.source.Column(f, nil)
		if err != nil {
			t.Fatal(err)
		}
		for i, v := range column.Values {
			if column.Terms.Len() > 0 {
				add(int(column.Doc(i)), f, "=", quote(column.Terms.Term(int(v))))
			} else {
				add(int(column.Doc(i)), f, "=", v)
			}
		}
	}
	doc := 0
	err := b.source.Stored(0, len(docs), func(values []segment.StoredValue) error {
		for _, v := range values {
			if f := b.mapping.Schema()[v.Field].Field; v.Kind <= segment.StoredString {
				add(doc, f, "#", quote(v.Bytes))
			} else {
				add(doc, f, "#", v.Bits)
			}
		}
		doc++
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	out := make([]string, len(docs))
	for i, facts := range docs {
		out[i] = strings.Join(slices.Compact(facts), " ")
	}
	return out
}
