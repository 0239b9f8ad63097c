package input

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/snapshot"
)

// repeatRow writes a layout, which takes a row's number and two more, to about 8 MB.
func repeatRow(layout string) string {
	var text strings.Builder
	for i := 0; text.Len() < 8<<20; i++ {
		fmt.Fprintf(&text, layout, 1000000+i, i*7919%100000, 10+i%19)
	}
	return text.String()
}

const (
	benchObject = `{"id":%d,"name":"Sant Julià de Lòria","country":"AD","admin":{"code":"06","name":"Canillo"},"population":%d,"at":"42.463%d,1.49129"}`
	benchHeader = "_id,name,country,code,admin,feature,population,at\n"
	benchRow    = "%d,Sant Julià de Lòria,AD,06,Canillo,PPLA,%d,\"42.463%d,1.49129\"\n"
)

func BenchmarkRecords(b *testing.B) {
	ndjson := repeatRow(benchObject + "\n")
	for _, c := range [][2]string{
		{"ndjson", ndjson},
		{"gzip", gzipped(ndjson)},
		{"zstd", zstded(ndjson)},
		{"array", "[" + repeatRow(benchObject+",\n") + "{}]"},
		{"bulk", repeatRow(`{"index":{"_index":"places","_id":"%[1]d"}}` + "\n" + strings.Replace(benchObject, "%d", "%[1]d", 1) + "\n")},
		{"csv", benchHeader + repeatRow(benchRow)},
		{"csv-converted", "id;customer;price;ordered;paid\n" + repeatRow("%d;Zoë Müller und Söhne;%d,50;%d.01.2024 10:15;TRUE\n")},
	} {
		b.Run(c[0], func(b *testing.B) {
			writeFiles(b, "input", c[1])
			b.SetBytes(int64(max(len(c[1]), 8<<20)))
			b.ReportAllocs()
			for b.Loop() {
				r, err := Open(b.Context(), []string{"input"}, Options{})
				if err != nil {
					b.Fatal(err)
				}
				for rec, err := range r.Records(b.Context()) {
					if err != nil || rec.Err != nil {
						b.Fatal(err, rec.Err)
					}
				}
			}
		})
	}
}

func BenchmarkRows(b *testing.B) {
	text := []byte(repeatRow(benchRow))
	b.Run("ours", func(b *testing.B) {
		b.SetBytes(int64(len(text)))
		for b.Loop() {
			rows := newRowSplitter(sample(text), dialect{delimiter: ','})
			for rec := new(snapshot.Record); rows.next(rec) == nil; {
			}
		}
	})
	b.Run("encoding-csv", func(b *testing.B) {
		b.SetBytes(int64(len(text)))
		for b.Loop() {
			rows := csv.NewReader(bytes.NewReader(text))
			rows.ReuseRecord = true
			for err := error(nil); err == nil; {
				_, err = rows.Read()
			}
		}
	})
}
