package datetime

import (
	"fmt"
	"regexp"

	"golang.org/x/text/language"
)

// locale is as much of a locale as matters here. Digits are the same in all of them.
type locale uint8

const (
	rootLocale locale = iota
	englishLocale
	otherLocale
)

var localeSyntax = regexp.MustCompile(`^[a-zA-Z]{2}([-_][a-zA-Z]{2})?$`)

func parseLocale(name string) (locale, error) {
	if name == "" || name == "ROOT" {
		return rootLocale, nil
	}
	tag, err := language.Parse(name)
	if err != nil || !localeSyntax.MatchString(name) {
		return 0, fmt.Errorf(`locale %q is not supported: use a two-letter language with an optional country, such as "en" or "en-US"`, name)
	}
	if tag == language.English || tag == language.AmericanEnglish {
		return englishLocale, nil
	}
	return otherLocale, nil
}

// The values of a field's names count from 1. The first three letters of a name are its short form.
var (
	monthNames = []string{"January", "February", "March", "April", "May", "June", "July", "August",
		"September", "October", "November", "December"}
	weekdayNames = []string{"Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"}
	halfDayNames = []string{"AM", "PM"}
)
