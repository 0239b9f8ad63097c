package plan

import (
	"bytes"
	"math"
	"slices"

	"github.com/shardsmith/shardsmith/internal/postings"
	"github.com/shardsmith/shardsmith/internal/window"
)

// loosePhrase measures a phrase that has slop or a choice of terms, in one document at a time.
type loosePhrase struct {
	slop  int
	words []looseWord // in the phrase's order
	// staggered starts rivals at successive occurrences, as the server does even if those share a position.
	staggered bool
}

type looseWord struct {
	position int
	rivals   []int // the other words that could claim the same occurrence
	// twin is the first word with the same terms, which reads the positions for all of them.
	// It needs so many occurrences in a document, at least.
	twin, needs int

	// The word's positions in a batch of documents, and where each document's end.
	batch, ends []uint32

	// rest has those of the document that lie ahead. start is where the phrase starts if the word is in place.
	rest  []uint32
	start int
}

func newLoosePhrase(p *Phrase) *loosePhrase {
	l := &loosePhrase{slop: p.Slop, words: make([]looseWord, len(p.Words))}
	users := map[string][]int{}
	for i, word := range p.Words {
		twin := slices.IndexFunc(p.Words, func(other Word) bool { return slices.EqualFunc(other.Terms, word.Terms, bytes.Equal) })
		if p.isApart(i) {
			twin = i
		}
		l.words[i].position, l.words[i].twin = word.Position, twin
		if !slices.ContainsFunc(l.words[:i], func(w looseWord) bool { return w.twin == twin && w.position == word.Position }) {
			l.words[twin].needs++
		}
		for _, term := range word.Terms {
			for _, j := range users[string(term)] {
				if p.Words[j].Position != word.Position {
					l.words[i].rivals, l.words[j].rivals = append(l.words[i].rivals, j), append(l.words[j].rivals, i)
				}
			}
			users[string(term)] = append(users[string(term)], i)
		}
	}
	l.staggered = p.Repeats
	for i, word := range p.Words {
		if len(word.Terms) > 1 && l.words[i].rivals != nil {
			l.staggered = false
			l.widenRivalries()
			break
		}
	}
	return l
}

// widenRivalries makes a rival's rivals a word's own, as the server does once a rival has a choice of terms.
func (l *loosePhrase) widenRivalries() {
	seen := make([]bool, len(l.words))
	for first := range l.words {
		if seen[first] {
			continue
		}
		group := []int{first}
		seen[first] = true
		for i := 0; i < len(group); i++ {
			for _, rival := range l.words[group[i]].rivals {
				if !seen[rival] {
					group, seen[rival] = append(group, rival), true
				}
			}
		}
		slices.Sort(group)
		for i := 0; i < len(group) && len(group) > 1; i++ {
			l.words[group[i]].rivals = slices.Concat(group[:i], group[i+1:])
		}
	}
}

func (p *phraseScorer) appendLoose(found Hits, in window.Set, counting bool) Hits {
	p.seg.Shard.CheckContext()
	words := p.loose.words
	for _, word := range p.words {
		if w := &words[word.index]; w.twin == word.index {
			w.load(word.terms, in, p.mem)
		}
	}
docs:
	for i, doc := range in.List() {
		for j := range words {
			w := &words[j]
			twin := &words[w.twin]
			if w.rest = twin.batch[twin.ends[i]:twin.ends[i+1]]; len(w.rest) < w.needs {
				continue docs
			}
		}
		var freq float32
		if p.loose.slop == 0 {
			freq = p.loose.exactFreq()
		} else {
			freq = p.loose.sloppyFreq(p.seg.Shard, counting)
		}
		if freq > 0 {
			found = Hits{append(found.Docs, doc), append(found.Scores, freq)}
		}
	}
	return found
}

// load reads the positions of any of terms in each of a list's documents.
func (w *looseWord) load(terms []termScorer, in window.Set, mem *window.Scratch) {
	type part struct {
		places  []postings.Place
		indexes []uint16 // of the places' documents
	}
	parts := make([]part, 0, 1)
	ends := window.Zeroes[uint32](mem, in.N+2)
	for i := range terms {
		if c := &terms[i].cursor; c.Seek(int(in.Window)) == int(in.Window) {
			docs, found := c.Find(in, 0, mem)
			p := part{c.Places(c.Runs(found, mem), mem), Hits{Docs: docs}.indexesIn(in.List(), mem)}
			for _, place := range p.places {
				ends[int(p.indexes[place.Index])+2]++
			}
			parts = append(parts, p)
		}
	}
	for i := range ends[1:] {
		ends[i+1] += ends[i]
	}
	w.batch, w.ends = window.Make[uint32](mem, int(ends[in.N+1])), ends
	for _, p := range parts {
		for _, place := range p.places {
			end := &ends[int(p.indexes[place.Index])+1]
			w.batch[*end] = place.Position
			*end++
		}
	}
	for i := 0; i < in.N && len(parts) > 1; i++ {
		slices.Sort(w.batch[ends[i]:ends[i+1]])
	}
}

// step moves the word to its next occurrence, if it has one.
func (w *looseWord) step() bool {
	if len(w.rest) == 0 {
		return false
	}
	w.start, w.rest = int(w.rest[0])-w.position, w.rest[1:]
	return true
}

func (l *loosePhrase) exactFreq() (freq float32) {
	lead, others := &l.words[0], l.words[1:]
	for i := range others {
		others[i].start = math.MinInt
	}
starts:
	for lead.step() {
		for i := range others {
			w := &others[i]
			for w.start < lead.start {
				if !w.step() {
					return freq
				}
			}
			if w.start > lead.start {
				continue starts
			}
		}
		freq++
	}
	return freq
}

// sloppyFreq slides a stretch over the document. The word that would start the phrase earliest moves on
// for as long as it stays the earliest; the narrowest spread of starts meanwhile is one candidate.
// A candidate within the slop counts 1/(1+spread).
func (l *loosePhrase) sloppyFreq(shard *Shard, counting bool) (freq float32) {
	latest := math.MinInt
	for i := range l.words {
		w := &l.words[i]
		w.step()
		for _, rival := range w.rivals {
			if l.staggered && rival < i && !w.step() {
				return 0
			}
		}
		latest = max(latest, w.start)
	}
	for i := range l.words {
		if !l.staggered && !l.separate(shard, i, &latest) {
			return 0
		}
	}
	for more := true; more && (counting || freq == 0); {
		first, second := 0, math.MaxInt
		for i := 1; i < len(l.words); i++ {
			if start := l.words[i].start; start < l.words[first].start {
				first, second = i, l.words[first].start
			} else {
				second = min(second, start)
			}
		}
		w, spread := &l.words[first], math.MaxInt
		for more && w.start <= second {
			spread = min(spread, latest-w.start)
			more = w.step()
			latest = max(latest, w.start)
			more = more && (w.rivals == nil || l.separate(shard, first, &latest))
		}
		if spread <= l.slop {
			freq += 1 / (1 + float32(spread))
		}
	}
	return freq
}

// separate moves words on until no two claim one occurrence, starting from word i. Of two that do, the
// later in the phrase gives way. It reports false if one runs out.
func (l *loosePhrase) separate(shard *Shard, i int, latest *int) bool {
	const manyRivals = 16
	if len(l.words[i].rivals) >= manyRivals {
		shard.CheckContext()
	}
	for {
		w := &l.words[i]
		clash := slices.IndexFunc(w.rivals, func(j int) bool { return l.words[j].start+l.words[j].position == w.start+w.position })
		if clash < 0 {
			return true
		}
		if i = max(i, w.rivals[clash]); !l.words[i].step() {
			return false
		}
		*latest = max(*latest, l.words[i].start)
	}
}
