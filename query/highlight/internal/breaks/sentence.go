package breaks

import "unicode"

type sentenceClass uint8

const (
	filler sentenceClass = iota // digits and the comma
	lower
	letter // other letters
	blank
	period
	stop // "!", "?" and the like
	opener
	closer
	quote // which may open or close
	symbol
	danda
	paragraph
	unseen // marks and format characters
	sentenceClasses
)

func sentenceClassOf(r rune) sentenceClass {
	switch {
	case unicode.Is(unicode.Ll, r):
		return lower
	case unicode.IsLetter(r):
		return letter
	case skipped(r, unicode.Mn, unicode.Me, unicode.Cf):
		return unseen
	case r == ',' || unicode.In(r, unicode.N, unicode.Mn, unicode.Me, unicode.Cf):
		return filler
	case oneOf(r, "\t\n\f\r\u2028") || unicode.Is(unicode.Zs, r):
		return blank
	case oneOf(r, ".．"):
		return period
	case oneOf(r, "!?。！？"):
		return stop
	case oneOf(r, `"'`):
		return quote
	case oneOf(r, "।॥"):
		return danda
	case r == '\u2029':
		return paragraph
	case unicode.In(r, unicode.Ps, unicode.Pi):
		return opener
	case unicode.In(r, unicode.Pe, unicode.Pf):
		return closer
	}
	return symbol
}

type sentenceState uint8

const (
	// The sentence may end in these states.
	inside sentenceState = iota
	afterStop
	afterStopBlank
	afterDanda
	afterParagraph
	// It ends in these if a new one is seen to start.
	afterPeriod
	afterQuote
	afterBlank
	afterBlanks
	// A new one may have started in these.
	afterOpener
	afterFirmOpener
	// These are final.
	ended
	started
)

var sentenceMoves = func() (moves [ended][sentenceClasses]sentenceState) {
	on := func(from, to sentenceState, classes ...sentenceClass) {
		for _, c := range classes {
			moves[from][c] = to
		}
	}
	for state := range ended {
		switch state {
		case afterStop, afterStopBlank, afterDanda, afterParagraph, afterFirmOpener:
			for c := range sentenceClasses {
				on(state, ended, c)
			}
		default:
			on(state, afterPeriod, period)
			on(state, afterStop, stop)
			on(state, afterParagraph, paragraph)
		}
		on(state, state, unseen)
	}
	on(inside, afterDanda, danda)
	on(afterDanda, afterDanda, blank)
	on(afterStop, afterStop, stop, period, closer, quote)
	for _, state := range []sentenceState{afterStop, afterStopBlank} {
		on(state, afterStopBlank, blank)
		on(state, afterParagraph, paragraph)
	}
	for _, state := range []sentenceState{afterPeriod, afterQuote} {
		on(state, afterBlank, blank)
		on(state, afterPeriod, closer)
		on(state, afterQuote, quote)
	}
	on(afterPeriod, afterOpener, opener, symbol, danda)
	on(afterQuote, afterFirmOpener, opener, symbol, danda)
	on(afterBlank, afterBlanks, blank)
	on(afterBlank, started, letter)
	on(afterBlanks, afterBlanks, blank)
	on(afterBlanks, afterFirmOpener, opener, symbol, danda, quote)
	for _, state := range []sentenceState{afterBlank, afterOpener, afterFirmOpener} {
		on(state, afterOpener, opener, symbol, danda, quote)
	}
	for _, state := range []sentenceState{afterQuote, afterBlanks, afterOpener, afterFirmOpener} {
		on(state, started, lower, letter)
	}
	return moves
}()

// sentenceEnd returns the length of a text's first sentence.
func sentenceEnd(text []class) int {
	state, end, pending := inside, 1, 0
	for i := 0; i < len(text); i++ {
		for ; state == inside && i < len(text)-1 && text[i].sentence <= blank; i++ {
			end = i + 1
		}
		switch state = sentenceMoves[state][text[i].sentence]; {
		case state < afterPeriod:
			end = i + 1
		case state < afterOpener:
			pending = i + 1
		case state == ended:
			return end
		case state == started:
			return pending
		}
	}
	if pending == len(text) {
		return pending
	}
	return end
}

// SentenceSeenFrom is [Text.Sentence] as the JDK answers when it has not read up to the unit. It then
// looks back for a place to start reading, and takes a period before a symbol for one, as in "low.:17".
func (t *Text) SentenceSeenFrom(unit int) (start, end int) {
	const lasting = 64 // reading from further before the sentence has fallen into step by its start
	start, end = t.Sentence(unit)
	for i := unit; i > max(start-lasting, 0); i-- {
		if c := t.classes[i].sentence; c != symbol && c != danda {
			continue
		}
		after := t.skipBack(t.skipBack(t.skipBack(i, opener, quote), blank, blank), closer, quote)
		if after > 0 && t.classes[after-1].sentence == period {
			for end = t.restBefore(after - 1); end <= unit; {
				start, end = end, end+sentenceEnd(t.classes[end:])
			}
			break
		}
	}
	return start, end
}

// restBefore returns where the look back ends that has come to a period: there, or at the character
// before it if that has marks.
func (t *Text) restBefore(period int) int {
	last := max(t.skipBack(period, unseen, unseen)-1, 0)
	switch {
	case t.skipBack(last, unseen, unseen) == 0:
		return 0
	case last+1 == period || last+2 == period && t.classes[last+1] == trail:
		return period
	}
	return last
}

// skipBack returns the start of the run of two classes that ends at an offset.
func (t *Text) skipBack(offset int, a, b sentenceClass) int {
	for ; offset > 0; offset-- {
		if c := t.classes[offset-1].sentence; c != a && c != b && c != unseen {
			break
		}
	}
	return offset
}
