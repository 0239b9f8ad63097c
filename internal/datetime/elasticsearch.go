package datetime

import (
	"fmt"
	"slices"
)

// ForElasticsearch returns the format as Elasticsearch reads it, where that gives another instant
// than OpenSearch: in negative numbers. It refuses what Elasticsearch lacks or counts differently.
// The result still accepts some malformed dates, such as "2015T10", that Elasticsearch rejects.
func (f *Format) ForElasticsearch() (*Format, error) {
	for _, text := range alternatives(f.source) {
		if text == rfc3339Name {
			return nil, fmt.Errorf("date format %q: Elasticsearch does not have it", text)
		}
		if _, ok := named[text]; ok {
			continue
		}
		if row, err := compilePattern(text, englishLocale); err != nil || row.fields().has(weekYear) { // English has no "e"
			return nil, fmt.Errorf(`date format %q: "Y", "w" and "e" are not supported for Elasticsearch, whose weeks start on Sunday`, text)
		}
	}
	variant := &Format{f.source, slices.Clone(f.layouts)}
	for i := range variant.layouts {
		switch l := &variant.layouts[i]; l.shortcut {
		case secondsShortcut:
			l.shortcut = signedSecondsShortcut
		case strictISOShortcut: // so that "-78175" is left to epoch_millis
			l.steps = join(number(year, 4, 4, plusIfWide), l.steps[1:])
		}
	}
	return variant, nil
}
