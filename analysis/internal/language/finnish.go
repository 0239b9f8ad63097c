package language

const (
	finnishVowels = "aeiouyäö"
	finnishLong   = "aa,ee,ii,oo,uu,ää,öö"
)

var (
	finnishParticle   = longestIn(r1, `[aeiouyäönt]|kin,kaan,kään,ko,kö,han,hän,pa,pä R2: sti`)
	finnishPossessive = longestIn(r1, `!k|si nsa nsä mme nne ta,ssa,lla,na|an tä,ssä,llä,nä|än lle,ine|en =ni ni`)
	finnishLongCase   = longestWithin(r1, `[aeiouäö]i|siin,den,tten `+finnishLong+`|seen`)
	finnishCase       = longestIn(r1, `a|han e|hen i|hin o|hon ä|hän ö|hön [`+consonants+`][aeiouyäö]|a,ä e|tta,ttä
		ta tä ssa ssä sta stä lla llä lta ltä lle na nä ksi ine =n n`)
	finnishBeforeN    = firstOf(`a|a [ei]|e i|i o|o u|u ä|ä ö|ö`)
	finnishComparison = longestIn(r2, `!po|mpi,mpa,mpä,mmi,mma,mmä impi impa impä immi imma immä eja ejä`)
	finnishPluralI    = longestIn(r1, `i j`)
	finnishPluralT    = longestWithin(r1, `[aeiouyäö]|t`)
	finnishBeforeT    = longestIn(r2, `!po|mma imma`)
	finnishTidying    = [...]*step{
		longestWithin(r1, `a|a e|e i|i o|o u|u ä|ä ö|ö`), longestWithin(r1, `[`+consonants+`]|a,ä,e,i`),
		longestWithin(r1, `[ou]|j`), longestWithin(r1, `j|o`),
	}
)

// finnish is Snowball's.
func finnish(w *Word) {
	w.markRegions(finnishVowels)
	w.do(finnishParticle)
	if w.label(finnishPossessive) == "ni" {
		w.swap("kse", "ksi")
	}
	hadCase := w.doAny(finnishLongCase, finnishCase)
	if hadCase && w.last.label == "n" {
		w.do(finnishBeforeN)
	}
	if w.do(finnishComparison); hadCase {
		w.do(finnishPluralI)
	} else if w.do(finnishPluralT) {
		w.do(finnishBeforeT)
	}
	if w.size() < w.starts[r1] {
		return
	}
	w.doEach(finnishTidying[:]...)
	n := 1
	for in(finnishVowels, w.back(n)) {
		n++
	}
	if w.doubled(n) && in(consonants, w.back(n)) {
		w.remove(w.size()-n, 1)
	}
}

var (
	finnishAccents      = spell(`ä,å>a ö>o`)
	lightFinnishClitic  = firstOf(`8: kin ko`)
	lightFinnishEndings = [...]*step{
		firstOf(`11: dellinen dellisuus`),
		firstOf(`5: lla tse sti ni aa>a`),
		firstOf(`8: nnen,ntena>s tten eiden 6: neen niin seen teen inen han hen hin hon hun hyn den,ksen>s ssa sta lla lta tta ksi lle
			5: na ne nei 4: ja ta a an en in on un yn n`),
		firstOf(`5: hde>ksi`),
		firstOf(`4: ei at 3: t s j e a i`),
		firstOf(`8: e o u`),
		firstOf(`4: i`),
	}
)

func lightFinnish(w *Word) {
	if w.size() < 4 {
		return
	}
	w.respell(finnishAccents)
	w.repeat(lightFinnishClitic)
	if w.doEach(lightFinnishEndings[:]...); w.size() > 4 {
		w.squeeze(func(unit rune) bool { return in("kpt", unit) })
	}
}
