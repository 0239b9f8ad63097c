// Package names answers: which names does a server take for an index, an alias or a snapshot?
package names

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// MaxIndex is the longest index name that servers accept, in bytes.
	MaxIndex = 255
	// maxSnapshot is the longest snapshot name, in bytes. Escaped, it still fits in a URL.
	maxSnapshot = 512

	forbiddenInNames = `\/*?"<>|,# `
)

// IndexAfter returns a valid index name made of the words of a file's, or "" if there are none.
func IndexAfter(file string) string {
	const most = 200 // which leaves room for the suffix that a promotion adds
	words := strings.FieldsFunc(strings.ToLower(file), func(r rune) bool {
		return !unicode.In(r, unicode.L, unicode.M, unicode.Nd) && r != '_' && r != '.'
	})
	name := strings.Trim(strings.Join(words, "-"), "-_.")
	return strings.ToValidUTF8(name[:min(len(name), most)], "")
}

// CheckIndex says why a server would refuse name for an index, if it would.
func CheckIndex(name string) error {
	return check("index", name, strings.ToLower(name), forbiddenInNames+":", MaxIndex)
}

// CheckAlias says why a server would refuse name for an alias, if it would.
func CheckAlias(name string) error {
	return check("alias", name, name, forbiddenInNames+":", MaxIndex)
}

// CheckSnapshot says why a server would refuse name for a snapshot, if it would.
func CheckSnapshot(name string) error {
	return check("snapshot", name, strings.ToLower(name), forbiddenInNames, maxSnapshot)
}

func check(kind, name, inRequiredCase, forbidden string, limit int) error {
	bad := strings.IndexFunc(name, func(r rune) bool {
		return unicode.IsControl(r) || strings.ContainsRune(forbidden, r)
	})
	var problem string
	switch {
	case name == "":
		problem = "must not be empty"
	case !utf8.ValidString(name):
		problem = "must be UTF-8"
	case name != inRequiredCase:
		problem = "must be lower case"
	case bad >= 0:
		r, _ := utf8.DecodeRuneInString(name[bad:])
		problem = fmt.Sprintf("must not contain %q", r)
	case strings.ContainsAny(name[:1], "_-+"):
		problem = fmt.Sprintf("must not start with %q", name[0])
	case name == "." || name == "..":
		problem = "must not be one dot or two"
	case len(name) > limit:
		problem = fmt.Sprintf("must not be longer than %d bytes", limit)
	default:
		return nil
	}
	return fmt.Errorf("%s name %q %s", kind, name, problem)
}
