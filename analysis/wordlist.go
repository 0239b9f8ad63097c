package analysis

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/shardsmith/shardsmith/analysis/internal/chars"
	"github.com/shardsmith/shardsmith/internal/java"
)

// File returns the text of the file that a setting such as synonyms_path names, if that is given.
func (p *Params) File(key string) (text string, given bool) {
	path, given := p.scalar(key)
	if !given {
		return "", false
	}
	if p.env.Files == nil {
		p.Refuse("%s names the file %q, of which no copy was given", key, path)
		return "", true
	}
	content, err := p.env.Files(path)
	if err != nil {
		p.Refuse("%s: %w", key, err)
	} else if !utf8.Valid(content) {
		p.Refuse("%s: the file %q is not valid UTF-8", key, path)
		return "", true
	}
	return string(content), true
}

// Lines reads the list that is in the file named by key_path, an item a line, trimmed and without blank lines, or
// else inline under key.
func (p *Params) Lines(key string) (lines []string, given bool) {
	if text, given := p.File(key + "_path"); given {
		p.take(key)
		text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
		for line := range strings.Lines(text) {
			if strings.ContainsFunc(line, func(r rune) bool { return !isWhitespace(r) }) {
				lines = append(lines, java.Trim(line))
			}
		}
		return lines, true
	}
	given = p.Has(key) && p.unread[key] != ""
	return p.List(key, nil), given
}

func isWhitespace(r rune) bool { return chars.Of(r)&chars.IsWhitespace != 0 }

var hashRule = regexp.MustCompile(`^#[\s\v]*=>`)

// Words is [Params.Lines] without comments, which start with # unless they look like a rule for # itself.
func (p *Params) Words(key string) (words []string, given bool) {
	words, given = p.Lines(key)
	return slices.DeleteFunc(words, func(word string) bool {
		return strings.HasPrefix(word, "#") && !hashRule.MatchString(word)
	}), given
}
