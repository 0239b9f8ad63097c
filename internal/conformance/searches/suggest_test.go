//go:build servers

package searches

import (
	"slices"
	"strings"
	"testing"
)

func init() { features.Add(5, termSuggestions) }

func TestTermSuggester(t *testing.T) {
	compare(t, []string{"movies", "multilingual", "synthetic3"}, 50, func(g *gen) obj {
		body := termSuggestions(g)
		if body != nil {
			body["size"] = 0
		}
		return body
	})
}

func termSuggestions(g *gen) obj {
	section := obj{}
	for _, name := range []string{"b", "a"}[:g.Between(1, 2)] {
		f := g.Field(pick(g, "text", "text", "text", "keyword"))
		if f == nil {
			return nil
		}
		words := []string{g.Text(f)}
		if f.Type == "text" {
			words = slices.Concat(g.Phrase(f, 3), g.Words(f, 4))
		}
		for i := range words {
			words[i] = misspell(g, words[i])
		}
		term := obj{"field": f.Name}
		g.Maybe(0.1, term, "analyzer", "standard", "whitespace", "keyword", "english")
		g.Maybe(0.3, term, "size", 1, 3, 12)
		g.Maybe(0.2, term, "shard_size", 1, 2, 20)
		g.Maybe(0.3, term, "sort", "score", "frequency")
		g.Maybe(0.6, term, "suggest_mode", "missing", "popular", "always")
		g.Maybe(0.2, term, "max_edits", 1, 2)
		g.Maybe(0.4, term, "prefix_length", 0, 0, 2, 9)
		g.Maybe(0.4, term, "min_word_length", 1, 3, 6)
		g.Maybe(0.3, term, "max_inspections", 1, 2, 50)
		g.Maybe(0.2, term, "min_doc_freq", 1, 3)
		// The server counts a tombstone for each delete among its documents, which shifts any share of them.
		if term["max_term_freq"] = pick(g, 0, 1, 20, 50); shapes[g.Name].Deleted == nil && g.Chance(0.7) {
			delete(term, "max_term_freq")
			g.Maybe(0.2, g.Maybe(0.2, term, "max_term_freq", 0.2), "min_doc_freq", 0.002)
		}
		g.Maybe(0.3, term, "accuracy", 0, 0.3, 0.8)
		g.Maybe(0.5, term, "string_distance", "internal", "damerau_levenshtein", "levenshtein", "jaro_winkler", "ngram")
		suggester, text := obj{"term": term}, pick(g, "", "", "😀 é ")+strings.Join(words, " ")
		section[name] = suggester
		pick(g, section, suggester)["text"] = text
	}
	return obj{"suggest": section}
}

func misspell(g *gen, word string) string {
	letters := []rune(word)
	for range g.Between(0, 2) {
		if len(letters) < 2 {
			break
		}
		switch i := g.IntN(len(letters) - 1); g.IntN(4) {
		case 0:
			letters[i], letters[i+1] = letters[i+1], letters[i]
		case 1:
			letters = slices.Delete(letters, i+1, i+2)
		case 2:
			letters = slices.Insert(letters, i+1, pick(g, letters...))
		default:
			letters[i+1] = 'e'
		}
	}
	return string(letters)
}
