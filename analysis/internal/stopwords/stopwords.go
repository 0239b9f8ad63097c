// Package stopwords answers: which words does the server drop from a text in one language?
//
// CREDITS.md in the folder above names the authors of the lists.
package stopwords

//go:generate sh -c "$(../../../tools/opensearch java 3.5.0)/bin/java -cp \"$(../../../tools/opensearch home 3.5.0)/lib/*\" Generate.java"
//go:generate sh -c "$(../../../tools/opensearch java 2.19.1)/bin/java -cp \"$(../../../tools/opensearch home 2.19.1)/lib/*\" Generate.java"

import (
	"embed"
	"strings"
)

// A list has a word on each line. Where Lucene 9 had another, that one's name ends in 9.
// Lines with # are words too, since the server reads some of its lists without regard to comments.
//
//go:embed lists
var lists embed.FS

// Of returns the list of a language, named in lower case, with a major version of Lucene. It is nil if there is none.
func Of(language string, lucene int) []string {
	text, err := lists.ReadFile("lists/" + language + "9.txt")
	if err != nil || lucene > 9 {
		if text, err = lists.ReadFile("lists/" + language + ".txt"); err != nil {
			return nil
		}
	}
	return strings.Split(strings.TrimSuffix(string(text), "\n"), "\n")
}
