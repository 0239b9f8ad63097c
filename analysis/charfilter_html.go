package analysis

import (
	"bytes"
	"strings"
	"sync"

	"github.com/shardsmith/shardsmith/analysis/internal/chars"
	"github.com/shardsmith/shardsmith/analysis/internal/entity"
	"github.com/shardsmith/shardsmith/internal/regular"
)

func init() {
	builtin.CharFilters["html_strip"] = func(p *Params) CharFilter {
		p.take("read_ahead") // The server ignores it.
		f := htmlFilter{map[string]bool{}}
		for _, name := range p.List("escaped_tags", nil) {
			f.escaped[strings.Map(chars.ToLower.Map, name)] = true
		}
		return f
	}
}

// htmlFilter removes markup and decodes references to characters. What is not well formed stays as text.
type htmlFilter struct {
	escaped map[string]bool // the tags that stay, in lower case
}

// inlineTags leave nothing behind, and all others a line break.
var inlineTags = newWordSet(strings.Fields(`a abbr acronym b basefont bdo big cite code dfn em font i img input kbd label q s samp select small
	span strike strong sub sup textarea tt u var`), false).all

type htmlScanners struct {
	space, name *regular.Scanner
	startTail   *regular.Scanner // what follows the name in a start tag
	instruction *regular.Scanner
}

var htmlGrammar = sync.OnceValue(func() *htmlScanners {
	const (
		space  = "[\t-\r ]"
		name   = `[a-zA-Z:_][a-zA-Z0-9:_.\-]*`
		quoted = `('(\\'|[^'])*'|\"(\\\"|[^"])*\")`
		inside = `([^<>]|<!--#([^'"]|` + quoted + `)*-->|` + name + space + `*=` + space + `*` + quoted + `)*`
	)
	standIn := func(r rune) rune {
		switch roles := chars.RolesOf(r); {
		case roles&chars.StartsName != 0:
			return 'a'
		case roles&chars.ContinuesName != 0:
			return '0'
		case roles&chars.MarkupSpace != 0:
			return ' '
		}
		return '~'
	}
	return &htmlScanners{grammar(space+"+", standIn), grammar(name, standIn), grammar(`(/|(=|`+space+`)`+inside+`)?>`, standIn), grammar(`<\?[^>]*[/?]>`, standIn)}
})

// stripper is the work on one text.
type stripper struct {
	htmlFilter
	*htmlScanners
	reading
	edit   *Edit
	text   []byte
	copied int // the text before this has been dealt with
}

var lineBreak = []byte{'\n'}

func (f htmlFilter) FilterText(e *Edit, text []byte) {
	s := stripper{htmlFilter: f, htmlScanners: htmlGrammar(), reading: startReading(e.tokens, text), edit: e, text: text}
	for at := 0; at < len(text); {
		switch text[at] {
		case '&':
			var room [4]byte
			decoded, length := entity.Decode(room[:0], text[at:])
			if length > 0 {
				s.replace(at, at+length, decoded)
			}
			at += max(length, 1)
		case '<':
			if at = s.markup(at); e.failed() {
				return
			}
		default:
			at++
		}
	}
	e.Text = append(e.Text, text[s.copied:]...)
}

// replace puts something in place of text[start:end], and returns end.
func (s *stripper) replace(start, end int, with []byte) int {
	e := s.edit
	if e.Text = append(e.Text, s.text[s.copied:start]...); e.WantsOffsets() {
		e.Replaced(e.Units(), unitCount(s.text[start:end]), unitCount(with))
	}
	e.Text, s.copied = append(e.Text, with...), end
	return end
}

func (s *stripper) has(at int, prefix string) bool {
	return len(s.text)-at >= len(prefix) && string(s.text[at:][:len(prefix)]) == prefix
}

// pass returns where the longest match from text[at] ends.
func (s *stripper) pass(scanner *regular.Scanner, at int) int {
	length, _ := s.longest(scanner, s.text[at:])
	return at + length
}

// markup deals with what starts with the < at text[start], and returns where text goes on.
func (s *stripper) markup(start int) int {
	switch {
	case s.has(start, "<!--"):
		return s.replace(start, s.passComment(start+len("<!--"), false, true), nil)
	case s.has(start, "<![CDATA["):
		at := s.replace(start, start+len("<![CDATA["), nil)
		if n := bytes.Index(s.text[at:], []byte("]]>")); n >= 0 {
			return s.replace(at+n, at+n+len("]]>"), nil)
		}
		return len(s.text)
	case s.has(start, "<!"):
		if n := bytes.IndexByte(s.text[start:], '>'); n >= 0 {
			return s.replace(start, start+n+1, nil)
		}
		return len(s.text)
	case s.has(start, "<?"):
		if end := s.pass(s.instruction, start); end > start {
			return s.replace(start, end, nil)
		}
		return start + 1
	}
	return s.tag(start)
}

// tagName returns the name of the tag at text[start], in lower case, and where that ends. The name is valid until the next call.
func (s *stripper) tagName(start int) (name []byte, end int) {
	if start++; s.has(start, "/") {
		start++
	}
	start = s.pass(s.space, start)
	end = s.pass(s.name, start)
	s.tokens.spare = appendMapped(s.tokens.spare[:0], s.text[start:end], &chars.ToLower)
	return s.tokens.spare, end
}

func (s *stripper) tag(start int) int {
	name, at := s.tagName(start)
	if len(name) == 0 {
		return start + 1
	}
	known := len(name) <= at-start && isASCIIText(s.text[at-len(name):at]) // The Kelvin sign is no K in a known name.
	closes, isRaw := s.has(start, "</"), string(name) == "script" || string(name) == "style"
	escaped, end := s.escaped[string(name)], s.pass(s.startTail, at)
	if closes {
		end = s.passEndTail(at)
	}
	switch {
	case at == len(s.text) && (!escaped || isRaw || string(name) == "br"):
		return s.replace(start, at, nil)
	case end == at:
		return start + 1
	case isRaw && known && !closes && s.text[at] != '=' && s.text[at] != '/':
		return s.rawElement(start, end, string(name) == "style", escaped)
	case escaped && !isRaw:
		return end
	case known && inlineTags[string(name)]:
		return s.replace(start, end, nil)
	}
	return s.replace(start, end, lineBreak)
}

func isASCIIText(text []byte) bool { return unitCount(text) == len(text) }

// passEndTail passes what follows the name in an end tag, if that is well formed.
func (s *stripper) passEndTail(at int) int {
	if end := s.pass(s.space, at); s.has(end, ">") {
		return end + 1
	}
	return at
}

// rawElement removes a script or a style, whose start tag is text[start:at]. If it is escaped, its tags stay.
func (s *stripper) rawElement(start, at int, isStyle, escaped bool) int {
	want := "script"
	if isStyle {
		want = "style"
	}
	if escaped {
		start = at
	}
	for at < len(s.text) && !s.edit.failed() {
		if s.has(at, "<!--") {
			at = s.passComment(at+len("<!--"), true, true)
			continue
		}
		if s.has(at, "</") {
			name, afterName := s.tagName(at)
			if end := s.passEndTail(afterName); end > afterName && string(name) == want && isASCIIText(s.text[afterName-len(want):afterName]) {
				if !escaped {
					return s.replace(start, end, lineBreak)
				}
				s.replace(start, at, nil)
				return end
			}
		}
		at++
	}
	return s.replace(start, len(s.text), nil)
}

// passComment returns the end of the comment whose content starts at text[at], or else of the text. It may have to mind
// quotes, and server-side includes, which are comments within it.
func (s *stripper) passComment(at int, quotes, includes bool) int {
	for at < len(s.text) {
		switch c := s.text[at]; {
		case c == '-' && s.has(at, "-->"):
			return at + len("-->")
		case c == '<' && includes && s.has(at, "<!--#"):
			at = s.passComment(at+len("<!--#"), true, false)
		case quotes && (c == '"' || c == '\''):
			for at++; at < len(s.text) && s.text[at] != c; at++ {
				if s.text[at] == '\\' {
					at++
				}
			}
			at++
		default:
			at++
		}
	}
	return len(s.text)
}
