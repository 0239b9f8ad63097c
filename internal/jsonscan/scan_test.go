package jsonscan_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/shardsmith/shardsmith/internal/jsonscan"
)

func Example() {
	var tape jsonscan.Tape
	if err := tape.Scan([]byte(`{"name": "Z\u00fcrich", "at": [8.5, 47.4]}`)); err != nil {
		panic(err)
	}
	for i := jsonscan.Root + 1; i < tape.Next(jsonscan.Root); i = tape.Next(i) {
		fmt.Printf("%s is %v: %s\n", tape.Key(i), tape.Kind(i), tape.Text(i))
	}
	// Output:
	// name is a string: Zürich
	// at is an array: [8.5, 47.4]
}

// tree returns value i as encoding/json would.
func tree(t *jsonscan.Tape, i int) any {
	switch kind := t.Kind(i); kind {
	case jsonscan.Null:
		return nil
	case jsonscan.True, jsonscan.False:
		return kind == jsonscan.True
	case jsonscan.String:
		return string(t.Text(i))
	case jsonscan.Array:
		elements := []any{}
		for c := i + 1; c < t.Next(i); c = t.Next(c) {
			elements = append(elements, tree(t, c))
		}
		return elements
	case jsonscan.Object:
		members := map[string]any{}
		for c := i + 1; c < t.Next(i); c = t.Next(c) {
			found, _ := t.Member(i, string(t.Key(c)))
			members[string(t.Key(c))] = tree(t, found)
		}
		return members
	}
	return json.Number(t.Text(i))
}

func newDecoder(text []byte) *json.Decoder {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	return decoder
}

// decode returns nil for a text that is not JSON.
func decode(text []byte) (v any) {
	if !json.Valid(text) || newDecoder(text).Decode(&v) != nil {
		return nil
	}
	return v
}

// repeatsKey reads one value of a valid text.
func repeatsKey(d *json.Decoder) (repeats bool) {
	open, _ := d.Token()
	if _, isContainer := open.(json.Delim); !isContainer {
		return false
	}
	for seen := map[json.Token]bool{}; d.More(); {
		if open == json.Delim('{') {
			key, _ := d.Token()
			repeats, seen[key] = repeats || seen[key], true
		}
		repeats = repeatsKey(d) || repeats
	}
	_, _ = d.Token()
	return repeats
}

func FuzzScan(f *testing.F) {
	for _, seed := range []string{
		`{"a":[1,-0,2.5e-3,true,false,null,{}],"é\n":"\ud83d\ude00 \ud83d \udc00\u0041 \/ long enough for words"}`,
		` [ [ ] , { "a" : 1 } ] `, `{"a":1,"\u0061":2}`, `{"a":"and more text","a":"and more text"}`, `{"a":01}`, `{"a":1.}`, `[1,]`, `{"a":1,}`, `{"a"}`, `nul`, `-`, `1e+`, ``,
		"\"0123456789\xff\"", "\"\xed\xa0\x80\"", "\"0123456789\t\"", `"!#[]\x"`, `"\u12g4"`, `"open`, `{} {}`, "{}\x00", "\"\x7f !\"",
	} {
		f.Add([]byte(`{"a":"and more text","b":"and more text"}`), []byte(seed))
		f.Add([]byte(seed), []byte(seed))
	}
	var tape jsonscan.Tape
	f.Fuzz(func(t *testing.T, earlier, text []byte) {
		if len(text) > jsonscan.MaxNumberDigits { // below every limit
			return
		}
		given := bytes.Clone(text)
		_ = tape.Scan(earlier) // whose keys it now expects
		err := tape.Scan(text)
		if valid := json.Valid(text) && utf8.Valid(text) && !repeatsKey(newDecoder(text)); valid != (err == nil) {
			t.Fatalf("valid is %v, but the error is %v", valid, err)
		}
		if err == nil && !reflect.DeepEqual(tree(&tape, jsonscan.Root), decode(text)) {
			t.Fatalf("got %v, want %v", tree(&tape, jsonscan.Root), decode(text))
		}
		if !bytes.Equal(text, given) {
			t.Fatal("the text has changed")
		}
		if outlined := tape.Outline(text, 1); (outlined == nil) != (err == nil) {
			t.Fatalf("the outline gives %v, and the scan %v", outlined, err)
		}
		for i := jsonscan.Root + 1; err == nil && i < tape.Next(jsonscan.Root); i++ {
			if tape.Next(i) != i+1 || !json.Valid(tape.Append(nil, i)) {
				t.Fatalf("value %d of the outline is %s, and ends at %d", i, tape.Append(nil, i), tape.Next(i))
			}
		}
	})
}

func TestEveryByteAtEveryOffset(t *testing.T) {
	var tape jsonscan.Tape
	for c := range 256 {
		for offset := 1; offset <= 20; offset++ {
			text := []byte(`"` + strings.Repeat("!", 20) + `"`)
			text[offset] = byte(c)
			if err := tape.Scan(text); (err == nil) != (json.Valid(text) && utf8.Valid(text)) {
				t.Fatalf("%q: %v", text, err)
			}
		}
	}
}

func TestLimitsAndErrors(t *testing.T) {
	nest := func(n int) string { return strings.Repeat("[", n) + strings.Repeat("]", n) }
	key := func(n int) string { return `{"` + strings.Repeat("k", n) + `":1}` }
	wide := "{"
	for i := range 500 {
		wide += fmt.Sprintf(`"k%d":{"k0":0},`, i)
	}
	var tape jsonscan.Tape
	for text, want := range map[string]string{
		nest(jsonscan.MaxDepth):                         "<nil>",
		nest(jsonscan.MaxDepth + 1):                     "more than 1000 deep",
		key(jsonscan.MaxKeyBytes):                       "<nil>",
		key(jsonscan.MaxKeyBytes + 1):                   "longer than 50000 bytes",
		strings.Repeat("1", jsonscan.MaxNumberDigits):   "<nil>",
		strings.Repeat("1", jsonscan.MaxNumberDigits+1): "more than 1000 digits",
		wide + `"last":1}`:                              "<nil>",
		wide + `"k\u00377":1}`:                          `duplicate key "k77"`,
		`{"a" 1}`:                                       `invalid JSON at byte 6: expected ':', but found '1'`,
		`{"a":"b`:                                       "expected a closing quote, but the text ends",
	} {
		if got := fmt.Sprint(tape.Scan([]byte(text))); !strings.Contains(got, want) {
			t.Errorf("%.40s: got %s, want %s", text, got, want)
		}
	}
}

func TestMembersOfLargeObjectsAreFoundAfterEdits(t *testing.T) {
	want := map[string]any{}
	for i := range 200 {
		want[fmt.Sprint("k", i)] = fmt.Sprint(i)
	}
	want["inner"] = maps.Clone(want)
	text, _ := json.Marshal(want)
	var tape jsonscan.Tape
	for _, edit := range []func(){
		func() {},
		func() { want["new"] = "x"; _ = tape.Add("new", []byte("x")) },
		func() { delete(want, "inner"); tape.Remove(1) },
	} {
		if err := tape.Scan(text); err != nil {
			t.Fatal(err)
		}
		edit()
		text = bytes.Clone(tape.Bytes())
		if _, found := tape.Member(jsonscan.Root, "k200"); found || !reflect.DeepEqual(tree(&tape, jsonscan.Root), want) {
			t.Fatalf("wrong members in %s", text)
		}
	}
}

func TestValuesAreCountedAtAllDepths(t *testing.T) {
	var tape jsonscan.Tape
	for _, text := range []string{`[1,[2],"3"]`, `{"a":{"b":1,"c":2},"d":[]}`} {
		if err := tape.ScanAtMost([]byte(text), 5); err != nil {
			t.Errorf("%s: %v", text, err)
		}
		if err := tape.ScanAtMost([]byte(text), 4); !strings.Contains(fmt.Sprint(err), "more than 4 values") {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestRemoveKeepsTheOtherBytes(t *testing.T) {
	const text = ` { "a" : 1 , "b":"x","c":[ 1.0 ] } `
	for keys, want := range map[string]string{
		"a": ` { "b":"x","c":[ 1.0 ] } `, "b": ` { "a" : 1 , "c":[ 1.0 ] } `, "c": ` { "a" : 1 , "b":"x" } `,
		"bc": ` { "a" : 1 } `, "ac": ` { "b":"x" } `, "abc": ` {  } `,
	} {
		var tape jsonscan.Tape
		if err := tape.Scan([]byte(text)); err != nil {
			t.Fatal(err)
		}
		for _, key := range keys {
			i, _ := tape.Member(jsonscan.Root, string(key))
			tape.Remove(i)
		}
		if got := string(tape.Bytes()); got != want {
			t.Errorf("without %s: got %q, want %q", keys, got, want)
		}
	}
}

func TestEditsKeepTapeAndTextInStep(t *testing.T) {
	keys := rapid.SampledFrom([]string{"", "a", "_id", "é\n", `"`, "a longer key"})
	values := rapid.SampledFrom([]any{nil, json.Number("1"), "", "x\ty", []any{"a", []any{}}, map[string]any{"_id": "in"}})
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.MapOf(keys, values).Draw(t, "object")
		text, _ := json.MarshalIndent(want, "", " ")
		given := string(text)
		var tape jsonscan.Tape
		if err := tape.Scan(text); err != nil {
			t.Fatal(err)
		}
		for _, key := range rapid.SliceOf(keys).Draw(t, "edits") {
			if i, found := tape.Member(jsonscan.Root, key); found {
				tape.Remove(i)
				delete(want, key)
				if rapid.Bool().Draw(t, "apply") && !bytes.Equal(tape.Bytes(), tape.Text(jsonscan.Root)) {
					t.Fatalf("the root is %s", tape.Text(jsonscan.Root))
				}
				continue
			}
			added := rapid.String().Draw(t, "added")
			if want[key] = added; tape.Add(key, []byte(added)) != nil {
				t.Fatal("Add failed")
			}
		}
		if edited := tape.Bytes(); !reflect.DeepEqual(decode(edited), want) || !reflect.DeepEqual(tree(&tape, jsonscan.Root), want) || string(text) != given {
			t.Fatalf("got %s and %v, want %v", edited, tree(&tape, jsonscan.Root), want)
		}
	})
}

func BenchmarkScan(b *testing.B) {
	for name, text := range map[string]string{
		"fields": `{"time":"2015-05-17T10:05:03Z","ip":"10.48.250.124","method":"GET","status":200,"bytes":203023,"at":{"lat":42.57952,"lon":1.65362}}`,
		"prose":  `{"text":"` + strings.Repeat("The quick brown fox jumps over the lazy dog. ", 40) + `"}`,
	} {
		src := []byte(text)
		b.Run(name, func(b *testing.B) {
			var tape jsonscan.Tape
			b.SetBytes(int64(len(src)))
			b.ReportAllocs()
			for b.Loop() {
				if err := tape.Scan(src); err != nil {
					b.Fatal(err)
				}
			}
		})
		b.Run(name+"/encoding-json-valid", func(b *testing.B) {
			b.SetBytes(int64(len(src)))
			for b.Loop() {
				json.Valid(src)
			}
		})
	}
}

func TestQuotingUsesShortEscapes(t *testing.T) {
	if got, want := string(jsonscan.AppendQuoted(nil, "\a\b\t\n\v\f\r\x1f\"\\é")), `"\u0007\b\t\n\u000B\f\r\u001F\"\\é"`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
