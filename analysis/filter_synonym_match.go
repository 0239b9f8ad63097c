package analysis

import (
	"math/bits"
	"slices"

	"github.com/shardsmith/shardsmith/analysis/internal/synonyms"
)

// synonymFilter replaces the longest phrase that starts at each token, whatever the positions of its words.
type synonymFilter struct {
	*synonyms.Map
	sieve             []uint64 // has a bit for the fingerprint of each entry
	shift             uint
	graph, updateable bool
}

func newSynonymFilter(rules *synonyms.Map, graph, updateable bool) *synonymFilter {
	size := max(bits.Len(uint(len(rules.Entries)))+5, 6)
	f := &synonymFilter{rules, make([]uint64, 1<<(size-6)), uint(64 - size), graph, updateable}
	var padded []byte
	for phrase := range rules.Entries {
		padded = slices.Grow(append(padded[:0], phrase...), Padding)
		bit := f.bit(padded)
		f.sieve[bit/64] |= 1 << (bit % 64)
	}
	return f
}

func (f *synonymFilter) bit(term []byte) uint64 { return fingerprint(term) * goldenHash >> f.shift }

func (f *synonymFilter) traits() traits {
	own := traits{notInRules: !f.graph, stacks: true, readsAhead: f.MultiWord}
	if f.updateable {
		own.searchOnly = "the server allows updateable synonyms only in a search analyzer"
	}
	return own
}

// synonymMatch is a phrase with synonyms, at the tokens from start up to end.
type synonymMatch struct {
	start, end int
	*synonyms.Entry
}

type synonymRoom struct {
	matches []synonymMatch
	pending []pendingWord
}

func (f *synonymFilter) Filter(t *Tokens) {
	room := workspace[synonymRoom](t)
	room.matches = room.matches[:0]
	for i := 0; i < len(t.Terms) && len(room.matches) <= maxRewritten; i++ {
		if bit := f.bit(t.Term(i)); f.sieve[bit/64]>>(bit%64)&1 != 0 {
			if m := f.longest(t, i); m.Entry != nil {
				room.matches, i = append(room.matches, m), m.end-1
			}
		}
	}
	switch {
	case len(room.matches) == 0:
	case f.graph:
		f.branch(t, room.matches)
	default:
		f.stack(t, room)
	}
}

func (f *synonymFilter) longest(t *Tokens, start int) (m synonymMatch) {
	t.spare = t.spare[:0]
	for end := start + 1; end <= len(t.Terms) && t.spend(len(t.spare)); end++ {
		t.spare = append(t.spare, t.Term(end-1)...)
		entry := f.Entries[string(t.spare)]
		if entry != nil && len(entry.Synonyms) > 0 {
			m = synonymMatch{start, end, entry}
		}
		if entry == nil || !entry.Continues {
			break
		}
		t.spare = append(t.spare, synonyms.Separator...)
	}
	return m
}

// branch gives each synonym a path of its own from the start of the match to its end, with the original's last.
func (f *synonymFilter) branch(t *Tokens, matches []synonymMatch) {
	in, out := t.rewriteBySteps()
	node, next := 0, 0 // where the last token ends, and the first token that is not done
	copyUpTo := func(end int) {
		for ; next < end; next++ {
			out.emit(in[next], stepTo(in, next))
			node = out.position + int(in[next].Length)
		}
	}
	for i := 0; i < len(matches) && t.err == nil; i++ {
		copyUpTo(matches[i].start)
		node, next = f.emitPaths(&out, matches[i].Entry, in[matches[i].start:matches[i].end], node), matches[i].end
	}
	copyUpTo(len(in))
	out.finish()
}

// emitPaths returns the node at which they end. Those between are numbered path by path.
func (f *synonymFilter) emitPaths(out *stepper, entry *synonyms.Entry, original []Token, start int) (end int) {
	paths, offsets := len(entry.Synonyms), Span{original[0].Offsets.Start, original[len(original)-1].Offsets.End}
	if entry.Keeps {
		paths++
	}
	length := func(path int) int {
		if path == len(entry.Synonyms) {
			return len(original)
		}
		return len(f.Phrases[entry.Synonyms[path]])
	}
	end = start + 1
	for path := range paths {
		end += length(path) - 1
	}
	emit := func(path, word, from, to int) {
		var token Token
		if path == len(entry.Synonyms) {
			token = original[word]
		} else {
			token = Token{Term: f.Phrases[entry.Synonyms[path]][word], Offsets: offsets, Type: TypeSynonym}
		}
		if word == length(path)-1 {
			to = end
		}
		token.Length = uint32(to - from)
		out.emit(token, from-out.position)
	}
	node := start + 1
	for path := range paths {
		emit(path, 0, start, node)
		node += length(path) - 1
	}
	node = start + 1
	for path := range paths {
		for word := 1; word < length(path); word, node = word+1, node+1 {
			emit(path, word, node, node+1)
		}
	}
	return end
}

// pendingWord is the rest of a synonym, whose words lie on successive tokens.
type pendingWord struct {
	words [][]byte
	// whole, for a synonym of one word, is the match's end offset. Its length is 0 otherwise.
	whole struct{ end, length uint32 }
}

// stack lays the words of each synonym over the tokens from the start of its match on, even beyond its end.
func (f *synonymFilter) stack(t *Tokens, room *synonymRoom) {
	in, out := t.rewriteBySteps()
	matches, pending, replacedUpTo := room.matches, room.pending[:0], 0
	for i := 0; (i < len(in) || len(pending) > 0) && t.err == nil; i++ {
		if len(matches) > 0 && matches[0].start == i {
			m := matches[0]
			if matches, pending = matches[1:], f.appendPending(pending, m, in[m.end-1].Offsets.End); !m.Keeps {
				replacedUpTo = m.end
			}
		}
		step := 1
		if i < len(in) && i >= replacedUpTo {
			out.emit(in[i], stepTo(in, i))
			step = 0
		}
		waiting := pending[:0]
		for _, p := range pending {
			token := Token{Term: p.words[0], Length: p.whole.length, Offsets: in[min(i, len(in)-1)].Offsets, Type: TypeSynonym}
			if p.whole.length > 0 {
				token.Offsets.End = p.whole.end
			}
			if out.emit(token, step); len(p.words) > 1 {
				waiting = append(waiting, pendingWord{words: p.words[1:]})
			}
			step = 0
		}
		pending = waiting
	}
	room.pending = pending
	out.finish()
}

func (f *synonymFilter) appendPending(pending []pendingWord, m synonymMatch, endOffset uint32) []pendingWord {
	for _, number := range m.Synonyms {
		p := pendingWord{words: f.Phrases[number]}
		if len(p.words) == 1 {
			if p.whole.end, p.whole.length = endOffset, 1; m.Keeps {
				p.whole.length = uint32(m.end - m.start)
			}
		}
		pending = append(pending, p)
	}
	return pending
}
