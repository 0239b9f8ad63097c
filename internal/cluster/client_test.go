package cluster

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

const secret = "s3cr3t"

func connect(t *testing.T, opts Options) *Client {
	t.Helper()
	c, err := New(opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) || strings.Contains(err.Error(), secret) {
		t.Errorf("got the error %v, want one with %q and no secret", err, part)
	}
}

func TestURLs(t *testing.T) {
	for text, want := range map[string][2]string{
		"localhost:9200":                   {"http://localhost:9200", ""},
		"https://u:" + secret + "@h/":      {"https://h", ""},
		"http://[::1]:9200/gr%C3%B6%40e":   {"http://[::1]:9200", "grö@e"},
		"http://h/search/":                 {"http://h/search", ""},
		"http://u:a%2Fb@h/search/my-index": {"http://h/search", "my-index"},
	} {
		if c := connect(t, Options{URL: text}); c.String() != want[0] || c.index != want[1] {
			t.Errorf("%s is %s and %q, want %q", text, c, c.index, want)
		}
	}
	for _, text := range []string{
		"", "ftp://h", "u:SECRET@h", "http://u:SECRET/x@h", "http://u:1/SECRET@h", "http://u:SECRET%@h",
		"http://u:1#SECRET@h", "http://h?key=SECRET", "http://u:SECRET",
	} {
		_, err := New(Options{URL: strings.ReplaceAll(text, "SECRET", secret)})
		wantError(t, err, "URL must look like")
	}
}

func TestCredentialsAreSentAndNeverShown(t *testing.T) {
	var got atomic.Value
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		got.Store(r.Header.Get("Authorization"))
		http.Error(w, "no "+secret+" in "+r.Header.Get("Authorization"), http.StatusUnauthorized)
	})
	for opts, want := range map[Options]string{
		{URL: url, Username: "u", Password: secret}:                    "Basic dTpzM2NyM3Q=",
		{URL: strings.Replace(url, "//", "//u:"+secret+"@", 1)}:        "Basic dTpzM2NyM3Q=",
		{URL: strings.Replace(url, "//", "//u@", 1), Password: secret}: "Basic dTpzM2NyM3Q=",
		{URL: url, APIKey: "u:" + secret}:                              "ApiKey dTpzM2NyM3Q=",
		{URL: url, APIKey: secret + "\n"}:                              "ApiKey " + secret,
	} {
		_, err := connect(t, opts).Info(t.Context())
		if wantError(t, err, "401"); got.Load() != want || strings.Contains(err.Error(), want) {
			t.Errorf("sent %q, want %q; the error is %v", got.Load(), want, err)
		}
	}
	_, err := New(Options{URL: url, Username: "u", APIKey: secret})
	wantError(t, err, "not both")
	_, err = New(Options{URL: url, Password: secret})
	wantError(t, err, "needs a user")
	_, err = New(Options{URL: url, APIKey: secret + "\nX: y"})
	wantError(t, err, "one line")
}

func TestCAFile(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	wantError(t, connect(t, Options{URL: server.URL}).Get(t.Context(), "/", nil), "give its CA file")

	opts := Options{URL: server.URL, CAFile: filepath.Join(t.TempDir(), "ca.pem")}
	_, err := New(opts)
	wantError(t, err, "ca.pem")
	err = os.WriteFile(opts.CAFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600)
	if err == nil {
		err = connect(t, opts).Get(t.Context(), "/", nil)
	}
	if err != nil {
		t.Error(err)
	}
}

func TestFaults(t *testing.T) {
	var calls atomic.Int32
	faulty := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.EscapedPath() {
		case "/busy":
			if calls.Add(1)%2 == 1 {
				w.WriteHeader(http.StatusServiceUnavailable)
			}
		case "/moved":
			http.Redirect(w, r, "/busy", http.StatusFound)
		case "/silent":
			<-r.Context().Done()
		case "/a%2Fb%3F%2B%25":
			http.Error(w, `{"error":{"type":"a","reason":"b","caused_by":{"type":"c","reason":"d"}}}`, http.StatusNotFound)
		default:
			_, _ = fmt.Fprint(w, "<html>")
		}
	})
	ctx, c := t.Context(), connect(t, Options{URL: faulty})
	if err := c.Get(ctx, "/busy", nil); err != nil {
		t.Errorf("a GET is not retried: %v", err)
	}
	wantError(t, c.Do(ctx, http.MethodPost, "/busy", nil, nil), "503")
	wantError(t, c.Get(ctx, "/moved", nil), "302")
	wantError(t, connect(t, Options{URL: faulty, Timeout: 20 * time.Millisecond}).Get(ctx, "/silent", nil), "Timeout")
	wantError(t, c.Get(ctx, Path("a/b?+%"), nil), "404 Not Found: a: b; caused by c: d")
	_, err := c.Info(ctx)
	wantError(t, err, "not what OpenSearch")
}

func FuzzURL(f *testing.F) {
	f.Add("http://u:p@h:1/a/b")
	f.Fuzz(func(t *testing.T, text string) {
		if c, err := New(Options{URL: text}); err == nil && strings.Contains(c.String(), "@") {
			t.Errorf("%q is shown as %q", text, c)
		}
	})
}
