package language

const dutchVowels = "aeiouyè"

var (
	dutchAccents = spell(`ä,á>a ë,é>e ï,í>i ö,ó>o ü,ú>u`)
	dutchPlain   = spell(`Y>y I>i`)

	dutchPlural     = longestOf(`R1: heden>heid [^aeiouyèj]|s,se =en ![aeiouyè],gem|en,ene`)
	dutchE          = firstOf(`R1: [^aeiouyè]|e`)
	dutchHeid       = firstOf(`R2: !c|heid`)
	dutchEn         = firstOf(`R1: ![aeiouyè],gem|en`)
	dutchDerivation = longestOf(`R2: !e|ig baar =ing end ing =lijk lijk`)
	dutchIg         = firstOf(`R2: !e|ig`)
	dutchBar        = firstOf(`R2: bar`)
	dutchDouble     = firstOf(`k|k d|d t|t`)
)

// dutch is Snowball's, by Martin Porter.
func dutch(w *Word) {
	if w.respell(dutchAccents); w.at(0) == 'y' {
		w.shield(0)
	}
	w.shieldSemivowels(dutchVowels, "y", "i")
	w.markGermanicRegions(dutchVowels)
	if w.label(dutchPlural) == "en" {
		w.do(dutchDouble)
	}
	hadE := w.do(dutchE)
	if hadE {
		w.do(dutchDouble)
	}
	if w.do(dutchHeid) && w.do(dutchEn) {
		w.do(dutchDouble)
	}
	switch {
	case !w.do(dutchDerivation):
		if hadE {
			w.do(dutchBar)
		}
	case w.last.label == "ing" && !w.do(dutchIg), w.last.label == "lijk" && w.do(dutchE):
		w.do(dutchDouble)
	}
	if w.size() > 3 && w.doubled(2) && in("aeou", w.back(2)) && !in(dutchVowels+"I", w.back(1)) && !in(dutchVowels, w.back(4)) {
		w.remove(w.size()-2, 1)
	}
	w.respell(dutchPlain)
}
