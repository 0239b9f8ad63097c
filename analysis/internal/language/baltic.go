package language

const (
	estonianVowels = "aeiouõäöü"
	estonianLong   = "aa,ee,ii,oo,uu,ää,öö,üü,õõ"
	estonianStem   = "[aeiou]," + estonianLong
	estonianCases  = estonianStem + `|sse,st,le,lt,ga,ks,ta,s,l `
	estonianNumber = `ikkude,ikke,ike>iku !` + estonianLong + `|sid ` + estonianStem + `|de,d +4: mis,las,lis|te>e t|te>te te *: `
	estonianVerbs  = `^|joon,jood,joob,joote,joome,joovad,jõin,jõid,jõi,jõime,jõite,joomata,juuakse,joodakse,juua,jooma>joo
		^|saan,saad,saab,saate,saame,saavad,saaksin,saaksid,saaks,saaksite,saaksime,sain,said,sai,saite,saime,saamata,saadakse,
		saadi,saama,saada>saa ^|viin,viid,viib,viite,viime,viivad,viiksin,viiksid,viiks,viiksite,viiksime,viisin,viisite,
		viisime,viimata,viiakse,viidi,viima,viia>viima ^|keen,keeb,keed,kees,keeme,keete,keevad,keeksin,keeks,keeksid,keeksime,
		keeksite,keemata,keema,keeta,keedakse>keesi ^|löön,lööd,lööb,lööme,lööte,löövad,lööksin,lööksid,lööks,lööksime,lööksite,
		löömata,lüüakse,löödakse,löödi,lööma,lüüa>löö ^|loon,lood,loob,loome,loote,loovad,looksin,looksid,looks,looksime,
		looksite,loomata,luuakse,loodi,luua,looma>loo ^|käin,käib,käid,käis,käime,käite,käivad,käiksin,käiks,käiksid,käiksime,
		käiksite,käimata,käiakse,käidi,käia,käima>käisi ^|söön,sööb,sööd,sööme,sööte,söövad,sööksin,sööks,sööksid,sööksime,
		sööksite,sõin,sõi,sõid,sõime,sõite,söömata,süüakse,söödakse,söödi,sööma,süüa>söö ^|toon,tood,toob,toote,toome,toovad,
		tooksin,tooksid,tooks,tooksite,tooksime,tõin,tõid,tõi,tõime,tõite,toomata,tuuakse,toodi,tooma,tuua>too ^|võin,võid,võib,
		võime,võis,võite,võivad,võiksin,võiksid,võiks,võiksime,võiksite,võimata,võidakse,võidi,võida,võima>võisi ^|jään,jääd,
		jääb,jääme,jääte,jäävad,jääksin,jääksid,jääks,jääksime,jääksite,jäime,jäite,jäin,jäid,jäi,jäämata,jäädakse,jääda,jääma,
		jäädi>jääma ^|müün,müüd,müüb,müüs,müüme,müüte,müüvad,müüksin,müüksid,müüks,müüksime,müüksite,müümata,müüakse,müüdi,müüa,
		müüma>müüsi ^|loeb,loen,loed,loeme,loete,loevad,loeks,loeksin,loeksid,loeksime,loeksite>luge ^|põen,põeb,põed,põeme,
		põete,põevad,põeksin,põeks,põeksid,põeksime,põeksite>põde ^|laon,laob,laod,laome,laote,laovad,laoksin,laoks,laoksid,
		laoksime,laoksite>ladu ^|teeksin,teeks,teeksid,teeksime,teeksite,teen,teeb,teed,teeme,teete,teevad,tegemata,tehakse,
		tehti,tegema,teha>tegi ^|näen,näeb,näed,näeme,näete,näevad,näeksin,näeks,näeksid,näeksime,näeksite,nägemata,nähakse,
		nähti,näha,nägema>nägi`
)

// estonianVersion holds that in which Lucene 9 and 10 differ.
type estonianVersion struct {
	irregular, caseEnding, number *step
	doublesIn                     region // where the vowel must be, before which kk, pp and tt are halved
}

var (
	estonian9 = estonianVersion{
		firstOf(estonianVerbs + ` ^|lõin,lõid,lõi,lõime,lõite>löi`), longestIn(r1, estonianCases+estonianStem+`|t`),
		longestIn(r1, estonianNumber+`!t|te>t`), whole,
	}
	estonian10 = estonianVersion{
		firstOf(estonianVerbs + ` ^|lõin,lõid,lõi,lõime,lõite>lõi`), longestIn(r1, estonianCases+`+4: t`),
		longestIn(r1, estonianNumber+`te>t`), r1,
	}

	estonianEmphasis = longestIn(r1, `+4: `+estonianLong+`|gi>gi [cjlmnqrvwx`+estonianVowels+`]|gi [kptgbdshfšzž]|ki`)
	estonianVerb     = longestIn(r1, `nuksin nuksime nuksid nuksite ksin ksid ksime ksite mata takse dakse taks daks akse>a
		sime site sin [`+estonianVowels+`]|me,da,n,b`)
	estonianNoun       = longestIn(r1, `lasse,last,lane,lasi>lase misse,mist,mine,misi>mise lisse,list,line,lisi>lise`)
	estonianDegree     = longestIn(r1, `[aeiou]|mai,m ma`)
	estonianPluralI    = longestIn(r1, `[aeiou]|i`)
	estonianParticiple = longestIn(r1, `nu tu du va`)
)

// stem is Snowball's.
func (v *estonianVersion) stem(w *Word) {
	if w.markRegions(estonianVowels); w.do(v.irregular) {
		return
	}
	if w.do(estonianEmphasis); !w.do(estonianVerb) {
		w.doEach(estonianNoun, v.caseEnding, v.number, estonianDegree, estonianPluralI, estonianParticiple)
	}
	if w.size() > w.starts[v.doublesIn] && in(estonianVowels, w.back(1)) && w.doubled(2) && in("kpt", w.back(2)) {
		w.remove(w.size()-2, 1)
	}
}

var (
	lithuanianConflict = longestOf(`aite,aitės>aitė uotės,uote>uotė ėjime>ėjimas esiu>esys asius>asys avime>avimas ojime>ojimas okatės,okate>okatė`)
	lithuanianEnding   = longestIn(r1, `as ias is ys o io ui iui ą ią į u iu e yje y au i an ai iai ų ių ams am iams iam us ius
		ais iais uose iuose uos iuos uosna iuosna ysna asis aisi osi ųsi uisi ąsi usi esi uo a ia os ios oj oje ioje osna iosna
		om oms ioms omis iomis ose iose on ion ė ės ei ę ėj ėje ėms es ėmis ėse ėsna ėn aus iaus umi iumi uje iuje iau ūs ums
		umis un iun ies ens enio ers eniui eriai enį erį imi eniu erimi eria enyje eryje ie enie erie enys erys erų ims enims
		erims enis imis enimis yse enyse eryse iem iems ame iame uosi iuosi iesi asi iasi amės iamės at ate iat iate atės iatės
		isi im imės it ite ome ot ote ėjo ėjosi otės eisi ėsi ėm ėme ėmės ėt ėte ėtės ausi omės siu siuosi si siesi s ysis sim
		sime sit site čiau čiausi tum tumei tumeis tumeisi tųsi tumėm tumėme tumėmės tute tumėt tumėte tumėtės k ki kimės uoti
		iuoti auti iauti oti ioti ėti yti inti inėti enti telėti terėti ti ąs iąs įs tųs simės sitės kite`)
	lithuanianSuffix = longestIn(r1, `ing išk ėt ot uot iuot yt iuk iul ėl yl učiuk uliuk utėait ok iok sv šv zgan op iop ain
		ykšt ykšč esn aus iaus ias oj ioj aj iaj ąj iąj uoj iuoj iej ųj iųj ies uos iuos ais iais os ios ąs iąs dav ant iant int
		ėj ę ėję ęs siant dam auj jam iau am`)
	lithuanianSoft = firstOf(`č>t dž>d`)
)

// lithuanian is Snowball's.
func lithuanian(w *Word) {
	const vowels = "aeiyouąęįųėū"
	start := 0
	if w.size() > 6 && w.at(0) == 'a' { // It is likely a prefix.
		start = 1
	}
	w.starts[r1] = w.past(w.past(start, vowels, true), vowels, false)
	w.doEach(lithuanianConflict, lithuanianEnding, lithuanianSoft)
	w.repeat(lithuanianSuffix)
	w.do(lithuanianSoft)
	w.swap("gd", "g")
}

var (
	// latvianEndings[n] needs a word with more than n vowels. The labelled ones change the consonant before them.
	latvianEndings = [...]*step{
		firstOf(`+3: s š`),
		firstOf(`+3: ām am ēm īm im um as ās es ij īs ēs is ie e ā ē ī ū o =soft os a i =u us u`),
		firstOf(`+3: ajam ajām ajos ajās ajā ais ai ei =soft iem`),
		firstOf(`+3: ajiem ajai`),
	}
	latvianBeforeU = firstOf(`kš>kst ņņ>nn`)
	latvianSoft    = firstOf(`[pbmv]|j šņ>sn žņ>zn šļ>sl žļ>zl ļņ>ln ļļ>ll č>c ļ>l ņ>n`)
)

// latvian is by Kārlis Krēsliņš.
func latvian(w *Word) {
	for n := min(w.count("aeiouāīēū"), len(latvianEndings)) - 1; n >= 0; n-- {
		if !w.do(latvianEndings[n]) {
			continue
		}
		switch w.last.label {
		case "u":
			w.doAny(latvianBeforeU, latvianSoft)
		case "soft":
			w.do(latvianSoft)
		}
		return
	}
}
