package export

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/shardsmith/shardsmith/internal/cluster"
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/server/servertest"
)

// TestAFaultyPageIsAnError has a proxy spoil the second page of a real scroll.
func TestAFaultyPageIsAnError(t *testing.T) {
	node := servertest.New(t)
	node.Must("POST", "/x/_bulk?refresh", strings.Repeat("{\"index\":{}}\n{}\n", 10))
	var spoil func(page string) (int, string)
	var pages atomic.Int64
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		reply := node.Do(r.Method, r.URL.String(), string(body))
		if r.Method == http.MethodPost && strings.Contains(r.URL.Path, "_search") && pages.Add(1) == 2 {
			reply.Status, reply.Body = spoil(reply.Body)
		}
		w.WriteHeader(reply.Status)
		_, _ = io.WriteString(w, reply.Body)
	}))
	defer proxy.Close()
	client, err := cluster.New(cluster.Options{URL: proxy.URL})
	expect.Success(t, err)
	live, err := Open(t.Context(), client, "x")
	expect.Success(t, err)

	replace := func(pattern, with string) func(string) (int, string) {
		return func(page string) (int, string) { return 200, regexp.MustCompile(pattern).ReplaceAllString(page, with) }
	}
	errFull := errors.New("the disk is full")
	for want, how := range map[string]func(string) (int, string){
		"timed out":             replace(`"timed_out":false`, `"timed_out":true`),
		"shards have answered":  replace(`"failed":0`, `"failed":1`),
		"only 0 of 1":           replace(`"successful":1`, `"successful":0`),
		"_source is missing":    replace(`"_source"`, `"other"`),
		"not strict JSON":       replace(`}$`, ""),
		"counted 10 documents,": func(string) (int, string) { return 503, "" }, // the page is lost
		"--scroll-timeout":      func(string) (int, string) { return 404, "" },
		errFull.Error():         replace("^$", ""),
	} {
		written := 0
		spoil = how
		pages.Store(0)
		expect.Error(t, live.Documents(t.Context(), Options{PageSize: 3}, func(_ []byte, documents int) error {
			if written += documents; written == 10 {
				return errFull
			}
			return nil
		}), want)
		if open := node.Must("GET", "/x/_stats", "").Get("_all.total.search.open_contexts"); open != "0" {
			t.Errorf("%s: %s scrolls are left", want, open)
		}
	}
}

func FuzzPage(f *testing.F) {
	const page = `{"_shards":{"total":1,"successful":1,"failed":0},"hits":{"total":{"value":1,"relation":"eq"},"hits":[%s]}}`
	f.Add(fmt.Appendf(nil, page, "{\"_index\":\"x\",\"_id\":\"\\n\",\"_version\":1,\"_source\":{\n}}"))
	f.Add(fmt.Appendf(nil, page, `{"_id":"a","_version":1,"_source":"{"}`))
	f.Fuzz(func(t *testing.T, reply []byte) {
		p := new(pageReader)
		lines, told := 0, 0
		err := p.read(reply, func(text []byte, documents int) error {
			for line := range bytes.Lines(text) {
				if lines++; !json.Valid(line) {
					t.Errorf("wrote %q", line)
				}
			}
			told += documents
			return nil
		})
		if err == nil && (lines != p.documents || told != lines) {
			t.Errorf("%d lines, told as %d, for %d documents", lines, told, p.documents)
		}
	})
}
