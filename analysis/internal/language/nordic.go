package language

var (
	danishEnding = longestIn(r1, `[abcdfghjklmnoprtvyzå]|s hed ethed ered e erede ende erende ene erne ere en heden eren er
		heder erer heds es endes erendes enes ernes eres ens hedens erens ers ets erets et eret`)
	danishPair       = longestIn(r1, `gd,gt>g dt>d kt>k`)
	danishDerivation = longestIn(r1, `løst>løs =ig ig lig elig els`)
)

// danish is Snowball's.
func danish(w *Word) {
	w.markGermanicRegions("aeiouyæåø")
	w.doEach(danishEnding, danishPair)
	w.swap("igst", "ig")
	if w.label(danishDerivation) == "ig" {
		w.do(danishPair)
	}
	if w.size() > w.starts[r1] && w.doubled(1) && in(consonants, w.back(1)) {
		w.cut(1)
	}
}

const consonants = "bcdfghjklmnpqrstvwxz"

var (
	norwegianEnding = longestIn(r1, `[bcdfghjlmnoprtvyz],[^aeiouyæåø]k|s erte,ert>er a e ede ande ende ane ene hetene en
		heten ar er heter as es edes endes enes hetenes ens hetens ers ets et het ast`)
	norwegianPair       = longestIn(r1, `dt>d vt>v`)
	norwegianDerivation = longestIn(r1, `leg eleg ig eig lig elig els lov elov slov hetslov`)
)

// norwegian is Snowball's.
func norwegian(w *Word) {
	w.markGermanicRegions("aeiouyæåø")
	w.doEach(norwegianEnding, norwegianPair, norwegianDerivation)
}

var (
	swedishEnding = longestIn(r1, `[bcdfghjklmnoprtvy]|s a arna erna heterna orna ad e ade ande arne are aste en anden aren
		heten ern ar er heter or as arnas ernas ornas es ades andes ens arens hetens erns at andet het ast`)
	swedishPair        = longestWithin(r1, `[dg]|d n|n [dgkt]|t`)
	swedishDerivation  = longestIn(r1, `lig ig els fullt>full [iklnprtuv]|öst>ös`)
	swedishDerivation9 = longestIn(r1, `lig ig els fullt>full löst>lös`)
)

// swedish is Snowball's, whose last step depends on its version.
func swedish(derivation *step) Algorithm {
	return func(w *Word) {
		w.markGermanicRegions("aeiouyäåö")
		w.doEach(swedishEnding, swedishPair, derivation)
	}
}

var (
	genitive           = firstOf(`4: s`)
	lightSwedishEnding = firstOf(`7: elser heten 6: arne erna ande else aste orna aren 5: are ast het 4: ar er or en at te et 3: t a e n`)
	lightBokmalEnding  = firstOf(`7: heter heten 5: dom het 7: elser elsen 6: ende else este eren 5: ere est ene 4: er en et st te 3: a e n`)
	lightNynorskEnding = firstOf(`7: heita 8: heiter leiken leikar 5: dom 6: heit semd leik 7: elser elsen 6: ande else aste aren
		5: are ast ene ane 4: er en et ar te 3: a e n`)
	minimalBokmalEnding  = firstOf(`5: ene 4: er en et 3: a e`)
	minimalNynorskEnding = firstOf(`5: ene ane 4: er en et ar 3: a e`)
)

// inSteps returns the algorithm that is only these steps.
func inSteps(steps ...*step) Algorithm { return func(w *Word) { w.doEach(steps...) } }

var (
	scandinavianLetters = spell(`ä,ae,aE>æ Ä,Ae,AE>Æ ö,oe,oE,oo,oO>ø Ö,Oe,OE,Oo,OO>Ø aa,aA,ao,aO>å Aa,AA,Ao,AO>Å`)
	scandinavianFolds   = spell(`å,ä,æ,aa,aA,ae,aE,ao,aO>a Å,Ä,Æ,Aa,AA,Ae,AE,Ao,AO>A ö,ø,oe,oE,oo,oO>o Ö,Ø,Oe,OE,Oo,OO>O`)
)

// NormalScandinavian writes å, æ and ø in place of their other spellings.
func NormalScandinavian(w *Word) { w.respell(scandinavianLetters) }

// FoldScandinavian writes a or o for all those spellings.
func FoldScandinavian(w *Word) { w.respell(scandinavianFolds) }
