package analysis

// Type says what kind of text a token is, or which filter made it.
type Type uint8

// The types that the server's components give.
const (
	TypeWord Type = iota
	TypeAlphanum
	TypeNum
	TypeSoutheastAsian
	TypeIdeographic
	TypeHiragana
	TypeKatakana
	TypeHangul
	TypeEmoji
	TypeURL
	TypeEmail
	TypeApostrophe
	TypeAcronym
	TypeCompany
	TypeHost
	TypeCJ
	TypeSingle
	TypeDouble
	TypeShingle
	TypeSynonym
	TypeGram
	TypeFingerprint
	TypeMinHash
)

var typeNames = [...]string{
	"word", "<ALPHANUM>", "<NUM>", "<SOUTHEAST_ASIAN>", "<IDEOGRAPHIC>", "<HIRAGANA>", "<KATAKANA>", "<HANGUL>", "<EMOJI>",
	"<URL>", "<EMAIL>", "<APOSTROPHE>", "<ACRONYM>", "<COMPANY>", "<HOST>", "<CJ>", "<SINGLE>", "<DOUBLE>",
	"shingle", "SYNONYM", "gram", "fingerprint", "MIN_HASH",
}

// String returns the server's name for the type, such as "<ALPHANUM>".
func (t Type) String() string {
	if int(t) >= len(typeNames) {
		return "unknown"
	}
	return typeNames[t]
}

// Type returns the type of token i, if types are wanted.
func (t *Tokens) Type(i int) Type {
	if len(t.types) == 0 {
		return TypeWord
	}
	return t.types[i]
}

// SetType sets the type of token i.
func (t *Tokens) SetType(i int, to Type) {
	if t.WantTypes {
		t.types = filled(t.types, len(t.Terms), TypeWord)
		t.types[i] = to
	}
}
