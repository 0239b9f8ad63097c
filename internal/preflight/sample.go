package preflight

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/jsonscan"
	"github.com/shardsmith/shardsmith/segment"
)

const (
	// A sample looks at so many documents, or at so many bytes of them.
	maxDocuments, maxDocumentBytes = 20_000, 8 << 20
	// Of those it keeps for each analyzer so many bytes of values, and then of the further words that it meets.
	maxValueBytes, maxWordBytes = 32 << 10, 64 << 10
	// maxFileBytes is the room for words if the analyzer reads a file, and also that for the entries of each file.
	maxFileBytes = 1 << 20
	maxTextBytes = 2 << 10
	// maxGrowths limits the documents for which the mapping gains fields.
	maxGrowths = 200
)

// ownTexts are tried on each analyzer, whatever the documents hold.
var ownTexts = []string{
	"The 2 QUICK Brown-Foxes weren't jumping over John's WiFi_router, at 3.5 km/h.",
	"<b>Größere</b> Häuser &amp; l'été à İstanbul; Привет, МИР! Καλημέρα 東京タワー 한국어",
	"mail@example.com https://example.com/a/b?c=1",
}

// Sample collects texts from documents, for each analyzer that indexes them. It serves one goroutine.
type Sample struct {
	config  *mapping.Config
	mapping *mapping.Mapping // with the fields that the documents have added
	parser  *mapping.Parser
	tape    jsonscan.Tape
	probes  map[string]*probe
	byPath  map[string][]*probe // of the values at a path in a document
	path    []byte

	documents, bytes, growths int
}

// NewSample returns an empty sample for an index.
func NewSample(config *mapping.Config) *Sample {
	s := &Sample{config: config, probes: map[string]*probe{}}
	s.use(config.Mapping)
	return s
}

func (s *Sample) use(m *mapping.Mapping) {
	s.mapping, s.parser, s.byPath = m, m.NewParser(), map[string][]*probe{}
	for _, f := range m.Fields("*") {
		p := s.probeOf(f)
		if p == nil {
			continue
		}
		for f.Parent != "" {
			f = m.Field(f.Parent)
		}
		for _, path := range append([]string{f.Path}, f.CopiedFrom...) {
			s.byPath[path] = append(s.byPath[path], p)
		}
	}
}

// probeOf returns nil for a field whose values are not analysed.
func (s *Sample) probeOf(f *mapping.Field) *probe {
	p := &probe{kind: "analyzer", name: cmp.Or(f.Parameter("analyzer"), "default"), valueRoom: maxValueBytes, wordRoom: maxWordBytes}
	var shape string // of a subfield
	switch {
	case f.Subfield:
		p.kind, p.name, p.analyzer, shape = "field", f.Path, f.Analyzer, shapeOf(f, s.mapping.Field(f.Parent))
	case f.Normalizer != nil:
		p.kind, p.name, p.analyzer = "normalizer", f.Parameter("normalizer"), f.Normalizer.Analyzer()
	case f.Analyzer != nil && f.Indexed || f.Analyzer == nil && f.Parameter("analyzer") != "":
		p.analyzer, _ = s.mapping.Analyzers().Analyzer(p.name) // which the mapping has found
	default:
		return nil
	}
	key := cmp.Or(shape, p.String())
	if known := s.probes[key]; known != nil {
		p = known
	} else if s.probes[key], p.words = p, map[string]bool{}; !f.Subfield {
		if p.spellOut(s.config); p.files != nil {
			p.wordRoom = maxFileBytes
		}
	}
	p.offsets = p.offsets || f.Segment != nil && f.Segment.Offsets
	return p
}

// shapeOf is the same for the subfields that make the same tokens, so that one of them stands for all.
func shapeOf(sub, parent *mapping.Field) string {
	shape := fmt.Sprintf("subfield %s of %s by %q", strings.TrimPrefix(sub.Path, parent.Path), parent.Type, parent.Parameter("analyzer"))
	if p := parent.Prefixes; p != nil && p.Path == sub.Path {
		shape += fmt.Sprint(p.Shortest, p.Longest, len(parent.Shingles))
	}
	return shape
}

// Filled returns the share of its documents that the sample has seen.
func (s *Sample) Filled() float64 {
	return max(float64(s.documents)/maxDocuments, float64(s.bytes)/maxDocumentBytes)
}

// Add looks at a document. It passes over a bad one, which is for the build to report.
func (s *Sample) Add(source []byte) {
	s.documents, s.bytes = s.documents+1, s.bytes+len(source)
	if s.growths < maxGrowths {
		s.grow(source)
	}
	if len(s.byPath) > 0 && s.tape.Scan(source) == nil {
		s.path = s.path[:0]
		s.walk(jsonscan.Root)
	}
}

func (s *Sample) grow(source []byte) {
	if s.parser.Scan(source) != nil {
		return
	}
	for _, metadata := range []string{"_id", "_index", "_routing", "_version", "_type", "_mapping"} {
		_, _, _ = s.parser.Take(metadata)
	}
	if s.parser.Covered() {
		return
	}
	meta := mapping.Meta{ID: []byte("-"), Routing: []byte("-"), Version: 1, PrimaryTerm: 1}
	if grown, err := s.parser.ParseAlone(meta, nil, new(segment.Document)); grown != nil || err != nil {
		if s.growths++; grown != nil {
			s.use(grown)
		}
	}
}

func (s *Sample) walk(value int) {
	t, parent := &s.tape, len(s.path)
	kind := t.Kind(value)
	if !kind.IsContainer() {
		for _, p := range s.byPath[string(s.path)] {
			if kind != jsonscan.Null {
				p.offer(t.Text(value), s.path)
			}
		}
		return
	}
	for member, end := value+1, t.Next(value); member < end; member = t.Next(member) {
		if s.path = s.path[:parent]; kind == jsonscan.Object && parent > 0 {
			s.path = append(s.path, '.')
		}
		if kind == jsonscan.Object {
			s.path = append(s.path, t.Key(member)...)
		}
		s.walk(member)
	}
}

// offer keeps the start of a value that has a new word, while there is room for values, and else its new words.
func (p *probe) offer(value, path []byte) {
	keep := func(content []byte, room *int) {
		p.texts = append(p.texts, text{string(content), fmt.Sprintf("the field %q", path)})
		*room -= len(content)
		for word := range bytes.FieldsSeq(content) {
			p.words[string(word)] = true
		}
	}
	for word := range bytes.FieldsSeq(value) {
		if p.wordRoom <= 0 {
			return
		}
		if word = cut(word, maxTextBytes); !p.words[string(word)] && p.valueRoom > 0 && value != nil {
			keep(cut(value, maxTextBytes), &p.valueRoom)
			value = nil
		}
		if !p.words[string(word)] {
			keep(word, &p.wordRoom)
		}
	}
}

// cut returns at most n bytes, and whole characters.
func cut[T string | []byte](s T, n int) T {
	for n > 0 && n < len(s) && !utf8.RuneStart(s[n]) {
		n--
	}
	return s[:min(n, len(s))]
}

// finish adds our own texts and the entries of files, and returns the probes in order.
func (s *Sample) finish(note func(string)) (probes []*probe) {
	for _, key := range slices.Sorted(maps.Keys(s.probes)) {
		p := s.probes[key]
		for _, name := range p.files {
			content := s.config.Basis.Files[name]
			step := len(content)/maxFileBytes + 1
			if p.addEntries(name, string(content), step); step > 1 {
				note(fmt.Sprintf("The preflight tries one line in %d of the large file %q on the %s.", step, name, p))
			}
		}
		for _, content := range ownTexts {
			p.texts = append(p.texts, text{content, "the preflight's own texts"})
		}
		probes = append(probes, p)
	}
	return probes
}

// addEntries adds the words and phrases in every so many lines of a file, so that a rule which the server's copy lacks shows.
func (p *probe) addEntries(name, content string, step int) {
	origin, number := fmt.Sprintf("the file %q", name), 0
	for line := range strings.Lines(content) {
		if number++; number%step != 0 {
			continue
		}
		for _, entry := range splitTrimmed(strings.ReplaceAll(line, "=>", ","), ",") {
			if entry = cut(entry, maxTextBytes); !p.words[entry] {
				p.texts, p.words[entry] = append(p.texts, text{entry, origin}), true
			}
		}
	}
}
