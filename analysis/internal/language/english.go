package language

var (
	minimalEnglishPlural = firstOf(`2: [^ae]|ies>y ![us],[iaoe]e|s`)
	englishPlural        = firstOf(`4: ies>y x|es sh,ss|es
		clich,avalanch,mustach,moustach,quich,headach,heartach,porsch,tranch,cach,^lich,^valanch,^alanch,^lanch,^anch,^nch,
		^ustach,^stach,^tach,^ach,^oustach,^uich,^ich,^eadach,^adach,^dach,^eartach,^artach,^rtach,^orsch,^rsch,^sch,^ranch|es>e ch|es
		3: sho,cano,obo,^ho,^ano,^no,^bo|es>e o|es 2: ![us]|s`)
)
