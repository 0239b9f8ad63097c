package promote

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"

	"github.com/shardsmith/shardsmith/internal/names"
	"github.com/shardsmith/shardsmith/snapshot/repository"
)

// A restored index is named SOURCE-TIME-HASH: its name in the snapshot, the time of the build, and
// a hash of the snapshot, the source and the alias. The alias is part of it so that promoting under
// "staging" never shares an index, and so its later moves, with "production". If the name is taken
// by a copy that has changed since, -2, -3 and so on follow.
var restoredPattern = regexp.MustCompile(`(?s)^(.+)-\d{8}t\d{6}-[0-9a-f]{6}(-\d+)?$`)

// maxSourceInName leaves room for the rest of a restored name.
const maxSourceInName = names.MaxIndex - len("-20060102t150405-abcdef-9999")

func restoredName(m *repository.Manifest, source, alias string) string {
	hash := sha256.Sum256([]byte(m.UUID + " " + source + " " + alias))
	source = strings.ToValidUTF8(source[:min(len(source), maxSourceInName)], "")
	return fmt.Sprintf("%s-%s-%x", source, m.Time.UTC().Format("20060102t150405"), hash[:3])
}

// sourceOf returns the SOURCE of a restored index, and any other name as it is.
func sourceOf(index string) string { return restoredPattern.ReplaceAllString(index, "$1") }
