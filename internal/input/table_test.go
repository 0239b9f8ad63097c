package input

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/input/internal/words"
	"github.com/shardsmith/shardsmith/snapshot"
)

func TestLayouts(t *testing.T) {
	const a, b = `… {"item":"bolt","price":1.5}`, `… {"item":"nut","price":20}`
	const title = "note: stdin:…: skipped a title…"
	plain := []string{a, b}
	asCSV := Options{Format: "csv"}
	runCases(t, []textCase{
		{name: "commas", text: byteOrderMark + "item,price\r\nbolt,1.5\r\nnut,20", want: plain},
		{name: "semicolons", text: "item;price\nbolt;1,5\nnut;20\n", want: plain},
		{name: "pipes and carriage returns", text: "item|price\rbolt|1.5\rnut|20\r", want: []string{"2" + a[3:], "3" + b[3:]}},
		{name: "tabs", file: "a.csv", text: "item\tprice\nbolt\t1.5\nnut\t20\n", want: plain},
		{name: "sep line", text: "sep=:\nitem:price\nbolt:1.5\nnut:20\n", want: plain},
		{name: "named delimiter", text: "item price\nbolt 1.5\nnut 20\n", opts: Options{Delimiter: "space"}, want: plain},
		{name: "spaces after commas", text: "price, item\n1.5, bolt\n20, \"nut\"\n", want: []string{`2 {"price":1.5,"item":"bolt"}`, `3 {"price":20,"item":"nut"}`}},
		{name: "padding", text: "\n,, item ,price\u00a0,\n,,,,\n,,bolt, 1.5 ,\n  \n,,nut,20\n,,,,\n", want: plain},
		{name: "title", text: "Prices, 2024\nitem;price\nbolt;1,5\nnut;20\n", want: []string{title, a, b}},
		{name: "padded title", text: "Prices,\n,\nitem,price\nbolt,1.5\nnut,20\n", want: []string{title, a, b}},
		{name: "details", text: "Prices\nExported,2024-01-31\nBy,Ann\n\nitem,price\nbolt,1.5\nnut,20\n", want: []string{title, title, title, a, b}},
		{name: "more titles than rows", opts: asCSV, text: "One\nTwo\nThree\n\nitem,price\nbolt,1.5\n", want: []string{title, title, title, a}},
		{name: "title above years", text: "People,,\nland,2020,2021\nFR,1,2\n", want: []string{title, "note: stdin:2: …header…", `3 {"land":"FR","2020":1,"2021":2}`}},
		{name: "repeated header", text: "item,price\nbolt,1.5\n" + byteOrderMark + "item,price\nnut,20\n", want: []string{"note: stdin:3: …repeats the header…", a, b}},
		{name: "totals", text: "id,n,note\n1,5,x\nTotal,5,\n", want: []string{`2 {"id":1,"n":5,"note":"x"}`, `3 {"id":"Total","n":5} bad: …row of totals…`}},
		{name: "a firm called Total", text: "firm,n\nBP,1\nTotal,2\nTOTAL,3\n",
			want: []string{"note: stdin:4: …totals…", `2 {"firm":"BP","n":1}`, `3 {"firm":"Total","n":2}`, `4 {"firm":"TOTAL","n":3}`}},
		{name: "unnamed column", text: ",v\n0,a\n1,b\n", want: []string{`note: stdin:2: …"column_1"`, `2 {"column_1":0,"v":"a"}`, `3 {"column_1":1,"v":"b"}`}},
		{name: "unnamed last column", text: "a,b,\nx,y,z\nu,v,w\n", want: []string{`note: …"column_3"`, `2 {"a":"x",…`, `3 {"a":"u",…`}},
		{name: "one column", opts: asCSV, text: "name\nname\nSmith, Ann\n\"a;b\"\n", want: []string{`2 {"name":"name"}`, `3 {"name":"Smith, Ann"}`, `4 {"name":"a;b"}`}},
		{name: "one column of pairs", file: "a.tsv", text: "at\n1.5,2.5\n3.5,4.5\n", want: []string{`2 {"at":"1.5,2.5"}`, `3 {"at":"3.5,4.5"}`}},
		{name: "lists in cells", text: "id,tags,n\n1,a;b,2\n2,c;d,3\n", want: []string{`2 {"id":1,"tags":"a;b","n":2}`, `3 {"id":2,"tags":"c;d","n":3}`}},
		{name: "lists in cells and bad rows", text: "id,tags\n1,a;b\n2,c;d\n3,e;f\n4,g;h\n5,i;j\n6,k;l,\n7,m;n,x\n",
			want: []string{`2 {"id":1,"tags":"a;b"}`, "3 {…", "4 {…", "5 {…", "6 {…", "7 {…", "8 … bad: …"}},
		{name: "quotes", text: "a,\"b\nc\"\n\"x\r\n\"\"y\"\"\",5\" \\\x01\nz,\"\"\n", want: []string{`3 {"a":"x\r\n\"y\"","b c":"5\" \\\u0001"}`, `5 {"a":"z"}`}},
		{name: "quotes in TSV", text: "a\tb\n\"Weird\" Al\t\"x\ny\t\"p\tq\"\n", want: []string{`2 {"a":"\"Weird\" Al","b":"\"x"}`, `3 {"a":"y","b":"p\tq"}`}},
		{name: "bad rows", opts: asCSV, text: "a,b\n1,2\n3\nx,y,z\n\"x\"y,1\n4,5\n6,\"open\n7,8\n", want: []string{`2 {"a":1,"b":2}`, `3 {"a":3} bad: …1 of the header's 2`,
			`4 {"a":"x","b":"y","column_3":"z"} bad: …3 cells…`, `5 {"a":"\"x\"y","b":1} bad: …closing quote…`, `6 {"a":4,"b":5}`, `7 {"a":6,"b":"\"open"} bad: …no closing quote`, `8 {"a":7,"b":8}`}},
		{name: "only a long row", opts: asCSV, text: "a,b\nx,y,z\n", want: []string{`2 {"a":"x","b":"y","column_3":"z"} bad: …3 cells…`}},
		{name: "long rows", opts: asCSV, text: "name,age\nann,3,x\nbob,4,y\ncy,5,z\n", want: []string{"2 … bad: …3 cells…", "3 … bad: …", "4 … bad: …"}},
		{name: "duplicate names", text: "a,b, a\n1,2,3\n", want: []string{`fatal: stdin:1: columns 1 and 3 are both named "a"…`}},
		{name: "no header", text: "1,Ann\n2,Bob\n", want: []string{"fatal: stdin:1: …add a header, or list them with --columns"}},
		{name: "only a header", text: "a,b\n"},
		{name: "empty", file: "a.csv", text: "\n,,\n"},
	})
}

// kinds is a mapping whose dates have one of Go's layouts.
type kinds struct {
	kind   mapping.Kind
	layout string
}

func (k kinds) Kind(path string) mapping.Kind {
	if path == "v" {
		return k.kind
	}
	return mapping.Unmapped
}

func (k kinds) AcceptsDate(_ string, text []byte) bool {
	_, err := time.Parse(k.layout, string(text))
	return err == nil
}

func TestColumns(t *testing.T) {
	for _, c := range []struct {
		delimiter, cells string // the cells are separated by |
		opts             Options
		want             string // the values, separated by spaces
		message          string
	}{
		{",", "1|-2|0|9223372036854775807|-9223372036854775808", Options{}, "1 -2 0 9223372036854775807 -9223372036854775808", ""},
		{",", "1|9223372036854775808", Options{}, `"1" "9223372036854775808"`, ""},
		{",", "1|2|00123", Options{}, `"1" "2" "00123"`, ""},
		{",", "1|.5|−2.50|1E+5|+3|2e3", Options{}, "1 0.5 -2.50 1E+5 3 2e3", ""},
		{",", "1|1e+999", Options{}, `"1" "1e+999"`, ""},
		{",", "+4930123|+4412", Options{}, `"+4930123" "+4412"`, ""},
		{",", "12E3|1234", Options{}, `"12E3" "1234"`, ""},
		{",", "1|2|n/a", Options{}, `"1" "2" "n/a"`, `note: stdin:4: column "v": "n/a"…strings`},
		{",", "$5|$6", Options{}, `"$5" "$6"`, `note: …"$5" has a unit…`},
		{",", "TRUE|false", Options{}, "true false", ""},
		{",", "1.234|2.345", Options{}, "1.234 2.345", ""},
		{",", "1,234|1,234.5|1,000,000", Options{}, "1234 1234.5 1000000", ""},
		{",", "7|1,234", Options{}, "", `fatal: stdin:3: column "v": "1,234"…--decimal point or --decimal comma…`},
		{",", "1,234", Options{Decimal: "point"}, "1234", ""},
		{",", "1,234", Options{Decimal: "comma"}, "1.234", ""},
		{",", "1,2|3", Options{}, `"1,2" "3"`, `note: …"1,2" may be a list…--decimal comma`},
		{",", "1,2|3", Options{Decimal: "comma"}, "1.2 3", ""},
		{",", "1,2|3,05", Options{}, "1.2 3.05", ""},
		{",", "1,2|1,2,3|1,234", Options{}, `"1,2" "1,2,3" "1,234"`, "note: …"},
		{",", "100,200,300", Options{}, `"100,200,300"`, "note: …may be a list…"},
		{",", "42.5,1.6|1.2.3|1.10", Options{}, `"42.5,1.6" "1.2.3" "1.10"`, ""},
		{";", "192.168.100.200", Options{Decimal: "comma"}, `"192.168.100.200"`, "note: …may be a list…map the field"},
		{";", "1,5|1.234|1.234.567,8|1\u202f000", Options{}, "1.5 1234 1234567.8 1000", ""},
		{";", "1'234.5|2", Options{}, "1234.5 2", ""},
		{";", "1.234", Options{}, "", `fatal: …"1.234"…--decimal…`},
		{";", "1.5|1.234", Options{Decimal: "comma"}, `"1.5" "1.234"`, `note: …"1.5" does not fit --decimal comma…`},
		{"\t", "1.234", Options{}, "1.234", "note: …--decimal comma"},

		{",", "2024-01-02|2024/1/3|2024-01-02 03:04:05.678+0100|2024-01-02T03:04Z", Options{},
			`"2024-01-02" "2024-01-03" "2024-01-02T03:04:05.678+01:00" "2024-01-02T03:04Z"`, ""},
		{",", "01/02/2024|31/1/2024 9:05", Options{}, `"2024-02-01" "2024-01-31T09:05"`, ""},
		{",", "1/2/2024 12:30 AM|1/31/2024 1:00:00 pm UTC", Options{}, `"2024-01-02T00:30" "2024-01-31T13:00:00Z"`, ""},
		{",", "2 Jan 2024|March 3rd, 2024|Tue, 10 Sept 2024 10:00:00 GMT", Options{}, `"2024-01-02" "2024-03-03" "2024-09-10T10:00:00Z"`, ""},
		{",", "02-Jan-24|02-Jan-99", Options{}, `"2024-01-02" "1999-01-02"`, "note: …two-digit year…"},
		{",", "01/01/2024|01/02/2024", Options{}, "", `fatal: stdin:3: column "v": "01/02/2024"…--date-order dmy or --date-order mdy…`},
		{",", "01/02/2024", Options{DateOrder: "mdy"}, `"2024-01-02"`, ""},
		{",", "24/01/02", Options{DateOrder: "ymd"}, `"2024-01-02"`, "note: …two-digit year…"},
		{",", "01.02.2024", Options{}, `"2024-02-01"`, "note: …--date-order mdy"},
		{",", "13/01/2024|01/13/2024", Options{}, `"13/01/2024" "01/13/2024"`, "note: stdin:3: …does not agree…stdin:2…"},
		{",", "01/02/2024|soon", Options{}, `"01/02/2024" "soon"`, ""},
		{",", "30/02/2024", Options{}, `"30/02/2024"`, ""},
		{",", "1.2.24|2024.1.2", Options{}, `"1.2.24" "2024.1.2"`, ""},
		{",", "10-11-12", Options{}, `"10-11-12"`, "note: …may be a list or a code…"},

		{",", " 1.50 |TRUE| ", Options{Fields: kinds{kind: mapping.String}}, `" 1.50 " "TRUE" " "`, ""},
		{",", "1,234| 7", Options{TextColumns: []string{"v"}}, `"1,234" " 7"`, ""},
		{",", "1,5|n/a|18446744073709551615", Options{Fields: kinds{kind: mapping.Number}}, `1.5 "n/a" 18446744073709551615`, ""},
		{",", "1,2|2.5", Options{Fields: kinds{kind: mapping.Number}}, `"1,2" 2.5`, ""},
		{",", "True|1", Options{Fields: kinds{kind: mapping.Boolean}}, `true "1"`, ""},
		{";", "1,2", Options{Fields: kinds{kind: mapping.Other}}, `"1,2"`, ""},
		{",", "01/02/2024|2 Jan 2024", Options{Fields: kinds{mapping.Date, "01/02/2006"}}, `"01/02/2024" "2 Jan 2024"`, ""},
		{",", "31.1.2024|2024-01-02|never", Options{Fields: kinds{mapping.Date, time.DateOnly}}, `"2024-01-31" "2024-01-02" "never"`, ""},
	} {
		t.Run(c.cells, func(t *testing.T) {
			text := "v" + c.delimiter + "_id\n"
			for cell := range strings.SplitSeq(c.cells, "|") {
				text += `"` + cell + `"` + c.delimiter + "1\n"
			}
			c.opts.Stdin = strings.NewReader(text)
			var values, messages []string
			for _, line := range transcript(c.opts, "-") {
				if _, value, ok := strings.Cut(line, ` {"v":`); ok {
					values = append(values, strings.TrimSuffix(value, `,"_id":"1"}`))
				} else {
					messages = append(messages, line)
				}
			}
			expect(t, []string{strings.Join(values, " "), strings.Join(messages, "\n")}, c.want, c.message)
		})
	}
}

func TestColumnsInformEachOther(t *testing.T) {
	writeFiles(t, "a.csv", "n,code,on\n1.5,7,01/02/2024\n", "b.csv", "on,code\n31/01/2024,8\n", "c.csv", "n;code;m\n2,5;x;1,234\n")
	expect(t, transcript(Options{}, "."), `note: a.csv:2: column "code": "7" stays a string…`, `note: c.csv:2: column "m": …as in other columns…`,
		`2 {"n":1.5,"code":"7","on":"2024-02-01"}`, `2 {"on":"2024-01-31","code":"8"}`, `2 {"n":2.5,"code":"x","m":1.234}`)
}

func TestLateCellTypesTheColumn(t *testing.T) {
	got := transcript(Options{Stdin: strings.NewReader("n,m\n" + strings.Repeat("12345,1\n", 50000) + "007,1.5\n")}, "-")
	expect(t, []string{got[0], got[len(got)-1]}, `2 {"n":"12345","m":1}`, `50002 {"n":"007","m":1.5}`)
}

func TestBlocksKeepOrderAndPlaces(t *testing.T) {
	text, want, line := []byte("n,text\r\n"), []string(nil), 2
	for i := range 60000 {
		row, record := fmt.Sprintf("%d,\"a\nb\"\r\n\n", i), fmt.Sprintf(`{"n":%d,"text":"a\nb"}`, i)
		if i%1001 == 1000 {
			row, record = "1,\xff\n", "{\"n\":1,\"text\":\"\xff\"} bad: …UTF-8…"
		} else if i == 30000 {
			row, record = strings.Repeat("x", 2<<20)+"\n", "x… bad: …limit…"
		}
		text, want = append(text, row...), append(want, fmt.Sprint(line, " ", record))
		line += strings.Count(row, "\n")
	}
	expect(t, transcript(Options{Stdin: bytes.NewReader(text), Format: "csv"}, "-"), want...)
}

func splitRows(text *window, d dialect) (rows [][]string) {
	s := newRowSplitter(text, d)
	for rec := new(snapshot.Record); s.next(rec) == nil; {
		var row []string
		for _, cell := range s.cells {
			row = append(row, string(cell))
		}
		if rec.Err != nil {
			row = []string{show(*rec)}
		}
		rows = append(rows, row)
	}
	return rows
}

func TestRowsMatchEncodingCSV(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cell := rapid.StringOf(rapid.RuneFrom([]rune("a\",;\t\n\r é")))
		want := rapid.SliceOfN(rapid.SliceOfN(cell, 1, 4), 0, 5).Draw(t, "rows")
		var text bytes.Buffer
		w := csv.NewWriter(&text)
		w.Comma = rapid.SampledFrom([]rune(",;\t")).Draw(t, "delimiter")
		if err := w.WriteAll(want); err != nil {
			t.Fatal(err)
		}
		got := splitRows(cutAt(text.Bytes(), rapid.IntRange(0, text.Len()).Draw(t, "cut")), dialect{delimiter: byte(w.Comma)})
		if !slices.EqualFunc(got, want, slices.Equal) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestStringsMatchEncodingJSON(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.RuneFrom([]rune("abcdefghijklmn !#[]é\x7f\"\\\n\x00\x1f"))).Draw(t, "text")
		cell := []byte(text + "\n\"more of the row")[:len(text)]
		var got string
		if err := json.Unmarshal(words.AppendString(make([]byte, 0, 64), cell), &got); err != nil || got != text {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}

func TestWrittenDatesComeBack(t *testing.T) {
	layouts := map[string]reading{"02/01/2006 15:04:05": dayFirst, "1/2/2006 3:04:05 PM": monthFirst, "2.1.2006, 15:04:05": dayFirst,
		time.RFC1123Z: monthFirst, "January 2, 2006 15:04:05 MST": dayFirst, "06/01/02 15:04:05": yearFirst, time.RFC3339: monthFirst}
	rapid.Check(t, func(t *rapid.T) {
		want := time.Unix(rapid.Int64Range(-1e9, 1.8e9).Draw(t, "time"), 0).UTC()
		for layout, r := range layouts {
			c := column{reading: r}
			if got := c.appendDate(nil, []byte(want.Format(layout))); !hasPrefix(got, want.Format(`"2006-01-02T15:04:05`)) {
				t.Fatalf("%s became %s", want.Format(layout), got)
			}
		}
	})
}

// FuzzTable checks that rows do not depend on where a read ends, and that they become valid JSON.
func FuzzTable(f *testing.F) {
	for _, seed := range []string{"T\n\na;b\n1.234,5;\"x\"\"\ny\"\r\nTotal;1", "sep=|\na|\n1e5|31/1/24 1:02 pm", "a, b\n−.5, Jan 2nd, 2024\r"} {
		f.Add([]byte(seed), uint(5))
	}
	f.Fuzz(func(t *testing.T, text []byte, cut uint) {
		opts, _ := Options{Fields: kinds{kind: mapping.Kind(cut % 6)}}.parse()
		table := &table{layout: detectLayout(text, cut%2 == 0, &opts)}
		whole, parts := splitRows(sample(text), table.dialect), splitRows(cutAt(text, int(cut%uint(len(text)+1))), table.dialect)
		if fmt.Sprintf("%q", whole) != fmt.Sprintf("%q", parts) {
			t.Fatalf("%q at once, but %q in parts", whole, parts)
		}
		s := survey{settings: &opts, byName: map[columnKey]*column{}, headers: map[string]bool{}}
		if s.read(table, sample(text)) != nil || settle(s.columns, &opts) != nil {
			return
		}
		records, _ := table.records(sample(text))
		for rec := new(snapshot.Record); records.next(rec) == nil; {
			if rec.Err == nil && (!json.Valid(rec.Source) || !utf8.Valid(rec.Source) || len(rec.Source) == len("{}")) {
				t.Fatalf("a row became %q", rec.Source)
			}
		}
	})
}

// FuzzCell checks that a cell becomes a value under each reading that it is said to have.
func FuzzCell(f *testing.F) {
	for _, seed := range []string{"-1,234.5e+10", "1 234,5", "Tue, 2 Jan 2024 1:02:03.5 pm +01:00", "31.01.24", "TRUE"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, cell []byte) {
		if cell = trimCell(cell); len(cell) == 0 {
			return
		}
		readings := classify(cell, anyReading).readings
		for r := decimalPoint; r <= boolean; r <<= 1 {
			if readings&r == 0 {
				continue
			}
			out := (&column{reading: r}).appendValue(nil, cell)
			var value any
			err := json.Unmarshal(out, &value)
			text, isString := value.(string)
			if isString && r&anyDate != 0 {
				_, err = time.Parse(time.DateOnly, text[:min(len(text), len(time.DateOnly))])
			}
			if err != nil || isString != (r&anyDate != 0) {
				t.Fatalf("%q became %s under reading %d: %v", cell, out, r, err)
			}
		}
	})
}
