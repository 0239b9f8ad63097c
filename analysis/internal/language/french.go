package language

const frenchVowels = "aeiouyâàëéêèïîôûù"

var (
	frenchDiaereses = spell(`ë>He ï>Hi`)
	frenchPlain     = spell(`I>i U>u Y>y He>ë Hi>ï H`)

	frenchDerivation = longestOf(`R2: ance iqUe isme able iste eux ances iqUes ismes ables istes euse euses
		logie,logies>log usion,ution,usions,utions>u ence,ences>ent
		=ation atrice ateur ation atrices ateurs ations =ité ité ités =if if ive ifs ives
		R1: aux>al euse,euses>eux [^` + frenchVowels + `]|issement,issements
		RV: =ement ement ements =adverb amment>ant emment>ent RV+1: =adverb [` + frenchVowels + `]|ment,ments
		*: eaux>eau`)
	frenchIc          = firstOf(`R2: ic *: ic>iqU`)
	frenchAt          = firstOf(`R2: at`)
	frenchBeforeEment = firstOf(`R2: eus abl iqU =iv iv R1: eus>eux RV: ièr,Ièr>i`)
	frenchBeforeIte   = firstOf(`R2: abil ic iv *: abil>abl ic>iqU`)

	frenchVerbInI = longestWithin(rv, `[^H`+frenchVowels+`]|îmes,ît,îtes,i,ie,ies,ir,ira,irai,iraIent,irais,irait,iras,irent,
		irez,iriez,irions,irons,iront,is,issaIent,issais,issait,issant,issante,issantes,issants,isse,issent,isses,issez,issiez,
		issions,issons,it`)
	frenchVerb = longestWithin(rv, `R2: ions *: é ée ées és èrent er era erai eraIent erais erait eras erez eriez erions erons
		eront ez iez
		=a âmes ât âtes a ai aIent ais ait ant ante antes ants as asse assent asses assiez assions`)
	frenchE        = longestWithin(rv, `e`)
	frenchExposed  = firstOf(`Y>i ç>c`)
	frenchS        = firstOf(`Hi,[^aiouès]|s`)
	frenchResidual = longestWithin(rv, `ier,ière,Ier,Ière>i e R2: [st]|ion`)
	frenchDouble   = firstOf(`en,on|n et|t el,eil|l`)
)

// french is Snowball's.
func french(w *Word) {
	for i := range w.units {
		w.shieldSemivowel(i+1, frenchVowels, "y", "ui")
		if w.at(i) == 'y' && in(frenchVowels, w.at(i+1)) {
			w.shield(i)
		} else if w.has(i, "qu") {
			w.shield(i + 1)
		}
	}
	w.respell(frenchDiaereses)
	w.markRegions(frenchVowels)
	w.starts[rv] = w.past(1, frenchVowels, true)
	if in(frenchVowels, w.at(0)) && in(frenchVowels, w.at(1)) || w.has(0, "par") || w.has(0, "col") || w.has(0, "tap") {
		w.starts[rv] = 3
	}
	if frenchDerived(w) || w.do(frenchVerbInI) || frenchConjugated(w) {
		w.do(frenchExposed)
	} else {
		w.doEach(frenchS, frenchResidual)
	}
	w.do(frenchDouble)
	i := w.size() - 1
	for i >= 0 && !in(frenchVowels, w.at(i)) {
		i--
	}
	if i < w.size()-1 && in("éè", w.at(i)) {
		w.units[i] = 'e'
	}
	w.respell(frenchPlain)
}

// frenchDerived removes a suffix of derivation, and reports whether the rest is then no verb.
func frenchDerived(w *Word) bool {
	if !w.do(frenchDerivation) {
		return false
	}
	switch w.last.label {
	case "adverb":
		return false
	case "ation":
		w.do(frenchIc)
	case "ité":
		w.do(frenchBeforeIte)
	case "if":
		if w.do(frenchAt) {
			w.do(frenchIc)
		}
	case "ement":
		if w.label(frenchBeforeEment) == "iv" {
			w.do(frenchAt)
		}
	}
	return true
}

func frenchConjugated(w *Word) bool {
	fits := w.do(frenchVerb)
	if fits && w.last.label == "a" {
		w.do(frenchE)
	}
	return fits
}

var (
	lightFrenchAux = firstOf(`5: !e|aux>al x`)
	lightFrenchX   = firstOf(`3: x`)
	lightFrenchS   = firstOf(`3: s`)
	// A rule without a label is the last that a word takes.
	lightFrenchDerivation = [...]*step{
		firstOf(`9: issement>ir 8: issant>ir 7: ivement>if 6: ement>e 11: ficatrice>fier 10: ficateur>fier 9: catrice>quer
			8: cateur>quer atrice>er 7: ateur>er 6: =on trice>teur`),
		firstOf(`5: ième 7: teuse>ter 6: teur>ter 5: euse>eu 8: ère>er 7: ive>if 4: [fm]|olle>ou 9: nnelle,nnel>n 4: =on ète>et`),
		firstOf(`8: =on ique`),
		firstOf(`8: esse>e 7: inage>in 12: ualisation>uel 9: isation isateur 8: ation ition`),
	}
	frenchAccents = spell(`à,á,â>a ô>o è,é,ê>e ù,û>u î>i ç>c`)
)

func lightFrench(w *Word) {
	w.doEach(lightFrenchAux, lightFrenchX, lightFrenchS)
	for _, s := range &lightFrenchDerivation {
		if w.do(s) && w.last.label == "" {
			break
		}
	}
	if w.size() > 4 {
		w.respell(frenchAccents)
		w.squeeze(isLetter)
	}
	if w.size() > 4 {
		w.swap("ie", "")
	}
	if w.size() > 4 {
		stripFrench(w, "r", "e", "e")
	}
}

func minimalFrench(w *Word) {
	if w.size() > 5 && !w.swap("aux", "al") && !w.swap("x", "") {
		stripFrench(w, "s", "r", "e", "é")
	}
}

// stripFrench removes each of some endings in turn, and then a doubled letter.
func stripFrench(w *Word, endings ...string) {
	for _, ending := range endings {
		w.swap(ending, "")
	}
	if w.doubled(1) && isLetter(w.back(1)) {
		w.cut(1)
	}
}
