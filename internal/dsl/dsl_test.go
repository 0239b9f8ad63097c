package dsl_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/fault"
)

func TestValuesAreReadOrRefused(t *testing.T) {
	readers := map[string]func(dsl.Value) any{
		"Text":    func(v dsl.Value) any { return v.Text() },
		"Bool":    func(v dsl.Value) any { return v.Bool() },
		"Int":     func(v dsl.Value) any { return v.Int() },
		"Float32": func(v dsl.Value) any { return v.Float32() },
		"Float64": func(v dsl.Value) any { return v.Float64() },
		"OneOf":   func(v dsl.Value) any { return v.OneOf("and", "or") },
		"Scalar":  func(v dsl.Value) any { return v.Scalar() },
		"Raw":     func(v dsl.Value) any { return string(v.Raw()) },
		"List":    func(v dsl.Value) any { return dsl.List(v, dsl.Value.Int) },
		"Only":    func(v dsl.Value) any { key, member := v.Only(); return key + member.Text() },
		"Member":  func(v dsl.Value) any { _, found := v.Member("a"); return found },
	}
	for _, c := range []struct{ reader, text, want string }{
		{"Text", `"a\u00e9\n"`, "aé\n"},
		{"Text", `1.50`, "1.50"},
		{"Text", `true`, "true"},
		{"Text", `null`, "the body must be a string, not null"},
		{"Text", `[1]`, "the body must be a string, not [1]"},
		{"Bool", `"false"`, "false"},
		{"Bool", `1`, "the body must be true or false, not 1"},
		{"Int", `"-12"`, "-12"},
		{"Int", `2.9`, "2"},
		{"Int", `2147483648`, "the body must be an integer of 32 bits, not 2147483648"},
		{"Int", `{}`, "the body must be a number, not {}"},
		{"Float32", `1e39`, "the body must be a number, not 1e39"},
		{"Float64", `1e39`, "1e+39"},
		{"Float64", `"NaN"`, `the body must be a number, not "NaN"`},
		{"OneOf", `"AND"`, "and"},
		{"OneOf", `"xor"`, `the body must be one of and, or, not "xor"`},
		{"Scalar", `9007199254740993`, "9007199254740993"},
		{"Scalar", `[]`, "the body must be a single value, not []"},
		{"Raw", ` {"a": [1]} `, `{"a": [1]}`},
		{"Raw", `"\""`, `"\""`},
		{"List", `7`, "[7]"},
		{"List", `[]`, "[]"},
		{"List", `[1, "x"]`, `[[1]] must be a number, not "x"`},
		{"Only", `{"a": "b"}`, "ab"},
		{"Only", `{}`, "the body must have one key, and has none"},
		{"Only", `{"a": {"x": 1}, "b": 2}`, `the body must have one key, and has both "a" and "b"`},
		{"Member", `{"b": {"a": 1}}`, "false"},
		{"Member", `[]`, "the body must be an object, not []"},
	} {
		got, err := dsl.Parse([]byte(c.text), readers[c.reader])
		if err != nil {
			got = err
		}
		if fmt.Sprint(got) != c.want {
			t.Errorf("%s of %s is %q, want %q", c.reader, c.text, fmt.Sprint(got), c.want)
		}
	}
}

func walk(v dsl.Value, visit func(dsl.Value)) {
	switch visit(v); {
	case v.IsObject():
		for _, member := range v.Members() {
			walk(member, visit)
		}
	case v.IsArray():
		for element := range v.Elements() {
			walk(element, visit)
		}
	}
}

func TestPlaces(t *testing.T) {
	var places []string
	walk(dsl.Root([]byte(`{"a": [{}, [0, {"b": 1}]], "c": null}`)), func(v dsl.Value) { places = append(places, v.Place()) })
	const want = "the body [a] [a[0]] [a[1]] [a[1][0]] [a[1][1]] [a[1][1].b] [c]"
	if got := strings.Join(places, " "); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func FuzzAnyAgreesWithTheStandardLibrary(f *testing.F) {
	for _, text := range []string{`{"a": [1, -2.5e3, "x\u00e9", true, null, {}, []]}`, `{"a": 1} 2`, `[1,]`, ``, `"`} {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		got, err := dsl.Parse(text, dsl.Value.Any)
		if err != nil {
			if refusal, ok := errors.AsType[*fault.Error](err); !ok || refusal.Type != fault.Parsing {
				t.Fatalf("the error is %#v", err)
			}
			return
		}
		var want any
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.UseNumber()
		if decoder.Decode(&want) == nil && utf8.Valid(text) && !bytes.Contains(bytes.ToLower(text), []byte(`\ud`)) && !reflect.DeepEqual(got, want) {
			t.Fatalf("got %#v, want %#v", got, want)
		}
	})
}
