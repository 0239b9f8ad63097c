package input

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/shardsmith/shardsmith/snapshot"
)

func lines(l ...string) string { return strings.Join(l, "\n") }

func TestObjects(t *testing.T) {
	runCases(t, []textCase{
		{name: "blank lines, CRLF and marks", text: byteOrderMark + "{\"a\":1}\r\n\r\n  {\"a\":2} \r\n" + byteOrderMark + "{}",
			want: []string{`1 {"a":1}`, `3 {"a":2}`, "4 {}"}},
		{name: "pretty", text: "{\n \"a\": [\n  {\n  }\n ]\n}{\n}\n{\"b\":{}\n,\"c\":\"}\"}",
			want: []string{"1 {\n \"a\": [\n  {\n  }\n ]\n}", "6 {\n}", "8 {\"b\":{}\n,\"c\":\"}\"}"}},
		{name: "no line ends", text: `{"a":1}{"a":2} {"a":3}`, want: []string{`1 {"a":1}`, `1 {"a":2}`, `1 {"a":3}`}},
		{name: "broken lines spoil only themselves", text: lines(`{"a":`, `{"a":1}`, `{"a":"x`, `oops`, `{"a":[`, ` {"a":2}`, `{"a":3}`, `{"a":1,`),
			want: []string{`1 {"a": bad: …`, `2 {"a":1}`, `3 {"a":"x bad: …`, `4 oops bad: …not a JSON object`, `5 {"a":[ bad: …`, `6 {"a":2}`, `7 {"a":3}`, `8 {"a":1, bad: …`}},
		{name: "nested objects of a broken one are no documents", text: lines(`{`, ` "a": "x,`, ` "b": [`, `  {"c":1}`, ` ]`, `}`, `{}`),
			want: []string{"1 {…]\n} bad: …", "7 {}"}},
		{name: "rest of the line stays", text: `{"a":1},`, want: []string{`1 {"a":1},`}},
	})
}

func TestRejectsLoadAgain(t *testing.T) {
	for _, first := range []string{`{"a":`, `[1,2]`, `[{"a":1}]`, `[INFO] x`, `a,b;c`, `"text`, "\xff\x00", `{"delete":{"_id":"1"}}`} {
		got := transcript(Options{Stdin: strings.NewReader(lines(first, `{"b":1}`, `{"b":2}`))}, "-")
		expect(t, got, "1 "+first+" bad: …", `… {"b":1}`, `… {"b":2}`)
	}
}

func TestRefusedActionsSpoilNoOtherReject(t *testing.T) {
	for _, text := range []string{
		`{"index":{"_id":"7"}}`, `{"index":{}}`, lines(`{"index":{"colour":1}}`, `{"a":1}`), lines(`{"index":{"version":-1}}`, `{"a":1}`),
		lines(`{"update":{"_id":"1"}}`, `{"doc":{}}`), lines(`{"index":{"_id":"1","pipeline":"p"}}`, `{}`),
	} {
		var rec snapshot.Record
		s := bulkSplitter{objects: objectSplitter{text: sample([]byte(text))}, strict: true}
		if err := s.next(&rec); err != nil || rec.Err == nil {
			t.Fatalf("%s: got %v and %v", text, err, rec.Err)
		}
		line := strings.TrimSpace(string((&snapshot.Rejection{Record: rec}).Line()))
		if json.Valid([]byte(line)) {
			t.Errorf("%s would be taken for a document", line)
		}
		got := transcript(Options{Stdin: strings.NewReader(lines(line, `{"b":1}`, line, `{"b":2}`))}, "-")
		expect(t, got, "1 "+line+"…", `2 {"b":1}`, "3 "+line+"…", `4 {"b":2}`)
	}
}

func TestARefusedPairSpoilsOnlyItself(t *testing.T) {
	for _, action := range []string{`{"update":{"_id":"1"}}`, `{"index":{"_id":"1","pipeline":"p"}}`} {
		got := transcript(Options{Stdin: strings.NewReader(lines(action, `{"doc":{}}`, `{"b":1}`, `{"b":2}`))}, "-")
		expect(t, got, "1 "+action+`, {"doc":{}} bad: …`, `3 {"b":1}`, `4 {"b":2}`)
	}
}

func TestRefusedActionOnOneLineStaysRefused(t *testing.T) {
	got := transcript(Options{Stdin: strings.NewReader(lines(`{"index":{"pipeline":"p"}} {"a":1}`, `{"b":1}`, `{"b":2}`))}, "-")
	expect(t, got, `1 … bad: …"pipeline"…`, `2 {"b":1}`, `3 {"b":2}`)
}

func TestArrays(t *testing.T) {
	runCases(t, []textCase{
		{name: "empty", text: " [ ] "},
		{name: "several", text: "[{\"a\":\"}\\\"\\\\\"},\n{}]\n[]\n[{}]", want: []string{`1 {"a":"}\"\\"}`, "2 {}", "4 {}"}},
		{name: "other values", file: "a.json", text: `[1, "]", [[]], {}]`, want: []string{"1 1 bad: …", `1 "]" bad: …`, "1 [[]] bad: …", "1 {}"}},
		{name: "no end", text: "[\n{}", want: []string{"2 {}", "fatal: stdin:2: …truncated…"}},
		{name: "half an element", text: "[{},\n{\"a\":", want: []string{"1 {}", "fatal: stdin:2: …truncated…"}},
		{name: "no comma", text: "[\n{}\n{}]", want: []string{"2 {}", "fatal: stdin:3: …comma…"}},
		{name: "last comma", text: "[{},]", want: []string{"1 {}", "fatal: stdin:1: invalid JSON…"}},
		{name: "more text", text: "[{}] x", want: []string{"1 {}", "fatal: stdin:1: …after the end…"}},
	})
}

func TestBulk(t *testing.T) {
	runCases(t, []textCase{
		{name: "metadata", text: lines(`{"index":{"_id":"a\u00e9","_index":"i","routing":7,"version":9223372036854775807,"version_type":"external"}}`, `{"a":1}`,
			`{ "create" : { "_id" : 12, "_type" : "_doc" } }`, `{"index":{}}`, `{"index":{"_type":"t","_id":null}}`, `{}`),
			want: []string{`2 {"a":1} id=aé index=i routing=7 version=9223372036854775807`, `4 {"index":{}} id=12`, `6 {} type=t`}},
		{name: "bare actions", text: lines(`{"index":{}}`, `{"a":1}`), want: []string{`2 {"a":1}`}},
		{name: "refused", text: lines(`{"index":{}}`, `{}`, `{"delete":{"_id":"1"}}`, `{"update":{"_id":"1"}}`, `{"doc":{}}`, `{"index":{"pipeline":"p"}}`, `{}`,
			`{"index":{"colour":[]}}`, `{}`, `{"index":{"version":1.5}}`, `{}`, `{"index":{"_id":""}}`, `{}`, `{"indx":{}}`, `{"index":{"_id":"z"}}`, `{}`, `{"index":{}}`),
			want: []string{"2 {}", `3 … bad: …"delete" is not supported…`, "4 …, {\"doc\":{}} bad: …\"update\"…", `6 … bad: …"pipeline" is not supported`,
				`8 … bad: …"colour" is not supported`, `10 … bad: …"version" must be…`, `12 … bad: …"_id" is empty`, "14 … bad: expected a bulk action…", "16 {} id=z", "17 … bad: …no document…"}},
		{name: "refused first", text: lines(`{"index":{"pipeline":"p"}}`, `{"a":1}`), want: []string{`1 … bad: …"pipeline"…`}},
		{name: "missing document", text: lines(`{"index":{"_id":"1"}}`, `{"index":{"_id":"2"}}`, `{"a":1}`),
			want: []string{`1 {"index":{"_id":"1"}}, null bad: …no document…`, `3 {"a":1} id=2`}},
		{name: "document like an action", text: lines(`{"index":{"_id":"1"}}`, `{"index":{"_id":"x"}}`, `{"index":{"_id":"2"}}`, `{}`),
			want: []string{`2 {"index":{"_id":"x"}} id=1`, `4 {} id=2`}},
		{name: "field called index", text: lines(`{"index":{"name":"a"}}`, `{"index":5}`, `{"index":{"_id":"1"},"b":2}`, `{"index":{}}`),
			want: []string{`1 {"index":{"name":"a"}}`, `2 {"index":5}`, `3 {"index":{"_id":"1"},"b":2}`, `4 {"index":{}}`}},
		{name: "fields called like an action's", text: lines(`{"index":{"version":1}}`, `{"index":{"version":2}}`),
			want: []string{`1 {"index":{"version":1}}`, `2 {"index":{"version":2}}`}},
		{name: "told otherwise", text: lines(`{"index":{"_id":"1"}}`, `{}`), opts: Options{Format: "ndjson"}, want: []string{`1 {"index":{"_id":"1"}}`, "2 {}"}},
	})
}

// cutAt returns a window whose first read has ended after n bytes of text.
func cutAt(text []byte, n int) *window {
	w := newWindow(context.Background(), "", bytes.NewReader(text[n:]), maxRecordBytes)
	w.data = bytes.Clone(text[:n])
	return w
}

func drain(s splitter) (got []string) {
	for {
		var rec snapshot.Record
		if err := s.next(&rec); errors.Is(err, io.EOF) {
			return got
		} else if err != nil {
			return append(got, "fatal: "+err.Error())
		}
		got = append(got, show(rec))
	}
}

func drawValue(t *rapid.T, depth int) any {
	switch rapid.IntRange(0, min(depth, 2)).Draw(t, "kind") {
	case 1:
		return drawObject(t, depth-1)
	case 2:
		return []any{drawValue(t, depth-1), 1, drawValue(t, depth-1)}
	}
	return rapid.StringOf(rapid.RuneFrom([]rune("{}[]\"\\\n,:é "))).Draw(t, "string") + strings.Repeat(`\`, rapid.SampledFrom([]int{0, 1, 700}).Draw(t, "tail"))
}

func drawObject(t *rapid.T, depth int) map[string]any {
	object := map[string]any{}
	for range rapid.IntRange(0, 3).Draw(t, "members") {
		object[drawValue(t, 0).(string)] = drawValue(t, depth)
	}
	return object
}

func TestWrittenObjectsComeBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pretty, isArray := rapid.Bool().Draw(t, "pretty"), rapid.Bool().Draw(t, "array")
		gap := rapid.SampledFrom([]string{"\n", "\r\n", "\n\n ", "", " "}).Draw(t, "gap")
		var text []byte
		if isArray {
			text, gap = []byte("["), ","+gap
		}
		var want []string
		for i := range rapid.IntRange(0, 5).Draw(t, "objects") {
			object := drawObject(t, 3)
			source, _ := json.Marshal(object)
			if pretty {
				source, _ = json.MarshalIndent(object, "", strings.Repeat(" ", i%3))
			}
			if i > 0 {
				text = append(text, gap...)
			}
			want = append(want, show(snapshot.Record{Source: source, Place: snapshot.Place{Line: int64(1 + bytes.Count(text, []byte("\n")))}}))
			text = append(text, source...)
		}
		if isArray {
			text = append(text, ']')
		}
		w := cutAt(text, rapid.IntRange(0, len(text)).Draw(t, "cut"))
		var s splitter = &objectSplitter{text: w}
		if isArray {
			s = &arraySplitter{text: w}
		}
		if got := drain(s); !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

// FuzzJSON checks that records do not depend on where a read ends, and that no text is lost.
func FuzzJSON(f *testing.F) {
	for _, seed := range []string{"{\"a\":1}\n{\"a\":\n{}\n", `[{"a":"\""},1,[]]`, "{\"index\":{\"_id\":\"1\"}}\n{\"index\":{\"_id\":2}}\n{}", "{\n \"a\": {\n }\n}{}", "{\n {}0}"} {
		f.Add([]byte(seed), uint(3))
	}
	f.Fuzz(func(t *testing.T, text []byte, cut uint) {
		_, _ = detect(sample(text), false, &settings{})
		for _, format := range []format{formatLines, formatMixed, formatBulk, formatArray} {
			read := func(w *window) []string {
				s, _ := new(Reader).split(&source{format: format}, w)
				return drain(s)
			}
			if whole, parts := read(sample(text)), read(cutAt(text, int(cut%uint(len(text)+1)))); !slices.Equal(whole, parts) {
				t.Fatalf("format %d: %q at once, but %q in parts", format, whole, parts)
			}
		}
		objects, passed := objectSplitter{text: sample(text)}, int64(0)
		checkGap := func(end int64) {
			if gap := text[passed:end]; len(bytes.Trim(gap, " \t\r\n"+byteOrderMark)) > 0 {
				t.Fatalf("lost %q", gap)
			}
		}
		for rec := new(snapshot.Record); objects.next(rec) == nil; {
			checkGap(rec.Place.Offset)
			passed = rec.Place.Offset + int64(len(rec.Source))
		}
		checkGap(int64(len(text)))
	})
}
