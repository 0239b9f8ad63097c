package plan

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/shardsmith/shardsmith/internal/java"
	"github.com/shardsmith/shardsmith/internal/postings"
	"github.com/shardsmith/shardsmith/internal/window"
)

// Phrase matches the documents in which terms stand at given distances, and scores them with BM25.
// The field has positions.
type Phrase struct {
	Field string
	// Words has at least two members, in order of position.
	Words []Word
	// Slop is how many moves may bring the words into place.
	Slop int
	// Repeats says that the field may have a term twice at one position. Then each of the first word's counts.
	Repeats bool
	// LastField, unless empty, is another field with the same positions, in which the last word is sought. There is then no slop.
	LastField string
}

// Word is a place in a phrase, and the terms that may stand there.
type Word struct {
	Position int
	Terms    [][]byte
}

func (p *Phrase) String() string {
	var words []string
	for _, word := range p.Words {
		text := string(bytes.Join(word.Terms, []byte(" ")))
		if len(word.Terms) > 1 {
			text = "(" + text + ")"
		}
		for len(words) < min(word.Position, 1024) {
			words = append(words, "?")
		}
		words = append(words, text)
	}
	text := p.Field + `:"` + strings.Join(words, " ") + `"`
	if p.LastField != "" {
		text += " ending in " + p.LastField
	}
	if p.Slop > 0 {
		text += "~" + strconv.Itoa(p.Slop)
	}
	return text
}

// Weigh implements [Node].
func (p *Phrase) Weigh(shard *Shard, boost float32, scored bool) Weight {
	w := shard.phraseWeights.one()
	w.node, w.field, w.boost, w.scored = p, shard.field(p.Field), boost, scored
	w.terms = shard.phraseTerms.take(len(p.Words))[:0]
	rarity := 0.0
	for i, word := range p.Words {
		before, field := len(w.terms), w.field
		if p.isApart(i) {
			field = shard.field(p.LastField)
		}
		for _, term := range word.Terms {
			if lists, docs := shard.find(field, term); docs > 0 {
				t := phraseTerm{i, lists, docs, p.isRepeat(i, term)}
				if w.terms = append(w.terms, t); !t.repeat {
					rarity += float64(w.field.rarity(docs))
				}
			}
		}
		if len(w.terms) == before {
			return nothing{}
		}
	}
	w.rarity = float32(rarity)
	return w
}

// isApart reports whether a word is sought in LastField.
func (p *Phrase) isApart(word int) bool { return p.LastField != "" && word == len(p.Words)-1 }

// isRepeat reports whether a word's term adds no rarity. With a LastField, the server counts each term once.
func (p *Phrase) isRepeat(word int, term []byte) bool {
	return p.LastField != "" && !p.isApart(word) && slices.ContainsFunc(p.Words[:word], func(earlier Word) bool {
		return slices.ContainsFunc(earlier.Terms, func(other []byte) bool { return bytes.Equal(other, term) })
	})
}

type phraseWeight struct {
	node  *Phrase
	terms []phraseTerm
	phraseScoring
}

type phraseTerm struct {
	word   int
	lists  []postings.List
	docs   int
	repeat bool
}

func (w *phraseWeight) Open(seg *Segment) Scorer {
	words := seg.Shard.phraseWords.take(len(w.node.Words))
	terms, n := seg.Shard.termScorers.take(len(w.terms)), 0
	for _, t := range w.terms {
		if list := &t.lists[seg.Index]; list.Docs > 0 {
			terms[n].mem = seg.Scratch()
			seg.Shard.start(&terms[n].cursor, list)
			n++
			word := &words[t.word]
			word.terms, word.cost = terms[n-1-len(word.terms):n], word.cost+list.Docs
		}
	}
	for i := range words {
		if words[i].index, words[i].position = i, w.node.Words[i].Position; words[i].cost == 0 {
			return nil
		}
	}
	slices.SortStableFunc(words, func(a, b phraseWord) int { return cmp.Compare(a.cost, b.cost) })
	p := seg.Shard.phraseScorers.one()
	p.words, p.seg, p.mem = words, seg, seg.Scratch()
	if w.node.Slop > 0 || w.node.Repeats || n > len(words) || w.node.LastField != "" {
		p.loose = newLoosePhrase(w.node)
	}
	if w.scored {
		p.bm25 = w.field.bm25(seg, w.boost, w.rarity)
	}
	return p
}

func (w *phraseWeight) Explain(seg *Segment, doc int) *Explanation {
	p, ok := w.Open(seg).(*phraseScorer)
	if !ok {
		return nil
	}
	found := p.find(seg.Only(doc), 0, true)
	if len(found.Docs) == 0 {
		return nil
	}
	var docs []int
	for _, t := range w.terms {
		if !t.repeat {
			docs = append(docs, t.docs)
		}
	}
	return w.explain(w.node, seg, doc, found.Scores[0], docs)
}

// phraseScoring is how the occurrences of a phrase make a score.
type phraseScoring struct {
	field         *field
	boost, rarity float32
	scored        bool
}

// explain is given how often the document has the phrase, and how many documents have each term that counts.
func (s *phraseScoring) explain(node Node, seg *Segment, doc int, times float32, docs []int) *Explanation {
	freq := Explain(times, "phraseFreq="+java.Float(times))
	if !s.scored {
		return explainUnscored(node, doc, 1, freq)
	}
	rarity := Explain(s.rarity, "idf, sum of:")
	for _, n := range docs {
		rarity.Details = append(rarity.Details, s.field.explainRarity(n))
	}
	if len(docs) == 1 {
		rarity = rarity.Details[0]
	}
	return s.field.explain(node, seg, doc, s.boost, rarity, freq)
}

// phraseWord is a [Word] in one segment.
type phraseWord struct {
	index, position, cost int
	terms                 []termScorer
}

type phraseScorer struct {
	words []phraseWord // by ascending cost
	lead  int          // the word whose occurrences the others have to follow
	loose *loosePhrase // nil unless there is slop or a choice of terms
	bm25
	seg *Segment
	mem *window.Scratch
}

func (p *phraseScorer) Cost() int { return p.words[0].cost }

func (p *phraseScorer) Next(w int) int {
	for _, word := range p.words {
		next := window.None
		for i := range word.terms {
			next = min(next, word.terms[i].Next(w))
		}
		if next > w {
			return next
		}
	}
	return w
}

func (p *phraseScorer) Narrow(in window.Set) window.Set { return p.narrow(in, p.words) }

func (p *phraseScorer) narrow(in window.Set, words []phraseWord) window.Set {
	set := widen(in)
	for i := 0; i < len(words) && set.N > 0; i++ {
		if terms := words[i].terms; len(terms) == 1 {
			set = terms[0].Match(set)
		} else {
			set = p.mem.Union(in.Span, len(terms), func(i int) window.Set { return terms[i].Match(set) })
		}
	}
	return restore(set, in, p.mem)
}

func (p *phraseScorer) Match(in window.Set) window.Set { return in.OfList(p.find(in, 0, false).Docs) }

func (p *phraseScorer) Bound(w int) float32 {
	if p.Next(w) != w {
		return 0
	}
	bound := p.weight
	for i := 0; i < len(p.words) && p.loose == nil; i++ { // the phrase occurs no more often than any of its words
		bound = min(bound, p.bound(p.words[i].terms[0].cursor.Level()))
	}
	return bound
}

func (p *phraseScorer) Score(in window.Set, floor float32) Hits {
	found, lengths := p.find(in, floor, true), p.lengthsIn(in.Span)
	for i, doc := range found.Docs {
		found.Scores[i] *= p.yields[lengths[doc]]
	}
	return p.hits(found.Docs, found.Scores, floor, p.mem)
}

// find returns the matches, with how often each has the phrase in place of its score, if counting.
// It may leave out those that would score below floor.
func (p *phraseScorer) find(in window.Set, floor float32, counting bool) Hits {
	if in.N > fewCandidates || floor == 0 || p.loose != nil {
		in = p.Narrow(in)
	}
	// A word's own frequency bounds the phrase's, and is far cheaper to find.
	for i := 0; i < len(p.words) && floor > 0 && p.loose == nil && in.N > 0; i++ {
		word := &p.words[i].terms[0]
		word.bm25, word.hasFreqs = p.bm25, true
		in = in.OfList(word.Score(in, floor).Docs)
	}
	if in.N == 0 {
		return Hits{}
	}
	docs := p.mem.List(in)
	found := Hits{window.Make[uint16](p.mem, len(docs))[:0], window.Make[float32](p.mem, len(docs))[:0]}
	for mark := p.mem.Mark(); len(docs) > 0; p.mem.Release(mark) {
		batch := docs[:min(len(docs), phraseBatch/len(p.words)+1)]
		if docs = docs[len(batch):]; p.loose == nil {
			found = p.appendExact(found, batch, counting)
		} else {
			found = p.appendLoose(found, in.OfList(batch), counting)
		}
	}
	return found
}

// phraseBatch is how many postings have their positions in memory at once.
const phraseBatch = 2048

// longRun is how many occurrences are tried at a time, when one match is enough.
const longRun = 256

func (p *phraseScorer) appendExact(found Hits, docs []uint16, counting bool) Hits {
	runs := p.leadingRuns(docs)
	for ; !counting && runs[0].Count > longRun; docs, runs = docs[1:], runs[1:] {
		if p.occurs(docs[:1], runs[0]) {
			found = Hits{append(found.Docs, docs[0]), append(found.Scores, 1)}
		}
		if len(docs) == 1 {
			return found
		}
	}
	places, docs := p.follow(docs, runs)
	if len(places) == 0 {
		return found
	}
	docs = documentsOf(places, docs, p.mem)
	freqs := found.Scores[len(found.Scores):][:len(docs)]
	clear(freqs)
	for _, place := range places {
		freqs[place.Index]++
	}
	return Hits{append(found.Docs, docs...), found.Scores[:len(found.Scores)+len(docs)]}
}

func (p *phraseScorer) runs(word int, docs []uint16) []postings.Run {
	c := &p.words[word].terms[0].cursor
	return c.Runs(c.Postings(docs, p.mem), p.mem)
}

// leadingRuns chooses the lead. That is the word of the fewest documents, but in long ones that of the fewest occurrences.
func (p *phraseScorer) leadingRuns(docs []uint16) []postings.Run {
	total := func(runs []postings.Run) (n int) {
		for _, run := range runs {
			n += int(run.Count)
		}
		return n
	}
	p.lead = 0
	fewest := p.runs(0, docs)
	for word, long := 1, fewest[0].Count > longRun; long && word < len(p.words); word++ {
		if runs := p.runs(word, docs); total(runs) < total(fewest) {
			p.lead, fewest = word, runs
		}
	}
	return fewest
}

// occurs reports whether one document has the phrase.
func (p *phraseScorer) occurs(doc []uint16, lead postings.Run) bool {
	for mark, done := p.mem.Mark(), uint32(0); done < lead.Count; done += longRun {
		places, _ := p.follow(doc, []postings.Run{{First: lead.First + done, Count: min(lead.Count-done, longRun)}})
		if p.mem.Release(mark); len(places) > 0 {
			return true
		}
	}
	return false
}

// follow starts from occurrences of the lead, and keeps those that each other word follows.
// They refer to the documents that it returns.
func (p *phraseScorer) follow(docs []uint16, lead []postings.Run) ([]postings.Place, []uint16) {
	places, thinned := p.words[p.lead].terms[0].cursor.Places(lead, p.mem), false
	for i := 0; i < len(p.words) && len(places) > 0; i++ {
		if i == p.lead {
			continue
		}
		if thinned {
			docs = documentsOf(places, docs, p.mem)
		}
		places, thinned = p.words[i].terms[0].cursor.Following(places, p.words[i].position-p.words[p.lead].position, p.runs(i, docs)), true
	}
	return places, docs
}

// documentsOf returns those of docs that have a place, and makes the places refer to that list.
func documentsOf(places []postings.Place, docs []uint16, mem *window.Scratch) []uint16 {
	kept, n, last := window.Make[uint16](mem, len(places)), uint32(0), places[0].Index
	for i := range places {
		index := places[i].Index
		n += uint32(count(index != last))
		kept[n], places[i].Index, last = docs[index], n, index
	}
	return kept[:n+1]
}
