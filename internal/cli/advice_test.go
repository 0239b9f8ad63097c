package cli

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith/server"
	"github.com/shardsmith/shardsmith/server/servertest"
)

func TestMistakesGetAdvice(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("SHARDSMITH_LISTEN", "127.0.0.1:0")
	write(t, "in.ndjson", `{"a":1}`)
	write(t, "bare.json", `{"properties":{}}`)
	open := servertest.Start(t, server.Options{Data: "used"})
	open.Must("PUT", "/in", "")
	guarded := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }))
	defer guarded.Close()
	secure := httptest.NewTLSServer(nil)
	defer secure.Close()
	closed := httptest.NewServer(nil)
	closed.Close()
	host := func(url string) string { _, host, _ := strings.Cut(url, "//"); return host }
	addresses := strings.NewReplacer("OPEN", host(open.URL()), "GUARDED", host(guarded.URL), "SECURE", host(secure.URL), "CLOSED", host(closed.URL))
	for _, c := range []struct {
		args    string
		status  int
		mention string
	}{
		{"", wrongCall, "a command is missing"},
		{"build", wrongCall, "For example: shardsmith build places.csv"},
		{"list snapshots", wrongCall, "For example: shardsmith list --repo"},
		{"build -config x in.ndjson", wrongCall, `did you mean "--config"`},
		{"build --shards x in.ndjson", wrongCall, "a whole number"},
		{"promote --to CLOSED --timeout 5", wrongCall, "such as 30s"},

		{"build in.json", failure, "the input in.json: no such file or directory\n  Check the path, which is taken from "},
		{"build --config none in.ndjson", failure, "--config: open none"},
		{"build --config . in.ndjson", failure, "Name a file"},
		{"build --temp-dir none in.ndjson", failure, "--temp-dir: "},
		{"build --repo bare.json in.ndjson", failure, "in the place of a folder"},
		{"build --config bare.json in.ndjson", failure, "bare.json must be the JSON body of a create-index request"},
		{"load --to OPEN/new --config bare.json in.ndjson", failure, "bare.json must be"},
		{"export --from OPEN/in --out none/x", failure, "--out: "},
		{"verify", failure, "Make one with shardsmith build"},
		{"job map --plan bare.json", failure, "the output of shardsmith job plan"},

		{"export --from CLOSED/in", failure, "that the server is running"},
		{"export --from https://OPEN/in", failure, "with http://"},
		{"export --from http://SECURE/in", failure, "https://"},
		{"export --from https://SECURE/in", failure, "--ca-file"},
		{"export --from GUARDED/in", failure, "--password-file"},
		{"export --from GUARDED/in --password x", wrongCall, "give --username"},
		{"export --from GUARDED/in --api-key-file none", wrongCall, "--api-key-file: open none"},
		{"export --from OPEN/none", failure, "_cat/indices"},
		{"export --from OPEN/in/_search", wrongCall, "is an API"},
		{"export --from OPEN/in/", wrongCall, "leave the slash out"},
		{"load --to OPEN/in/ in.ndjson", failure, "leave the slash out"},
		{"build --target OPEN/in/ in.ndjson", failure, "leave the slash out"},
		{"stream --kafka tcp://CLOSED --topic t --to OPEN/in", wrongCall, "no scheme"},
		{"bolt --to OPEN/in", failure, "Storm starts this command"},

		{"serve --port 1", wrongCall, "--listen HOST:PORT"},
		{"serve --listen 1", wrongCall, "a host and a port"},
		{"serve --listen http://CLOSED", wrongCall, "a host and a port"},
		{"serve --log-level loud", wrongCall, "warn, info"},
		{"serve --tls-cert bare.json --tls-key-file bare.json", wrongCall, "take PEM files"},
		{"serve --listen OPEN", failure, "another port in --listen"},
		{"serve --name a --peers a=OPEN", failure, "another port in --peers"},
		{"serve --name z --peers a=CLOSED", wrongCall, "one of [a]"},
		{"serve --data used", failure, "its own --data"},
		{"serve --data .", failure, "goes in --repo"},
	} {
		run(t, "", strings.Fields(addresses.Replace(c.args))...).mustFail(t, c.status, c.mention)
	}
}

func TestSearchNotesAFieldThatTheIndexLacks(t *testing.T) {
	t.Chdir(t.TempDir())
	run(t, `{"name":"x"}`, "build", "--target", "native", "--index", "a", "-")
	for text, noted := range map[string]bool{
		"nme:x": true, "x AND (-nme:x)": true, "name.keyword:x": false, `"a nme:x"`: false, `nme\:x`: false,
		"_exists_:name": false, `na\*:x`: false, "name:[a TO b:c]": false,
	} {
		if o := run(t, "", "search", text); o.status != success || strings.Contains(o.stderr, `Its fields are: "name"`) != noted {
			t.Errorf("%s: %+v", text, o)
		}
	}
}

func TestAnInterruptEndsTheWaitForStandardInput(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "in.ndjson", `{"a":1}`)
	write(t, "plan.json", run(t, "", "job", "plan", "in.ndjson").stdout)
	for _, args := range []string{"search -", "export --splits 2 --split -", "job map --plan plan.json", "job commit --plan plan.json"} {
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		stdin, silent := io.Pipe()
		var stderr strings.Builder
		status := Run(ctx, strings.Fields(args), stdin, io.Discard, &stderr)
		cancel()
		_ = silent.Close()
		outcome{status: status, stderr: args + ": " + stderr.String()}.mustFail(t, failure, "did not finish")
	}
}
