package synonyms

import (
	"errors"
	"strings"

	"github.com/shardsmith/shardsmith/internal/java"
)

// Each reader takes one rule, and returns how many lines it has looked at.

// readSolr reads a group, "a, b, c", or a replacement, "a, b => c, d". A backslash escapes any character,
// and a line that starts with # is a comment.
func (b *builder) readSolr(lines []string) (int, error) {
	line := lines[0]
	if line == "" || line[0] == '#' {
		return 1, nil
	}
	sides := split(line, "=>")
	if len(sides) > 2 {
		return 1, errors.New("it has more than one =>")
	}
	if len(sides) < 2 {
		group, err := b.phrases(line)
		if err != nil {
			return 1, err
		}
		return 1, b.addGroup(group)
	}
	phrases, err := b.phrases(sides[0])
	if err != nil {
		return 1, err
	}
	synonyms, err := b.phrases(sides[1])
	if err != nil {
		return 1, err
	}
	return 1, b.addAll(phrases, synonyms, false)
}

func (b *builder) phrases(list string) ([]string, error) {
	items := split(list, ",")
	for i, item := range items {
		var err error
		if items[i], err = b.phrase(java.Trim(unescape(item))); err != nil {
			return nil, err
		}
	}
	return items, nil
}

// split returns the parts between separators that are not escaped, without those that are empty.
func split(text, separator string) (parts []string) {
	start := 0
	for at := 0; at <= len(text); at++ {
		switch {
		case at == len(text) || strings.HasPrefix(text[at:], separator):
			if at > start {
				parts = append(parts, text[start:at])
			}
			start = at + len(separator)
			at = start - 1
		case text[at] == '\\' && at+1 < len(text):
			at++
		}
	}
	return parts
}

func unescape(text string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	plain := make([]byte, 0, len(text))
	for at := 0; at < len(text); at++ {
		if text[at] == '\\' && at+1 < len(text) {
			at++
		}
		plain = append(plain, text[at])
	}
	return string(plain)
}

// readWordNet reads the successive lines of one group, such as "s(100000001,1,'woods',n,1,0).", which share its number.
func (b *builder) readWordNet(lines []string) (int, error) {
	const numberStart, numberEnd = 2, 11
	var group []string
	for i, line := range lines {
		opens, closes := strings.IndexByte(line, '\''), strings.LastIndexByte(line, '\'')
		if len(line) < numberEnd || opens == closes {
			return i + 1, errors.New("it is not of the form s(100000001,1,'word',n,1,0)")
		}
		if line[numberStart:numberEnd] != lines[0][numberStart:numberEnd] {
			break
		}
		phrase, err := b.phrase(strings.ReplaceAll(line[opens+1:closes], "''", "'"))
		if err != nil {
			return i + 1, err
		}
		group = append(group, phrase)
	}
	if len(group) == 1 {
		return 1, nil
	}
	return len(group), b.addGroup(group)
}
