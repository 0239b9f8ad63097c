package script

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"github.com/shardsmith/shardsmith/internal/fault"
)

func TestCases(t *testing.T) {
	sources, results := readCases(t)
	for i, source := range sources {
		got, err := evaluate(source)
		if want := results[i]; (err != nil) != (want == "error") || err == nil && canonical(t, []byte(got)) != canonical(t, []byte(want)) {
			t.Errorf("%s\n got %s %v\nwant %s", source, got, err, want)
		}
	}
}

func TestErrorsNamePlaceAndCause(t *testing.T) {
	for source, want := range map[string]string{
		"int a = 1;\n  a = a +;":           "line 2, column 10: found [;] where an expression should be",
		"int a = 0;\n return 1 / a":        "line 2, column 2: division by zero",
		"'é' =~ /a/":                       "column 8: regular expressions are not supported",
		"int[] a = new int[3]":             "column 1: arrays are not supported",
		"def a = new int[3]":               "arrays are not supported",
		"int f(int x) { x } f(1)":          "functions are not supported",
		"try { 1 } catch (Exception e) {}": "[try] is not supported",
		"throw new Error()":                "the exception [Error] is unknown",
		"throw new Exception('a' + 1)":     "column 1: it throws Exception: a1",
		"[1].stream()":                     "column 5: the method [stream] with 0 arguments is unknown or not supported",
		"[1].sort(Integer::compare)":       "method references are not supported",
		"StringBuilder b = null":           "the type [StringBuilder] is unknown or not supported",
		"System.currentTimeMillis()":       "not supported here",
		"System.exit(1)":                   "[System.exit] with 1 arguments is unknown",
		"_score":                           "[_score] is not defined here",
		"saturation(1, 2)":                 "not supported here",
		"doc['nothing'].value":             "there is no field [nothing]",
		"params.list.add(1)":               "params cannot be changed",
		"params.map.a++":                   "params cannot be changed",
		"params.map.keySet().clear()":      "params cannot be changed",
		"def l = []; l.add(x -> l.forEach(l[0])); l.forEach(l[0])": "cannot convert lambda to def",
		"[[1]: 2]":                                  "supported as keys",
		"'😀'.substring(1)":                          "surrogate pair",
		"def s = 'x'; while (true) { s += s }":      "more than 64 MiB",
		"def l = [1]; while (true) l.addAll(l)":     "more than 64 MiB",
		"def m = [:]; m.m = m; '' + m":              "contains itself",
		"def a = []; def b = [a]; a.add(b); a == b": "contains itself",
		"def s = 'x'; for (int i = 0; i < 20; i++) s += s; s.replace('x', s)":                       "more than 64 MiB",
		"def s = 'x'; for (int i = 0; i < 20; i++) s += s; while (true) s.contains('y')":            "more than 100000000 steps",
		"def l = ['" + strings.Repeat("x", 9999) + "']; for (int i = 0; i < 99; i++) l = [l, l]; l": "more than 64 MiB",
		"while (true) { if (false) { " + strings.Repeat("params.clear(); ", 200) + "} }":            "more than 100000000 steps",
		strings.Repeat("(", 5000):             "nests more than 200 levels",
		strings.Repeat("if (true) ", 5000):    "nests more than 200 levels",
		strings.Repeat(" ", MaxSourceBytes+1): "the limit is 65535",
	} {
		if _, err := evaluate(source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s\n got %v\nwant %s", source, err, want)
		}
	}
}

func TestLongRunsCanBeCancelled(t *testing.T) {
	cancelled := errors.New("cancelled")
	m := Compile("while (true) {}", Field).NewMachine(NewParams(nil), nil, func() { fault.Raise(cancelled) })
	if err := fault.Try(func() { m.AppendArray(nil) }); !errors.Is(err, cancelled) {
		t.Errorf("got %v", err)
	}
}

func TestCacheIsBoundedAndKeepsWhatIsUsed(t *testing.T) {
	used := Compile("1", Field)
	for i := range 3 * generationSize / minCachedSize {
		if Compile(fmt.Sprint(i, ".5"), Field); Compile("1", Field) != used {
			t.Fatal("a script in use was dropped")
		}
	}
	if n := len(compiled.young) + len(compiled.old); n > 2*generationSize/minCachedSize {
		t.Errorf("the cache has %d scripts", n)
	}
}

func ExampleProgram_Update() {
	program := Compile("ctx._source.views += params.by; ctx._source.tags.removeIf(tag -> tag == 'new')", Update)
	edit := Edit{Op: "index", Source: []byte(`{"views":9007199254740992,"id":18446744073709551615,"tags":["new","go"]}`)}
	edit = program.Update(edit, map[string]any{"by": 1}, nil, nil)
	fmt.Println(edit.Op, string(edit.Source))
	// Output: index {"views":9007199254740993,"id":18446744073709551615,"tags":["go"]}
}

func TestUpdatesDoNotShareParams(t *testing.T) {
	program, params := Compile("ctx._source.l = params.l; ctx._source.l.add(2); ctx.op = 'noop'", Update), map[string]any{"l": []any{1}}
	for range 2 {
		if edit := program.Update(Edit{"index", []byte("{}")}, params, nil, nil); edit.Op != "noop" || string(edit.Source) != `{"l":[1,2]}` {
			t.Errorf("got %s %s", edit.Op, edit.Source)
		}
	}
}

func TestAnUpdatesClockIsItsNow(t *testing.T) {
	edit := Compile("ctx._source.t = System.currentTimeMillis()", Update).Update(Edit{"index", []byte("{}")}, nil, map[string]any{"_now": int64(7)}, nil)
	if string(edit.Source) != `{"t":7}` {
		t.Errorf("got %s", edit.Source)
	}
}

func TestASourceCannotHoldItself(t *testing.T) {
	for source, refused := range map[string]bool{"ctx._source.a = [ctx]": true, "def l = [1]; ctx._source.a = [l, [l]]": false} {
		err := fault.Try(func() { Compile(source, Update).Update(Edit{"index", []byte("{}")}, nil, nil, nil) })
		if (err != nil) != refused || refused && !strings.Contains(err.Error(), "self-referencing") {
			t.Errorf("%s: %v", source, err)
		}
	}
}

var tableFields = []string{
	"doc['n'].value", "doc.x.value", "_score", "doc['some'].size()", "(doc['some'].empty ? 0 : doc['some'].value)",
	"(doc['some'].size() == 0 ? 0.5f : doc['some'][0])", "(doc['color'].value == 'red' ? 2 : 3L)", "doc['time'].value.hour",
	"doc['time'].value.toInstant().toEpochMilli()", "doc['place'].arcDistance(1, 2)", "Math.log(doc['n'].value)",
	"(doc['n'].value > 1e8 ? doc['some'].value : 1)", "(doc.containsKey('none') ? doc['none'].value : params.map['a'])",
	"decayDateExp('2020-01-01', '999d', '0', 0.5, doc['time'].value)", "doc['time'].value.dayOfWeek.value", "_value",
	"doc['color'].value.indexOf('e')", "(params.s.equals(doc['color'].value) ? 1 : doc['color'].value.length())",
	"(params.weights[doc['color'].value] ?: 7)", "params.weights.getOrDefault(doc['color'].value, 0.5f)", "doc['x'].value.compareTo(doc['n'].value)",
	"(params.weights.get(doc['color'].value.toUpperCase()) == null ? 1 : 2)", "(doc['color'].value == 'blue' ? 1 : params.weights[doc['color'].value] * 2)",
	"(i + doc['color'].value.substring(1) + doc['some'].size()).hashCode()", "((d > 0 ? 'red' : 'gr' + doc['color'].value.substring(2)) == doc['color'].value ? 1 : 0)",
}

// checkVector compares a batch with what the interpreter alone makes of it, and reports whether it was a vector.
func checkVector(t *testing.T, program *Program, kind Kind, seed uint64) bool {
	t.Helper()
	const rows = lanes + 19
	batch := Batch{Rows: rows, Scores: make([]float32, rows), Kind: Long, Numbers: make([]int64, rows)}
	for i := range rows {
		batch.Scores[i], batch.Numbers[i] = float32(i)/7, int64(i%5)
	}
	run := func(vectors map[vectorKey]*vector) (out []int64, err error) {
		budget := 20
		m := program.NewMachine(NewParams(testParams), newTable(rows, seed), func() {
			if budget--; budget < 0 {
				fault.Raise(errors.New("too slow"))
			}
		})
		m.vectors, out = vectors, make([]int64, rows)
		return out, fault.Try(func() { m.Numbers(batch, kind, out, nil) })
	}
	key, vectors := vectorKey{Long, kind}, map[vectorKey]*vector{}
	got, gotErr := run(vectors)
	want, wantErr := run(map[vectorKey]*vector{key: nil})
	if fmt.Sprint(gotErr) != fmt.Sprint(wantErr) {
		t.Fatalf("%s\n got %v\nwant %v", program.source, gotErr, wantErr)
	}
	for i := range rows {
		if wantErr == nil && got[i] != want[i] && !(kind == Double && math.IsNaN(fromBits(got[i])) && math.IsNaN(fromBits(want[i]))) {
			t.Fatalf("%s\nrow %d has %#x, want %#x", program.source, i, got[i], want[i])
		}
	}
	return vectors[key] != nil && wantErr == nil
}

func TestVectorsEqualTheInterpreter(t *testing.T) {
	const programs = 400
	specialised := 0
	for seed := range uint64(programs) {
		g := generator{Rand: rand.New(rand.NewPCG(seed, 1)), fields: tableFields, plain: true}
		source, context, kind := g.body()+"return "+g.number(4), Score, Double
		switch {
		case !strings.Contains(source, "_value"):
		case strings.Contains(source, "decay"):
			continue
		default:
			context, kind = Aggregation, []Kind{Long, Double}[seed%2]
		}
		if checkVector(t, Compile(source, context), kind, seed) {
			specialised++
		}
	}
	if specialised < programs/2 {
		t.Errorf("only %d of %d programs ran as vectors", specialised, programs)
	}
}

func TestEverydayScriptsAreVectors(t *testing.T) {
	for _, source := range benchmarks[:len(benchmarks)-1] {
		if !checkVector(t, Compile(source.text, Score), Double, 1) {
			t.Errorf("%s is interpreted", source.text)
		}
	}
}

func TestRecalledResultsEqualFreshOnes(t *testing.T) {
	const rows = 2 * recallTrial
	for _, source := range []string{
		"doc['color'].value + '/' + doc['some']",
		"doc['color'].value == 'red' ? doc['some'] : [doc['color'].value]",
		"doc['some'].size() == 0 ? doc[doc['color'].value == 'red' ? 'n' : 'color'].value : doc['some'].value",
		"doc['color'].value + doc['n'].value % 3 + doc['some'].size() + doc['x'].value",
		"doc['color'].value + _score",
		"doc['color'].value + params._source.row",
	} {
		run := func(ended bool) (texts []string) {
			batch := Batch{Rows: rows, Scores: make([]float32, rows)}
			for i := range rows {
				batch.Scores[i] = float32(i)
			}
			m := Compile(source, Aggregation).NewMachine(NewParams(nil), numbered{newTable(rows, 1)}, nil)
			m.recall.ended = ended
			m.Strings(batch, true, func(row int, text string) { texts = append(texts, fmt.Sprint(row, text)) })
			return texts
		}
		if !slices.Equal(run(false), run(true)) {
			t.Errorf("%s differs", source)
		}
	}
}

// numbered has each row's number in its source.
type numbered struct{ table }

func (numbered) Source(row int) []byte { return fmt.Appendf(nil, `{"row":%d}`, row) }

func TestLowerCaseOfEachCharacter(t *testing.T) {
	lower, m := library().methods[signature{"toLowerCase", 0}][String], new(Machine)
	for r := range rune(0x1F000) {
		text := "a" + string(r)
		if m.reset(); lower.run(m, []value{stringOf(text)}).text() != cases.Lower(language.Und).String(text) {
			t.Errorf("%U", r)
		}
	}
}

// TestAnyCallFailsCleanly gives everything that scripts can call arguments of every kind.
func TestAnyCallFailsCleanly(t *testing.T) {
	operands := []string{
		"null", "true", "(char) 'c'", "-1", "0", "Long.MIN_VALUE", "1.5f", "Double.NaN", "''", "'é😀'", "'Z'", "'1,2'", "doc['time'].value",
		"doc['place'].value", "Instant.ofEpochMilli(Long.MAX_VALUE)", "ZoneId.of('+01:00')", "doc['time'].value.month", "[]", "[null, 1]",
		"params.list", "['a': 1]", "['a': 1].keySet()", "['a': 1].values()", "['a': 1].entrySet()", "new ArrayList(['a': 1].entrySet())[0]",
		"doc", "doc['some']", "doc['color']", "doc['place']",
	}
	random, ran := rand.New(rand.NewPCG(1, 1)), 0
	try := func(format, name string, count int) {
		for _, first := range operands {
			for range 1 + 3*min(count, 2) {
				var rest []string
				for range count {
					rest = append(rest, "(def) "+operands[random.IntN(len(operands))])
					if random.IntN(10) == 0 {
						rest[len(rest)-1] = []string{"x -> x", "(x, y) -> 0"}[random.IntN(2)]
					}
				}
				source := "def r = " + first + "; " + strings.Replace(fmt.Sprintf(format, name, strings.Join(rest, ", ")), ", )", ")", 1)
				if fault.Try(func() { parse(source, Field).NewMachine(NewParams(testParams), newTable(1, 0), nil).AppendArray(nil) }) == nil {
					ran++
				}
			}
		}
	}
	for key := range library().methods {
		try("r.%s(%s)", key.name, key.arguments)
	}
	for key := range library().statics {
		if key.arguments > 0 {
			try("%s(r, %s)", key.name, key.arguments-1)
		}
	}
	for _, op := range operatorNames[1:] {
		try("r %s %s", op, 1)
		try("r[0] %s= %s", op, 1)
	}
	if ran < 1000 {
		t.Errorf("only %d calls ran", ran)
	}
}

func FuzzScript(f *testing.F) {
	sources, _ := readCases(f)
	for _, source := range append(sources, tableFields...) {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		stop := func() { fault.Raise(errors.New("too slow")) }
		_ = fault.Try(func() {
			canonical(t, Compile(source, Field).NewMachine(NewParams(testParams), newTable(1, 0), stop).AppendArray(nil))
		})
		_ = fault.Try(func() {
			canonical(t, Compile(source, Update).Update(Edit{"index", []byte(`{"a":[1,{"b":2}]}`)}, testParams, nil, stop).Source)
		})
		for _, context := range []Context{Score, Aggregation} {
			_ = fault.Try(func() { checkVector(t, Compile(source, context), Double, 0) })
		}
	})
}

var benchmarks = []struct{ name, text string }{
	{"log", "_score * Math.log(2 + doc['n'].value)"},
	{"arithmetic", "doc['x'].value * params.d + doc['n'].value / 3"},
	{"branches", "if (doc['some'].size() == 0) { return 1 } def v = doc['some'].value; return doc['color'].value == 'red' ? v * 2 : v"},
	{"saturation", "saturation(doc['n'].value, 10) + Math.max(doc['x'].value, 0)"},
	{"date", "decayDateGauss('2020-01-01', '3000d', '1d', 0.5, doc['time'].value)"},
	{"keyword", "doc['color'].value.startsWith('g') ? 2 : 1"},
	{"loop", "double sum = 0; for (v in doc['some']) { sum += v } return sum"},
	{"strings", "(doc['color'].value + doc['n'].value).length()"},
	{"weights", "def w = params.weights[doc['color'].value]; return w == null ? 1 : w * doc['n'].value"},
	{"lists", "[doc['x'].value, doc['n'].value].size()"},
}

func BenchmarkScript(b *testing.B) {
	const rows = 4096
	batch, out := Batch{Rows: rows, Scores: make([]float32, rows)}, make([]int64, rows)
	for _, source := range benchmarks {
		b.Run(source.name, func(b *testing.B) {
			m := Compile(source.text, Score).NewMachine(NewParams(testParams), newTable(rows, 1), nil)
			b.ReportAllocs()
			for b.Loop() {
				m.Numbers(batch, Double, out, nil)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*rows), "ns/doc")
		})
	}
}
