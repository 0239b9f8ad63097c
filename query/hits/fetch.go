package hits

import (
	"bytes"
	"cmp"
	"slices"
	"unsafe"

	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/scoring"
	"github.com/shardsmith/shardsmith/query/highlight"
)

// Fetcher reads the content of hits from one shard.
type Fetcher struct {
	*Plan
	shard       *plan.Shard
	record      *record // shared with the fetchers of inner hits
	explainer   plan.Weight
	highlighter *highlight.Highlighter
	named       []plan.Weight
	children    []innerFetcher

	seg      *plan.Segment
	runners  []*scoring.Runner
	scorers  []plan.Scorer // of named
	numbers  []int64
	scripted int // the bytes that script fields have returned
}

// Fetcher returns a fetcher for a shard.
func (p *Plan) Fetcher(shard *plan.Shard) *Fetcher {
	f := &Fetcher{Plan: p, shard: shard}
	if p.options.Explain {
		f.explainer = p.env.Explained(p.main).Weigh(shard, 1, true)
	}
	if p.options.Highlight != nil {
		f.highlighter = p.options.Highlight.Prepare(new(p.env), p.main, shard)
	}
	for _, named := range p.names {
		shard.CheckContext()
		f.named = append(f.named, named.Node.Weigh(shard, 1, p.options.NamedScores))
	}
	return f
}

// FetchBare fills in the content of hits if that takes no shard, and reports whether it has.
func (p *Plan) FetchBare(hits []Hit) bool {
	if !p.options.IsBare() || len(p.docValues)+len(p.names)+len(p.inner) > 0 || p.env.Scope != "" {
		return false
	}
	var shared *Content
	for i := range hits {
		if hits[i].Content == nil {
			if shared == nil {
				shared = new(Content)
			}
			hits[i].Content = shared
		}
		hits[i].Index = p.env.Index
	}
	return true
}

// Fetch fills in the content of hits.
func (f *Fetcher) Fetch(hits []Hit) {
	if len(hits) == 0 {
		return
	}
	if len(f.options.Fields) > 0 && !f.env.Config.Mapping.StoresSource() {
		fault.Refuse(fault.IllegalArgument, "Unable to retrieve the requested [fields] since _source is disabled in the mappings for index [%s]", f.env.Index)
	}
	if f.record == nil {
		f.record = records.Get().(*record)
		defer f.release()
	}
	var contents []Content
	inOrder := make([]*Hit, len(hits)) // as neighbours are stored together
	for i := range hits {
		if inOrder[i] = &hits[i]; hits[i].Content == nil {
			if contents == nil {
				contents = make([]Content, len(hits))
			}
			hits[i].Content = &contents[i]
		}
	}
	slices.SortFunc(inOrder, func(a, b *Hit) int { return cmp.Compare(a.Doc, b.Doc) })
	for _, hit := range inOrder {
		f.shard.CheckContext()
		seg := f.shard.Find(int(hit.Doc))
		seg.Guard(func() { f.fetch(seg, hit) })
		if f.env.Host != nil {
			fault.Check(f.env.Host.Hold(hit.bytes()))
		}
	}
}

// Bytes estimates the memory of a hit that has been fetched, with its inner hits.
func (c *Content) Bytes() int {
	n := c.bytes()
	for _, inner := range c.InnerHits {
		for _, hit := range inner.Page.Hits {
			n += hit.Bytes()
		}
	}
	return n
}

// bytes estimates the memory of a hit, without its inner hits.
func (c *Content) bytes() int {
	n := int(unsafe.Sizeof(*c)) + len(c.ID) + len(c.Routing) + len(c.Source) + explanationBytes(c.Explanation)
	for _, field := range c.Fields {
		n += len(field.Name) + len(field.Values)
	}
	for _, result := range c.Highlight {
		for _, fragment := range result.Fragments {
			n += 2 * len(fragment.Marked) // with its bare text
		}
	}
	return n
}

func explanationBytes(e *Explanation) int {
	if e == nil {
		return 0
	}
	n := int(unsafe.Sizeof(*e)) + len(e.Description)
	for _, detail := range e.Details {
		n += explanationBytes(detail)
	}
	return n
}

func (f *Fetcher) release() {
	f.record.forget()
	records.Put(f.record)
	f.record = nil
}

func (f *Fetcher) open(seg *plan.Segment) {
	f.seg, f.runners, f.scorers = seg, f.runners[:0], f.scorers[:0]
	for _, script := range f.scripts {
		f.runners = append(f.runners, script.Open(seg))
	}
	for _, weight := range f.named {
		f.shard.CheckContext()
		f.scorers = append(f.scorers, weight.Open(seg))
	}
}

func (f *Fetcher) fetch(seg *plan.Segment, hit *Hit) {
	defer seg.Scratch().Release(seg.Scratch().Mark())
	if seg != f.seg {
		f.open(seg)
	}
	d := document{record: f.record, seg: seg, doc: int(hit.Doc) - seg.Base, scope: f.env.Scope}
	hit.Index, hit.Nested = f.env.Index, d.locate(f.env.Config.Mapping)
	if f.source != nil {
		hit.Source = d.sift(f.source)
	}
	if !f.options.omitsStored() || d.scope != "" {
		d.identify(hit.Content)
	}
	if f.options.Version {
		hit.Version = f.metadata(&d, "_version")
		hit.HasVersion = hit.Version != 0 || len(f.column(&d, "_version")) > 0
	}
	if f.options.SeqNoPrimaryTerm {
		hit.SeqNo, hit.PrimaryTerm = f.metadata(&d, "_seq_no"), f.metadata(&d, "_primary_term")
	}
	f.fetchFields(&d, hit.Content)
	if f.highlighter != nil {
		hit.Highlight = f.highlighter.Highlight(d.texts(f.env.Config.Mapping))
	}
	if f.explainer != nil && hit.Explanation == nil {
		hit.Explanation = explain(f.explainer, seg, d.doc)
	}
	f.matchNames(&d, hit.Content)
	if len(f.inner) > 0 {
		f.fetchInner(&d, hit)
	}
}

func (f *Fetcher) metadata(d *document, name string) int64 {
	if values := f.column(d, name); len(values) > 0 {
		return values[0]
	}
	return 0
}

// column returns a document's values in a column, which are valid until the next call.
func (f *Fetcher) column(d *document, name string) []int64 {
	f.numbers = f.numbers[:0]
	if field := d.seg.Field(name); field != nil {
		f.numbers = field.Values().Append(f.numbers, d.doc)
	}
	return f.numbers
}

func (f *Fetcher) fetchFields(d *document, c *Content) {
	for _, field := range f.stored {
		f.shard.CheckContext()
		c.setAmong(0, field.Name, field.appendStored(nil, d))
	}
	for _, field := range f.docValues {
		c.setField(field.Name, f.appendDocValues(c.openField(field.Name), field, d))
	}
	for i, runner := range f.runners {
		field := &f.options.ScriptFields[i]
		if c.fieldIndex(field.Name) >= 0 {
			continue
		}
		var array []byte
		err := fault.Try(func() { array = runner.AppendField(nil, d.doc) })
		if _, isRequests := err.(*fault.Error); !isRequests || !field.IgnoreFailure { //nolint:errorlint // Damage is never ignored.
			fault.Check(err)
		}
		if f.scripted += len(array); f.scripted > scoring.MaxBatchBytes {
			fault.Refuse(fault.Script, "the [script_fields] return more than %d MiB for the hits of one shard", scoring.MaxBatchBytes>>20)
		}
		if len(array) > len("[]") {
			c.setField(field.Name, array[:len(array)-1])
		}
	}
	others := len(c.Fields) // f.fields has no name twice
	for _, at := range f.likelyFields(d) {
		field := f.fields[at]
		f.shard.CheckContext()
		switch {
		case slices.Contains(c.Ignored, field.Path):
		case field.Type == "token_count" && field.DocValues:
			c.setAmong(others, field.Name, f.appendDocValues(nil, field, d))
		case field.Type != "token_count":
			c.setAmong(others, field.Name, field.appendSourced(nil, d, f.env.Config.Mapping))
		}
	}
}

// likelyFields returns, in order, the places of those f.fields that a document may have values for.
func (f *Fetcher) likelyFields(d *document) []int {
	if f.fieldsUnder == nil || d.scope != "" {
		return f.allFields
	}
	tape, object := d.object()
	if tape == nil || tape.Next(object)-object > len(f.fields)/4 {
		return f.allFields
	}
	places := slices.Clone(f.fieldsUnder[""])
	for member := object + 1; member < tape.Next(object); member = tape.Next(member) {
		top, _, _ := bytes.Cut(tape.Key(member), []byte("."))
		places = append(places, f.fieldsUnder[string(top)]...)
	}
	slices.Sort(places)
	return slices.Compact(places)
}

func (f *Fetcher) matchNames(d *document, c *Content) {
	for i, scorer := range f.scorers {
		if scorer == nil {
			continue
		}
		f.shard.CheckContext()
		if only := d.seg.Only(d.doc); !f.options.NamedScores {
			if scorer.Match(only).N > 0 {
				c.MatchedQueries = append(c.MatchedQueries, MatchedQuery{f.names[i].Name, NoScore})
			}
		} else if scores := scorer.Score(only, 0).Scores; len(scores) > 0 {
			c.MatchedQueries = append(c.MatchedQueries, MatchedQuery{f.names[i].Name, scores[0]})
		}
	}
}
