package preflight

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/analysis"
	"github.com/shardsmith/shardsmith/internal/cluster"
)

// A request stays below the 10,000 tokens that a server returns by default.
const maxRequestTokens, maxRequestTexts = 8000, 4000

// token is as _analyze returns it. Its offsets are 0 unless they are compared.
type token struct {
	Term     string `json:"token"`
	Position int    `json:"position"`
	Start    int    `json:"start_offset"`
	End      int    `json:"end_offset"`
}

// analysed is a text with our tokens, and the position and the offset at which it ends.
type analysed struct {
	text
	tokens         []token
	end, endOffset int
}

// analyse shortens a text until its tokens fit into a request. It fails for one that a build rejects.
func (p *probe) analyse(t *analysis.Tokens, given text) (_ analysed, ok bool) {
	for ; given.content != ""; given.content = cut(given.content, len(given.content)/2) {
		if p.analyzer.Analyze(t, []byte(given.content)); t.Err() != nil {
			break
		} else if len(t.Terms) > maxRequestTokens {
			continue
		}
		a := analysed{given, make([]token, len(t.Terms)), int(t.End), int(t.EndOffset)}
		for i := range a.tokens {
			if a.tokens[i] = (token{Term: string(t.Term(i)), Position: int(t.Position(i))}); p.offsets {
				a.tokens[i].Start, a.tokens[i].End = int(t.Offsets[i].Start), int(t.Offsets[i].End)
			}
		}
		return a, true
	}
	return analysed{}, false
}

// compare fails if the server makes other tokens of one of the probe's texts. It returns how many it has sent.
func (c *Check) compare(ctx context.Context, p *probe, index string) (sent int, err error) {
	path, request := "/_analyze", maps.Clone(p.inline)
	if index != "" {
		path, request = cluster.Path(index, "_analyze"), object{p.kind: p.name}
	} else if request == nil {
		return 0, errNeedsIndex
	}
	ask := func(batch []analysed) ([]token, error) {
		texts := make([]string, len(batch))
		for i, a := range batch {
			texts[i] = a.content
		}
		request["text"] = texts
		var reply struct{ Tokens []token }
		err := c.Client.Do(ctx, http.MethodPost, path, request, &reply)
		for i := 0; i < len(reply.Tokens) && !p.offsets; i++ {
			reply.Tokens[i].Start, reply.Tokens[i].End = 0, 0
		}
		return reply.Tokens, err
	}
	var batch []analysed
	t, tokens := &analysis.Tokens{WantOffsets: p.offsets, InUnits: p.offsets}, 0
	for _, text := range p.texts {
		a, ok := p.analyse(t, text)
		if !ok {
			continue
		}
		if tokens += len(a.tokens); tokens > maxRequestTokens || len(batch) == maxRequestTexts {
			if err := c.compareBatch(p, batch, ask); err != nil {
				return 0, err
			}
			batch, tokens = batch[:0], len(a.tokens)
		}
		batch, sent = append(batch, a), sent+1
	}
	return sent, c.compareBatch(p, batch, ask)
}

// compareBatch halves a batch whose tokens differ, so that only the answer about one text counts as a difference.
func (c *Check) compareBatch(p *probe, batch []analysed, ask func([]analysed) ([]token, error)) error {
	if len(batch) == 0 {
		return nil
	}
	theirs, err := ask(batch)
	if err != nil {
		return err
	}
	// The gap between two texts depends on how the server has come by the analyzer.
	for _, gap := range []int{p.analyzer.PositionGap(), 0, 100} {
		if slices.Equal(theirs, p.join(batch, gap)) {
			return nil
		}
	}
	if len(batch) == 1 {
		return c.difference(p, batch[0], theirs)
	}
	if err := c.compareBatch(p, batch[:len(batch)/2], ask); err != nil {
		return err
	}
	return c.compareBatch(p, batch[len(batch)/2:], ask)
}

// join returns our tokens for texts as the values of one field.
func (p *probe) join(batch []analysed, gap int) (all []token) {
	position, offset := 0, 0
	for _, a := range batch {
		for _, t := range a.tokens {
			all = append(all, token{t.Term, position + t.Position, offset + t.Start, offset + t.End})
		}
		if position += a.end + gap; p.offsets {
			offset += a.endOffset + 1
		}
	}
	return all
}

func (c *Check) difference(p *probe, ours analysed, theirs []token) error {
	first := 0
	for first < min(len(ours.tokens), len(theirs)) && ours.tokens[first] == theirs[first] {
		first++
	}
	advice := ""
	if p.files != nil {
		advice = fmt.Sprintf("\nIt reads %s: the local copy may differ from the server's", strings.Join(p.files, " and "))
	}
	return fmt.Errorf("%s has other tokens than we do from the %s, so its searches would miss documents\ntext:   %q, from %s\nours:   %s\nserver: %s%s",
		c.Server, p, ours.content, ours.origin, p.show(ours.tokens, first), p.show(theirs, first), advice)
}

// show lists the tokens around one, each as "term"@position.
func (p *probe) show(tokens []token, around int) string {
	const before, after = 10, 20
	if len(tokens) == 0 {
		return "no tokens"
	}
	var shown []string
	if around > before {
		shown = append(shown, "...")
	}
	for _, t := range tokens[max(around-before, 0):min(around+after, len(tokens))] {
		if shown = append(shown, fmt.Sprintf("%q@%d", t.Term, t.Position)); p.offsets {
			shown[len(shown)-1] += fmt.Sprintf("[%d-%d]", t.Start, t.End)
		}
	}
	if around+after < len(tokens) {
		shown = append(shown, "...")
	}
	return strings.Join(shown, " ")
}
