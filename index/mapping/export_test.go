//go:build servers

package mapping

import (
	"slices"
	"strings"
)

// KnownSettings returns the names of the settings that have one value.
func KnownSettings(dialect Dialect) (names []string) {
	for _, rule := range slices.Concat(commonSettings, dialectSettings[dialect]) {
		names = append(names, strings.Fields(rule.names)...)
	}
	return names
}
