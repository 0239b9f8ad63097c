package analysis

import (
	"bytes"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/shardsmith/shardsmith/analysis/internal/chars"
	"github.com/shardsmith/shardsmith/internal/regular"
)

func init() {
	builtin.Tokenizers["uax_url_email"] = func(p *Params) Tokenizer { return addressTokenizer{tokenLength(p)} }
}

// addressScanners read what the server takes of RFC 3986 and RFC 5322, apart from top-level domains.
type addressScanners struct {
	url     *regular.Scanner // with a scheme
	ip      *regular.Scanner
	tail    *regular.Scanner // after a host: a port, a path, a query or a fragment
	local   *regular.Scanner // of a mail address, with its @
	literal *regular.Scanner // in place of a mail address's domain
}

var addressGrammar = sync.OnceValue(func() *addressScanners {
	const (
		octet = `([01]?[0-9]{1,2}|2[0-4][0-9]|25[0-5])`
		v4    = octet + `(\.` + octet + `){3}`
		hex   = `[0-9a-fA-F]{1,4}`
		label = `[a-zA-Z0-9]([a-zA-Z0-9\-]*[a-zA-Z0-9])?`
		port  = `:[0-9]{1,5}`
		signs = `!$&'()*+,;=`
		quote = "\\\\[\x00-\x7f]"
		word  = "([a-zA-Z0-9!#$%&'*+,./=?^_`{|}~\\-]+|\\\"([\x01-\x08\x0b\x0c\x0e-!#-\\[\\]^-~]|" + quote + `)*\")`
	)
	v6 := []string{`(` + hex + `:){6}(` + v4 + `|` + hex + `:` + hex + `)`}
	for before := range 8 { // at most so many groups precede the ::
		head, tail := "", ""
		if before > 0 {
			head = `((` + hex + `:){0,` + string(rune('0'+before-1)) + `}` + hex + `)?`
		}
		if before < 6 {
			tail = `(` + hex + `:){` + string(rune('5'-before)) + `}(` + v4 + `|` + hex + `:` + hex + `)`
		} else if before == 6 {
			tail = hex
		}
		v6 = append(v6, head+"::"+tail)
	}
	text := func(also string) string { return `([a-zA-Z0-9._~\-` + also + `]|%[0-9a-fA-F]{2})*` }
	bracketed := `\[(` + strings.Join(v6, "|") + `)\]`
	host := `(` + bracketed + `|` + label + `(\.` + label + `)*)`
	authority := `(` + text(signs) + `(:` + text(signs) + `)?@)?` + host + `(` + port + `)?`
	fragment, files := `(#`+text(signs+":@/?")+`)?`, `/`+text("?:@&=/")
	rest := `(/` + text(";:@&=/") + `)?(\?` + text(signs+":@/?") + `)?` + fragment
	return &addressScanners{
		url: grammar(`[hH][tT][tT][pP][sS]?://`+authority+rest+`|[fF][tT][pP]://`+authority+files+`(;[tT][yY][pP][eE]=[aAiIdD])?`+fragment+
			`|[fF][iI][lL][eE]://`+host+`?`+files+fragment, nil),
		ip:      grammar(bracketed+`|`+v4, nil),
		tail:    grammar(`(`+port+`)?`+rest, nil),
		local:   grammar(word+`(\.`+word+`)*@`, nil),
		literal: grammar("\\[([\x01-\x08\x0b\x0c\x0e-Z^-\x7f]|"+quote+`)*\]`, nil),
	}
})

// addressTokenizer is the standard one, but for keeping URLs and mail addresses whole.
type addressTokenizer struct{ maxLength int }

func (k addressTokenizer) Tokenize(t *Tokens, text []byte) {
	t.mirror(text)
	g, r := addressGrammar(), startReading(t, text)
	starts, ends, wary := unitCursor{text: text}, unitCursor{text: text}, false
	for at := 0; at < len(text) && t.err == nil; {
		length := 0
		for at+length < len(text) && length <= k.maxLength && isAlphanumeric(text[at+length]) {
			length++
		}
		found := match{length: length}
		if next := t.Bytes[at+length]; next != ' ' && at+length < len(text) || length > k.maxLength {
			// Like the server, look no further than the longest token.
			limit := starts.unitsAt(uint32(at)) + uint32(k.maxLength)
			end := ends.bytesAt(limit)
			if ends.units > limit {
				end -= utf8.UTFMax
			}
			if int(end) == at {
				break
			}
			if found = g.longest(&r, text[at:end], wary); found.misleads {
				wary = true
				continue
			}
		}
		if found.length == 0 {
			at = nextChar(text, at)
			continue
		}
		if t.Terms = append(t.Terms, Span{uint32(at), uint32(at + found.length)}); t.WantTypes {
			if found.Type == TypeWord {
				found.Type = standardType(text[at:][:found.length])
			}
			t.types = append(t.types, found.Type)
		}
		at, wary = at+found.length, false
	}
	t.finishMirror()
}

func isAlphanumeric(b byte) bool { return b|0x20-'a' < 26 || b-'0' < 10 }

// match is a way to read the start of a text.
type match struct {
	Type
	length   int
	reach    int  // how far the text had to be read for it; the furthest match wins
	misleads bool // it looks like a host, but the word goes on
}

// longest returns the best match, or the first of equal ones. Once wary, it takes no host without a separator after it.
func (g *addressScanners) longest(r *reading, text []byte, wary bool) (best match) {
	offer := func(m match) {
		if m.reach = max(m.reach, m.length); m.reach > best.reach {
			best = m
		}
	}
	length, _ := r.longest(g.url, text)
	offer(match{Type: TypeURL, length: length})
	var room [16]hostEnd
	hosts := g.appendHosts(r, room[:0], text)
	for _, host := range hosts {
		if length, _ := r.longest(g.tail, text[host.at:]); length > 0 {
			offer(match{Type: TypeURL, length: host.at + length})
		}
	}
	for _, host := range hosts {
		if host.at < len(text) && !continuesWord(text[host.at:]) {
			offer(match{Type: TypeURL, length: host.at, reach: nextChar(text, host.at)})
		}
	}
	for _, host := range slices.Backward(hosts) {
		if !wary && host.at == len(text) && !host.yields {
			offer(match{Type: TypeURL, length: host.at})
		} else if !wary && host.at < len(text) && continuesWord(text[host.at:]) {
			offer(match{reach: nextChar(text, host.at), misleads: true})
		}
	}
	if !wary && len(hosts) > 0 && hosts[len(hosts)-1].at == len(text) {
		offer(match{Type: TypeURL, length: len(text)})
	}
	if scheme := []byte("mailto:"); len(text) > len(scheme) && bytes.EqualFold(text[:len(scheme)], scheme) {
		if length := g.mailAddress(r, text[len(scheme):]); length > 0 {
			offer(match{length: len(scheme) - 1, reach: len(scheme) + length})
		}
	}
	offer(match{Type: TypeEmail, length: g.mailAddress(r, text)})
	length, read, _ := longestToken(text)
	r.spend(read)
	offer(match{length: length})
	return best
}

func continuesWord(text []byte) bool {
	r, _ := utf8.DecodeRune(text)
	return chars.RolesOf(r)&chars.ContinuesHost != 0
}

// mailAddress returns the length of the one that text starts with, or 0.
func (g *addressScanners) mailAddress(r *reading, text []byte) int {
	local, _ := r.longest(g.local, text)
	if local == 0 {
		return 0
	}
	var room [16]hostEnd
	domain, _ := r.longest(g.literal, text[local:])
	if ends := appendDomains(r, room[:0], text[local:]); len(ends) > 0 {
		domain = ends[len(ends)-1].at
	}
	if domain == 0 {
		return 0
	}
	return local + domain
}

// hostEnd is where a host might end.
type hostEnd struct {
	at int
	// yields says that, at the end of the text, the server prefers a host that is one character shorter and misleads.
	yields bool
}

// appendHosts appends, in order, the ends of the addresses and domains that text starts with.
func (g *addressScanners) appendHosts(r *reading, ends []hostEnd, text []byte) []hostEnd {
	for length := g.ip.Length(text); length > 0; length = g.ip.Length(text[:length-1]) {
		ends = append(ends, hostEnd{length, true})
	}
	slices.Reverse(ends)
	return appendDomains(r, ends, text)
}

// appendDomains appends the end of each known top-level domain after some labels, and of a dot after it.
func appendDomains(r *reading, ends []hostEnd, text []byte) []hostEnd {
	for start, at := 0, 0; ; start = at {
		for at < len(text) && (isAlphanumeric(text[at]) || text[at] == '-') {
			if at++; start > 0 {
				if known, yields := chars.TopLevelDomain(text[start:at]); known {
					if ends = append(ends, hostEnd{at, yields}); at < len(text) && text[at] == '.' {
						ends = append(ends, hostEnd{at: at + 1})
					}
				}
			}
		}
		if r.spend(at - start); at == start || at == len(text) || text[at] != '.' || text[start] == '-' || text[at-1] == '-' {
			return ends
		}
		at++
	}
}
