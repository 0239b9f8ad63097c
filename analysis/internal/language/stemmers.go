package language

import (
	"strings"

	arabicLibrary "github.com/blevesearch/snowballstem/arabic"
	englishLibrary "github.com/blevesearch/snowballstem/english"
	"github.com/blevesearch/snowballstem/hungarian"
	"github.com/blevesearch/snowballstem/irish"
	italianLibrary "github.com/blevesearch/snowballstem/italian"
	"github.com/blevesearch/snowballstem/porter"
	"github.com/blevesearch/snowballstem/portuguese"
	romanianLibrary "github.com/blevesearch/snowballstem/romanian"
	"github.com/blevesearch/snowballstem/spanish"
	"github.com/blevesearch/snowballstem/turkish"
)

// Snowball returns the stemmer that the snowball filter has under a name such as German, with a major
// version of Lucene. It is nil if we have none.
func Snowball(name string, lucene int) Algorithm {
	either := func(old, current Algorithm) Algorithm {
		if lucene < 10 {
			return old
		}
		return current
	}
	switch name {
	case "Arabic":
		return fromLibrary(arabicLibrary.Stem)
	case "Armenian":
		return armenian
	case "Basque":
		return basque
	case "Catalan":
		return catalan
	case "Danish":
		return danish
	case "Dutch":
		return dutch
	case "English":
		return either(fromLibrary(englishLibrary.Stem), english10)
	case "Estonian":
		return either(estonian9.stem, estonian10.stem)
	case "Finnish":
		return finnish
	case "French":
		return french
	case "German":
		return either(german9, german)
	case "German2":
		return either(germanPairs9, nil)
	case "Hungarian":
		return fromLibrary(hungarian.Stem)
	case "Irish":
		return fromLibrary(irish.Stem)
	case "Italian":
		return either(fromLibrary(italianLibrary.Stem), italian10)
	case "Lithuanian":
		return lithuanian
	case "Norwegian":
		return norwegian
	case "Porter":
		return fromLibrary(porter.Stem)
	case "Portuguese":
		return fromLibrary(portuguese.Stem)
	case "Romanian":
		return either(fromLibrary(romanianLibrary.Stem), romanian10)
	case "Russian":
		return russian
	case "Spanish":
		return fromLibrary(spanish.Stem)
	case "Swedish":
		return either(swedish(swedishDerivation9), swedish(swedishDerivation))
	case "Turkish":
		return fromLibrary(turkish.Stem)
	}
	return nil
}

// Stemmer returns what the stemmer filter has under a name in lower case, such as light_german, or nil.
// Porter's first algorithm is not among them.
func Stemmer(name string, lucene int) Algorithm {
	switch name {
	case "armenian", "basque", "catalan", "danish", "dutch", "estonian", "finnish", "french", "german", "hungarian", "irish",
		"italian", "lithuanian", "norwegian", "portuguese", "romanian", "russian", "spanish", "swedish", "turkish":
		return Snowball(strings.ToUpper(name[:1])+name[1:], lucene)
	case "porter2":
		return Snowball("English", lucene)
	case "german2":
		if lucene < 10 {
			return germanPairs9
		}
		return german
	case "arabic":
		return arabic
	case "bengali":
		return inSteps(bengaliEnding)
	case "brazilian":
		return Brazilian
	case "bulgarian":
		return bulgarian
	case "czech":
		return czech
	case "galician":
		return galician
	case "greek":
		return greek
	case "hindi":
		return inSteps(hindiEnding)
	case "indonesian":
		return indonesian
	case "kstem":
		return kstem
	case "latvian":
		return latvian
	case "minimal_galician":
		return minimalGalician
	case "persian":
		return persian
	case "portuguese_rslp":
		return portugueseRSLP
	case "sorani":
		return inSteps(soraniPostposition, soraniPossessive, soraniEnding)
	}
	for _, kind := range [...]string{"light", "minimal", "plural"} {
		if rest, is := strings.CutPrefix(name, kind); is { // The server also knows these without the underscore.
			return lightStemmer(kind + " " + strings.TrimPrefix(rest, "_"))
		}
	}
	return nil
}

func lightStemmer(name string) Algorithm {
	switch name {
	case "light english":
		return kstem
	case "light finnish", "light finish":
		return lightFinnish
	case "light french":
		return lightFrench
	case "light german":
		return lightGerman
	case "light hungarian":
		return lightHungarian
	case "light italian":
		return lightItalian
	case "light norwegian":
		return inSteps(genitive, lightBokmalEnding)
	case "light nynorsk":
		return inSteps(genitive, lightNynorskEnding)
	case "light portuguese":
		return lightPortuguese
	case "light russian":
		return inSteps(lightRussianCase, lightRussianLast)
	case "light spanish":
		return lightSpanish
	case "light swedish":
		return inSteps(genitive, lightSwedishEnding)
	case "minimal english":
		return inSteps(minimalEnglishPlural)
	case "minimal french":
		return minimalFrench
	case "minimal german":
		return minimalGerman
	case "minimal norwegian":
		return inSteps(genitive, minimalBokmalEnding)
	case "minimal nynorsk":
		return inSteps(genitive, minimalNynorskEnding)
	case "minimal portuguese":
		return minimalPortuguese
	case "plural english":
		return inSteps(englishPlural)
	}
	return nil
}
