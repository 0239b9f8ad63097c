package language

var (
	galicianPlural = firstOf(`+1: !^lu,^furatapó,^furatapo|ns>n +3: ós>ón ões>ón +1: !^m,^magalh|ães>ão +2: !^c,^t,^m,^p,
		^adem|ais>al !^c,^t,^m,^p,^adem|áis>al éis>el eis>el !^escornab|óis>ol !^escornab|ois>ol !^pa|ís>il !^menf,^pa,
		^kingu|is>il !^ing,^marsel,^montrea,^senega,^maniza,^mósto,^nápo|les>l +3: !^pet,^hena,^cáce,^balea,^lina,^lond,^mie,
		^miraflo,^mérco,^ven,^pi|res>r +2: ces>z zes>z +3: ises>z +1: !^m|ás>al +2: ses>s !^barbadé,^barceloné,^cantoné,^gaboné,
		^llané,^mediné,^escocé,^escocê,^francê,^barcelonê,^cantonê,^macramé,^reve,^barcelone,^cantone,^gabone,^llane,^magallane,
		^medine,^escoce,^france,^xove,^marte,^aliá,^pire,^lápi,^cai,^mai,^ma,^meno,^féria,^pêsame,^crúci,^paí,^canga,^atena,
		^asturia,^canaria,^filipina,^hondura,^moluca,^calda,^mascareña,^micena,^covarrubia,^psoa,^óculo,^nupcia|s`)
	galicianUnification = firstOf(`+5: íssimo>ísimo íssima>ísima +4: aço>azo aça>aza uça>uza +2: lhar>llar lher>ller lhor>llor
		+1: lho>llo +2: nhar>ñar nhor>ñor +1: nho>ño nha>ña +3: ário>ario ária>aria +2: able>ábel ável>ábel ible>íbel ível>íbel
		çom>ción agem>axe age>axe +3: ão>ón +1: ao>án au>án +3: om>ón +2: m>n`)
	galicianAdverb       = firstOf(`+4: !experi,vehe,sedi|mente`)
	galicianAugmentative = firstOf(`+5: dísimo dísima +3: bilísimo bilísima ísimo ísima ésimo ésima +4: érrimo érrima +2: !^arg,
		^ban,^choup,^espad,^faci,^igu,^lant,^mac,^membr,^mes,^nirv,^obsidi,^palang,^pav,^persi,^pest,^porcel,^pseudomembr,^rold,
		^sáb,^salang,^sarag,^vent|ana +3: !^adem,^bard,^barreg,^corric,^curric,^fais,^furac,^fust,^gab,^gabi,^gal,^gañ,^lavac,
		^maz,^mour,^rabad,^ser,^serr,^tab,^tit,^tobog,^ver,^volc,^volov|án +4: !^abr,^esp,^and,^bag,^bal,^band,^cach,^car,^den,
		^eng,^fam,^lampre,^pantoc,^ped,^preñ,^reg,^rib,^sobr,^terr,^tromp|azo +3: !^alcarr,^ame,^bar,^brouc,^burg,^cab,^cach,
		^cal,^carp,^carr,^coir,^colm,^fog,^fam,^lab,^liñ,^mel,^mord,^par,^pin,^rab,^rap,^tranc|aza +4: !^trab|allo alla +3:
		!^cig,^cinz|arra !^bal,^bimb,^can,^retropil|astro !^ban,^can,^contrapil,^pi,^pil|astra !^top|ázio +4: !^bac,^barr,
		^bicar,^biqu,^boqu,^bot,^bouqu,^cacar,^cach,^cadr,^camp,^cand,^cant,^carab,^caramb,^caram,^cerc,^cereb,^chocar,^coit,
		^conch,^corb,^cotob,^cous,^dest,^desv,^esfác,^fand,^fard,^far,^farn,^flab,^ganch,^garf,^involuc,^mant,^mont,^outer,
		^padic,^pesad,^pingu,^piqu,^ramp,^rastr,^rest,^tornec,^trab,^restr,^port,^our,^zarap|elo +3: !^arqu,^atl,^avoc,^baion,
		^bald,^banqu,^barragan,^barr,^borl,^buc,^cac,^calc,^cald,^camb,^canal,^can,^carr,^cerc,^chaparr,^chap,^char,^chinch,
		^colch,^com,^corb,^corv,^cun,^dest,^esp,^espol,^estaf,^est,^fac,^falanx,^frasqu,^gac,^gab,^gall,^garab,^gav,^glori,
		^lagar,^lamb,^lanc,^libr,^mac,^mach,^mal,^mall,^mar,^marr,^mes,^mof,^mul,^pes,^plan,^raqu,^regr,^saqu,^vel,^vend,
		^viñ|eta !^alfin,^ari,^bacin,^banqu,^barall,^barr,^bill,^binguel,^birr,^bon,^bosqu,^buf,^burl,^cabal,^cacahu,^cavin,
		^capac,^carr,^casar,^cas,^chup,^clarin,^colch,^col,^cap,^curup,^disqu,^estil,^fals,^ferr,^fil,^gallard,^gobel,^ingl,
		^mach,^miquel,^mol,^mosqu,^piqu,^rib,^rod,^rol,^roqu,^sorv,^ved,^vend|ete !^andar,^botán,^bot,^dialéct,^dinám,^fís,
		^form,^gráf,^mar,^tún|ica !^con,^acetif,^acidif|ico !^arp,^arqu,^as,^ax,^azul,^bad,^baf,^boc,^bosqu,^boub,^cacar,^carr,
		^cascar,^castr,^conv,^cot,^des,^desp,^forc,^gab,^gargar,^gorgol,^incon,^man,^mer,^narn,^pad,^pat,^sop,^var|exo !^air,
		^band,^carr,^env,^igr,^lar,^pat,^pres,^sob|exa idão !^cam,^car,^com,^golf,^padr,^sobr,^vic,^vec|iño>o !^camar,^camp,
		^entrel,^esp,^far,^mor,^val|iña>a ito ita !^anar,^aner,^aster,^ax,^cardi,^celul,^coron,^disc,^espermatoz,^espir,^esquiz,
		^ester,^glen,^linf,^hemorr,^melal,^sacar,^tetrapl,^variol|oide !^aix,^amp,^arg,^ar,^arterí,^band,^bít,^bracté,^cach,
		^caramb,^carap,^car,^carrandi,^catrap,^ceb,^cent,^champ,^chat,^cir,^cít,^cons,^cor,^emp,^escar,^esm,^est,^fit,^floríc,
		^garañ,^gárg,^garx,^glicoc,^gónd,^mari,^mar,^mich,^pir,^reb,^rupíc,^saxíc,^sém,^tach,^tómb|ola !^arr,^babi,^cachar,
		^caixar,^car,^carram,^cascar,^cir,^codr,^corre,^cotr,^descons,^reb,^rep,^subs,^tix,^tómb,^tor,^trém,^vacú,^xerm,^zóc|olo
		!^aig,^alcai,^barbar,^bal,^bill,^cach,^camar,^cap,^ceb,^chich,^cit,^cocor,^esc,^gañ,^garr,^gav,^lam,^lap,^larap,^ling,
		^lít,^mag,^marr,^matal,^pand,^papar,^reb,^tagar,^zarr|ote !^asínt,^cai,^camb,^chac,^comp,^creos,^cur,^derr,^dísp,^gam,
		^mani,^pel,^pic,^pill,^pix,^queir,^rem|ota !^abro,^arro,^caro,^falu,^bomba,^borra,^mosta|cho !^borra,^carra,^esta,
		^garna,^lima,^remola,^abro|cha +4: !^cad,^est,^fach,^mall,^sal,^trab|uco +3: !^carriño,^fach,^mañ,^mestr,^tap|uzo !^barr,
		^cham,^chap,^charam,^cond,^ded,^desl,^entrel,^ind,^rel,^sed,^trad,^trasl|uza !^caram,^carrabo,^cart,^cor,^cur,^gatur,
		^mar,^mer,^mir,^mor,^mur,^pap,^rab,^tro|uxa !^caram,^caro,^carrabo,^cur,^deb,^gand,^infl,^nego,^pert,^refl|uxo !^albor,
		^art,^bot,^cachaf,^cal,^casar,^cazab,^cerc,^cocer,^conc,^cons,^despar,^escarav,^esp,^fed,^ferv,^gagaf,^gorrob,^nort,
		^pend,^troup,^treb|ello !^albor,^bertor,^bocat,^bot,^cal,^cerc,^gad,^gros,^lent,^mov,^noc,^noitev,^par,^pel,^perceb,
		^segor,^sab|ella`)
	galicianNoun = firstOf(`+3: !acri,cali|dade +2: ificar +3: !agoir,bardall,bras,barr,cant,capo,carn,cart,cinc,farol,mar,
		preguic,quint,rapos,retranqu,regu,sin,trol,ventur|eiro !cabel,cant,coch,foll,mill|eira !arm,calc,lion,sal|ario !cet,
		coron,fum,lin,lun,pariet,sapon,serpent|aria !bal,ensa|ístico !bat,cicl,fad,oper,ten,ver|ista +2: !gr,agr|ado !agn|ato +3:
		!cánd,când,consol,decid,duv,mar,ráp|ido !bast,dúb,dub,duv,erm,éx,guar,lapic,med,mor|ida ída ido !est,esc|udo uda !ab,
		alh,all,pit|ada !camba,cava,forca,erisipi,morta,espa,fonde,pica,aran,can,cor,escu,par|dela !can,cap,cot,cub,curup,
		escarap,esparr,est,fard,flan,forn,fran,gab,gam,gav,glum,granic,lam,lap,malv,man,mangan,mexar,mic,mist,nov,our,pan,parc,
		pasar,patam,pat,paxar,pip,pit,post,pub,rest,sab,salmon,secu,sentin,soldan,sub,temonc,tes,tix,tram,trap,var,vit,xan,
		xest|ela +2: !af,fi|ábel !cr,impos,pos,fis,fal|íbel +3: !alime,adia,acresce,elefa,freque,freqüe,giga,insta,orie,permane,
		posa,possa,restaura|nte ncia nza !acr,aud,fal,farm|acia !car,del,led,mal,mil,not,per,presb,prim,regal,sev,tir|icia
		!alvar,bal,cach,can,cañ,carbal,carr,chamar,chap,fragu,lat,longan,mañ,nab,pel,pregu,rab|iza !palm|exar +2: !aer|ación +3:
		!cond,gorn,mon,nutr,pet,pos,sed,vol|ición ción>t !abra,alu|sión>s +2: !arm|azón +3: !abal,acorde,alci,aldrab,aler,aliñ,
		amb,bomb,calz,camp,canal,cant,capit,cañ,cent,cicl,coll,colof,cop,cot,cup,pet,tir,tour,tur,unci,versi,zub,zurr|ón !aband,
		acet,aleur,amaz,aném,bomb,camb,car,chac,charam,cinc,cond,cortis,cret,det,est,fitohorm,freg,ger,hidroquin,horm,lesi,mad,
		marat,matr,metad,monót,neur,pampl,pept,poltr,proxester,quin,silic,sulf|ona !aband,madr,barbac,est,air,eir,amall,ámb,
		aménd,anch,antinéb,avént,av,bág,balb,bisav,bor,can,car,comadr,cor,éng,espác,fill,fírg,grañ,lag,lanz,mag,mám,morz,noiteb,
		norab,parañ,pers,queir,rañ,táb,tatarav,teir|oa aco !alp,barr,bull,bur,carr,cas,cav,clo,entres,ervell,espin,est,farr,
		mill,pastin,pat,res,urr,purr|aca +4: !afin,anim,estat,bisexu,bissexu,desle,fisc,form,pesso,perso,liber,post,virtu,visu,
		pontu,puntu,homosexu,heterosexu|al +2: !abaixa|dor +3: !au,mo,pas,pin|tor +2: !ases,assess,fav,mell,melh,red,rig,sens,
		tamb,tum|or +3: !albac,anáf,ánc,apisoad,ard,ascosp,aur,avésp,bitác,canéf,cantimpl,catáf,cepillad,dem,descalcificad,
		diásp,empacad,epíf,ecavad,esc,esl,esp,fotocompoñed,fotocopiad,grampad,isíc,lavad,lixad,macrosp,madrép,madrág,mas,mell,
		metáf,microsp,milép,milpénd,néc,oosp,padead,pasifl,péc,píld,pólv,ratinad,rém,retroescavad,sóf,torrad,trémb,uredosp,víb,
		vínc,zoosp|ora !libr|aría !alu,amar,amper,bag,bal,barc,borr,besc,cabot,carr,cartil,chant,col,cor,carru,drag,embal,ensil,
		epist,fagund,fich,fog,forr,fret,fri,gar,homen,leit,liñ,list,mar,marc,marid,mas,mir,mont,pas,pe,port,ram,rebel,rod,rom,
		sint,sond,tir,vant,vend,vir|axe dizo !alt,bel,fer,fin,vast,vil|eza !acid,adult,adust,avid,candid,mud,nen,nud,pom|ez engo
		!cor,derr,entr,lam,sar,sart|ego !afan,alg,cald,cal,coc,dit,fav,fog,lam,mec,moc,preci,rix,ven,vir,xes|oso !muc,glic,bald,
		celul,isogl,nitrocelul,levul,ort,pect,preci,sacar,ser,vent|osa !agr,alb,alc,bat,cac,cerr,chor,chur,cost,curt,estr,gaf,
		leg,perf,queix,zarr|ume !alb,armad,imat,cost|ura iñar !abr,alf,an,atr,bad,bar,barr,bras,cadr,cand,cant,carr,cham,chanc,
		civ,cub,dát,difíc,dóc,ed,estér,fác,fráx,fun,fus,grác,grad,háb,host,marf|il +4: esco isco +3: !pas,posit,pass,possess,
		poses,pexotar,relat|ivo`)
	galicianVerb = firstOf(`+2: aba abade ábade abamo ábamo aban ache ade an ando !az,baz,patam|ar arade aramo arán aran árade
		aría ariade aríade arian ariamo aron ase asede ásede asemo ásemo asen avan aríamo assen ássemo eríamo êssemo +3: iríamo
		íssemo +2: áramo árei aren aremo aríei ássei ávamo +1: êramo eremo eríei êssei +3: íramo iremo iríei íssei issen +1: endo
		+3: indo ondo +2: arde arei aria armo asse aste ávei +1: erão erde erei êrei +2: eren +1: eria ermo !faro,agr|este íamo
		+2: !enf,elox,ensa|ian irde +3: !adm|irei iren iria irmo isse +4: iste +1: !ampl|iava +2: amo +3: iona +2: !ar,prep|ara
		!alv,bac|ará !prep|are !agr|ava emo +1: !acel,esp|era erá !esp|ere íei +3: in !repr,int,ínt,n,que,x|imo !fronte,sát|ira
		ído irá +4: !alfabe|tizar +3: !organ|izar +5: !acred,explic,estre|itar +3: !adqu|ire omo +2: ai +4: !alard,nucl|ear +3:
		uei +5: uía>u +3: ei +1: !ét,pi|er !chap|eu !estór,fat,ac,pra,elog,man,láb,aprec,políc,arred,che,ás|ia +3: ir iu +5: eou
		+3: ou +1: i !r,bíp,césp,par,palmíp,vost,hósp,adr|ede +3: ei +2: en +1: erade érade +2: eran +1: eramo éramo erán ería
		eriade eríade eriamo erian erían eron ese esedes ésedes esemo ésemo esen êssede ía iade íade iamo ían iche ide +3: irade
		írade iramo irán iría iriade iríade iriamo irian irían iron ise isede ísede isemo ísemo isen íssede !alfabe|tizar ondo`)
	galicianVowel = firstOf(`+2: !azou,den,meren,nura,ren|gue>g !alambi,albarico,abaro,alcri,almadra,almana,aren,arin,badulo,
		ballestrin,beto,biva,blo,boda,bos,bre,bu,caci,che,cla,contradi,co,cro,di,du,enro,espe,esto,estora,estralo,estrin,
		milicro,monicre,orin,palen,par,peni,picabe,pi,psi,ra,remol,xe,repeni,ro,sotobos,tabi,tan,to,tra,tru,viva,xa|que>c +3:
		!amasadel,cerv|a !mart|e !barr,fad,cab,libr,cerv|o â !amanh,arapu,f,div,manh|ã ê ô á é ó i`)
)
