package language

import "slices"

const brazilianPunctuation = `"'-,;.?!`

var (
	brazilianAccents    = spell(`á,â,ã>a é,ê>e í>i ó,ô,õ>o ú,ü>u ç>c ñ>n`)
	brazilianDerivation = firstOf(`R2: uciones>u imentos amentos adores adoras logias>logias encias>ente R1: amente
		R2: idades acoes imento amento adora ismos istas logia>log ucion>u encia>ente mente idade
		acao ezas icos icas ismo avel ivel ista osos osas ador ivas ivos eza ico ica oso osa iva ivo RV: e|iras,ira>ir`)
	brazilianVerb = firstOf(`RV: issemos essemos assemos ariamos eriamos iriamos iremos eremos aremos avamos iramos eramos aramos asseis esseis
		isseis arieis erieis irieis irmos iamos armos ermos areis ereis ireis asses esses isses astes assem essem
		issem ardes erdes irdes ariam eriam iriam arias erias irias estes istes aveis aria eria iria asse esse isse
		aste este iste arei erei irei aram eram iram avam arem erem irem ando endo indo arao erao irao adas idas aras
		eras iras avas ares eres ires ados idos amos emos imos ieis ada ida ara era ira>ira iam ado ido ias ais eis
		ear ia ei am em ar er ir as es is eu iu ou`)
	brazilianResidual = firstOf(`RV: os a i o`)
)

// Brazilian is a stemmer for Portuguese that follows Snowball's loosely.
func Brazilian(w *Word) {
	w.text = w.appendText(w.text[:0])
	w.lowerAsString()
	w.respell(brazilianAccents)
	if w.size() > 1 && in(brazilianPunctuation, w.at(0)) {
		w.remove(0, 1)
	}
	if w.size() > 1 && in(brazilianPunctuation, w.back(1)) {
		w.cut(1)
	}
	if w.size() < 3 || w.size() >= 30 {
		w.load(w.text)
	} else if w.allLetters() {
		stripBrazilian(w)
	}
}

func stripBrazilian(w *Word) {
	const vowels = "aeiou"
	w.markRegions(vowels)
	w.starts[rv] = 3
	if second := in(vowels, w.at(1)); !second || in(vowels, w.at(0)) {
		if start := w.past(2, vowels, !second); start < w.size() {
			w.starts[rv] = start
		}
	}
	// The last vowels go by how the word ended at first, whatever it has lost since.
	ended := slices.IndexFunc(brazilianEnds, func(end string) bool { return w.size()-len(end) >= w.starts[rv] && w.endsIn(end) })
	altered := w.doAny(brazilianDerivation, brazilianVerb)
	if !altered {
		w.do(brazilianResidual)
	}
	if ended < 0 {
		return
	}
	switch end := brazilianEnds[ended]; {
	case end != "ci":
		w.swap("e", "")
		if end != "e" {
			w.swap(end[1:2], "")
		}
	case altered:
		w.swap("i", "")
	}
}

var brazilianEnds = []string{"ci", "gue", "cie", "e"}
