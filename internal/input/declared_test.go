package input

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestColumnLists(t *testing.T) {
	columns := func(list string) Options { return Options{Columns: list} }
	runCases(t, []textCase{
		{name: "PigStorage", file: "part-m-00000", opts: columns("id:long, name:chararray, score:double, ok:boolean, at:datetime"),
			text: "9007199254740993\t\"Al\" Y\t1\ttrue\t2024-01-31T09:05:00.000+01:00\n007\t\"12\"\t1.0E10\t\t2024-01-31 09:05:00\r\n\t \tNaN\t\\N\t\n",
			want: []string{
				`1 {"id":9007199254740993,"name":"\"Al\" Y","score":1.0,"ok":true,"at":"2024-01-31T09:05:00.000+01:00"}`,
				`2 {"id":7,"name":"\"12\"","score":1.0E10,"at":"2024-01-31T09:05:00"}`, `3 {"name":" ","score":null}`,
			}},
		{name: "misfits", opts: columns("n:int,x:float,d:date"), text: "3000000000\t\t\n1.5\t\t\n\t1,234\t\n\tInfinity\t\n\t\t01/02/2024\n\t\t2024-02-30\n1\t2\n",
			want: []string{
				`1 {"n":"3000000000"} bad: column "n": "3000000000" is not of the type int`, `2 … bad: …type int`, `3 … bad: …pass --decimal`, `4 … bad: …type float`,
				`5 … bad: …pass --date-order`, `6 … bad: …type date`, `7 {"n":1,"x":2.0} bad: the row has 2 cells, not the 3…`,
			}},
		{name: "conventions", opts: Options{Columns: "x:double,d:date", Decimal: "comma", DateOrder: "mdy"}, text: "1.234,5;01/02/2024\n1;20240131",
			want: []string{`1 {"x":1234.5,"d":"2024-01-02"}`, `2 {"x":1.0,"d":"2024-01-31"}`}},
		{name: "CSV with a header after all", file: "a.csv", opts: columns("id,zip,tag:keyword"), text: "id,zip,tag\n1,00123,\"a,\nb\"\n2,10115,5\n",
			want: []string{"note: …--config", `2 {"id":1,"zip":"00123","tag":"a,\nb"}`, `4 {"id":2,"zip":"10115","tag":"5"}`}},
		{name: "Hive, piped and untyped", opts: columns("a,b"), text: "1\x01x,y\n\\N\x01z\n", want: []string{`1 {"a":1,"b":"x,y"}`, `2 {"b":"z"}`}},
		{name: "each row ends with a delimiter", file: "a.tbl", opts: columns("a:long,b"), text: "1.0|x|\n2||\n", want: []string{`1 {"a":1,"b":"x"}`, `2 {"a":2}`}},
		{name: "a shifted row", opts: columns("a,b:text"), text: "x\ty\nx\tx\t\n", want: []string{`1 {"a":"x","b":"y"}`, `2 … bad: the row has 3 cells…`}},
		{name: "spaced", file: "a.csv", opts: columns("a:long,b:text"), text: "1, x\n2, \"y,z\"\n", want: []string{`1 {"a":1,"b":"x"}`, `2 {"a":2,"b":"y,z"}`}},
		{name: "JSON stays JSON", opts: columns("a:int"), text: `{"b":1}`, want: []string{`1 {"b":1}`}},
		{name: "containers", opts: columns("{A::t: (x: int,y: chararray),b: bag{r:tuple(n:int,m:map[long])},w:{(chararray)},m:map[],u:tuple()}"),
			text: "(1,a (b,c))\t{(1,[k#2,l#]),(,[])}\t{(a,b),(),(c)}\t[k#v#w]\t(1,,2)\n()\t{}\t\t\t\n(1,a,b)\t\t\t\t\n\t{(x,[])}\t\t\t\n",
			want: []string{
				`1 {"A::t":{"x":1,"y":"a (b,c)"},"b":[{"n":1,"m":{"k":2,"l":null}},{"m":{}}],"w":["a,b",null,"c"],"m":{"k":"v#w"},"u":["1",null,"2"]}`,
				`2 {"A::t":{},"b":[]}`, `3 {"A::t":"(1,a,b)"} bad: column "A::t": the tuple "(1,a,b)" does not have the declared fields…`, `4 … bad: column "b": "x" is not…`,
			}},
		{name: "unknown type", opts: columns("a:varchar"), want: []string{`fatal: --columns: the type "varchar" is unknown…`}},
		{name: "unclosed", opts: columns("a:tuple(b:int"), want: []string{`fatal: --columns: expected…`}},
		{name: "twice", opts: columns("a,a"), want: []string{`fatal: --columns: two fields are named "a"`}},
		{name: "no name", opts: columns("a,,b"), want: []string{`fatal: --columns: field 2 has no name…`}},
	})
}

func TestPigFolders(t *testing.T) {
	writeFiles(t, "out/_SUCCESS", "", "out/.pig_header", "id~tags\n", "out/part-r-00000", strings.Repeat("1~{(a)}\n", 100), "out/part-r-00001", "",
		"out/.pig_schema", `{"fields":[{"name":"id","type":15,"schema":null},{"name":"tags","type":120,"schema":{"fields":[`+
			`{"name":"t","type":110,"schema":{"fields":[{"name":"tag","type":55}]}}]}}],"version":0,"sortKeys":[]}`,
		"named/.pig_header", "a,b\n", "named/part-0.gz", gzipped("1,x\n"), "broken/.pig_schema", `{"fields":[{"name":"a","type":3}]}`, "broken/part-0", "")
	for _, path := range []string{"out", "out/part-r-00000"} {
		expect(t, transcript(Options{}, path)[99:], `100 {"id":1,"tags":[{"tag":"a"}]}`)
	}
	expect(t, transcript(Options{}, "named"), `1 {"a":1,"b":"x"}`)
	expect(t, transcript(Options{}, "broken"), `fatal: broken: .pig_schema cannot be used…"3" is unknown…`)
	if n := checkSplits(t, Options{}, 300, "out", "named"); n != 5 {
		t.Errorf("%d splits", n)
	}
}

// FuzzColumns checks that any list and any cells give an error or well-formed records.
func FuzzColumns(f *testing.F) {
	f.Add("a:int,b:{(x:double,m:[date])},c:{(long)}", "1\t{(1e5,[k#31.01.2024]),(,[])}\t{(1),()}")
	f.Add("a:(b,c:(boolean)),d:bigdecimal", "(x,(true))\t-.5")
	f.Fuzz(func(t *testing.T, list, text string) {
		_ = new(declaration).takeSchema([]byte(text))
		r, err := Open(t.Context(), []string{"-"}, Options{Columns: list, Format: "tsv", Stdin: strings.NewReader(text)})
		if err != nil {
			return
		}
		for rec, err := range r.Records(t.Context()) {
			if err == nil && !json.Valid(rec.Source) {
				t.Fatalf("%q", rec.Source)
			}
		}
	})
}
