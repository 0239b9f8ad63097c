package language

const germanVowels = "aeiouyäöü"

var (
	sharpS      = spell(`ß>ss`)
	umlauts     = spell(`ä>a ö>o ü>u`)
	umlautPairs = spell(`ß>ss ae>ä oe>ö ue>ü qu>qu`)
	germanPlain = spell(`Y>y U>u ä>a ö>o ü>u`)

	germanSystem     = firstOf(`syst|em>em`)
	germanInflection = longestOf(`R1: em ern er [bdfghklmnrt]|s =e e en es`)
	germanComparison = longestOf(`R1: en er est ...[bdfghklmnt]|st`)
	germanDerivation = longestOf(`R2: !e|ig,ik,isch =ung end ung =lich lich heit =keit keit`)
	germanBeforeUng  = firstOf(`R2: !e|ig`)
	germanBeforeLich = firstOf(`R1: er en`)
	germanBeforeKeit = firstOf(`R2: lich ig`)
)

// german is Snowball's, as Lucene 10 has it. It reads ae as ä, and so on.
func german(w *Word) {
	w.shieldSemivowels(germanVowels, "", "uy")
	w.respell(umlautPairs)
	germanSuffixes(w, w.do(germanSystem))
}

// german9 is Snowball's, as Lucene 9 has it.
func german9(w *Word) {
	w.respell(sharpS)
	w.shieldSemivowels(germanVowels, "", "uy")
	germanSuffixes(w, false)
}

// germanPairs9 is Lucene 9's german2. It overlooks the two letters after qu.
func germanPairs9(w *Word) {
	w.shieldSemivowels(germanVowels, "", "uy")
	for rest := w.restart(); len(rest) > 0; {
		if n := min(len(rest), 4); n > 1 && rest[0] == 'q' && rest[1] == 'u' {
			w.units, rest = append(w.units, rest[:n]...), rest[n:]
		} else {
			rest = w.respellNext(umlautPairs, rest)
		}
	}
	germanSuffixes(w, false)
}

func germanSuffixes(w *Word, uninflected bool) {
	w.markGermanicRegions(germanVowels)
	if !uninflected && w.label(germanInflection) == "e" {
		w.swap("niss", "nis")
	}
	w.do(germanComparison)
	switch w.label(germanDerivation) {
	case "ung":
		w.do(germanBeforeUng)
	case "lich":
		w.do(germanBeforeLich)
	case "keit":
		w.do(germanBeforeKeit)
	}
	w.respell(germanPlain)
}

var (
	germanAccents     = spell(`ä,à,á,â>a ö,ò,ó,ô>o ï,ì,í,î>i ü,ù,ú,û>u`)
	lightGermanCase   = firstOf(`5: ern 4: em en er es 3: e [bdfghklmnt]|s`)
	lightGermanDegree = firstOf(`5: est 4: er en [bdfghklmnt]|st`)
	germanPlural      = firstOf(`6: nen 5: en se es er *: n e s r`)
)

func lightGerman(w *Word) {
	w.respell(germanAccents)
	w.doEach(lightGermanCase, lightGermanDegree)
}

func minimalGerman(w *Word) {
	if w.size() > 4 {
		w.respell(umlauts)
		w.do(germanPlural)
	}
}

var germanLetters = spell(`ä>a ö>o ü>u ß>ss`)

// NormalGerman drops umlauts, also those written with e, and spells ß as ss.
func NormalGerman(w *Word) {
	// An e after a or o makes an umlaut, and after u if that follows no vowel and no q.
	takesE, afterVowel := false, false
	for rest := w.restart(); len(rest) > 0; {
		unit := rune(rest[0])
		if unit == 'e' && takesE {
			rest = rest[1:]
		} else {
			rest = w.respellNext(germanLetters, rest)
		}
		takesE, afterVowel = unit == 'a' || unit == 'o' || unit == 'u' && !afterVowel, unit == 'q' || in(germanVowels, unit)
	}
}

// Caumanns's algorithm masks repeated letters and some groups of them with signs, which its rules then pass over.
var (
	germanMasks   = spell(`sch>$ ch>§ ei>% ie>& ig># st>! ä>a ö>o ü>u ß>s*`)
	germanUnmasks = spell(`$>sch §>ch %>ei &>ie #>ig !>st`)
)

// Caumanns is the stemmer of german_stem.
func Caumanns(w *Word) {
	if w.lowerAsString(); !w.allLetters() {
		return
	}
	hidden := 0 // letters that count towards the word's length beyond its units
	for rest := w.restart(); len(rest) > 0; {
		if rune(rest[0]) == w.back(1) {
			w.units, rest = append(w.units, '*'), rest[1:]
			continue
		}
		before, written := len(rest), w.size()
		rest = w.respellNext(germanMasks, rest)
		hidden += max(before-len(rest), w.size()-written) - 1
	}
	stripCaumanns(w, hidden)
	if w.size() > 5 && w.swap("erin*", "erin") {
		stripCaumanns(w, hidden)
	}
	w.swap("z", "x")
	w.respell(germanUnmasks)
	for i := 1; i < w.size(); i++ {
		if w.units[i] == '*' {
			w.units[i] = w.units[i-1]
		}
	}
	for i := 0; w.size() > 4 && i < w.size(); i++ {
		if w.has(i, "gege") {
			w.remove(i, 2)
			break
		}
	}
}

func stripCaumanns(w *Word, hidden int) {
	for w.size() > 3 {
		switch length := w.size() + hidden; {
		case length > 5 && w.endsIn("nd"), length > 4 && (w.endsIn("em") || w.endsIn("er")):
			w.cut(2)
		case in("esnt", w.back(1)):
			w.cut(1)
		default:
			return
		}
	}
}
