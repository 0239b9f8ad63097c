package analysis

import "fmt"

// Analysis checks no context. These limits, and [MaxTermBytes], bound its memory and time for one text instead.
const (
	// maxRewritten limits the tokens, and the positions, that a filter rewrites. Each takes it up to 150 bytes.
	maxRewritten = 1 << 22
	// maxEmitted limits the tokens that it makes of them.
	maxEmitted = 1 << 23
	// maxCutBytes limits a term that a word delimiter cuts, which may have a piece for each byte.
	maxCutBytes = 1 << 21
	// maxWork limits the steps of all components together. A step is about what reading a byte takes.
	maxWork = 1 << 32
)

var (
	errTooManyTokens = fmt.Errorf("one text has more than %d tokens or positions, the limit for a token filter that adds, joins or moves tokens", maxRewritten)
	errTooManyMade   = fmt.Errorf("a token filter makes more than the limit of %d tokens of one text", maxEmitted)
	errLongCut       = fmt.Errorf("a term has more than %d MiB, the limit for a word delimiter", maxCutBytes>>20)
	errTooMuchWork   = fmt.Errorf("the analysis of one text takes more than the limit of %d steps", int64(maxWork))
)

// spend counts steps, and reports whether the analysis can go on.
func (t *Tokens) spend(steps int) bool {
	whole := t.whole()
	if whole.work += int64(steps); whole.work > maxWork {
		t.Fail(errTooMuchWork)
	}
	return t.err == nil
}
