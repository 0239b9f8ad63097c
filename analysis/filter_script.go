package analysis

import (
	"sync"

	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/script"
)

func init() {
	builtin.Filters["predicate_token_filter"] = func(p *Params) Filter { return readPredicate(p) }
}

// scriptStepCost is how many steps of [maxWork] one of a script counts as.
const scriptStepCost = 4

// predicate is a Painless script that says yes or no of a token. As a filter, it drops the latter.
type predicate struct{ machines sync.Pool }

func readPredicate(p *Params) *predicate {
	values, _ := p.take("script").(map[string]any)
	own := p.child(p.subject+": script", values)
	source, given := own.scalar("source")
	if lang := own.String("lang", "painless"); !given || lang != "painless" {
		own.Refuse("it must be an object with a source in Painless")
		source = "true"
	}
	var program *script.Program
	if err := fault.Try(func() { program = script.Compile(source, script.Analysis) }); err != nil {
		own.Refuse("%w", err)
		program = script.Compile("true", script.Analysis)
	}
	p.problems = append(p.problems, own.finish()...)
	return &predicate{sync.Pool{New: func() any { return program.NewMachine(script.Params{}, nil, nil) }}}
}

func (*predicate) Needs() Needs   { return NeedsOffsets | NeedsTypes }
func (*predicate) mindsKeywords() {}

// test passes on the verdict on each token. After an error of the script there are no more.
func (f *predicate) test(t *Tokens, verdict func(bool)) {
	m, token := f.machines.Get().(*script.Machine), workspace[script.Token](t)
	defer f.machines.Put(m)
	err := fault.Try(func() {
		before := -1
		for i := 0; i < len(t.Terms) && t.err == nil; i++ {
			own := t.Token(i)
			*token = script.Token{
				Term: own.Term, Type: own.Type.String(), Keyword: own.Keyword, Position: int(own.Position), Step: int(own.Position) - before,
				Length: int(own.Length), Start: int(own.Offsets.Start), End: int(own.Offsets.End),
			}
			before = token.Position
			verdict(m.Accepts(token))
			t.spend(m.Spent() * scriptStepCost)
		}
	})
	if err != nil {
		t.Fail(err)
	}
}

func (f *predicate) Filter(t *Tokens) {
	i := 0
	t.picks = t.picks[:0]
	f.test(t, func(stays bool) {
		if stays {
			t.picks = append(t.picks, uint32(i))
		}
		i++
	})
	t.rearrange()
}
