package repository

import (
	"fmt"
	"testing"

	"github.com/shardsmith/shardsmith/internal/expect"
)

func TestAVersionPicksTheNewestFormatThatItReads(t *testing.T) {
	for target, want := range map[Target]string{
		"opensearch":                   "9.12.0 since 2.18, created 136397827",
		"opensearch-2":                 "9.12.0 since 2.18, created 136397827",
		"opensearch-2.19.1":            "9.12.0 since 2.18, created 136397827",
		"opensearch-3":                 "10.1.0 since 3.0, created 137217827",
		"opensearch-3.0.0-beta1":       "10.1.0 since 3.0, created 137217827",
		"opensearch-3.1":               "10.2.0 since 3.1, created 137227827",
		"opensearch-3.2.0":             "10.2.0 since 3.1, created 137227827",
		"opensearch-3.4":               "10.3.0 since 3.3, created 137247827",
		"opensearch-3.10":              "10.3.0 since 3.5, created 137267827",
		"elasticsearch":                "9.12.0 since 8.16, created 8505000",
		"elasticsearch-8.19.4":         "9.12.0 since 8.16, created 8505000",
		"elasticsearch-9":              "10.1.0 since 9.0, created 9009000",
		"elasticsearch-9.1.4":          "10.2.0 since 9.1, created 9033000",
		"elasticsearch-9.3.0-SNAPSHOT": "10.3.0 since 9.2, created 9039000",
	} {
		r, err := target.release()
		expect.Success(t, err)
		major, minor := target.Oldest()
		if got := fmt.Sprintf("%v since %d.%d, created %d", target.Layout().Format, major, minor, r.created); got != want {
			t.Errorf("%s: got %s, want %s", target, got, want)
		}
	}
	for target, want := range map[Target]string{
		"opensearch-2.17.1": "opensearch 2.17.1 is too old", "opensearch-1": "needs opensearch 2.18", "elasticsearch-8.15": "needs elasticsearch 8.16",
		"": "unknown target", "native-1": "unknown target", "opensearch-": "unknown target", "opensearch-3.x": "unknown target",
	} {
		expect.Error(t, target.Check(), want)
	}
}
