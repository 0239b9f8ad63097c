package language

var (
	portuguesePlural = firstOf(`+1: ns>m +3: ões>ão +1: !^m|ães>ão !^c,^m|ais>al +2: éis>el eis>el óis>ol !^láp,^ca,^ma,^crúc,
		^biquín,^po,^depo,^do,^le|is>il +3: les>l !^árvo|res>r +2: !^aliá,^pire,^lápi,^cai,^mai,^ma,^meno,^féria,^feze,^pêsame,
		^crúci,^gá,^atrá,^moisé,^atravé,^convé,^ê,^paí,^apó,^amba,^ambo,^messia,^depoi|s`)
	portugueseAdverb   = firstOf(`+4: !experi|mente`)
	portugueseFeminine = firstOf(`+3: !^aband,^l,^i,^cortis,^monót,^marat,^acet,^det,^car|ona>ão +2: !^amanh,^arapu,^f,^div|ã>ão
		+3: ora>or +4: !^caro,^abando,^lo,^io,^cortiso,^monóto,^marato,^aceto,^deto,^guia,^campa,^gra,^carava,^bana,^paisa|na>no
		+3: !^ra,^l,^m|inha>inho !^m,^ob,^princ,^turqu,^il,^p,^pr|esa>ês !^muc,^pr|osa>oso íaca>íaco !^d|ica>ico +2:
		!^pit|ada>ado +3: !^v,^dúv|ida>ido !^reca,^sa|ída>ido !^vít|ima>imo !^sal,^ol|iva>ivo !^b,^cad,^frigid,^band,^f,^capo,
		^barr,^front,^best,^po|eira>eiro`)
	portugueseAugmentative = firstOf(`+5: díssimo abilíssimo +3: íssimo ésimo +4: érrimo +2: zinho +4: quinho>c uinho +3: adinho
		!^cam,^com|inho +4: alhão uça !^antebr|aço aça adão idão +3: !^top|ázio +4: arraz +3: zarrão +4: arrão +3: arra +2:
		!^coali|zão +3: !^camar,^chimarr,^canç,^coraç,^embri,^grot,^glut,^ficç,^fog,^feiç,^furac,^gam,^lampi,^le,^macac,^naç,
		^órf,^org,^patr,^port,^quinh,^rinc,^traç,^falc,^espi,^mam,^foli,^cord,^aptid,^campe,^colch,^lim,^leil,^mel,^bar,^milh,
		^bilh,^fus,^crist,^ilus,^capit,^estaç,^sen|ão`)
	portugueseNoun = firstOf(`+4: encialista +5: alista +3: !cor,chant,vant,carru|agem +4: iamento +3: !firm,fund,depart|amento
		imento +6: !firma,ele,comple,instru,departa|mento +4: alizado atizado !alfabe|tizado +5: !organ,pulver|izado +4: !pejor,
		rel|ativo !rela|tivo !pass,possess,pejorat,posit|ivo +2: !gr|ado +3: !când,consol,ráp,dec,tím,duv,mar|ido ador edor +4:
		!ouv|idor !ouvi|dor !asses|sor +5: atoria +3: !benfei,lei,edi,pas,produ,promo,consul|tor +2: !mot,melh,red,rig,sens,
		tamb,tum,assess,benfeit,past,teri,fav,aut|or +5: abilidade +4: icionista +5: cionista ionista ionar +4: ional +3: ência
		+4: !ambul|ância +3: edouro queiro>c +4: !desfil|adeiro +3: !desfilad,pion,most|eiro uoso !preci|oso +5: alizaç atizaç
		tizaç !organ|izaç +3: !equ,rel|aç !ele|iç !volunt,sal,anivers,di,lion,arm|ário atório +5: !voluntá,salá,aniversá,diá,
		compulsó,lioná,próp,sté,armá|rio +6: ério +4: ês +3: eza +4: ez esco +2: !gig,elef,adi,poss,inst,restaur|ante +4:
		!eclesi|ástico +3: alístico +4: áutico êutico +3: !polí,eclesiás,diagnos,prá,domés,diagnós,idên,alopá,artís,autên,eclé,
		crí,cri|tico +4: !t,públ,expl|ico +5: ividade +4: !autor,comun|idade !categ|oria +5: encial +4: ista +5: auta +4: quice>c
		!cúmpl|ice +3: íaco +4: !freqü,alim,acresc,perman,ori,apar|ente +5: ense +3: inal +4: ano +2: !af,razo,pot,vulner|ável
		+3: !poss|ível +5: !possí,vulnerá,solú|vel +3: bil>vel +4: !imat,acupunt,cost|ura ural +3: !bissex,virt,vis,pont|ual ial
		+4: !afin,anim,estat,bissexu,desle,fisc,form,pesso,liber,post,virtu,visu,pontu,sider,sucurs|al alismo ivismo +3:
		!cin|ismo`)
	portugueseVerb = firstOf(`+2: aríamo ássemo eríamo êssemo +3: iríamo íssemo +2: áramo árei aremo ariam aríei ássei assem
		ávamo +3: êramo eremo eriam eríei êssei essem íramo iremo iriam iríei íssei issem +2: ando +3: endo indo ondo +2: aram
		arão arde arei arem aria armo asse aste !agr|avam ávei +3: eram erão erde erei êrei erem eria ermo esse !faro,agr|este
		íamo iram íram +2: irão irde +3: !adm|irei !adqu|irem iria irmo isse +4: iste !ampl|iava +2: amo +3: iona +2: !ar,
		prep|ara !alv|ará !prep|are !agr|ava emo +3: !acel,esp|era erá !esp|ere !enf,ampl,elog,ensa|iam íei !repr,int,ínt,n,que,
		x|imo !fronte,sát|ira ído irá +4: !alfabe|tizar +5: !organ|izar !acred,explic,estre|itar +3: !adqu|ire omo +2: ai am +4:
		!alard,nucl|ear +2: !az,baza,patam|ar +3: uei +5: uía>u +3: ei guem>g +2: !al,virg|em !ét,pi|er +3: !chap|eu !estór,fat,
		ac,pra,elog,man,láb,aprec,políc,arred,che,ás|ia !fre|ir iu +5: eou +3: ou i`)
	portugueseVowel = firstOf(`+2: bil>vel !gan,je|gue>g +3: á !beb|ê !ási|a e !ã|o`)
)
