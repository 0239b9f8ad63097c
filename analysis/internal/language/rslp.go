package language

// This is RSLP, by Viviane Orengo and Christian Huyck, and its Galician variant. Their tables are in rslp_*.go.

var (
	rslpAccents     = spell(plainVowels + ` ã,å>a ç>c ñ>n õ>o ý,ÿ>y`)
	galicianAccents = spell(`á>a é,ê>e í>i ó>o ú>u`)
)

// resizes applies a step, and reports whether that changed the word's length.
func (w *Word) resizes(s *step) bool {
	before := w.size()
	return w.do(s) && w.size() != before
}

func portugueseRSLP(w *Word) {
	w.doEach(portuguesePlural, portugueseAdverb, portugueseFeminine, portugueseAugmentative)
	if !w.resizes(portugueseNoun) && !w.resizes(portugueseVerb) {
		w.do(portugueseVowel)
	}
	w.respell(rslpAccents)
}

func minimalPortuguese(w *Word) { w.do(portuguesePlural) }

func galician(w *Word) {
	w.doEach(galicianPlural, galicianUnification, galicianAdverb)
	for w.resizes(galicianAugmentative) {
		continue
	}
	if !w.resizes(galicianNoun) {
		w.do(galicianVerb)
	}
	w.do(galicianVowel)
	w.respell(galicianAccents)
}

func minimalGalician(w *Word) { w.do(galicianPlural) }
