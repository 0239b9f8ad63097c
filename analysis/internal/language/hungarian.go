package language

var (
	hungarianAccents    = spell(`á>a ë,é>e í>i ó,ő,õ,ö>o ú,ű,ũ,û,ü>u`)
	hungarianLongCase   = firstOf(`6: kent 5: nak nek val vel ert rol ban ben bol nal nel hoz hez tol`)
	hungarianShortCase  = firstOf(`4: at et ot va ve ra re ba be ul ig [^aeiouy]|on,en t n`)
	hungarianPossessive = firstOf(`6: [^aeiouy]|atok,otok,etek itek itok 5: [^aeiouy]|unk,tok,tek [aeiouy]|juk ink
		4: [^aeiouy]|am,em,om,ad,ed,od,uk [aeiouy]|nk,ja,je im id ik 3: [^aeiouy]|a,e [aeiouy]|m,d i`)
	hungarianPlural = firstOf(`4: ak ok ek 3: k`)
	hungarianVowel  = firstOf(`3: a e i o`)
)

func lightHungarian(w *Word) {
	w.respell(hungarianAccents)
	// The v of -val and -va doubles the consonant before it instead.
	assimilated := func(n int) bool {
		return w.size() > n+3 && in("ae", w.back(n)) && w.doubled(n+1) && !in("aeiouy", w.back(n+1))
	}
	switch {
	case w.do(hungarianLongCase):
	case w.back(1) == 'l' && assimilated(2):
		w.cut(3)
	case w.do(hungarianShortCase):
	case assimilated(1):
		w.cut(2)
	}
	w.doEach(hungarianPossessive, hungarianPlural, hungarianVowel)
}
