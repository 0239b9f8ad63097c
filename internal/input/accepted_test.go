package input

import (
	"testing"

	"github.com/shardsmith/shardsmith/index/mapping"
)

func TestDatesThatAFormatTakesAsTheyAre(t *testing.T) {
	of := func(format, order, columns string) Options {
		config, err := mapping.ParseConfig([]byte(`{"mappings":{"properties":{"v":{"type":"date","format":"`+format+`"}}}}`), mapping.Options{})
		if err != nil {
			t.Fatal(err)
		}
		return Options{Format: "csv", Fields: config.Mapping, DateOrder: order, Columns: columns}
	}
	const american, european, clash = "MM/dd/yyyy||strict_date_optional_time", "d.M.yyyy||strict_date_optional_time", `…has the month first by the field's format, but the day first…`
	runCases(t, []textCase{
		{name: "another cell disagrees", text: "v\n01/02/2024\n13/02/2024\n", opts: of(american, "", ""), want: []string{`fatal: stdin:2: ` + clash + `"13/02/2024" at stdin:3…`}},
		{name: "a stray", text: "v\n01/02/2024\n01/25/2024\n31/01/2024\n", opts: of("MM/dd/yyyy", "", ""),
			want: []string{`2 {"v":"01/02/2024"}`, `3 {"v":"01/25/2024"}`, `4 {"v":"31/01/2024"}`}},
		{name: "the other way", text: "v\n1.2.2024\n2.13.2024\n", opts: of(european, "", ""), want: []string{`fatal: stdin:2: …has the day first…`}},
		{name: "the flag disagrees", text: "v\n01/02/2024\n", opts: of(american, "dmy", ""), want: []string{`fatal: stdin:2: ` + clash}},
		{name: "a declared column", text: "01/02/2024\n", opts: of(american, "dmy", "v:date"), want: []string{`1 … bad: ` + clash}},
		{name: "all agree", text: "v\n01/02/2024\n2/3/2024\n", opts: of(american, "mdy", ""), want: []string{`2 {"v":"01/02/2024"}`, `3 {"v":"2024-02-03"}`}},
		{name: "others tell nothing", text: "v\n01/02/2024\n3 Feb 2024\n", opts: of(american, "", ""), want: []string{`2 {"v":"01/02/2024"}`, `3 {"v":"2024-02-03"}`}},
		{name: "seconds as milliseconds", text: "v\n1706691900\n", opts: of("strict_date_optional_time||epoch_millis", "", ""),
			want: []string{`note: stdin:2: …epoch_second`, `2 {"v":"1706691900"}`}},
		{name: "seconds", text: "v\n1706691900\n", opts: of("epoch_second", "", ""), want: []string{`2 {"v":"1706691900"}`}},
	})
}
