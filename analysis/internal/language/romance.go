package language

const plainVowels = `à,á,â,ä>a ò,ó,ô,ö>o è,é,ê,ë>e ù,ú,û,ü>u ì,í,î,ï>i`

var (
	romanceAccents     = spell(plainVowels)
	lightSpanishEnding = firstOf(`o a e es|es ces>z os as es`)
	lightItalianEnding = firstOf(`ie he hi ii ia io e i a o`)
)

func lightSpanish(w *Word) {
	if w.size() > 4 {
		w.respell(romanceAccents)
		w.do(lightSpanishEnding)
	}
}

func lightItalian(w *Word) {
	if w.size() > 5 {
		w.respell(romanceAccents)
		w.do(lightItalianEnding)
	}
}

var (
	lightPortuguesePlural   = firstOf(`4: [rslz]|es 3: ns>m 4: eis,éis>el ais>al óis>ol is>il 3: ões,ães>ão 6: mente 3: s`)
	lightPortugueseFeminine = firstOf(`7: inh,iac,eir|a>o 6: os,ic,id,ad,iv,am|a>o ona>ão or|a esa>ês n|a>o`)
	lightPortugueseVowel    = firstOf(`4: e a o`)
	portugueseAccents       = spell(plainVowels + ` ã>a õ>o ç>c`)
)

func lightPortuguese(w *Word) {
	if w.size() > 3 {
		w.doEach(lightPortuguesePlural, lightPortugueseFeminine, lightPortugueseVowel)
		w.respell(portugueseAccents)
	}
}

var (
	catalanPronoun = longestOf(`R1: 's 'hi 'ho 'l 'ls -ls -la -les -li vos se nos -nos -us us 'n 'ns -n -ns 'm -me -m -te 't
		li lo los me sela selo selas selos le la las les ens ho hi`)
	catalanDerivation = longestOf(`R1: ar atge formes icte ictes ell ells ella és ès esc essa et ets eta eres eries ers ina ines
		able ls ió itat itats itzar iva ives ivisme ius fer ment amen ament aments ments ot sfera al als era ana iste aire eria
		esa eses esos or ícia ícies icis ici íci ícis ària àries alla ció cions nça nces ó dor all il ístic enc enca ís issa
		issos íssem íssiu issem isseu ísseu ós osa dora dores dors adura ble bles ívol ívola dís egar ejar ificar itar ables
		adors idores idors adora ació doras dur dures allengües ant ants ancia ancies atòria atòries tori toris ats ions ota isam
		ors ora ores isament bilitat bilitats ivitat ivitats ari aris ionisme ionista ionistes ialista ialistes ialisme ialismes
		ud uts uds encia encies ència ències ïtat ïtats atiu atius atives ativa ativitat ativitats ible ibles assa asses assos
		ent ents íssim íssima íssims íssimes ìssem ìsseu ìssin ims ima imes isme ista ismes istes inia inies íinia ínies ita ites
		triu trius oses osos ient otes ots
		quíssim,quíssims,quíssimes,quíssima>c
		R2: acions ada ades logía,logíes,logia,logies,logi,logis,lógica,lógics,lógiques>log ic,ica,ics,iques>ic`)
	catalanVerb = longestOf(`R2: ando R1: ador adora adors adores re ie ent ents udes arà eren ará arían arías arán arás
		aríais aria arian arien aries aràs aría aréis aríamos aremos ara aré arés erían erías erán erás eríais ería eréis eríamos
		eremos erá eré er erau erass irían irías irán irás iríais iría iréis iríamos iremos irá iré írem íreu íeu ia ies íem ìeu
		ien at ut uda ava aves avem ávem àvem àveu áveu aven au ats asseu esseu eresseu àsseu àssem àssim àssiu essen esses assen
		asses assim assiu éssen ésseu éssim éssiu éssem í ares àrem àreu àren aríem aríeu areu aren ant ïm ïu és ïen en es em am
		ams ïa ïes dre eix eixer tzar eixes ides ïdes it ït ïda aba ada ades ida ía iera ad ed its id ids ase iese aste iste an
		aban ían aran ieran asen iesen aron ieron ado ido iendo ió ar ir as ieu ii io ià ess essin essis ass assin assis essim
		èssim èssiu abas adas idas ías aras ieras ases ieses ís áis abais íais arais ierais aseis ieseis asteis isteis ados idos
		amos ábamos íamos imos ques áramos iéramos iésemos ásemos ira iran irem iren ires ireu iria irien iries irà iràs irè
		irìem irìeu isquen iguem igueu esqui esquin esquis eixi eixin eixis eixen eixo isin isis esques sis sin int iríem iríeu
		isc atges esca esquen issen isses issin issis isca issiu issim ïsc ïsca ïssin íssiu íssim ïssis ïguem ïgueu ïra ïren ïres
		ïsquen ïsques ïssen ïsses ïxo ïxen ïxes ïx ixo ixen ixes ix ixa inin inis ini ineu itza itzi itzeu itzis itzo itz itzà
		arem in às iï iïn iïs`)
	catalanResidual = longestOf(`R1: iqu>ic os a o á à í ó e é eu iu is i ir s ì itz ï ïn ïs it`)
	catalanAccents  = spell(`á,à>a é,è>e í,ì,ï>i ó,ò>o ú,ü>u ·>.`)
)

// catalan is Snowball's.
func catalan(w *Word) {
	w.markRegions("aeiouáàéèíïóòúü")
	w.do(catalanPronoun)
	w.doAny(catalanDerivation, catalanVerb)
	w.do(catalanResidual)
	w.respell(catalanAccents)
}

var commasBelow = spell(`ş>ș ţ>ț Ş>Ș Ţ>Ț`)

// NormalRomanian turns cedillas into commas.
func NormalRomanian(w *Word) { w.respell(commasBelow) }
