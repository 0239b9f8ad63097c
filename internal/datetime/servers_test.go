//go:build servers

package datetime

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"testing"

	"github.com/shardsmith/shardsmith/internal/oracle"
)

// Texts at changes of offset, which random ones would miss.
var transitions = []string{
	"2021-03-28T02:30:00Europe/Paris", "2021-10-31T02:30:00Europe/Paris", "2018-11-04[America/Sao_Paulo]",
	"2011-12-30T12:00:00Pacific/Apia", "2100-07-01T00:00:00Europe/London",
}

// OpenSearch reads "UT-0330" as UTC and Elasticsearch as an offset.
var prefixedOffset = regexp.MustCompile(`(UTC?|GMT)[-+]`)

// TestServerReadsTheSameDates indexes texts in and near every format, and compares which of them
// are dates, and their values. With Elasticsearch, it compares the values of those that both accept.
func TestServerReadsTheSameDates(t *testing.T) {
	perFormat := 60
	if oracle.Full() {
		perFormat = 1000
	}
	oracle.Each(t, func(t *testing.T, server oracle.Server) {
		elastic := server.Product == "elasticsearch"
		properties := map[string]any{}
		var formats []*Format
		var texts [][]string
		for _, text := range everyFormat() {
			f, locale, err := compileWithLocale(text)
			if err != nil {
				t.Fatal(err)
			}
			if elastic {
				if f, err = f.ForElasticsearch(); err != nil {
					continue
				}
			}
			i := len(formats)
			formats, texts = append(formats, f), append(texts, nil)
			field := map[string]any{"type": "date", "format": f.String(), "ignore_malformed": true, "index": false}
			if locale != "" {
				field["locale"] = locale
			}
			properties[fmt.Sprint("f", i)] = field
			samples := newSampler(uint64(i))
			texts[i] = append(texts[i], transitions...)
			for len(texts[i]) < perFormat {
				texts[i] = append(texts[i], samples.sample(f))
			}
		}
		const index = "/datetime-formats"
		server.Do(t, "PUT", index, map[string]any{
			"settings": map[string]any{"number_of_replicas": 0, "max_docvalue_fields_search": len(formats)},
			"mappings": map[string]any{"properties": properties},
		}, nil)
		defer server.Do(t, "DELETE", index, nil, nil)

		// Document n holds the n-th text of every format.
		var bulk bytes.Buffer
		for n := range perFormat {
			doc := map[string]string{}
			for i := range formats {
				doc[fmt.Sprint("f", i)] = texts[i][n]
			}
			line, _ := json.Marshal(doc)
			fmt.Fprintf(&bulk, "{\"index\":{\"_id\":\"%d\"}}\n%s\n", n, line)
		}
		server.Do(t, "POST", index+"/_bulk?refresh=true", bulk.Bytes(), nil)
		var reply struct {
			Hits struct {
				Hits []struct {
					ID     int `json:"_id,string"`
					Fields map[string][]string
				}
			}
		}
		server.Do(t, "POST", index+"/_search",
			fmt.Sprintf(`{"size":%d,"_source":false,"docvalue_fields":[{"field":"f*","format":"epoch_millis"}]}`, perFormat), &reply)
		if len(reply.Hits.Hits) != perFormat {
			t.Fatalf("the server holds %d of %d documents", len(reply.Hits.Hits), perFormat)
		}

		dates := 0
		for i, f := range formats {
			for _, hit := range reply.Hits.Hits {
				text, got := texts[i][hit.ID], []string{}
				switch at, result := f.read([]byte(text)); result {
				case unsupported:
					continue
				case matched:
					got = append(got, fmt.Sprint(max(at.time().UnixMilli(), -math.MaxInt64))) // as the server prints it
					dates++
				}
				want := hit.Fields[fmt.Sprint("f", i)]
				if elastic && (len(got) != len(want) || prefixedOffset.MatchString(text)) {
					continue
				}
				if fmt.Sprint(got) != fmt.Sprint(want) {
					t.Errorf("%v: %q gives %v, on the server %v", f, text, got, want)
				}
			}
		}
		t.Logf("%d formats, %d texts, %d of them dates", len(formats), len(formats)*perFormat, dates)
	})
}
