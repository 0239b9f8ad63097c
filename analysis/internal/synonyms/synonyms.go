// Package synonyms answers: which phrases does a phrase stand for, by rules in Solr's or WordNet's format?
package synonyms

import (
	"fmt"
	"slices"
	"strings"
)

// Separator joins the words of a phrase.
const Separator = "\x00"

// maxPairs limits how many pairs of a phrase and a synonym the rules may expand into.
const maxPairs = 1 << 25

// Entry is what the rules say of a phrase.
type Entry struct {
	// Synonyms indexes [Map.Phrases], in the order of the rules. It is empty if the phrase only starts others.
	Synonyms []int32
	// Keeps says that the phrase stays beside its synonyms.
	Keeps bool
	// Continues says that longer phrases start with this one.
	Continues bool
}

// Map holds the rules of one filter.
type Map struct {
	// Entries has each phrase that has synonyms, and each that such a phrase starts with.
	Entries map[string]*Entry
	// Phrases has the words of each synonym.
	Phrases [][][]byte
	// MultiWord says whether any phrase has several words.
	MultiWord bool
}

// Options says how rules are read.
type Options struct {
	WordNet bool
	// Expand makes each phrase of a group stand for all, instead of for the first.
	Expand bool
	// Lenient leaves out the phrases that Analyze refuses.
	Lenient bool
	// Analyze returns the words of a text, joined by [Separator].
	Analyze func(text string) (string, error)
}

type builder struct {
	Map
	Options
	numbers map[string]int32
	pairs   int
}

// Parse reads rules, one a line.
func Parse(rules string, options Options) (*Map, error) {
	b := builder{Map{Entries: map[string]*Entry{}}, options, map[string]int32{}, 0}
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(rules), "\n")
	if lines[len(lines)-1] == "" {
		lines = lines[:len(lines)-1]
	}
	read := b.readSolr
	if options.WordNet {
		read = b.readWordNet
	}
	for rest := lines; len(rest) > 0; {
		taken, err := read(rest)
		if err != nil {
			return nil, fmt.Errorf("invalid synonym rule at line %d: %w", len(lines)-len(rest)+taken, err)
		}
		rest = rest[taken:]
	}
	b.dropRepeats()
	return &b.Map, nil
}

// phrase returns "" for a text that is leniently left out.
func (b *builder) phrase(text string) (string, error) {
	phrase, err := b.Analyze(text)
	if err != nil && b.Lenient {
		return "", nil
	}
	return phrase, err
}

// addGroup makes phrases equivalent.
func (b *builder) addGroup(group []string) error {
	if !b.Expand {
		return b.addAll(group, group[:min(len(group), 1)], false)
	}
	return b.addAll(group, group, true)
}

// addAll gives each phrase all the synonyms. If mutual, the lists are the same, and no phrase is its own synonym.
func (b *builder) addAll(phrases, synonyms []string, mutual bool) error {
	if b.pairs += len(phrases) * len(synonyms); b.pairs > maxPairs {
		return fmt.Errorf("the rules expand into more than %d pairs of synonyms", maxPairs)
	}
	numbers := make([]int32, len(synonyms))
	for j, synonym := range synonyms {
		numbers[j] = b.number(synonym)
	}
	for i, phrase := range phrases {
		var entry *Entry
		for j, synonym := range synonyms {
			if phrase == "" || synonym == "" || mutual && i == j {
				continue
			}
			if entry == nil {
				entry = b.entry(phrase)
			}
			entry.Synonyms, entry.Keeps = append(entry.Synonyms, numbers[j]), entry.Keeps || mutual
		}
	}
	return nil
}

func (b *builder) entry(phrase string) *Entry {
	entry := b.Entries[phrase]
	if entry == nil {
		entry = new(Entry)
		b.Entries[phrase] = entry
		if cut := strings.LastIndex(phrase, Separator); cut >= 0 {
			b.entry(phrase[:cut]).Continues, b.MultiWord = true, true
		}
	}
	return entry
}

func (b *builder) number(phrase string) int32 {
	n, known := b.numbers[phrase]
	if !known {
		var words [][]byte
		for word := range strings.SplitSeq(phrase, Separator) {
			words = append(words, []byte(word))
		}
		n, b.Phrases, b.MultiWord = int32(len(b.Phrases)), append(b.Phrases, words), b.MultiWord || len(words) > 1
		b.numbers[phrase] = n
	}
	return n
}

func (b *builder) dropRepeats() {
	lastUser := make([]*Entry, len(b.Phrases))
	for _, entry := range b.Entries {
		entry.Synonyms = slices.DeleteFunc(entry.Synonyms, func(n int32) bool {
			repeats := lastUser[n] == entry
			lastUser[n] = entry
			return repeats
		})
	}
}
