package language

// An indonesianPrefix goes if the word starts with it, and then forbids some suffixes.
type indonesianPrefix struct {
	pattern string // V is a vowel, C is none, and $ is the end
	length  int
	initial uint16 // unless 0, the consonant that the prefix has swallowed
	forbids indonesianSuffixes
}

type indonesianSuffixes uint8

const (
	suffixKan indonesianSuffixes = 1 << iota
	suffixAn
	suffixI
)

const indonesianVowels = "aeiou"

var (
	indonesianParticle   = firstOf(`kah lah pun`)
	indonesianPossessive = firstOf(`ku mu nya`)

	indonesianOuter = []indonesianPrefix{
		{"meng", 4, 0, suffixAn}, {"menyV", 3, 's', suffixAn}, {"men", 3, 0, suffixAn}, {"mem", 3, 0, suffixAn}, {"me", 2, 0, suffixAn},
		{"peng", 4, 0, suffixKan | suffixI}, {"penyV", 3, 's', suffixKan | suffixI}, {"peny", 4, 0, suffixKan | suffixI},
		{"penV", 2, 't', suffixKan | suffixI}, {"pen", 3, 0, suffixKan | suffixI}, {"pem", 3, 0, suffixKan | suffixI},
		{"di", 2, 0, suffixAn}, {"ter", 3, 0, suffixAn}, {"ke", 2, 0, suffixKan | suffixI},
	}
	indonesianInner = []indonesianPrefix{
		{"ber", 3, 0, suffixI}, {"belajar$", 3, 0, suffixI}, {"beCer", 2, 0, suffixI},
		{"per", 3, 0, 0}, {"pelajar$", 3, 0, 0}, {"pe", 2, 0, suffixKan},
	}
)

// indonesian is by Fadillah Tala. Each affix has one vowel, and goes only from a word with three.
func indonesian(w *Word) {
	long := func() bool { return w.count(indonesianVowels) > 2 }
	for _, s := range [...]*step{indonesianParticle, indonesianPossessive} {
		if long() {
			w.do(s)
		}
	}
	var forbidden indonesianSuffixes
	stripPrefix := func(prefixes []indonesianPrefix) bool {
		for _, p := range prefixes {
			if p.starts(w) && long() {
				if w.remove(0, p.length); p.initial != 0 {
					w.units[0] = p.initial
				}
				forbidden |= p.forbids
				return true
			}
		}
		return false
	}
	stripSuffix := func() bool {
		return long() && (forbidden&suffixKan == 0 && w.swap("kan", "") || forbidden&suffixAn == 0 && w.swap("an", "") ||
			forbidden&suffixI == 0 && !w.endsIn("si") && w.swap("i", ""))
	}
	if !stripPrefix(indonesianOuter) {
		stripPrefix(indonesianInner)
		stripSuffix()
	} else if stripSuffix() {
		stripPrefix(indonesianInner)
	}
}

func (p indonesianPrefix) starts(w *Word) bool {
	for i, wanted := range p.pattern {
		fits := w.at(i) == wanted
		switch wanted {
		case 'V', 'C':
			fits = in(indonesianVowels, w.at(i)) == (wanted == 'V')
		case '$':
			fits = i == w.size()
		}
		if !fits {
			return false
		}
	}
	return true
}
