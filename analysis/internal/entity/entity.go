// Package entity answers: which character does a reference such as &eacute; stand for on the server?
package entity

import (
	"html"
	"strconv"
	"strings"
	"sync"
	"unicode/utf16"
	"unicode/utf8"
)

// names are those of HTML 4, with apos and a few in capitals.
const names = `AElig AMP Aacute Acirc Agrave Alpha Aring Atilde Auml Beta COPY Ccedil Chi Dagger Delta ETH Eacute Ecirc Egrave Epsilon Eta Euml
	GT Gamma Iacute Icirc Igrave Iota Iuml Kappa LT Lambda Mu Ntilde Nu OElig Oacute Ocirc Ograve Omega Omicron Oslash Otilde Ouml Phi
	Pi Prime Psi QUOT REG Rho Scaron Sigma THORN Tau Theta Uacute Ucirc Ugrave Upsilon Uuml Xi Yacute Yuml Zeta aacute acirc acute
	aelig agrave alefsym alpha amp and ang apos aring asymp atilde auml bdquo beta brvbar bull cap ccedil cedil cent chi circ clubs
	cong copy crarr cup curren dArr dagger darr deg delta diams divide eacute ecirc egrave empty emsp ensp epsilon equiv eta eth euml
	euro exist fnof forall frac12 frac14 frac34 frasl gamma ge gt hArr harr hearts hellip iacute icirc iexcl igrave image infin int
	iota iquest isin iuml kappa lArr lambda lang laquo larr lceil ldquo le lfloor lowast loz lrm lsaquo lsquo lt macr mdash micro
	middot minus mu nabla nbsp ndash ne ni not notin nsub ntilde nu oacute ocirc oelig ograve oline omega omicron oplus or ordf ordm
	oslash otilde otimes ouml para part permil perp phi pi piv plusmn pound prime prod prop psi quot rArr radic rang raquo rarr rceil
	rdquo real reg rfloor rho rlm rsaquo rsquo sbquo scaron sdot sect shy sigma sigmaf sim spades sub sube sum sup sup1 sup2 sup3 supe
	szlig tau there4 theta thetasym thinsp thorn tilde times trade uArr uacute uarr ucirc ugrave uml upsih upsilon uuml weierp xi
	yacute yen yuml zeta zwj zwnj`

var characters = sync.OnceValue(func() map[string]string {
	all := map[string]string{}
	for name := range strings.FieldsSeq(names) {
		all[name] = html.UnescapeString("&" + name + ";")
	}
	all["nbsp"], all["lang"], all["rang"] = " ", "\u2329", "\u232a"
	return all
})

// Decode appends to dst what the reference at the start of text stands for, and returns its length, or else 0.
// The semicolon may be missing at the end of text.
func Decode(dst, text []byte) (decoded []byte, length int) {
	body, length := cut(text)
	if len(body) == 0 || body[0] != '#' {
		if character, known := characters()[string(body)]; known {
			return append(dst, character...), length
		}
		return dst, 0
	}
	r, plain := number(body[1:])
	if r < 0 {
		return dst, 0
	}
	if second, more := cut(text[length:]); plain && utf16.IsSurrogate(r) && len(second) > 0 && second[0] == '#' && more > len(second)+1 {
		if low, plain := number(second[1:]); plain && utf16.DecodeRune(r, low) != utf8.RuneError {
			r, length = utf16.DecodeRune(r, low), length+more
		}
	}
	return utf8.AppendRune(dst, r), length
}

// cut returns what is between the & that text starts with and a semicolon or the end, unless that is longer than any name.
func cut(text []byte) (body []byte, length int) {
	const longest = len("&thetasym")
	for at := 1; at <= min(longest, len(text)) && text[0] == '&'; at++ {
		if at == len(text) || text[at] == ';' {
			return text[1:at], min(at+1, len(text))
		}
	}
	return nil, 0
}

// number reads up to five hexadecimal or seven decimal digits, or returns -1. It reports whether they lack leading zeros.
func number(digits []byte) (r rune, plain bool) {
	base, most := 10, 7
	if len(digits) > 0 && digits[0]|0x20 == 'x' {
		base, most, digits = 16, 5, digits[1:]
	}
	if len(digits) == 0 || len(digits) > most || digits[0] < '0' {
		return -1, false
	}
	n, err := strconv.ParseUint(string(digits), base, 32)
	if err != nil || n > utf8.MaxRune {
		return -1, false
	}
	return rune(n), digits[0] != '0'
}
