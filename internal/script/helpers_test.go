package script

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/geo"
)

var testParams = map[string]any{
	"i": 3, "big": 9007199254740993, "d": 2.5, "s": "text", "list": []int{1, 2, 3}, "map": map[string]any{"a": 1},
	"weights": map[string]any{"red": 1.5, "green": 2, "RED": nil, "GREEN": "x"},
}

// evaluate returns what a script field reports.
func evaluate(source string) (result string, err error) {
	err = fault.Try(func() {
		result = string(Compile(source, Field).NewMachine(NewParams(testParams), newTable(1, 0), nil).AppendArray(nil))
	})
	return result, err
}

// canonical returns JSON with sorted keys, and with numbers as they are written.
func canonical(t testing.TB, text []byte) string {
	t.Helper()
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var decoded any
	if err := decoder.Decode(&decoded); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	encoded, _ := json.Marshal(decoded)
	return string(encoded)
}

// readCases returns the scripts of testdata/cases.txt, and their results.
func readCases(t testing.TB) (sources, results []string) {
	text, err := os.ReadFile("testdata/cases.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.SplitSeq(string(text), "\n") {
		if result, isResult := strings.CutPrefix(line, "\t"); isResult {
			results = append(results, result)
		} else if line != "" && line[0] != '#' {
			sources = append(sources, line)
		}
	}
	return sources, results
}

// table is documents with the fields n (a long), x (a double), color, time and place, which all have,
// and some (longs), of which each has from 0 to 2.
type table map[string]Column

var colors = []string{"blue", "green", "red"}

func newTable(rows int, seed uint64) table {
	random, t := rand.New(rand.NewPCG(seed, 0)), table{}
	for _, f := range []struct {
		name string
		kind Kind
		draw func() int64
	}{
		{"n", Long, func() int64 { return random.Int64() >> (32 + random.IntN(31)) }},
		{"x", Double, func() int64 { return toBits(random.NormFloat64() * 100) }},
		{"color", String, func() int64 { return random.Int64N(3) }},
		{"time", Date, func() int64 { return random.Int64N(2e12) }},
		{"place", Point, func() int64 { return geo.Encode(random.Float64()*90, random.Float64()*180) }},
		{"some", Long, func() int64 { return random.Int64N(9) - 4 }},
	} {
		starts, values := []int32{0}, []int64{}
		for range rows {
			count := 1
			if f.name == "some" {
				count = random.IntN(3)
			}
			for range count {
				values = append(values, f.draw())
			}
			starts = append(starts, int32(len(values)))
		}
		if f.name != "some" {
			starts = nil
		}
		t[f.name] = Column{
			Kind: f.kind, Read: func() ([]int32, []int64) { return starts, values },
			Term:    func(ordinal int64) string { return colors[ordinal] },
			Ordinal: func(term string) int64 { return int64(slices.Index(colors, term)) },
		}
	}
	return t
}

func (t table) Has(field string) bool { return t[field].Read != nil }
func (t table) Source(int) []byte     { return []byte(`{"a":[1,2.5]}`) }

func (t table) Column(field string) Column {
	if !t.Has(field) {
		fail("there is no field [%s]", field)
	}
	return t[field]
}
