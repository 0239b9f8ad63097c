// Package subwords answers: into which pieces does a word delimiter cut a term, and which does it join?
package subwords

import "unicode/utf8"

// Rules are the settings of a word delimiter.
type Rules struct {
	*Table
	SplitOnCase, SplitOnNumbers, DropPossessives bool
	// Words and Numbers ask for those parts, and the others for their runs and for all parts, joined.
	Words, Numbers                  bool
	JoinWords, JoinNumbers, JoinAll bool
}

// Role says how a piece came about.
type Role uint8

// The roles.
const (
	Part Role = iota
	// InnerRun joins parts up to one of another kind, and LastRun up to the end.
	InnerRun
	LastRun
	// All joins all parts.
	All
)

// Piece is a token that is made of a term.
type Piece struct {
	Role Role
	// Text is empty for a run of one part, which is not repeated.
	Text []byte
	// Start and End are in UTF-16 units of the term. From and To are nodes in the graph of its pieces.
	Start, End, From, To int
}

// Word is a term that has been cut. It is reused from term to term.
type Word struct {
	// Pieces has each part in order, and a run after its last part.
	Pieces []Piece
	// Nodes is the node at which the graph ends, and Units the term's length in UTF-16 units.
	Nodes, Units int
	// Lone says that the only part is the term without the delimiters around it. Blank says that it has nothing else.
	Lone, Blank bool

	characters []symbol // and one for the end
	parts      []part
	joined     []byte
}

type symbol struct {
	r            rune
	kind         kind
	bytes, units int32 // before it
}

// part is the characters from start up to end.
type part struct {
	start, end int
	kind       kind
}

func (r *Rules) breaks(before, after kind) bool {
	letters := before&letter != 0 && after&letter != 0
	switch {
	case before&after != 0, letters && (!r.SplitOnCase || before&upper != 0):
		return false
	case before&letter != 0 && after&digit != 0, before&digit != 0 && after&letter != 0:
		return r.SplitOnNumbers
	}
	return true
}

// IsWhole reports whether the term is its only part.
func (r *Rules) IsWhole(term []byte) bool {
	var before kind
	for i, c := range string(term) {
		k := r.of(c)
		if k == delimiter || i > 0 && k != before && r.breaks(before, k) {
			return false
		}
		before = k
	}
	return len(term) > 0
}

// Cut fills w with the pieces of a term, which it refers to.
func (r *Rules) Cut(w *Word, term []byte) {
	*w = Word{Pieces: w.Pieces[:0], characters: w.characters[:0], parts: w.parts[:0], joined: w.joined[:0]}
	for at, c := range string(term) {
		w.characters = append(w.characters, symbol{c, r.of(c), int32(at), int32(w.Units)})
		w.Units += 1 + utf8.RuneLen(c)/4
	}
	w.characters = append(w.characters, symbol{kind: delimiter, bytes: int32(len(term)), units: int32(w.Units)})
	r.findParts(w)
	if w.Blank = len(w.parts) == 0; w.Lone {
		w.addPart(term, w.parts[0])
	} else {
		r.findPieces(w, term)
	}
}

func (r *Rules) findParts(w *Word) {
	text := w.characters
	possessiveAt := func(at int) bool {
		return r.DropPossessives && text[at].r == '\'' && text[at+1].r|0x20 == 's' && text[at-1].kind&letter != 0 && text[at+2].kind == delimiter
	}
	last := len(text) - 1
	for last > 0 && text[last-1].kind == delimiter {
		last--
	}
	for at := 0; at < last; {
		if text[at].kind == delimiter {
			at++
			continue
		}
		p := part{at, at + 1, text[at].kind}
		for p.end < last && !r.breaks(text[p.end-1].kind, text[p.end].kind) {
			p.end++
		}
		if p.kind&letter != 0 {
			p.kind |= letter
		}
		if w.parts, at = append(w.parts, p), p.end; at+1 < last && possessiveAt(at) {
			at += 2
		}
	}
	if last > 2 && possessiveAt(last-2) {
		last -= 2
	}
	w.Lone = len(w.parts) > 0 && w.parts[0].end == last
}

func (w *Word) text(term []byte, p part) []byte {
	return term[w.characters[p.start].bytes:w.characters[p.end].bytes]
}

func (w *Word) addPart(term []byte, p part) {
	w.Pieces = append(w.Pieces, Piece{Part, w.text(term, p), int(w.characters[p.start].units), int(w.characters[p.end].units), w.Nodes, w.Nodes + 1})
	w.Nodes++
}

// run is parts that are being joined, at the end of [Word.joined].
type run struct {
	part
	count, from, text int
}

func (w *Word) extend(r *run, term []byte, p part) {
	if r.count == 0 {
		*r = run{part: p, from: w.Nodes, text: len(w.joined)}
	}
	r.count, r.end, w.joined = r.count+1, p.end, append(w.joined, w.text(term, p)...)
}

func (w *Word) addRun(r run, role Role, hidden bool) {
	w.Nodes = max(w.Nodes, r.from+1)
	piece := Piece{role, w.joined[r.text:], int(w.characters[r.start].units), int(w.characters[r.end].units), r.from, w.Nodes}
	if hidden {
		piece.Text = nil
	}
	w.Pieces = append(w.Pieces, piece)
}

func (r *Rules) findPieces(w *Word, term []byte) {
	wanted := func(k kind, words, numbers bool) bool { return words && k&letter != 0 || numbers && k&digit != 0 }
	var current, all run
	lastCount := 0
	endRun := func(role Role) {
		w.addRun(current, role, current.count == 1 && wanted(current.kind, r.Words, r.Numbers))
		lastCount, current.count = current.count, 0
	}
	for _, p := range w.parts {
		if current.count > 0 && current.kind&p.kind == 0 {
			endRun(InnerRun)
		}
		if wanted(p.kind, r.JoinWords, r.JoinNumbers) {
			w.extend(&current, term, p)
		}
		if wanted(p.kind, r.Words, r.Numbers) {
			w.addPart(term, p)
		}
	}
	if current.count > 0 {
		endRun(LastRun)
	}
	if r.JoinAll && len(w.parts) > lastCount {
		for _, p := range w.parts {
			w.extend(&all, term, p)
		}
		all.from = 0
		w.addRun(all, All, false)
	}
}
