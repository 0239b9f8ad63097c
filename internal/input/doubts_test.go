package input

import (
	"strings"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith/index/mapping"
)

func TestQuotesThatMayBeText(t *testing.T) {
	const songs = "id\ttitle\n1\t\"Weird Al\n2\tx\n3\tBlue Monday 12\"\n4\tEnd\n"
	runCases(t, []textCase{
		{name: "open", text: songs, want: []string{"fatal: stdin:2: …--quotes csv…--quotes none…"}},
		{name: "commas", text: strings.ReplaceAll(songs, "\t", ","), want: []string{"fatal: stdin:2: …--quotes…"}},
		{name: "none", text: songs, opts: Options{Quotes: "none"},
			want: []string{`2 {"id":1,"title":"\"Weird Al"}`, `3 {"id":2,"title":"x"}`, `4 {"id":3,"title":"Blue Monday 12\""}`, `5 {"id":4,"title":"End"}`}},
		{name: "csv", text: songs, opts: Options{Quotes: "csv"}, want: []string{`2 {"id":1,"title":"Weird Al\n2\tx\n3\tBlue Monday 12"}`, "5 {…"}},
		{name: "another row needs its quotes", text: "id,text\n1,\"Hi\nAnn, Bob\"\n2,\"a,b\"\n", want: []string{`2 {"id":1,"text":"Hi\nAnn, Bob"}`, `4 {"id":2,"text":"a,b"}`}},
	})
}

func TestTextIsNoTable(t *testing.T) {
	const refused = "fatal: stdin: this text is neither JSON nor a table…--format csv…"
	runCases(t, []textCase{
		{name: "HTML", text: "<html>\n<body>Bad gateway</body>\n</html>\n", want: []string{refused}},
		{name: "prose", text: "Hello, reader\nThese files are old, large, and odd.\nEnjoy\n", want: []string{refused}},
		{name: "checksums", file: "MD5SUMS", text: "d41d8c  a.ndjson\n0cc175  b.ndjson\n", want: []string{"fatal: MD5SUMS: this text…"}},
		{name: "table", file: "a.txt", text: "a,b\n1,2\n", want: []string{`2 {"a":1,"b":2}`}},
	})
}

func TestTitleOrHeader(t *testing.T) {
	const address, tags, name = "address\n12 Main St, Springfield\n9 High Rd, Leeds\n4 Rue X, Paris\n", "tags\na;b;c\nd;e;f\n", "name,,\nann,rome,it\nbob,oslo,no\n"
	open := []string{"fatal: a.csv:1: …--header-row 1 or --header-row 2"}
	first := Options{HeaderRow: 1}
	runCases(t, []textCase{
		{name: "address", file: "a.csv", text: address, want: open},
		{name: "tags", file: "a.csv", text: tags, want: open},
		{name: "name", file: "a.csv", text: name, want: open},
		{name: "address first", text: address, opts: first, want: []string{`2 {"address":"12 Main St, Springfield"}`, "3 {…", "4 {…"}},
		{name: "tags first", text: tags, opts: first, want: []string{`2 {"tags":"a;b;c"}`, `3 {"tags":"d;e;f"}`}},
		{name: "name first", text: name, opts: first, want: []string{"note: …", "note: …", `2 {"name":"ann","column_2":"rome","column_3":"it"}`, "3 {…"}},
		{name: "tags second", text: tags, opts: Options{HeaderRow: 2}, want: []string{`note: stdin:1: …"tags"…header "a;b;c"…`, `3 {"a":"d","b":"e","c":"f"}`}},
		{name: "long title", text: "All of our customers\nname,city\nann,rome\nbob,oslo\n", want: []string{"note: …title…", `3 {"name":"ann","city":"rome"}`, "4 {…"}},
		{name: "remark", text: "# Exported: today\nname,city\nann,rome\n", want: []string{"note: …title…", `3 {"name":"ann","city":"rome"}`}},
		{name: "two remarks", file: "a.csv", text: "# one\n# two, too\nname,city\nann,rome\n", want: open},
		{name: "no such line", text: tags, opts: Options{HeaderRow: 9}, want: []string{"fatal: stdin: --header-row 9: no row…"}},
	})
}

func TestShortRows(t *testing.T) {
	runCases(t, []textCase{
		{name: "trimmed", file: "a.csv", text: "a,b,c,d\n1,2\n3,4,5,6\n7,x,8\n9,1,2",
			want: []string{"note: a.csv:2: 2 rows…", "note: …strings", `2 {"a":1,"b":"2"}`, "3 {…}", `4 {"a":7,"b":"x","c":8}`, `5 {"a":9,"b":"1","c":2} bad: …too few…`}},
		{name: "only one", file: "a.csv", text: "a,b,c\n1,2,3\n4,x\n", want: []string{`2 {"a":1,"b":2,"c":3}`, `3 {"a":4,"b":"x"} bad: …`}},
		{name: "empty cells are written", file: "a.csv", text: "a,b,c\n1,2\n1,2,\n1,2\n", want: []string{"2 … bad: …", "3 {…}", "4 … bad: …"}},
		{name: "a broken row", file: "a.csv", text: "a,b,c\n1,x\ny,2\n3,z,4\n", want: []string{"2 … bad: …", "3 … bad: …", "4 {…}"}},
	})
}

// defaultDates takes ISO 8601 and numbers.
type defaultDates struct{ kinds }

func (d defaultDates) AcceptsDate(path string, text []byte) bool {
	return countDigits(text) == len(text) || d.kinds.AcceptsDate(path, text[:min(len(text), len(time.DateOnly))])
}

func TestCompactDates(t *testing.T) {
	opts := Options{Format: "csv", Fields: defaultDates{kinds{mapping.Date, time.DateOnly}}}
	runCases(t, []textCase{
		{name: "dates", text: "v\n20240131\n20240229090500\n2024-03-01\n", opts: opts,
			want: []string{`note: stdin:2: …"20240131"…`, `2 {"v":"2024-01-31"}`, `3 {"v":"2024-02-29T09:05:00"}`, `4 {"v":"2024-03-01"}`}},
		{name: "one is no date", text: "v\n20240131\n20240230\n", opts: opts, want: []string{`fatal: stdin:3: …"20240230"…format…`}},
		{name: "numbers", text: "v\n86400000\n1706659200000\n", opts: opts, want: []string{`2 {"v":"86400000"}`, `3 {"v":"1706659200000"}`}},
		{name: "the field's format", text: "v\n20240131\n", opts: Options{Format: "csv", Fields: kinds{mapping.Date, "20060102"}}, want: []string{`2 {"v":"20240131"}`}},
	})
}

func TestBadRowsLoadAgain(t *testing.T) {
	got := transcript(Options{Stdin: strings.NewReader("n,name\n1,Zo\xeb\n2,Al\n")}, "-")
	source, _, _ := strings.Cut(strings.TrimPrefix(got[0], "2 "), " bad: ")
	expect(t, transcript(Options{Stdin: strings.NewReader(source), Encoding: "latin1"}, "-"), `1 {"n":1,"name":"Zoë"}`)
}

func TestMissingHeader(t *testing.T) {
	const people = "Ann,Rome,IT\nBob,Oslo,NO\nCy,Milan,IT\n"
	runCases(t, []textCase{
		{name: "a value recurs", text: people, want: []string{`fatal: stdin:1: …seems to be data…"IT"…line 3: add a header…--header-row 1…`}},
		{name: "confirmed", text: people, opts: Options{HeaderRow: 1}, want: []string{`2 {"Ann":"Bob","Rome":"Oslo","IT":"NO"}`, "3 {…"}},
		{name: "addresses", text: "Ann,ann@example.com\nBob,bob@example.org\n", want: []string{`fatal: stdin:1: …"ann@example.com" is like…`}},
		{name: "numbers", text: "Ann,12\nBob,13\n", want: []string{"note: …", `fatal: stdin:1: …"12" is like "13"…`}},
		{name: "a word above numbers", text: "type,n\ntype,1\nkind,2\n", want: []string{`2 {"type":"type","n":1}`, "3 {…"}},
		{name: "a known name", text: "_id,type\na,type\n", want: []string{`2 {"_id":"a","type":"type"}`}},
		{name: "a list of words", file: "a.csv", text: "word\nwood\nword\n", want: []string{`2 {"word":"wood"}`, `3 {"word":"word"}`}},
	})
}

func TestPointBesideDecimalComma(t *testing.T) {
	const places = "price;lat\n1,5;48.137\n2,25;11.575\n"
	runCases(t, []textCase{
		{name: "open", text: places, want: []string{`fatal: stdin:2: column "lat": "48.137"…decimal comma: pass --decimal comma…--decimal point`}},
		{name: "thousands", text: places, opts: Options{Decimal: "comma"}, want: []string{`2 {"price":1.5,"lat":48137}`, "3 {…"}},
		{name: "proven by the column", text: places + "3;9.5\n", want: []string{`2 {"price":1.5,"lat":48.137}`, "3 {…", "4 {…"}},
	})
}
