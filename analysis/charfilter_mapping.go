package analysis

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/shardsmith/shardsmith/internal/java"
)

func init() { builtin.CharFilters["mapping"] = newMappingFilter }

// mappingFilter replaces the longest of some texts that starts at each place.
type mappingFilter struct {
	firsts [256]uint32 // the trie's root
	nodes  []mappingNode
}

type mappingNode struct {
	labels      []byte
	children    []uint32
	replacement []byte // nil unless a text ends here
	was, is     int    // their lengths in UTF-16 units
}

var mappingRule = regexp.MustCompile(`([^\n\r\x{85}\x{2028}\x{2029}]*)[\s\v]*=>[\s\v]*([^\n\r\x{85}\x{2028}\x{2029}]*)[\s\v]*$`)

func newMappingFilter(p *Params) CharFilter {
	rules, given := p.Words("mappings")
	if !given {
		p.Refuse("mapping requires either `mappings` or `mappings_path` to be configured")
	}
	f := &mappingFilter{nodes: make([]mappingNode, 1)}
	for _, rule := range rules {
		sides := mappingRule.FindStringSubmatch(rule)
		if sides == nil {
			p.Refuse("Invalid mapping rule : [%s]", rule)
			continue
		}
		from, fromOK := unescapeRule(java.Trim(sides[1]))
		to, toOK := unescapeRule(java.Trim(sides[2]))
		switch {
		case !fromOK || !toOK:
			p.Refuse("the rule [%s] has a broken escape, or half of a surrogate pair", rule)
		case len(from) == 0:
			p.Refuse("the rule [%s] maps the empty text", rule)
		case !f.add(from, to):
			p.Refuse("the rule [%s] maps a text that an earlier one does", rule)
		}
	}
	return f
}

func unescapeRule(side string) (text []byte, ok bool) {
	var units []uint16
	for side != "" {
		rest, escaped := strings.CutPrefix(side, `\`)
		r, size := utf8.DecodeRuneInString(rest)
		switch side = rest[size:]; {
		case size == 0:
			return nil, false
		case escaped && r == 'u':
			n, err := strconv.ParseUint(side[:min(4, len(side))], 16, 16)
			if err != nil || len(side) < 4 {
				return nil, false
			}
			units, side = append(units, uint16(n)), side[4:]
		case escaped && controlEscapes[r] != 0:
			units = append(units, uint16(controlEscapes[r]))
		default:
			units = utf16.AppendRune(units, r)
		}
	}
	runes := utf16.Decode(units)
	return append([]byte{}, string(runes)...), slices.Equal(utf16.Encode(runes), units)
}

func (f *mappingFilter) add(from, to []byte) (isNew bool) {
	at := uint32(0)
	for _, b := range from {
		next := f.nodes[at].child(b)
		if next == 0 {
			next, f.nodes = uint32(len(f.nodes)), append(f.nodes, mappingNode{})
			f.nodes[at].labels, f.nodes[at].children = append(f.nodes[at].labels, b), append(f.nodes[at].children, next)
		}
		at = next
	}
	f.firsts[from[0]] = f.nodes[0].child(from[0])
	n := &f.nodes[at]
	isNew, n.replacement, n.was, n.is = n.replacement == nil, to, unitCount(from), unitCount(to)
	return isNew
}

func (n *mappingNode) child(b byte) uint32 {
	if i := slices.Index(n.labels, b); i >= 0 {
		return n.children[i]
	}
	return 0
}

func (*mappingFilter) Normalizes() bool { return true }

func (f *mappingFilter) FilterText(e *Edit, text []byte) {
	r, copied := startReading(e.tokens, text), 0
	for at := 0; at < len(text); at++ {
		next := f.firsts[text[at]]
		if next == 0 {
			continue
		}
		var longest *mappingNode
		end, read := at, at+1
		for ; ; read++ {
			n := &f.nodes[next]
			if n.replacement != nil {
				longest, end = n, read
			}
			if read == len(text) {
				break
			} else if next = n.child(text[read]); next == 0 {
				break
			}
		}
		if r.spend(read - at); e.failed() {
			return
		}
		if longest != nil {
			e.Text = append(e.Text, text[copied:at]...)
			if longest.was != longest.is && e.WantsOffsets() {
				e.Replaced(e.Units(), longest.was, longest.is)
			}
			e.Text, at, copied = append(e.Text, longest.replacement...), end-1, end
		}
	}
	e.Text = append(e.Text, text[copied:]...)
}
