// Package javaregex answers: where does one of Java's regular expressions match?
//
// It backtracks over UTF-16 units as java.util.regex does, because lookarounds and references to groups are
// common in mappings, and a match can start within a surrogate pair. Matching allocates nothing once a [Matcher]
// has grown, and is limited by a count of steps, so whether it fails does not depend on the machine.
package javaregex

import (
	"fmt"
	"strings"

	"github.com/shardsmith/shardsmith/internal/fault"
)

// The limits on a pattern.
const (
	// MaxLength is the most bytes.
	MaxLength = 1 << 16
	maxDepth  = 500     // of groups and classes
	maxRanges = 4 << 20 // of characters, in all the sets that are made on the way
)

// Flags change what a pattern means.
type Flags uint

// The flags, as java.util.regex.Pattern has them.
const (
	UnixLines Flags = 1 << iota
	CaseInsensitive
	Comments
	Multiline
	Literal
	DotAll
	UnicodeCase
	UnicodeClasses
)

var flagNames = map[string]Flags{
	"": 0, "UNIX_LINES": UnixLines, "CASE_INSENSITIVE": CaseInsensitive, "COMMENTS": Comments, "MULTILINE": Multiline, "LITERAL": Literal,
	"DOTALL": DotAll, "UNICODE_CASE": UnicodeCase, "UNICODE_CHAR_CLASS": UnicodeClasses, "UNICODE_CHARACTER_CLASS": UnicodeClasses,
}

// ParseFlags reads names with bars between them, such as "CASE_INSENSITIVE|COMMENTS".
func ParseFlags(names string) (flags Flags, err error) {
	for name := range strings.SplitSeq(names, "|") {
		flag, known := flagNames[strings.ToUpper(name)]
		if !known {
			return 0, fmt.Errorf("the flag %q of a regular expression is unknown or not supported", name)
		}
		flags |= flag
	}
	return flags, nil
}

// Regexp is a compiled pattern. It is safe for concurrent use.
type Regexp struct {
	pattern string
	groups  int // that capture, not counting the whole match
	names   map[string]int

	program   []instruction
	registers int
	memos     int    // how many loops remember where they have failed
	first     *class // holds the first character of any match, unless it is nil
	anchored  bool   // matches only at the text's start
	wide      bool   // has a class that Java takes to reach beyond U+FFFF, so a search steps over whole pairs
}

// Compile reads a pattern. Its error names what is wrong, or what Java has and this package lacks.
func Compile(pattern string, flags Flags) (re *Regexp, err error) {
	if len(pattern) > MaxLength {
		return nil, fmt.Errorf("the regular expression %.40q... is longer than the limit of %d bytes", pattern, MaxLength)
	}
	if flags&UnicodeClasses != 0 {
		flags |= UnicodeCase
	}
	defer fault.Catch(&err)
	p := &parser{Regexp: &Regexp{pattern: pattern, names: map[string]int{}}, flags: flags}
	p.compile(p.parse(), p.hasReferences)
	return p.Regexp, nil
}

// Groups returns how many groups capture.
func (re *Regexp) Groups() int { return re.groups }

// String returns the pattern.
func (re *Regexp) String() string { return re.pattern }
