package breaks

import (
	"strings"
	"sync"
	"unicode"
)

// class is what a character is to the rules for sentences, and to those for words.
type class struct {
	sentence sentenceClass
	word     wordClass
}

// trail is the class of the second unit of a character. It differs from every character's.
var trail = class{unseen, pairEnd}

var latin1 = func() (classes [256]class) {
	for r := range rune(len(classes)) {
		classes[r] = class{sentenceClassOf(r), wordClassOf(r)}
	}
	return classes
}()

// basicPlane caches the classes of the basic plane, a block at a time, since finding one takes many searches.
var basicPlane = func() (blocks [256]func() *[256]class) {
	for block := range rune(len(blocks)) {
		blocks[block] = sync.OnceValue(func() *[256]class {
			var classes [256]class
			for i := range rune(len(classes)) {
				classes[i] = class{sentenceClassOf(block<<8 | i), wordClassOf(block<<8 | i)}
			}
			return &classes
		})
	}
	return blocks
}()

func classOf(r rune) class {
	switch {
	case r <= 0xff:
		return latin1[r]
	case r <= 0xffff:
		return basicPlane[r>>8]()[r&0xff]
	}
	return class{sentenceClassOf(r), wordClassOf(r)}
}

// skipped reports whether rules that pass over some categories pass over r. Beyond the basic plane,
// the JDK misses the last character of each run of them.
func skipped(r rune, categories ...*unicode.RangeTable) bool {
	return unicode.In(r, categories...) && (r <= 0xffff || unicode.In(r+1, categories...))
}

func oneOf(r rune, characters string) bool { return strings.ContainsRune(characters, r) }
