package chars

import (
	"strings"
	"sync"
	"unicode"
)

//go:generate sh -c "$(../../../tools/opensearch java 2.19.1)/bin/java -cp \"$(../../../tools/opensearch home 2.19.1)/lib/*\" GenerateRoles.java > roles.new && mv roles.new roles_tables.go"

// Roles says what a code point is to Lucene's smaller grammars, each of which has its own version of Unicode.
type Roles uint8

// The flags of Roles. GenerateRoles.java has the same order.
const (
	ClassicLetter Roles = 1 << iota
	ClassicDigit
	ClassicIdeograph
	StartsName    // of an HTML tag
	ContinuesName // of an HTML tag
	MarkupSpace
	ContinuesHost // so that what precedes it is no URL
)

type roleRun struct {
	first rune
	roles Roles
}

var roles = sync.OnceValue(func() *[unicode.MaxRune + 1]Roles {
	table := new([unicode.MaxRune + 1]Roles)
	for i, run := range roleRuns[:len(roleRuns)-1] {
		for r := run.first; run.roles != 0 && r < roleRuns[i+1].first; r++ {
			table[r] = run.roles
		}
	}
	return table
})

// RolesOf returns the roles of the valid code point r.
func RolesOf(r rune) Roles { return roles()[r] }

var domains = sync.OnceValue(func() map[string]bool {
	all := map[string]bool{}
	for name := range strings.FieldsSeq(topLevelDomains) {
		name, yields := strings.CutSuffix(name, "?")
		all[name] = yields
	}
	return all
})

// TopLevelDomain reports whether Lucene knows an ASCII name, in any case, as one of IANA's. If it yields,
// a text that ends with it is not taken for a URL, because it is one letter longer than another.
func TopLevelDomain(name []byte) (known, yields bool) {
	var lower [32]byte
	if len(name) > len(lower) {
		return false, false
	}
	for i, b := range name {
		lower[i] = b | 0x20
	}
	yields, known = domains()[string(lower[:len(name)])]
	return known, yields
}
