package rest

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/meta"
)

func echo(name string) func(*Request) (any, error) {
	return func(r *Request) (any, error) {
		return map[string]string{"api": name, "index": r.Text("index"), "id": r.Text("id"), "body": string(r.Body)}, nil
	}
}

var testRoutes = []Route{
	{Name: "info", Paths: []string{"GET,HEAD /"}, Handle: echo("info")},
	{Name: "get", Paths: []string{"GET,HEAD /{index}/_doc/{id}"}, Params: "routing refresh", Handle: echo("get")},
	{Name: "put", Paths: []string{"PUT /{index}/_doc/{id}"}, Body: RequiredBody, Changes: true, Queue: Writes, Handle: echo("put")},
	{Name: "search", Paths: []string{"GET,POST /_search", "GET,POST /{index}/_search"}, Body: OptionalBody, Queue: Searches, Handle: echo("search")},
	{Name: "drop", Paths: []string{"DELETE /{index}"}, Changes: true, Handle: echo("drop")},
	{Name: "refresh", Paths: []string{"GET,POST /_refresh"}, Changes: true, Handle: echo("refresh")},
	{Name: "values", Paths: []string{"GET /_values"}, Params: "b n d o" + SelectionParams, Handle: func(r *Request) (any, error) {
		r.Warn(`a "warning"`)
		return Reply{Status: 201, Body: Text(fmt.Sprint(r.Bool("b", false), r.Int("n", 7), r.Duration("d", time.Second), " ", r.OneOf("o", "x", "y"), " ",
			r.Selection(meta.Selection{Open: true})))}, nil
	}},
	{Name: "panic", Paths: []string{"GET /_panic"}, Queue: Searches, Handle: func(*Request) (any, error) { panic("oh") }},
	{Name: "missing", Paths: []string{"GET /_missing"}, Handle: func(*Request) (any, error) { return nil, failure.IndexNotFound("x") }},
}

func newHandler(t testing.TB, change func(*Config), more ...Route) *Handler {
	config := Config{
		BodyBytes: 1 << 20, InFlightBytes: 4 << 20, ClientTimeout: time.Minute, Log: slog.New(slog.DiscardHandler),
		Sizes: [...]QueueSize{{4, 4}, {1, 2}, {4, 4}},
	}
	if change != nil {
		change(&config)
	}
	h, err := NewHandler(config, append(more, testRoutes...))
	expect.Success(t, err)
	return h
}

// call sends a request such as "GET /", with headers such as "Accept: */*". A body is JSON unless they say otherwise.
func call(h http.Handler, line, body string, headers ...string) *httptest.ResponseRecorder {
	method, target, _ := strings.Cut(line, " ")
	r := httptest.NewRequest(method, target, strings.NewReader(body))
	if r.Host = "localhost:9200"; body != "" {
		r.Header.Set("Content-Type", "application/json")
	}
	for _, header := range headers {
		switch name, value, _ := strings.Cut(header, ": "); name {
		case "Host":
			r.Host = value
		case "Transfer-Encoding":
			r.ContentLength = -1
		default:
			r.Header.Set(name, value)
		}
	}
	w := httptest.NewRecorder()
	h.ServeHTTP(w, r)
	return w
}

// check demands a status, and parts of the headers or the body.
func check(t *testing.T, w *httptest.ResponseRecorder, status int, parts ...string) {
	t.Helper()
	var text strings.Builder
	_ = w.Header().Write(&text)
	text.Write(w.Body.Bytes())
	for _, part := range append(parts, "X-Elastic-Product: Elasticsearch") {
		if w.Code != status || !strings.Contains(text.String(), part) {
			t.Errorf("want %d and %q, got %d\n%.1000s", status, part, w.Code, &text)
			return
		}
	}
}

func deflate(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return out.String()
}

func TestRouting(t *testing.T) {
	h := newHandler(t, nil)
	check(t, call(h, "GET /a%2Cb/_doc/x%2Fy+z%25%20", ""), 200, `"id":"x/y+z% "`, `"index":"a,b"`)
	check(t, call(h, "GET /a/_doc/..", ""), 200, `"id":".."`)
	check(t, call(h, "GET /a/_doc/1?index=other", ""), 200, `"index":"a"`)
	check(t, call(h, "GET /_search/", ""), 200, `"api":"search"`)
	check(t, call(h, "GET /_search/_search", ""), 200, `"index":"_search"`)
	check(t, call(h, "DELETE /_search", ""), 200, `"api":"drop"`)
	check(t, call(h, "GET http://localhost/a/_doc/x%2Fy", ""), 200, `"id":"x/y"`)
	check(t, call(h, "POST /a/_doc/1", ""), 405, "Allow: GET,PUT,HEAD",
		`{"error":"Incorrect HTTP method for uri [/a/_doc/1] and method [POST], allowed: [GET, PUT, HEAD]","status":405}`)
	check(t, call(h, "OPTIONS /a/_doc/1", ""), 200, "Allow: GET,PUT,HEAD")
	check(t, call(h, "GET /a/b?c", ""), 400, `"error":"no handler found for uri [/a/b?c] and method [GET]"`)
	check(t, call(h, "GET //_search", ""), 400, "no handler")
	check(t, call(h, "GET /a/_doc/%ff", ""), 400, "UTF-8")

	_, err := NewHandler(Config{}, []Route{{Name: "a", Paths: []string{"GET /{x}"}}, {Name: "b", Paths: []string{"PUT,GET /{y}"}}})
	expect.Error(t, err, "a and b both have GET")
}

func TestEveryIDSurvives(t *testing.T) {
	h := newHandler(t, nil)
	rapid.Check(t, func(t *rapid.T) {
		id := rapid.StringN(1, 20, -1).Draw(t, "id")
		var got map[string]string
		if err := json.Unmarshal(call(h, "GET /a/_doc/"+url.PathEscape(id), "").Body.Bytes(), &got); err != nil || got["id"] != id {
			t.Fatalf("got %v, %v", got, err)
		}
	})
}

func FuzzRouter(f *testing.F) {
	for _, seed := range []string{"/", "/a/_doc/b%2F?routing=1&pretty", "//", "/_values?n=1&d=1s&expand_wildcards=all", "/_search?source={}&filter_path=-**.a", "*"} {
		f.Add("GET", seed)
	}
	h := newHandler(f, nil)
	f.Fuzz(func(t *testing.T, method, target string) {
		u, err := url.ParseRequestURI(target)
		if err != nil || strings.Contains(target, "_panic") {
			return
		}
		w := httptest.NewRecorder()
		h.ServeHTTP(w, &http.Request{Method: method, RequestURI: target, URL: u, Body: http.NoBody})
		if w.Code >= 500 || w.Code >= 400 && !json.Valid(w.Body.Bytes()) {
			t.Fatalf("%d %s", w.Code, w.Body)
		}
	})
}

func TestParameters(t *testing.T) {
	h := newHandler(t, nil)
	check(t, call(h, "GET /_values", ""), 201, "false 7 1s x {true false false false", "text/plain", `Warning: 299 shardsmith "a \"warning\""`)
	check(t, call(h, "GET /_values?b&n=1&n=-9007199254740993&d=2m&o=y&expand_wildcards=closed,hidden&ignore_unavailable=true", ""), 201,
		"true -9007199254740993 2m0s y {false true true true")
	check(t, call(h, "GET /_values?d=-1", ""), 201, "-1ms")
	for _, wrong := range []string{"b=1", "n=x", "d=5", "d=-2s", "o=z", "expand_wildcards=some", "timeout=soon", "pretty=yes", "human=1", "b=%zz"} {
		check(t, call(h, "GET /_values?"+wrong, ""), 400, "illegal_argument_exception")
	}
	check(t, call(h, "GET /?timeout=1s&master_timeout=1m&cluster_manager_timeout=-1&human&error_trace=true&format=json", ""), 200)
	check(t, call(h, "GET /a/_doc/1?rooting=1", ""), 400, "request [/a/_doc/1] contains unrecognized parameter: [rooting] -> did you mean [routing]?")
	check(t, call(h, "GET /?zz&yy&zz", ""), 400, `unrecognized parameters: [yy], [zz]"`)
}

func TestMediaTypes(t *testing.T) {
	h := newHandler(t, nil)
	for _, good := range []string{
		"application/x-ndjson", "Application/JSON; charset=utf-8", "application/vnd.opensearch+json",
		"application/vnd.elasticsearch+json;compatible-with=7", "application/vnd.elasticsearch+x-ndjson; compatible-with=9",
	} {
		check(t, call(h, "POST /_search", "{}", "Content-Type: "+good), 200, `"body":"{}"`, "Content-Type: application/json")
	}
	for _, bad := range []string{"text/plain", "application/x-www-form-urlencoded", "multipart/form-data", "text/plain; application/json", "application/json; charset=latin1"} {
		check(t, call(h, "POST /_search", "{}", "Content-Type: "+bad), 406, "["+bad+"] is not supported")
	}
	check(t, call(h, "POST /_search", "{}", "Content-Type: "), 406, "Content-Type header is missing")
	check(t, call(h, "POST /_search", "", "Content-Type: text/plain"), 200)
	for _, format := range []string{"yaml", "cbor", "smile"} {
		check(t, call(h, "POST /_search", "{}", "Content-Type: application/"+format), 406, "["+format+"] is not supported")
		check(t, call(h, "GET /", "", "Accept: application/vnd.elasticsearch+"+format), 406, "["+format+"] is not supported")
		check(t, call(h, "GET /?format="+format, ""), 400, "["+format+"] is not supported")
	}
	for _, accept := range []string{"text/html, */*;q=0.8", "application/yaml, application/json", "text/plain"} {
		check(t, call(h, "GET /", "", "Accept: "+accept), 200, "Content-Type: application/json")
	}
	check(t, call(h, "GET /_missing", "", "Accept: application/vnd.elasticsearch+json; compatible-with=9"), 404,
		"Content-Type: application/vnd.elasticsearch+json;compatible-with=9")
	check(t, call(h, "GET /", "", "Accept: application/vnd.elasticsearch+json; compatible-with=6"), 400, "7, 8 or 9")
}

func TestBodies(t *testing.T) {
	h := newHandler(t, nil)
	check(t, call(h, "PUT /a/_doc/1", " \n"), 400, "request body is required")
	check(t, call(h, "DELETE /a", `{"query":1}`), 400, "request [DELETE /a] does not support having a body")
	check(t, call(h, "DELETE /a", `{}`), 200, `"body":""`)
	const source = "?source=%7B+%7D&source_content_type=application/json"
	check(t, call(h, "GET /_search"+source, ""), 200, `"body":"{ }"`)
	check(t, call(h, "GET /_search"+source, "{}"), 400, "either a body")
	check(t, call(h, "GET /_search?source=%7B%7D", ""), 400, "source_content_type")
	check(t, call(h, "PUT /a/_doc/1"+source, ""), 400, "unrecognized")

	const gzipped, chunked = "Content-Encoding: gzip", "Transfer-Encoding: chunked"
	for _, size := range []int{1, 512, smallBytes, smallBytes + 1, 1 << 20, 1<<20 + 1} {
		body := strings.Repeat("x", size)
		status, part := 200, `"body":"`+body+`"`
		if size > 1<<20 {
			status, part = 413, "more than 1048576 bytes"
		}
		check(t, call(h, "PUT /a/_doc/1", body), status, part)
		check(t, call(h, "PUT /a/_doc/1", body, chunked), status, part)
		check(t, call(h, "PUT /a/_doc/1", deflate(body), gzipped), status, part)
	}
	check(t, call(h, "PUT /a/_doc/1", strings.Repeat(deflate(""), 60_000), gzipped, chunked), 413)
	check(t, call(h, "PUT /a/_doc/1", deflate("{}")[:20], gzipped), 400, "cannot be read")
	check(t, call(h, "PUT /a/_doc/1", "{}", "Content-Encoding: br"), 415, "[br]")
	if h.InFlight() != 0 {
		t.Errorf("%d bytes are still in flight", h.InFlight())
	}
}

func TestResponses(t *testing.T) {
	h := newHandler(t, nil)
	check(t, call(h, "GET /?pretty&filter_path=a*", ""), 200, "{\n  \"api\" : \"info\"\n}\n")
	check(t, call(h, "GET /_missing?pretty&filter_path=a", ""), 404, `"type" : "index_not_found_exception"`)

	body := strings.Repeat("<x>", 100_000)
	w := call(h, "POST /_search?filter_path=body", body, "Accept-Encoding: br, gzip;q=0.5")
	check(t, w, 200, "Content-Encoding: gzip")
	inflater, err := gzip.NewReader(w.Body)
	expect.Success(t, err)
	if got, err := io.ReadAll(inflater); err != nil || string(got) != `{"body":"`+body+`"}` {
		t.Errorf("got %.100s, %v", got, err)
	}
	check(t, call(h, "POST /_search", body, "Accept-Encoding: gzip;q=0"), 200, body)

	s := httptest.NewServer(h)
	defer s.Close()
	head, err := s.Client().Head(s.URL)
	expect.Success(t, errors.Join(err, head.Body.Close()))
	if head.StatusCode != 200 || head.ContentLength != int64(call(h, "GET /", "").Body.Len()) || head.Header.Get("X-Elastic-Product") == "" {
		t.Errorf("got %+v", head)
	}
}

func TestAPanicIsA500AndLogsHoldNothingOfTheRequest(t *testing.T) {
	var log bytes.Buffer
	h := newHandler(t, func(c *Config) {
		c.Log = slog.New(slog.NewJSONHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	})
	check(t, call(h, "GET /_panic", ""), 500, "panicked: oh")
	check(t, call(h, "POST /hush/_search?filter_path=hush", `"hush"`, "Authorization: hush"), 200) // the only turn is free again
	if text := log.String(); !strings.Contains(text, "rest_test.go") || !strings.Contains(text, `"api":"search","status":200`) || strings.Contains(text, "hush") {
		t.Errorf("got %s", text)
	}
}

// sink is a response writer that costs nothing.
type sink http.Header

func (s sink) Header() http.Header            { return http.Header(s) }
func (sink) Write(p []byte) (int, error)      { return len(p), nil }
func (sink) WriteHeader(int)                  {}
func (sink) SetWriteDeadline(time.Time) error { return nil }

func BenchmarkSmallWrite(b *testing.B) {
	var reply any = json.RawMessage(`{"result":"created"}`)
	h := newHandler(b, nil, Route{
		Paths: []string{"PUT /{index}/_create/{id}"}, Params: "refresh", Body: RequiredBody, Changes: true, Queue: Writes,
		Handle: func(*Request) (any, error) { return reply, nil },
	})
	body, w := strings.NewReader(`{"title": "a small document"}`), sink{}
	r := httptest.NewRequest("PUT", "/books/_create/1?refresh=true", body)
	r.Host, r.Header["Content-Type"] = "127.0.0.1:9200", []string{"application/json"}
	b.ReportAllocs()
	for b.Loop() {
		_, _ = body.Seek(0, io.SeekStart)
		h.ServeHTTP(w, r)
	}
}
