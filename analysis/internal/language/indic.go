package language

var (
	hindiEnding = firstOf(`+2: ाएंगी ाएंगे ाऊंगी ाऊंगा ाइयाँ ाइयों ाइयां ाएगी ाएगा ाओगी ाओगे एंगी ेंगी एंगे ेंगे ूंगी ूंगा ातीं
		नाओं नाएं ताओं ताएं ियाँ ियों ियां ाकर ाइए ाईं ाया ेगी ेगा ोगी ोगे ाने ाना ाते ाती ाता तीं ाओं ाएं ुओं ुएं ुआं कर ाओ िए
		ाई ाए ने नी ना ते ीं ती ता ाँ ां ों ें ो े ू ु ी ि ा`)
	bengaliEnding = firstOf(`9: িয়াছিলাম িতেছিলাম িতেছিলেন ইতেছিলেন িয়াছিলেন ইয়াছিলেন 8: িতেছিলি িতেছিলে িয়াছিলা িয়াছিলে িতেছিলা
		িয়াছিলি য়েদেরকে 7: িতেছিস িতেছেন িয়াছিস িয়াছেন েছিলাম েছিলেন েদেরকে 6: িতেছি িতেছা িতেছে ছিলাম ছিলেন িয়াছি িয়াছা িয়াছে
		েছিলে েছিলা য়েদের দেরকে 5: িলাম িলেন িতাম িতেন িবেন ছিলি ছিলে ছিলা তেছে িতেছ খানা খানি গুলো গুলি য়েরা েদের 4: লাম িলি ইলি
		িলে ইলে লেন িলা ইলা তাম িতি ইতি িতে ইতে তেন িতা িবা ইবা িবি ইবি বেন িবে ইবে ছেন য়োন য়ের েরা দের 3: িস েন লি লে লা তি তে
		তা বি বে বা ছি ছা ছে ুন ুক টা টি নি ের রা কে 2: ি ী া ো ে ব ত`)
	hindiLetters = spell("\u0928\u094d,\u0901>\u0902 \u093c \u094d \u200c \u200d \u0929>\u0928 \u0931>\u0930 \u0934>\u0933 " +
		"\u0958>\u0915 \u0959>\u0916 \u095a>\u0917 \u095b>\u091c \u095c>\u0921 \u095d>\u0922 \u095e>\u092b \u095f>\u092f " +
		"\u0945,\u0946,\u0948>\u0947 \u0949,\u094a,\u094c>\u094b \u090d,\u090e,\u0910>\u090f \u0911,\u0912,\u0914>\u0913 " +
		"\u0972,\u0906>\u0905 \u0908>\u0907 \u090a>\u0909 \u0960>\u090b \u0961>\u090c \u0940>\u093f \u0942>\u0941 \u0944>\u0943 \u0963>\u0962")
	bengaliLetters = spell("\u0981 \u09c0>\u09bf \u09c2>\u09c1 \u0999>\u0982 \u09b6,\u09b7>\u09b8 \u09a3>\u09a8 \u09dc,\u09dd>\u09b0 \u09ce>\u09a4")
)

// NormalHindi drops nuktas and viramas, and shortens vowels.
func NormalHindi(w *Word) { w.respell(hindiLetters) }

// NormalBengali spells words as they sound.
func NormalBengali(w *Word) {
	const (
		visarga, ka, kha, ba, ya, ha = '\u0983', '\u0995', '\u0996', '\u09ac', '\u09af', '\u09b9'
		signAa, signI, signE, virama = '\u09be', '\u09bf', '\u09c7', '\u09cd'
	)
	for rest := w.restart(); len(rest) > 0; {
		unit, joined, taken := rest[0], w.back(1) == virama, 1
		switch {
		case unit == ka && len(rest) > 2 && rest[1] == virama && rest[2] == signI:
			if w.size() > 0 {
				w.units = append(w.units, ka)
			}
			w.units, taken = append(w.units, kha), 3
		case unit == ya && joined && w.size() == 2:
			if w.units[1] = signE; len(rest) > 1 && rest[1] == signAa {
				taken = 2
			}
		case unit == ya && joined, unit == ba && joined && (w.size() == 2 || w.size() >= 5 && w.back(3) == virama):
			w.cut(1)
		case unit == ba && joined && w.size() > 2:
			w.units[w.size()-1] = w.units[w.size()-2]
		case unit == visarga && len(rest) > 1:
			w.units = append(w.units, rest[1])
		case unit == visarga:
			if w.size() < 3 {
				w.units = append(w.units, ha)
			}
		default:
			w.respellNext(bengaliLetters, rest)
		}
		rest = rest[taken:]
	}
}

// indicSequences has, for nine scripts, the sequences that look like one letter or sign, which Unicode says to use instead.
var indicSequences = spell("" +
	"\u0905\u093e\u0945>\u0911 \u0905\u093e\u0946>\u0912 \u0905\u093e\u0947>\u0913 \u0905\u093e\u0948>\u0914 " + // Devanagari
	"\u0905\u093e>\u0906 \u0905\u0945>\u0972 \u0905\u0946>\u0904 \u0905\u0949>\u0911 \u0905\u094a>\u0912 \u0905\u094b>\u0913 " +
	"\u0905\u094c>\u0914 \u0906\u0945>\u0911 \u0906\u0946>\u0912 \u0906\u0947>\u0913 \u0906\u0948>\u0914 \u0909\u0941>\u090a " +
	"\u090f\u0945>\u090d \u090f\u0946>\u090e \u090f\u0947>\u0910 \u0915\u093c>\u0958 \u0916\u093c>\u0959 \u0917\u093c>\u095a " +
	"\u091c\u093c>\u095b \u0921\u093c>\u095c \u0922\u093c>\u095d \u0928\u093c>\u0929 \u092b\u093c>\u095e \u092f\u093c>\u095f " +
	"\u0930\u093c>\u0931 \u0933\u093c>\u0934 \u093e\u0945>\u0949 \u093e\u0946>\u094a \u093e\u0947>\u094b \u093e\u0948>\u094c " +
	"\u0985\u09be>\u0986 \u09a1\u09bc>\u09dc \u09a2\u09bc>\u09dd \u09a4\u09cd\u200d>\u09ce \u09af\u09bc>\u09df " + // Bengali
	"\u09c7\u09be>\u09cb \u09c7\u09d7>\u09cc " +
	"\u0a05\u0a3e>\u0a06 \u0a05\u0a48>\u0a10 \u0a05\u0a4c>\u0a14 \u0a16\u0a3c>\u0a59 \u0a17\u0a3c>\u0a5a \u0a1c\u0a3c>\u0a5b " + // Gurmukhi
	"\u0a2b\u0a3c>\u0a5e \u0a41\u0a41>\u0a42 \u0a72\u0a3f>\u0a07 \u0a72\u0a40>\u0a08 \u0a72\u0a47>\u0a0f \u0a73\u0a41>\u0a09 " +
	"\u0a73\u0a42>\u0a0a \u0a73\u0a4b>\u0a13 " +
	"\u0a85\u0abe\u0ac5>\u0a91 \u0a85\u0abe\u0ac7>\u0a93 \u0a85\u0abe\u0ac8>\u0a94 \u0a85\u0abe>\u0a86 \u0a85\u0ac5>\u0a8d " + // Gujarati
	"\u0a85\u0ac7>\u0a8f \u0a85\u0ac8>\u0a90 \u0a85\u0ac9>\u0a91 \u0a85\u0acb>\u0a93 \u0a85\u0acc>\u0a94 \u0a86\u0ac5>\u0a91 " +
	"\u0a86\u0ac7>\u0a93 \u0a86\u0ac8>\u0a94 \u0abe\u0ac5>\u0ac9 \u0abe\u0ac7>\u0acb \u0abe\u0ac8>\u0acc " +
	"\u0b05\u0b3e>\u0b06 \u0b0f\u0b57>\u0b10 \u0b13\u0b57>\u0b14 \u0b21\u0b3c>\u0b5c \u0b22\u0b3c>\u0b5d \u0b47\u0b3e>\u0b4b " + // Oriya
	"\u0b47\u0b57>\u0b4c " +
	"\u0b89\u0bd7>\u0b8a \u0b92\u0bd7>\u0b94 \u0bc6\u0bbe>\u0bca \u0bc6\u0bd7>\u0bcc \u0bc7\u0bbe>\u0bcb " + // Tamil
	"\u0c12\u0c4c>\u0c14 \u0c12\u0c55>\u0c13 \u0c2c\u0c41\u0c41>\u0c0b \u0c35\u0c41>\u0c2e \u0c46\u0c55>\u0c47 " + // Telugu
	"\u0c46\u0c56>\u0c48 " +
	"\u0c92\u0ccc>\u0c94 \u0cbf\u0cd5>\u0cc0 \u0cc6\u0cc2\u0cd5>\u0ccb \u0cc6\u0cc2>\u0cca \u0cc6\u0cd5>\u0cc7 " + // Kannada
	"\u0cc6\u0cd6>\u0cc8 \u0cca\u0cd5>\u0ccb " +
	"\u0d07\u0d57>\u0d08 \u0d09\u0d57>\u0d0a \u0d0e\u0d46>\u0d10 \u0d12\u0d3e>\u0d13 \u0d12\u0d57>\u0d14 " + // Malayalam
	"\u0d23\u0d4d\u200d>\u0d7a \u0d28\u0d4d\u200d>\u0d7b \u0d30\u0d4d\u200d>\u0d7c \u0d32\u0d4d\u200d>\u0d7d " +
	"\u0d33\u0d4d\u200d>\u0d7e \u0d46\u0d3e>\u0d4a \u0d46\u0d46>\u0d48 \u0d46\u0d57>\u0d4c \u0d47\u0d3e>\u0d4b ")

// NormalIndic gives each letter one encoding.
func NormalIndic(w *Word) { w.respell(indicSequences) }
