package segment

import (
	"bytes"
	"maps"
	"math"
	"slices"
	"sort"
)

// MaxDocs is the number of documents that one segment can hold.
const MaxDocs = math.MaxInt32 - 128

// Merge returns the documents of sources, one after another, without those in dropped. That set
// numbers the documents as a merge that dropped none would, and is nil or has room for them all.
// Together the sources hold at most [MaxDocs] documents.
//
// Nothing is copied until it is read. The result is valid as long as the sources and mem are.
func Merge(sources []Source, dropped DocSet, mem *Arena) Source {
	m := &merge{}
	if slices.ContainsFunc(dropped, func(word uint64) bool { return word != 0 }) {
		m.docMap = newDocMap(dropped, mem)
	} else if len(sources) == 1 {
		return sources[0]
	}
	fields := map[int]*Field{}
	for _, src := range sources {
		p := part{Source: src, first: m.oldDocs}
		m.oldDocs += src.Docs()
		p.newFirst = m.keptBelow(p.first)
		p.whole = m.keptBelow(m.oldDocs)-p.newFirst == src.Docs()
		m.parts = append(m.parts, p)
		m.storedSize += src.StoredSize()
		for _, f := range src.Fields() {
			fields[f.ID] = f
		}
	}
	m.fields = slices.Collect(maps.Values(fields))
	sortFields(m.fields)
	return m
}

type merge struct {
	docMap
	parts      []part
	oldDocs    int
	fields     []*Field
	storedSize int64
}

// part is a source, and its place in a merge.
type part struct {
	Source
	first, newFirst int  // the documents before it, and those of them that are kept
	whole           bool // it keeps all of its own
}

func (m *merge) Docs() int         { return m.keptBelow(m.oldDocs) }
func (m *merge) Fields() []*Field  { return m.fields }
func (m *merge) StoredSize() int64 { return m.storedSize }

// leastStep keeps the ranges of a wide merge long, as each starts with a search in every part.
// The longest are only as long as they must be, since their output waits in memory for its turn.
func leastStep(parts int) int { return max(min(256*parts, 64<<10), 32*parts) }

func (m *merge) Sample(f *Field, first, step int) (terms [][]byte) {
	if least := leastStep(len(m.parts)); step < least {
		first, step = first*least/step, least
	}
	// Sources are alike and may each be smaller than a step, so each starts at its own phase.
	for i, p := range m.parts {
		_, phase := math.Modf(float64(i) * math.Phi)
		terms = append(terms, p.Sample(f, first-int(phase*float64(min(first, step))), step)...)
	}
	slices.SortFunc(terms, bytes.Compare)
	return terms
}

func (m *merge) Stored(from, to int, visit func([]StoredValue) error) error {
	doc, end := m.oldDoc(from, m.oldDocs), m.oldDoc(to, m.oldDocs)
	visitKept := func(values []StoredValue) error {
		if doc++; m.dropped.Has(doc - 1) {
			return nil
		}
		return visit(values)
	}
	first := sort.Search(len(m.parts), func(i int) bool { return m.parts[i].first > doc }) - 1
	for i := first; doc < end; i++ {
		p := &m.parts[i]
		if err := p.Stored(doc-p.first, min(end-p.first, p.Docs()), visitKept); err != nil {
			return err
		}
	}
	return nil
}
