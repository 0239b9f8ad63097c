package repository

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// MaxIndexName is the longest index name that servers accept, in bytes.
	MaxIndexName = 255
	// MaxSnapshotName is the longest snapshot name, in bytes. Escaped, it still fits in a URL.
	MaxSnapshotName = 512

	forbiddenInNames = `\/*?"<>|,# `
)

// ValidateIndexName says why a server would refuse name for an index, if it would.
func ValidateIndexName(name string) error {
	return validateName("index", name, strings.ToLower(name), forbiddenInNames+":", MaxIndexName)
}

// ValidateAliasName says why a server would refuse name for an alias, if it would.
func ValidateAliasName(name string) error {
	return validateName("alias", name, name, forbiddenInNames+":", MaxIndexName)
}

// ValidateSnapshotName says why a server would refuse name for a snapshot, if it would.
func ValidateSnapshotName(name string) error {
	return validateName("snapshot", name, strings.ToLower(name), forbiddenInNames, MaxSnapshotName)
}

func validateName(kind, name, inRequiredCase, forbidden string, limit int) error {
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
