package analysis

// maxShingleSize limits how many words a shingle has.
const maxShingleSize = 1 << 10

func init() {
	builtin.Filters["shingle"] = func(p *Params) Filter {
		f := shingleFilter{
			least: p.Int("min_shingle_size", 2, 2, maxShingleSize), most: p.Int("max_shingle_size", 2, 2, maxShingleSize),
			unigrams: p.Bool("output_unigrams", true), unigramsIfFew: p.Bool("output_unigrams_if_no_shingles", false),
			separator: p.String("token_separator", " "), filler: p.String("filler_token", "_"),
		}
		difference := f.most - f.least
		if f.unigrams {
			difference++
		}
		if f.least > f.most {
			p.Refuse("min_shingle_size must not be greater than max_shingle_size")
		} else if most := *p.env.MaxShingleDiff; difference > most && !p.byName {
			p.Refuse("the difference between max_shingle_size and min_shingle_size, plus 1 with unigrams, must be at most %d, "+
				"the index's max_shingle_diff, and is %d", most, difference)
		}
		return f
	}
	builtin.Filters["common_grams"] = func(p *Params) Filter {
		words, given := namedWords(p, "common_words")
		if !given && !p.byName {
			p.Refuse("common_words or common_words_path must be given")
		}
		return commonGrams{newWordSet(words, p.Bool("ignore_case", false)), p.Bool("query_mode", false)}
	}
}

// shingleFilter joins successive tokens. Those that share a position count as successive.
type shingleFilter struct {
	least, most             int
	unigrams, unigramsIfFew bool
	separator, filler       string
}

func (f shingleFilter) traits() traits {
	several := f.unigrams || f.least != f.most
	return traits{noSynonyms: true, readsAhead: true, flatQueries: several, varies: several, stacks: several && f.separator == ""}
}

// shingleRow is the tokens of a text, and fillers for those that were removed, written with separators.
// So each shingle is a stretch of its text.
type shingleRow struct {
	text  []byte
	words []shingleWord
}

type shingleWord struct {
	text, offsets   Span
	typ             Type
	keyword, filler bool
}

func (f shingleFilter) fill(row *shingleRow, in []Token, trailing int, endOffset uint32) {
	row.text, row.words = row.text[:0], row.words[:0]
	addFillers := func(n int, at uint32, keyword bool) {
		for range min(n, f.most-1) {
			start := len(row.text)
			row.text = append(append(row.text, f.filler...), f.separator...)
			row.words = append(row.words, shingleWord{Span{uint32(start), uint32(start + len(f.filler))}, Span{at, at}, TypeWord, keyword, true})
		}
	}
	for i := 0; i < len(in) && len(row.text) <= MaxTermBytes; i++ {
		token := &in[i]
		addFillers(stepTo(in, i)-1, token.Offsets.Start, token.Keyword)
		start := len(row.text)
		row.text = append(append(row.text, token.Term...), f.separator...)
		row.words = append(row.words, shingleWord{Span{uint32(start), uint32(start + len(token.Term))}, token.Offsets, token.Type, token.Keyword, false})
	}
	addFillers(trailing, endOffset, false)
}

func (f shingleFilter) Filter(t *Tokens) {
	in, out := t.rewriteBySteps()
	row := workspace[shingleRow](t)
	if f.fill(row, in, out.trailing, t.EndOffset); len(row.text) > MaxTermBytes {
		t.Fail(errTooManyTerms)
	}
	unigrams := f.unigrams || f.unigramsIfFew && len(row.words) < f.least
	for rest := row.words; len(rest) > 0 && t.err == nil; rest = rest[1:] {
		first, step, fillers := &rest[0], 1, 0
		for fillers < len(rest) && rest[fillers].filler {
			fillers++
		}
		if unigrams && fillers == 0 {
			out.emit(Token{Term: row.text[first.text.Start:first.text.End], Offsets: first.offsets, Type: first.typ, Keyword: first.keyword}, 1)
			step = 0
		}
		for size := max(f.least, fillers+1); size <= min(f.most, len(rest)); size++ {
			last, length := &rest[size-1], size
			if !f.unigrams {
				length -= f.least - 1
			}
			out.emit(Token{
				Term: row.text[first.text.Start:last.text.End], Length: uint32(length),
				Offsets: Span{first.offsets.Start, last.offsets.End}, Type: TypeShingle, Keyword: first.keyword,
			}, step)
			step = 0
		}
		if step != 0 { // The server stops at the first word that starts nothing, even if unigrams are left.
			break
		}
	}
	out.finish()
}

// commonGrams adds a token for each pair of neighbours of which one is a common word.
type commonGrams struct {
	words      *wordSet
	forQueries bool // a pair replaces its first word, and at the end also its second
}

func (f commonGrams) traits() traits {
	return traits{noSynonyms: true, readsAhead: true, varies: true}
}

func (f commonGrams) Filter(t *Tokens) {
	in, out := t.rewriteBySteps()
	common, paired := len(in) > 0 && f.words.contains(t, in[0].Term), false
	for i, token := range in {
		nextCommon := i+1 < len(in) && f.words.contains(t, in[i+1].Term)
		pairs := i+1 < len(in) && (common || nextCommon)
		if !f.forQueries || !pairs && (!paired || i+1 < len(in)) {
			out.emit(token, stepTo(in, i))
		}
		if pairs {
			t.spare = append(append(append(t.spare[:0], token.Term...), '_'), in[i+1].Term...)
			pair, step := Token{Term: t.spare, Length: 2, Offsets: Span{token.Offsets.Start, in[i+1].Offsets.End}, Type: TypeGram}, 0
			if f.forQueries {
				pair.Length, step = 1, 1
			}
			out.emit(pair, step)
		}
		common, paired = nextCommon, pairs
	}
	out.finish()
}
