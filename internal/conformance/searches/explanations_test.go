//go:build servers

package searches

import (
	"regexp"
	"slices"
	"strings"
)

// The server lists the clauses of an explanation in the order of their hash codes, and describes a query
// by the names of its own classes. All values, the structure and all other descriptions must agree.
func init() {
	tolerances = append(tolerances, func(d difference) bool {
		at := slices.Index(d.Path, "_explanation")
		if at < 0 {
			return false
		}
		want := dig(d.WantResponse, d.Path[:at]...)
		hits, _ := dig(d.GotResponse, d.Path[:at-1]...).([]any)
		ours := slices.IndexFunc(hits, func(hit any) bool { return sameHit(hit, want) })
		return ours >= 0 && slices.ContainsFunc(withoutRootFilter(dig(want, "_explanation")), func(theirs any) bool {
			return sameExplanation(dig(hits[ours], "_explanation"), theirs)
		})
	})
}

// withoutRootFilter returns what an explanation may have been before the server added its filter for the
// documents that are not nested. The explanation itself is among them.
func withoutRootFilter(explanation any) []any {
	details, _ := dig(explanation, "details").([]any)
	rest := slices.DeleteFunc(slices.Clone(details), func(detail any) bool {
		return dig(detail, "details", "1", "description") == "FieldExistsQuery [field=_primary_term]"
	})
	if len(rest) == len(details) {
		return []any{explanation}
	}
	sum := obj{"value": dig(explanation, "value"), "description": dig(explanation, "description"), "details": rest}
	if len(rest) == 1 {
		return []any{explanation, sum, rest[0]}
	}
	return []any{explanation, sum}
}

var (
	endsInQuery = regexp.MustCompile(`^(weight\(FunctionScoreQuery|Matched boosting query|match filter[^:]*:)`)
	isQueryText = regexp.MustCompile(`^(ConstantScore\(|\w+Query\b|Approximate\(|: \[|[^ :(]+:([^ ]| \[))`)
)

// wordingOf returns a description without the query that it quotes, unless that is a term or a phrase.
func wordingOf(explanation any) string {
	text, _ := dig(explanation, "description").(string)
	details, _ := dig(explanation, "details").([]any)
	switch {
	case endsInQuery.MatchString(text):
		return endsInQuery.FindString(text)
	case len(details) == 0 && isQueryText.MatchString(text):
		return "a query with a constant score"
	case strings.HasPrefix(text, "weight(") && strings.Contains(text, `)"`): // The last word's choices are in no order.
		words := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(` ()"`, r) })
		return strings.Join(slices.Sorted(slices.Values(words)), " ")
	}
	return text
}

func sameExplanation(got, want any) bool { return samePart(got, want, true) }

// samePart leaves out the totals of what is not scored: a filter, and the query below a script that does not
// read the score. There the server lists what a scorer gives that was told not to score, such as a sum of 1 over zeros.
func samePart(got, want any, scored bool) bool {
	ours, _ := dig(got, "details").([]any)
	theirs, _ := dig(want, "details").([]any)
	text := wordingOf(want)
	sameValue := !scored && len(theirs) > 0 || closeScores(asFloat(dig(got, "value")), asFloat(dig(want, "value")))
	if len(ours) != len(theirs) || wordingOf(got) != text || !sameValue {
		return false
	}
	if strings.HasPrefix(text, "match on required clause") || strings.HasPrefix(text, "script score function") && !strings.Contains(text, "_score") {
		scored = false
	}
	ours = slices.Clone(ours)
	for _, detail := range theirs {
		i := slices.IndexFunc(ours, func(candidate any) bool { return samePart(candidate, detail, scored) })
		if i < 0 {
			return false
		}
		ours = slices.Delete(ours, i, i+1)
	}
	return true
}
