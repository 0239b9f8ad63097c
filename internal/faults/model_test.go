//go:build faults && linux

package faults

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
)

// register is the state of one document. pending has, as runes, the places in its history of the writes in doubt that may yet take effect.
type register struct{ value, pending string }

// isMet reports whether a write takes effect on a value.
func (r request) isMet(now string) bool {
	return (r.condition.value == "" || r.condition.value == now) && (r.verb != "create" || now == "") && (r.verb != "update" || now != "")
}

// step returns the value after a request, if that can have had its outcome. A write in doubt is taken to have had its effect.
func step(now string, r request, o outcome) (next string, possible bool) {
	switch {
	case r.verb == "get":
		return now, o.value == now
	case !r.isMet(now):
		return now, o.verdict == unmet
	}
	return r.value, o.verdict == unknown || o.verdict == done && o.existed == (now != "")
}

// isLinearizable has porcupine judge the history of one document.
//
// As an operation that never returns, each write in doubt would double the search. But one whose value a get has shown had
// its effect by then. Any other only becomes pending at its call, and has its effect just before a request that needs that.
func isLinearizable(history []porcupine.Operation) bool {
	shown := map[string]int64{}
	for _, op := range history {
		if value := op.Output.(outcome).value; op.Input.(request).verb == "get" && value != "" {
			shown[value] = min(op.Return, cmp.Or(shown[value], math.MaxInt64))
		}
	}
	ops := slices.Clone(history)
	for i := range ops {
		if op := &ops[i]; op.Output.(outcome).verdict == unknown {
			by, isShown := shown[op.Input.(request).value]
			if op.Return = max(op.Call, by); !isShown {
				op.Input = rune(i)
			}
		}
	}
	model := porcupine.NondeterministicModel{
		Init:  func() []any { return []any{register{}} },
		Equal: func(a, b any) bool { return a == b },
		Step: func(state, input, output any) (states []any) {
			now := state.(register)
			if place, inDoubt := input.(rune); inDoubt {
				return []any{register{now.value, now.pending + string(place)}}
			}
			r, o := input.(request), output.(outcome)
			if next, possible := step(now.value, r, o); possible {
				return []any{register{next, now.pending}}
			}
			for _, place := range now.pending {
				late := history[place].Input.(request)
				if next, possible := step(late.value, r, o); possible && late.isMet(now.value) {
					states = append(states, register{next, strings.Replace(now.pending, string(place), "", 1)})
				}
			}
			return states
		},
	}
	return porcupine.CheckOperations(model.ToModel(), ops)
}

func TestTheModelFindsWhatItIsThereFor(t *testing.T) {
	type call struct {
		request
		outcome
	}
	put := func(value, over string, v verdict, existed bool) call {
		return call{request{verb: "index", value: value, condition: revision{value: over}}, outcome{verdict: v, existed: existed}}
	}
	get := func(value string) call {
		return call{request{verb: "get"}, outcome{verdict: done, revision: revision{value: value}}}
	}
	first := put("a", "", done, false)
	for name, c := range map[string]struct {
		calls []call
		sound bool
	}{
		"a late write in doubt":            {[]call{first, put("b", "", unknown, false), get("a"), get("b")}, true},
		"a conflict with a write in doubt": {[]call{first, put("b", "", unknown, false), get("a"), put("c", "a", unmet, false)}, true},
		"a write in doubt that hides":      {[]call{first, put("b", "", unknown, false), put("c", "a", unmet, false), get("a")}, false},
		"a write in doubt made twice":      {[]call{first, put("b", "", unknown, false), put("c", "a", unmet, false), put("d", "", done, true), put("e", "d", unmet, false)}, false},
		"a lost write":                     {[]call{first, get("")}, false},
		"a stale read":                     {[]call{first, put("b", "", done, true), get("a")}, false},
		"an undone write in doubt":         {[]call{first, put("b", "", unknown, false), get("b"), get("a")}, false},
		"two winners":                      {[]call{first, put("b", "a", done, true), put("c", "a", done, true)}, false},
		"a conflict without a cause":       {[]call{first, put("b", "a", unmet, false)}, false},
		"a refused write that shows":       {[]call{put("a", "", refused, false), get("a")}, false},
	} {
		h := newHistory(t)
		for _, s := range c.calls {
			time.Sleep(time.Microsecond)
			h.record(time.Now(), s.request, s.outcome)
		}
		if isLinearizable(h.operations[key{}]) != c.sound {
			t.Errorf("%s is misjudged", name)
		}
	}
}
