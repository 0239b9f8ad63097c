package searchtest

import (
	"strings"
	"sync"
)

// Vocabulary is the number of distinct words in synthetic text.
const Vocabulary = 50000

// Word returns a word of synthetic text, in lower case. Its frequency is about inverse to its rank, which
// starts at 0. The first are English: "the", "of", "and", "quick", "brown", "fox" and so on.
func Word(rank int) string { return vocabulary()[rank] }

var vocabulary = sync.OnceValue(func() []string {
	words := strings.Fields(`the of and quick brown fox in jumps over lazy dog to river running city is light
		stones old market with winter garden runs music bridges jumped island stone foxes`)
	const consonants, vowels = "bdfgklmnprstvz", "aeiou"
	const syllables = len(consonants) * len(vowels)
	for n := syllables; len(words) < Vocabulary; n++ {
		var word []byte
		for rest := n; rest > 0; rest /= syllables {
			word = append(word, consonants[rest%len(consonants)], vowels[rest%syllables/len(consonants)])
		}
		words = append(words, string(word))
	}
	return words
})
