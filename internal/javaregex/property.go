package javaregex

import (
	"strings"
	"sync"
	"unicode"
)

// This file has the classes that have names. Go's tables are of Unicode 15.0, as those of Java 21 are.

var (
	everything      = set{{0, unicode.MaxRune}}
	asciiDigit      = spans("09")
	asciiLetter     = spans("AZaz")
	asciiWord       = spans("09AZ__az")
	asciiSpace      = spans("\t\r  ")
	lineEnds        = spans("\n\n\r\r\u0085\u0085\u2028\u2029")
	verticalSpace   = spans("\n\r\u0085\u0085\u2028\u2029")
	horizontalSpace = spans("\t\t  \u00a0\u00a0\u1680\u1680\u180e\u180e\u2000\u200a\u202f\u202f\u205f\u205f\u3000\u3000")
)

var asciiClasses = map[string]string{
	"ASCII": "\x00\x7f", "Alnum": "09AZaz", "Alpha": "AZaz", "Blank": "\t\t  ", "Cntrl": "\x00\x1f\x7f\x7f", "Digit": "09", "Graph": "!~",
	"Lower": "az", "Print": " ~", "Punct": "!/:@[`{~", "Space": "\t\r  ", "Upper": "AZ", "XDigit": "09AFaf", "L1": "\x00\u00ff",
}

// unicodeClasses holds what may follow "Is", in capitals.
var unicodeClasses = sync.OnceValue(func() map[string]set {
	lower, upper := ofTables(unicode.Ll, unicode.Other_Lowercase), ofTables(unicode.Lu, unicode.Other_Uppercase)
	alphabetic := ofTables(unicode.L, unicode.Nl, unicode.Other_Alphabetic, unicode.Other_Lowercase, unicode.Other_Uppercase)
	digit, control, joiners := ofTables(unicode.Nd), ofTables(unicode.Cc), ofTables(unicode.Join_Control)
	graph := ofTables(unicode.Z, unicode.Cc, unicode.Cs, unicode.Cn).negate()
	return map[string]set{
		"ALPHABETIC": alphabetic, "ASSIGNED": ofTables(unicode.Cn).negate(), "CONTROL": control, "DIGIT": digit,
		"HEX_DIGIT": digit.union(ofTables(unicode.Hex_Digit)), "IDEOGRAPHIC": ofTables(unicode.Ideographic), "JOIN_CONTROL": joiners,
		"LETTER": ofTables(unicode.L), "LOWERCASE": lower, "UPPERCASE": upper, "TITLECASE": ofTables(unicode.Lt),
		"NONCHARACTER_CODE_POINT": ofTables(unicode.Noncharacter_Code_Point), "PUNCTUATION": ofTables(unicode.P),
		"WHITE_SPACE": ofTables(unicode.White_Space), "WORD": alphabetic.union(ofTables(unicode.M, unicode.Nd, unicode.Pc)).union(joiners),
		"ALNUM": alphabetic.union(digit), "BLANK": ofTables(unicode.Zs).union(single('\t')), "GRAPH": graph, "PRINT": graph.union(ofTables(unicode.Zs)),
	}
})

var otherNames = map[string]string{
	"ALPHA": "ALPHABETIC", "LOWER": "LOWERCASE", "UPPER": "UPPERCASE", "SPACE": "WHITE_SPACE", "WHITESPACE": "WHITE_SPACE", "PUNCT": "PUNCTUATION",
	"XDIGIT": "HEX_DIGIT", "HEXDIGIT": "HEX_DIGIT", "CNTRL": "CONTROL", "JOINCONTROL": "JOIN_CONTROL", "NONCHARACTERCODEPOINT": "NONCHARACTER_CODE_POINT",
}

// property returns the class that \p names.
func (p *parser) property(name string) set {
	var s set
	key, value, isPair := strings.Cut(name, "=")
	switch key = strings.ToLower(key); {
	case isPair && (key == "sc" || key == "script"):
		s = script(value)
	case isPair && (key == "blk" || key == "block"):
		s = block(value)
	case isPair && (key == "gc" || key == "general_category"):
		s = p.category(value)
	case strings.HasPrefix(name, "In"):
		s = block(name[2:])
	case strings.HasPrefix(name, "Is"):
		if s = p.unicodeClass(name[2:]); s == nil {
			s = p.category(name[2:])
		}
		if s == nil {
			s = script(name[2:])
		}
	case p.has(UnicodeClasses) && asciiClasses[name] != "" && name != "ASCII" && name != "L1":
		s = p.unicodeClass(name)
	case asciiClasses[name] != "":
		return p.category(name)
	default:
		s = p.category(name)
	}
	if p.wide = true; s == nil {
		p.fail(`\p{%s} is unknown or not supported`, name)
	}
	return s
}

func (p *parser) unicodeClass(name string) set {
	classes := unicodeClasses()
	if name = strings.ToUpper(name); otherNames[name] != "" {
		name = otherNames[name]
	}
	if p.has(CaseInsensitive) && classes[name] != nil && strings.HasSuffix(name, "CASE") {
		return classes["LOWERCASE"].union(classes["UPPERCASE"]).union(classes["TITLECASE"])
	}
	return classes[name]
}

func (p *parser) category(name string) set {
	if p.has(CaseInsensitive) {
		switch name {
		case "Lu", "Ll", "Lt":
			name = "LC"
		case "Lower", "Upper":
			name = "Alpha"
		}
	}
	switch name {
	case "all":
		return everything
	case "LD", "javaLetterOrDigit":
		return ofTables(unicode.L, unicode.Nd)
	case "javaLowerCase", "javaUpperCase", "javaTitleCase", "javaAlphabetic", "javaIdeographic", "javaDigit", "javaLetter":
		return p.unicodeClass(strings.TrimPrefix(name, "java"))
	case "javaSpaceChar":
		return ofTables(unicode.Z)
	case "javaISOControl":
		return ofTables(unicode.Cc)
	case "javaWhitespace":
		return ofTables(unicode.Z).intersect(spans("\u00a0\u00a0\u2007\u2007\u202f\u202f").negate()).union(spans("\t\r\x1c\x1f"))
	}
	if table := unicode.Categories[name]; table != nil {
		return ofTables(table)
	}
	return spans(asciiClasses[name])
}

func script(name string) set {
	for known, table := range unicode.Scripts {
		if strings.EqualFold(known, name) {
			return ofTables(table)
		}
	}
	return nil
}

// block takes a name as Unicode writes it, or with underscores for its spaces and hyphens, or without its spaces.
func block(name string) set {
	for known, span := range blocks {
		for _, form := range []string{known, strings.ReplaceAll(known, " ", ""), strings.NewReplacer(" ", "_", "-", "_").Replace(known)} {
			if strings.EqualFold(form, name) {
				return set{span}
			}
		}
	}
	return nil
}

// blocks has those of Unicode's blocks that mappings are likely to name.
var blocks = map[string]span{
	"Basic Latin": {0, 0x7F}, "Latin-1 Supplement": {0x80, 0xFF}, "Latin Extended-A": {0x100, 0x17F}, "Latin Extended-B": {0x180, 0x24F},
	"IPA Extensions": {0x250, 0x2AF}, "Spacing Modifier Letters": {0x2B0, 0x2FF}, "Combining Diacritical Marks": {0x300, 0x36F},
	"Greek": {0x370, 0x3FF}, "Cyrillic": {0x400, 0x4FF}, "Armenian": {0x530, 0x58F}, "Hebrew": {0x590, 0x5FF}, "Arabic": {0x600, 0x6FF},
	"Devanagari": {0x900, 0x97F}, "Bengali": {0x980, 0x9FF}, "Gurmukhi": {0xA00, 0xA7F}, "Gujarati": {0xA80, 0xAFF}, "Oriya": {0xB00, 0xB7F},
	"Tamil": {0xB80, 0xBFF}, "Telugu": {0xC00, 0xC7F}, "Kannada": {0xC80, 0xCFF}, "Malayalam": {0xD00, 0xD7F}, "Sinhala": {0xD80, 0xDFF},
	"Thai": {0xE00, 0xE7F}, "Lao": {0xE80, 0xEFF}, "Tibetan": {0xF00, 0xFFF}, "Myanmar": {0x1000, 0x109F}, "Georgian": {0x10A0, 0x10FF},
	"Hangul Jamo": {0x1100, 0x11FF}, "Ethiopic": {0x1200, 0x137F}, "Khmer": {0x1780, 0x17FF}, "Latin Extended Additional": {0x1E00, 0x1EFF},
	"Greek Extended": {0x1F00, 0x1FFF}, "General Punctuation": {0x2000, 0x206F}, "Superscripts and Subscripts": {0x2070, 0x209F},
	"Currency Symbols": {0x20A0, 0x20CF}, "Letterlike Symbols": {0x2100, 0x214F}, "Number Forms": {0x2150, 0x218F}, "Arrows": {0x2190, 0x21FF},
	"Mathematical Operators": {0x2200, 0x22FF}, "Miscellaneous Symbols": {0x2600, 0x26FF}, "Dingbats": {0x2700, 0x27BF},
	"CJK Symbols and Punctuation": {0x3000, 0x303F}, "Hiragana": {0x3040, 0x309F}, "Katakana": {0x30A0, 0x30FF}, "Bopomofo": {0x3100, 0x312F},
	"Hangul Compatibility Jamo": {0x3130, 0x318F}, "CJK Unified Ideographs Extension A": {0x3400, 0x4DBF}, "CJK Unified Ideographs": {0x4E00, 0x9FFF},
	"Hangul Syllables": {0xAC00, 0xD7AF}, "Private Use Area": {0xE000, 0xF8FF}, "CJK Compatibility Ideographs": {0xF900, 0xFAFF},
	"Variation Selectors": {0xFE00, 0xFE0F}, "Halfwidth and Fullwidth Forms": {0xFF00, 0xFFEF},
	"Miscellaneous Symbols and Pictographs": {0x1F300, 0x1F5FF}, "Emoticons": {0x1F600, 0x1F64F}, "Transport and Map Symbols": {0x1F680, 0x1F6FF},
	"Supplemental Symbols and Pictographs": {0x1F900, 0x1F9FF}, "CJK Unified Ideographs Extension B": {0x20000, 0x2A6DF},
}
