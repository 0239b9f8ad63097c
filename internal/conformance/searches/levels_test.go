//go:build servers

package searches

import (
	"fmt"
	"regexp"
	"slices"
)

// An index with nested objects may add a filter for one level to a query, which adds 0 to an explanation.
// For a range or a list of values, the server decides by the Java class that it has chosen, and by whether
// the shard's dates all lie in the range. All else in such an explanation must agree.
func init() {
	tolerances = append(tolerances, func(d difference) bool {
		at := slices.Index(d.Path, "_explanation")
		if at < 0 || !hasRangeOrList.MatchString(fmt.Sprint(d.Request)) {
			return false
		}
		path := d.Path[:at+1]
		return sameExplanation(withoutLevels(dig(d.GotResponse, path...)), withoutLevels(dig(d.WantResponse, path...)))
	})
}

var (
	hasRangeOrList = regexp.MustCompile(`\b(range|terms?):`)
	namesLevel     = regexp.MustCompile(`_primary_term|_nested_path:`)
)

func withoutLevels(explanation any) any {
	all, _ := dig(explanation, "details").([]any)
	var details []any
	for _, detail := range all {
		if dig(detail, "details", "0", "description") != "# clause" || !namesLevel.MatchString(fmt.Sprint(dig(detail, "details", "1", "description"))) {
			details = append(details, withoutLevels(detail))
		}
	}
	if len(details) == 1 && dig(explanation, "description") == "sum of:" {
		if len(all) > 1 && dig(details[0], "details", "0", "description") == "# clause" { // beside the level's, it is a filter too
			return dig(details[0], "details", "1")
		}
		return details[0]
	}
	return obj{"value": dig(explanation, "value"), "description": dig(explanation, "description"), "details": details}
}
