package language

import "slices"

var (
	basqueVerb = longestOf(`R2: garri garria tza *: atseden>atseden arabera>arabera baditu>baditu
		RV: le la tzaile aldatu atu tzailea taile tailea pera gale galea gura kura kor korra or orra tun tuna gaitz gaitza kaitz
		kaitza ezin ezina tezin tezina errez erreza karri karria tzaga tzaka tzake tzeke ez eza tzez keta eta etan pen pena tze
		atze kuntza kunde kundea kune kunea kuna kera era kizun kizuna dura tura men mena go ago tio taldi taldia aldi aldia gune
		gunea bide bidea pide pidea gai gaia ki kin rekin kina kari karia ari tari etari gailu gailua kide kidea ide idea du ka
		kan an ean tu lari tatu rean tarazi arazi tzat bera dako`)
	basqueNoun = longestOf(`R2: ora garri garria or buru ren tza R1: tzen ten en tatu
		*: joka>jok trako>tra minutuko>minutu zehar>zehar geldi>geldi igaro>igaro aurka>aurka
		RV: ari aria bizia kari karia lari laria tari taria zain zaina tzain tzaina zale zalea tzale tzalea aizun orde ordea
		burua ohi ohia kintza gintzo gintzu tzu tzua tzo tzoa kuntza talde taldea eria keria teria di za ada tara etara tra ta
		tegi tegia keta z zko zkoa ti tia tsu tsua zu zua bera pera zto ztoa asi asia gile gilea estu estua larri larria nahi
		nahia koi koia oi oia goi min mina dun duna duru durua duri duria os osa oso osoa ar ara tar dar dara tiar tiara liar
		liara gabe gabea kabe kabea ga ge kada tasun tasuna asun asuna go mendu mendua mentu mentua mendi mendia zio zioa zino
		zinoa zione zionea ezia degi degia egi egia toki tokia leku lekua gintza alde aldea kalde kaldea gune gunea une unea una
		pe pea gibel gibela ondo ondoa arte artea aurre aurrea etxe etxea ola ontzi ontzia gela denda taldi taldia aldi aldia te
		tea zaro zaroa taro taroa oro oroa aro aroa ero eroa eroz eroza ka kan kana tako etako takoa kote kotea tzar tzarra handi
		handia kondo kondoa skila no noa ño ñoa ska xka zka tila to toa tto ttoa txo txoa txu txua anda anga urren urrena gai
		gaia gei geia eme emea kume kumea sa ko eko koa ena enea ne nea kor korra ez eza eta etan ki kia kin kina tu tua du dua
		ek tarik tariko tan ordu ordua oste ostea tzara ra antza behar ro giro ak zp ket kail kaila ail kirri kirria ngo ngoa ñi
		sko sta koitz koitza na garren garrena kera gerren gerrena garna kide tz tuko`)
	basqueAdjective = longestOf(`zlea>z RV: era ero go tate tade date dade keria ki to ro la gi larik lanik ik ztik rik`)
)

// basque is Snowball's.
func basque(w *Word) {
	const vowels = "aeiou"
	w.markRegions(vowels)
	w.starts[rv] = 3
	if second := in(vowels, w.at(1)); !second || in(vowels, w.at(0)) {
		w.starts[rv] = w.past(2, vowels, !second)
	}
	// The search goes on before a replacement, so those wait in reverse order.
	kept := w.spare[:0]
	for _, s := range [...]*step{basqueVerb, basqueNoun} {
		for w.do(s) {
			for _, unit := range slices.Backward(w.last.to) {
				kept = append(kept, unit)
			}
			w.cut(len(w.last.to))
		}
	}
	w.do(basqueAdjective)
	slices.Reverse(kept)
	w.units, w.spare = append(w.units, kept...), kept
}
