package language

var (
	russianYo         = spell(`ё>е`)
	russianGerund     = longestWithin(rv, `[ая]|в,вши,вшись ив ивши ившись ыв ывши ывшись`)
	russianReflexive  = longestWithin(rv, `ся сь`)
	russianAdjective  = longestWithin(rv, `ее ие ые ое ими ыми ей ий ый ой ем им ым ом его ого ему ому их ых ую юю ая яя ою ею`)
	russianParticiple = longestWithin(rv, `[ая]|ем,нн,вш,ющ,щ ивш ывш ующ`)
	russianVerb       = longestWithin(rv, `[ая]|ла,на,ете,йте,ли,й,л,ем,н,ло,но,ет,ют,ны,ть,ешь,нно
		ила ыла ена ейте уйте ите или ыли ей уй ил ыл им ым ен ило ыло ено ят ует уют ит ыт ены ить ыть ишь ую ю`)
	russianNoun = longestWithin(rv, `а ев ов ие ье е иями ями ами еи ии и ией ей ой ий й иям ям ием ем ам ом о у ах иях ях
		ы ь ию ью ю ия ья я`)
	russianI          = longestWithin(rv, `и`)
	russianDerivation = longestWithin(rv, `R2: ост ость`)
	russianTidying    = longestWithin(rv, `н|н ь =superlative ейш ейше`)
	russianDouble     = longestWithin(rv, `н|н`)
)

// russian is Snowball's.
func russian(w *Word) {
	w.respell(russianYo)
	if w.markRegions("аеиоуыэюя"); !w.do(russianGerund) {
		if w.do(russianReflexive); w.do(russianAdjective) {
			w.do(russianParticiple)
		} else {
			w.doAny(russianVerb, russianNoun)
		}
	}
	if w.doEach(russianI, russianDerivation); w.label(russianTidying) == "superlative" {
		w.do(russianDouble)
	}
}

var (
	lightRussianCase = firstOf(`6: иями оями 5: иям иях оях ями оям оьв ами его ему ери ими ого ому ыми оев 4: ая яя ях юю ах ею
		их ия ию ьв ою ую ям ых ея ам ем ей ём ев ий им ое ой ом ов ые ый ым ми
		3: а е и о у й ы я ь`)
	lightRussianLast = firstOf(`3: ь и н|н`)
)

var (
	bulgarianPlaces  = firstOf(`5: ища`)
	bulgarianArticle = firstOf(`6: ият 5: ът то те та ия 4: ят`)
	bulgarianPlural  = firstOf(`6: овци>о ове еве>й 5: ища та ци>к зи>г =yat е.|и 4: си>х и`)
)

// bulgarian is the light stemmer of Jacques Savoy.
func bulgarian(w *Word) {
	if w.size() < 4 || w.do(bulgarianPlaces) {
		return
	}
	if w.do(bulgarianArticle); w.label(bulgarianPlural) == "yat" {
		w.units[w.size()-2] = 'я'
	}
	if w.size() > 3 {
		if w.swap("я", ""); in("аое", w.back(1)) {
			w.cut(1)
		}
	}
	if w.size() > 4 {
		w.swap("ен", "н")
	}
	if w.size() > 5 && w.back(2) == 'ъ' {
		w.remove(w.size()-2, 1)
	}
}

var (
	czechCase = firstOf(`7: atech 6: ětem etem atům 5: ech ich ích ého ěmi emi ému ěte ete ěti eti ího iho ími ímu imu ách ata
		aty ých ama ami ové ovi ými 4: em es ém ím ům at ám os us ým mi ou
		3: a e i o u ů y á é í ý ě`)
	czechPossessive = firstOf(`5: ov in ův`)
	czechSoft       = firstOf(`čt>ck št>sk c,č>k z,ž>h`)
)

// czech is the light stemmer of Ljiljana Dolamic and Jacques Savoy.
func czech(w *Word) {
	switch w.doEach(czechCase, czechPossessive); {
	case w.do(czechSoft):
	case w.back(2) == 'e':
		w.remove(w.size()-2, 1)
	case w.size() > 2 && w.back(2) == 'ů':
		w.units[w.size()-2] = 'o'
	}
}

var serbianLetters = spell(`а>a б>b в>v г>g д>d ђ,đ>dj е>e ж,з,ž>z и>i ј>j к>k л>l љ>lj м>m н>n њ>nj о>o п>p р>r с,ш,š>s т>t
	ћ,ц,ч,č,ć>c у>u ф>f х>h џ>dz`)

// NormalSerbian writes both of the language's alphabets in Latin letters without accents.
func NormalSerbian(w *Word) { w.respell(serbianLetters) }
