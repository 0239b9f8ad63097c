package cluster

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/storetest"
)

var signedHeader = regexp.MustCompile(`^AWS4-HMAC-SHA256 Credential=\w+/(\S+), SignedHeaders=(\S+), Signature=(\w+)$`)

// verifySignature checks a request as AWS describes it, without the SDK, and returns the scope that it is for.
func verifySignature(r *http.Request, secret string) (scope string, valid bool) {
	match := signedHeader.FindStringSubmatch(r.Header.Get("Authorization"))
	body, err := io.ReadAll(r.Body)
	if match == nil || err != nil {
		return "", false
	}
	escape := func(s string) string { return strings.ReplaceAll(url.QueryEscape(s), "+", "%20") }
	var query []string
	for _, key := range slices.Sorted(maps.Keys(r.URL.Query())) {
		query = append(query, escape(key)+"="+escape(r.URL.Query().Get(key)))
	}
	r.Header.Set("Host", r.Host)
	lines := []string{r.Method, strings.ReplaceAll(escape(r.URL.EscapedPath()), "%2F", "/"), strings.Join(query, "&")}
	for name := range strings.SplitSeq(match[2], ";") {
		lines = append(lines, name+":"+r.Header.Get(name))
	}
	canonical := strings.Join(append(lines, "", match[2], fmt.Sprintf("%x", sha256.Sum256(body))), "\n")
	text := fmt.Sprintf("AWS4-HMAC-SHA256\n%s\n%s\n%x", r.Header.Get("X-Amz-Date"), match[1], sha256.Sum256([]byte(canonical)))
	key := []byte("AWS4" + secret)
	for _, part := range append(strings.Split(match[1], "/"), text) {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(part))
		key = mac.Sum(nil)
	}
	return match[1], fmt.Sprintf("%x", key) == match[3]
}

func TestTheVerifierAcceptsTheExampleThatAWSPublishes(t *testing.T) {
	r := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "http://example.amazonaws.com/", nil) // which is never sent
	r.Header.Set("X-Amz-Date", "20150830T123600Z")
	r.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=AKIDEXAMPLE/20150830/us-east-1/service/aws4_request, "+
		"SignedHeaders=host;x-amz-date, Signature=5fa00fa31553b73ebf1942676e86291e8372ff2a2260956d9b8aae1d763fbf31")
	if _, valid := verifySignature(r, "wJalrXUtnFEMI/K7MDENG+bPxRfiCYEXAMPLEKEY"); !valid {
		t.Error("it is refused")
	}
}

func TestRequestsAreSigned(t *testing.T) {
	const token = "temporary/token"
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scope, valid := verifySignature(r, storetest.SecretKey)
		if !valid || r.Header.Get(tokenHeader) != token || r.Header.Get("X-Amz-Content-Sha256") == "" {
			http.Error(w, "the canonical request has "+r.Header.Get(tokenHeader), http.StatusForbidden)
			return
		}
		_, _ = fmt.Fprintf(w, "%q", scope)
	}))
	defer server.Close()
	storetest.UseEndpoint(t, server.URL)
	t.Setenv("AWS_SESSION_TOKEN", token)
	for want, opts := range map[string]Options{"/us-east-1/es/": {SigV4: "es"}, "/eu-west-3/aoss/": {SigV4: "aoss", Region: "eu-west-3"}} {
		opts.URL = server.URL + "/proxy/"
		client, err := New(opts)
		expect.Success(t, err)
		for path, body := range map[string]any{
			"/": nil, Path("städte,a*", "_doc", "a/b c+d:e") + "?routing=a%20b%2B&refresh&_source=x,y": map[string]int{"a": 1},
		} {
			var scope string
			if err := client.Do(t.Context(), http.MethodPost, path, body, &scope); err != nil || !strings.Contains(scope, want) {
				t.Errorf("%s is signed for %q, %v; want %s", path, scope, err, want)
			}
		}
	}
	t.Setenv("AWS_SECRET_ACCESS_KEY", "mistyped")
	client, err := New(Options{URL: server.URL, SigV4: "es"})
	expect.Success(t, err)
	expect.Error(t, client.Get(t.Context(), "/", nil), "the canonical request has ***")

	for host, want := range map[string]string{"search-a-b.us-gov-west-1.es.amazonaws.com": "us-gov-west-1", "x.eu-north-1.aoss.amazonaws.com": "eu-north-1"} {
		if s, err := (Options{SigV4: "es"}).signer(host, false); err != nil || s.region != want {
			t.Errorf("%s: %+v, %v", host, s, err)
		}
	}
	for mention, opts := range map[string]Options{"es or aoss": {SigV4: "s3"}, "only one": {SigV4: "es", APIKey: "k"}, "name the service": {Region: "r"}} {
		opts.URL = server.URL
		_, err := New(opts)
		expect.Error(t, err, mention)
	}
}
