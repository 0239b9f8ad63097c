package analysis

import (
	"cmp"
	"slices"

	"github.com/shardsmith/shardsmith/analysis/internal/subwords"
)

func init() {
	builtin.Filters["word_delimiter"] = func(p *Params) Filter { return flatDelimiter{readDelimiter(p)} }
	builtin.Filters["word_delimiter_graph"] = func(p *Params) Filter {
		return graphDelimiter{readDelimiter(p), p.Bool("adjust_offsets", true), p.Bool("ignore_keywords", false)}
	}
}

// wordDelimiter is what the two filters that cut terms into subwords have in common.
type wordDelimiter struct {
	subwords.Rules
	protected *wordSet
	original  bool
}

func readDelimiter(p *Params) *wordDelimiter {
	rules, _ := p.Words("type_table")
	table, err := subwords.NewTable(rules)
	if err != nil {
		p.Refuse("type_table: %w", err)
	}
	protected, _ := wordSetOf(p, "protected_words")
	return &wordDelimiter{subwords.Rules{
		Table: table, SplitOnCase: p.Bool("split_on_case_change", true), SplitOnNumbers: p.Bool("split_on_numerics", true),
		DropPossessives: p.Bool("stem_english_possessive", true),
		Words:           p.Bool("generate_word_parts", true), Numbers: p.Bool("generate_number_parts", true),
		JoinWords: p.Bool("catenate_words", false), JoinNumbers: p.Bool("catenate_numbers", false), JoinAll: p.Bool("catenate_all", false),
	}, protected, p.Bool("preserve_original", false)}
}

func (*wordDelimiter) Needs() Needs   { return NeedsOffsets }
func (*wordDelimiter) traits() traits { return traits{noSynonyms: true, stacks: true} }
func (*wordDelimiter) mindsKeywords() {}

// leaves reports whether a term is not to be cut.
func (d *wordDelimiter) leaves(t *Tokens, term []byte) bool {
	if d.IsWhole(term) || d.protected.contains(t, term) {
		return true
	}
	if len(term) > maxCutBytes {
		t.Fail(errLongCut)
	}
	return t.err != nil
}

// spells reports whether a token's offsets are as long as its term, so that those of its pieces can be told.
func spells(token Token, w *subwords.Word) bool {
	return int(token.Offsets.End-token.Offsets.Start) == w.Units
}

func offsetsOf(token Token, piece subwords.Piece) Span {
	return Span{token.Offsets.Start + uint32(piece.Start), token.Offsets.Start + uint32(piece.End)}
}

// graphDelimiter gives joined parts the length of those parts.
type graphDelimiter struct {
	*wordDelimiter
	adjustOffsets, ignoreKeywords bool
}

func (d graphDelimiter) Filter(t *Tokens) {
	in, out := t.rewriteBySteps()
	w := workspace[subwords.Word](t)
	step, lastStart := 0, uint32(0)
	for i, token := range in {
		if d.ignoreKeywords && token.Keyword {
			out.emit(token, stepTo(in, i))
			continue
		}
		if step += stepTo(in, i); d.leaves(t, token.Term) {
			out.emit(token, step)
			step = 0
			continue
		}
		if d.Cut(w, token.Term); w.Blank && d.original {
			out.emit(token, stepTo(in, i))
			step = 0
			continue
		}
		slices.SortStableFunc(w.Pieces, func(a, b subwords.Piece) int { return cmp.Or(a.Start-b.Start, b.End-a.End) })
		if d.original {
			w.Pieces = slices.Insert(w.Pieces, 0, subwords.Piece{Text: token.Term, End: w.Units, To: max(w.Nodes, 1)})
		}
		node := 0
		for _, piece := range w.Pieces {
			if piece.Text == nil {
				continue
			}
			own := token
			if own.Term, own.Length = piece.Text, uint32(piece.To-piece.From); d.adjustOffsets && spells(token, w) {
				own.Offsets = offsetsOf(token, piece)
			}
			own.Offsets = Span{max(own.Offsets.Start, lastStart), max(own.Offsets.End, lastStart)}
			out.emit(own, step+piece.From-node)
			step, node, lastStart = 0, piece.From, own.Offsets.Start
		}
	}
	out.finish()
}

// flatDelimiter puts joined parts at the position of the first.
type flatDelimiter struct{ *wordDelimiter }

type steppedToken struct {
	Token
	step int
}

type delimiterRoom struct {
	subwords.Word
	tokens []steppedToken
}

func (d flatDelimiter) Filter(t *Tokens) {
	in, out := t.rewriteBySteps()
	room, step := workspace[delimiterRoom](t), 0
	for i, token := range in {
		step += stepTo(in, i)
		whole := d.leaves(t, token.Term)
		if whole || d.original {
			out.emit(token, step)
			if step = 0; whole {
				continue
			}
		}
		if d.Cut(&room.Word, token.Term); room.Blank && !d.original && stepTo(in, i) == 1 && out.position >= 0 {
			step--
		}
		step = d.arrange(room, token, step)
		for _, own := range room.tokens {
			if out.position < 0 {
				own.step = max(own.step, 1)
			}
			out.emit(own.Token, own.step)
		}
	}
	out.finish()
}

// arrange makes tokens of a word's pieces. The first takes the step that is due, which is returned if there is none.
func (d flatDelimiter) arrange(room *delimiterRoom, token Token, due int) int {
	room.tokens = room.tokens[:0]
	// While open, a position has a token that a run may join. The first piece joins the original.
	open, joinsOriginal := false, d.original
	for _, piece := range room.Pieces {
		if piece.Text != nil {
			own := steppedToken{Token{Term: piece.Text, Offsets: offsetsOf(token, piece), Type: token.Type}, max(due, 1)}
			if joinsOriginal || open && piece.Role != subwords.Part {
				own.step = 0
			}
			if start := own.Offsets.Start; !spells(token, &room.Word) {
				if own.Offsets = token.Offsets; room.Lone && start <= token.Offsets.End {
					own.Offsets.Start = start
				}
			}
			room.tokens, due, open, joinsOriginal = append(room.tokens, own), 0, true, false
		}
		open = open && piece.Role != subwords.InnerRun
	}
	slices.SortStableFunc(room.tokens, func(a, b steppedToken) int {
		return cmp.Or(cmp.Compare(a.Offsets.Start, b.Offsets.Start), b.step-a.step)
	})
	return due
}
