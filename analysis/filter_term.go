package analysis

import (
	"bytes"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"unicode/utf8"
)

// The filters here look at one token at a time.

func init() {
	builtin.Filters["reverse"] = func(*Params) Filter { return reverseFilter{} }
	builtin.Filters["truncate"] = func(p *Params) Filter {
		if !p.byName && !p.Has("length") {
			p.Refuse("length must be given")
		}
		return truncateFilter{p.Int("length", 10, 1, math.MaxInt32), !p.byName && p.env.Lucene >= 10}
	}
	builtin.Filters["keyword_repeat"] = func(p *Params) Filter { //nolint:unparam // it takes an empty struct for nil
		if !p.byName {
			p.Refuse("the server has keyword_repeat only by that name, and not as a type")
		}
		return repeatFilter{}
	}
	builtin.Filters["dictionary_decompounder"] = func(p *Params) Filter {
		words, given := wordSetOf(p, "word_list")
		if !given {
			p.Refuse("word_list or word_list_path must be given")
		}
		size := func(key string, fallback int) int { return p.Int(key, fallback, 0, math.MaxInt32) }
		f := decompounder{words, size("min_word_size", 5), size("min_subword_size", 2), size("max_subword_size", 15), p.Bool("only_longest_match", false), p.env.Lucene >= 10}
		longest := 0
		for word := range words.all {
			longest = max(longest, unitCount([]byte(word)))
		}
		f.most = min(f.most, longest)
		return f
	}
	builtin.Filters["delimited_payload"] = func(p *Params) Filter {
		f := payloadFilter{p.String("delimiter", "|"), p.String("encoding", "float")}
		if first, size := utf8.DecodeRuneInString(f.delimiter); size == 0 || first > 0xFFFF {
			p.Refuse("delimiter must start with a character below U+10000")
		} else {
			f.delimiter = f.delimiter[:size]
		}
		if !slices.Contains([]string{"float", "int", "identity"}, f.encoding) {
			p.Refuse("encoding must be float, int or identity, not %q", f.encoding)
		}
		return f
	}
}

// reverseFilter reverses the code points of each term.
type reverseFilter struct{}

func (reverseFilter) Filter(t *Tokens) {
	for i := range t.Terms {
		term := t.Term(i)
		if !isASCII(term) {
			for at := 0; at < len(term); {
				size := runeSize(term[at])
				slices.Reverse(term[at : at+size])
				at += size
			}
		}
		slices.Reverse(term)
	}
}

// truncateFilter cuts each term but a keyword to a number of UTF-16 units. Half a surrogate pair is indexed as U+FFFD.
type truncateFilter struct {
	length     int
	normalizes bool
}

func (f truncateFilter) Normalizes() bool { return f.normalizes }
func (truncateFilter) mindsKeywords()     {}

func (f truncateFilter) Filter(t *Tokens) {
	for i := range t.Terms {
		term := t.Term(i)
		if len(term) <= f.length || t.IsKeyword(i) {
			continue
		}
		cursor := unitCursor{text: term}
		end := cursor.bytesAt(uint32(f.length))
		if int(cursor.units) > f.length {
			end -= utf8.UTFMax
			end += uint32(utf8.EncodeRune(term[end:], utf8.RuneError))
		}
		t.Terms[i].End = t.Terms[i].Start + end
	}
}

// repeatFilter gives each token twice, first as a keyword.
type repeatFilter struct{}

func (repeatFilter) traits() traits { return traits{noSynonyms: true, stacks: true} }
func (repeatFilter) mindsKeywords() {}

func (repeatFilter) Filter(t *Tokens) {
	for _, token := range t.Rewrite() {
		token.Keyword = true
		t.Emit(token)
		token.Keyword = false
		t.Emit(token)
	}
}

// decompounder adds the words of a dictionary that each term holds, at its position and offsets. Sizes are in UTF-16 units.
type decompounder struct {
	words                 *wordSet
	shortest, least, most int
	onlyLongest           bool
	skips                 bool // the search goes on after the longest word, and not within it
}

func (decompounder) traits() traits { return traits{notInRules: true, stacks: true} }

func (f decompounder) Filter(t *Tokens) {
	for _, token := range t.Rewrite() {
		t.Emit(token)
		if unitCount(token.Term) < f.shortest {
			continue
		}
		for rest := token.Term; t.err == nil; {
			longest := f.emitPrefixes(t, token, rest)
			if len(rest) == 0 {
				break
			}
			if !f.onlyLongest || !f.skips {
				longest = 0
			}
			rest = rest[max(longest, runeSize(rest[0])):]
		}
	}
}

// emitPrefixes returns the bytes of the longest, or -1.
func (f decompounder) emitPrefixes(t *Tokens, token Token, rest []byte) (longest int) {
	longest = -1
	for end, units := 0, 0; units <= f.most && t.spend(end); {
		if units >= f.least && f.words.contains(t, rest[:end]) {
			if token.Term, longest = rest[:end], end; !f.onlyLongest {
				t.Emit(token)
			}
		}
		if end == len(rest) {
			break
		}
		end, units = end+runeSize(rest[end]), units+int(unitWidths[rest[end]>>4])
	}
	if longest >= 0 && f.onlyLongest {
		t.Emit(token)
	}
	return longest
}

// payloadFilter cuts the payload off each term.
type payloadFilter struct{ delimiter, encoding string }

func (payloadFilter) traits() traits {
	return traits{searchOnly: "delimited_payload is supported only in a search analyzer, since payloads are not indexed"}
}

var javaFloat = regexp.MustCompile(`^[\x00- ]*[+-]?(NaN|Infinity|((\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|0[xX]([[:xdigit:]]+\.?|[[:xdigit:]]*\.[[:xdigit:]]+)[pP][+-]?\d+)[fFdD]?)[\x00- ]*$`)

func (f payloadFilter) Filter(t *Tokens) {
	for i := range t.Terms {
		term, payload, found := bytes.Cut(t.Term(i), []byte(f.delimiter))
		if !found {
			continue
		}
		valid := f.encoding == "identity" || f.encoding == "float" && javaFloat.Match(payload)
		if f.encoding == "int" {
			_, err := strconv.ParseInt(string(payload), 10, 32)
			valid = err == nil && payload[0] != '+'
		}
		if !valid {
			t.Fail(fmt.Errorf("the payload %.40q is not of the encoding %s", payload, f.encoding))
		}
		t.Terms[i].End = t.Terms[i].Start + uint32(len(term))
	}
}
