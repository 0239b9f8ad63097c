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

// StartSeenFrom returns where the JDK finds a sentence to start, when it looks back from a unit without
// having read up to there. It is misled by a period before a symbol, as in "low.:17" or "e.g. £5".
func (t *Text) StartSeenFrom(unit int) int {
	start, _ := t.Sentence(unit)
	for i := unit; i > start; i-- {
		if c := t.classes[i].sentence; c != symbol && c != danda {
			continue
		}
		i = t.skipBack(t.skipBack(t.skipBack(i, opener, quote), blank, blank), closer, quote)
		if i > start && t.classes[i-1].sentence == period {
			return max(start, t.restBefore(i-1))
		}
	}
	return start
}

// restBefore returns where the look back ends that has come to a period: after the character before it,
// or before that one if it follows a mark.
func (t *Text) restBefore(period int) int {
	last := max(t.skipBack(period, unseen, unseen)-1, 0)
	rest := t.skipBack(last, unseen, unseen)
	if rest == 0 {
		return 0
	}
	if rest = t.whole(rest); rest == last {
		rest = t.whole(last + 1)
	}
	return rest
}

// whole rounds an offset up to a whole character.
func (t *Text) whole(offset int) int {
	if t.classes[offset] == trail {
		return offset + 1
	}
	return offset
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
