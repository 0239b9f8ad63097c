// Package datetime answers: which instant does the server read from this text?
//
// It reproduces the "format" parameter of date fields: the built-in names and Java's date patterns,
// with their oddities. A format that the supported servers do not all read alike is refused.
package datetime

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/internal/java"
)

// Format is a compiled date format. It is safe for concurrent use.
type Format struct {
	source  string
	layouts []layout
}

// Default is the format of a date field that names none.
var Default = &Format{
	source:  "strict_date_optional_time||epoch_millis",
	layouts: append(named["strict_date_optional_time"][:1:1], named["epoch_millis"]...),
}

// Compile reads a mapping's "format" and "locale". The format is one or more built-in names or
// patterns, separated by "||". An empty locale is the server's default.
func Compile(format, locale string) (*Format, error) {
	lang, err := parseLocale(locale)
	if err != nil {
		return nil, err
	}
	f := &Format{source: format}
	texts := alternatives(format)
	for _, text := range texts {
		if text == rfc3339Name && len(texts) > 1 {
			return nil, fmt.Errorf("date format %q: %s never matches on the server when it has alternatives", format, text)
		}
		layouts, err := compileAlternative(text, lang)
		if err != nil {
			return nil, fmt.Errorf("date format %q: %w", text, err)
		}
		f.layouts = append(f.layouts, layouts...)
	}
	return f, nil
}

func alternatives(format string) []string {
	// A leading 8 once chose Java's syntax over Joda's, and is still skipped.
	texts := strings.Split(strings.TrimPrefix(format, "8"), "||")
	for i, text := range texts {
		texts[i] = java.Trim(text)
	}
	return texts
}

func compileAlternative(text string, lang locale) ([]layout, error) {
	if text == "" {
		return nil, errors.New("a format or one of its alternatives is empty")
	}
	layouts, ok := named[text]
	if !ok {
		steps, err := compilePattern(text, lang)
		if err != nil {
			return nil, err
		}
		layouts = one(steps)
	}
	if lang != rootLocale && layouts[0].steps.fields().has(weekYear) {
		return nil, errors.New("week-based years are supported only without a locale")
	}
	return layouts, nil
}

// String returns the format as it was given.
func (f *Format) String() string { return f.source }

// Parse returns the instant that text stands for, in UTC. Like the server, it clamps the result
// so that its milliseconds since 1970 fit an int64.
func (f *Format) Parse(text []byte) (time.Time, error) {
	switch at, result := f.read(text); result {
	case matched:
		return at.time(), nil
	case unsupported:
		return time.Time{}, fmt.Errorf("%.100q: named time zones are not supported before 1970, where zone databases disagree: give an offset", string(text))
	}
	return time.Time{}, fmt.Errorf("%.100q is not a date in the format %q", string(text), f.source)
}

// Match is like Parse, but does not allocate, except to load a named time zone on its first use.
func (f *Format) Match(text []byte) (time.Time, bool) {
	if at, result := f.read(text); result == matched {
		return at.time(), true
	}
	return time.Time{}, false
}

func (f *Format) read(text []byte) (at instant, result outcome) {
	for i := 0; i < len(f.layouts) && result == mismatched && len(text) > 0; i++ {
		l := &f.layouts[i]
		if at, result = l.shortcut.read(text); result == undecided {
			at, result = l.read(text)
		}
	}
	return at, result
}

// outcome is what one layout makes of a text.
type outcome uint8

const (
	mismatched outcome = iota // the next layout gets its turn
	matched
	invalid     // the text has this layout but is no date; the server tries no other
	unsupported // a date that servers may read differently
	undecided   // a shortcut leaves the text to the layout's steps
)

// layout is one way to read a date. A built-in name may stand for several.
type layout struct {
	steps    steps
	shortcut shortcut
	overflow overflow
	foldCase bool // literals and zones match in either case
}

func (l *layout) read(text []byte) (instant, outcome) {
	s := scanner{text: text, foldCase: l.foldCase}
	if !s.run(l.steps) || s.pos != len(text) {
		return instant{}, mismatched
	}
	return s.resolve(l.overflow)
}
