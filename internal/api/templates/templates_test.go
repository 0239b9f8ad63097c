package templates_test

import (
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/server"
	"github.com/shardsmith/shardsmith/server/servertest"
)

// want checks a response for values such as "a.b=1".
func want(t *testing.T, response servertest.Response, values ...string) {
	t.Helper()
	for _, value := range values {
		if path, text, _ := strings.Cut(value, "="); response.Get(path) != text {
			t.Errorf("%s is %q, not %q, in %s", path, response.Get(path), text, response.Body)
		}
	}
}

func refuses(t *testing.T, n *servertest.Node, method, path, body, reason string) {
	t.Helper()
	if r := n.Do(method, path, body); r.Status/100 != 4 || !strings.Contains(r.Get("error.reason"), reason) {
		t.Errorf("%s %s %s: %d %s, want %s", method, path, body, r.Status, r.Body, reason)
	}
}

func TestLegacyTemplatesApplyInOrder(t *testing.T) {
	n := servertest.New(t)
	n.Must("PUT", "/_template/all", `{"index_patterns":"*","settings":{"priority":1,"gc_deletes":"5s"},"mappings":{"properties":{"o.a":{"type":"ip"}}}}`)
	n.Must("PUT", "/_template/logs?order=1", `{"index_patterns":"logs-*","settings":{"priority":2},"aliases":{"{index}-all":{}},"mappings":{"properties":{"o.b":{"type":"ip"}}}}`)
	n.Must("PUT", "/_template/secret", `{"index_patterns":"secret*","settings":{"hidden":true}}`)
	n.Must("PUT", "/logs-1/_doc/1", `{}`)
	want(t, n.Must("GET", "/logs-1", ""), "logs-1.settings.index.priority=2", "logs-1.settings.index.gc_deletes=5s", "logs-1.aliases.logs-1-all={}",
		"logs-1.mappings.properties.o.properties.a.type=ip", "logs-1.mappings.properties.o.properties.b.type=ip")
	for name, body := range map[string]string{"reset": `{"settings":{"priority":null}}`, "hidden": `{"settings":{"hidden":true}}`, "secret": ``} {
		n.Must("PUT", "/"+name, body)
		want(t, n.Must("GET", "/"+name, ""), name+".settings.index.priority=")
	}
	if r := n.Must("PUT", "/_index_template/new", `{"index_patterns":"logs-2"}`); !strings.Contains(r.Header.Get("Warning"), "all => [*]") {
		t.Errorf("the warning is %q", r.Header.Get("Warning"))
	}
	n.Must("PUT", "/logs-2", "")
	want(t, n.Must("GET", "/logs-2", ""), "logs-2.settings.index.priority=", "logs-2.aliases={}")
}

func TestTemplatesOutlastARestart(t *testing.T) {
	opts := server.Options{Data: t.TempDir()}
	t.Run("before", func(t *testing.T) {
		n := servertest.Start(t, opts)
		n.Must("PUT", "/_component_template/part", `{"template":{"settings":{"query.default_field":["a","b"]}},"_meta":{"n":9007199254740993}}`)
		n.Must("PUT", "/_index_template/whole", `{"index_patterns":"a*","composed_of":["part","later"],"ignore_missing_component_templates":["later"]}`)
	})
	n := servertest.Start(t, opts)
	want(t, n.Must("GET", "/_component_template/p*", ""), "component_templates.0.component_template._meta.n=9007199254740993")
	n.Must("PUT", "/a", "")
	want(t, n.Must("GET", "/a", ""), `a.settings.index.query.default_field=["a","b"]`)
}

func TestATemplateDecidesAboutCreationByAWrite(t *testing.T) {
	n := servertest.New(t)
	n.Must("PUT", "/_index_template/no", `{"index_patterns":"no*","allow_auto_create":false}`)
	n.Must("PUT", "/_index_template/yes", `{"index_patterns":"yes*","allow_auto_create":true}`)
	refuses(t, n, "PUT", "/no/_doc/1", `{}`, "composable template [no] forbids")
	n.Must("PUT", "/_cluster/settings", `{"persistent":{"action.auto_create_index":false}}`)
	n.Must("PUT", "/yes/_doc/1", `{}`)
}

func TestBadTemplatesAreRefused(t *testing.T) {
	n := servertest.New(t)
	n.Must("PUT", "/_component_template/part", `{"template":{"mappings":{"properties":{"a":{"type":"ip"}}}}}`)
	n.Must("PUT", "/_component_template/spread", `{"template":{"settings":{"routing_partition_size":2}}}`)
	n.Must("PUT", "/_index_template/whole", `{"index_patterns":"a*z","composed_of":"part","template":{"mappings":{"properties":{"b":{"type":"ip"}}}}}`)
	for _, c := range [][3]string{
		{"/_index_template/x", `{"index_patterns":"ab*"}`, "same priority [0]"},
		{"/_index_template/x", `{"index_patterns":"b","data_stream":{"failure_store":true}}`, "failure_store"},
		{"/_index_template/x", `{"index_patterns":"b","composed_of":["none"]}`, "[none] that do not exist"},
		{"/_index_template/x", `{"index_patterns":"b","priority":-1}`, "must be >= 0"},
		{"/_index_template/x", `{"index_patterns":"b","template":{"lifecycle":{}}}`, "[template.lifecycle] is unknown"},
		{"/_index_template/x", `{"index_patterns":"*","template":{"settings":{"hidden":true}}}`, "global templates"},
		{"/_index_template/X", `{"index_patterns":"b"}`, "lower cased"},
		{"/_template/x", `{"index_patterns":"b,c"}`, "index_pattern [b,c]"},
		{"/_template/x", `{"index_patterns":"b","settings":{"nonsense":1}}`, "index.nonsense"},
		{"/_template/x", `{"index_patterns":"b","mappings":{"properties":{"a":{"type":"nonsense"}}}}`, "nonsense"},
		{"/_template/x", `{"index_patterns":"b","aliases":{"b":{}}}`, "same as any pattern"},
		{"/_template/x", `{"index_patterns":"b","aliases":{"c":{"filter":{"nonsense":{}}}}}`, "filter for alias [c]"},
		{"/_template/x", `{"index_patterns":"b","aliases":{"c":1}}`, "must be an object"},
		{"/_component_template/part", `{"template":{"mappings":{"properties":{"b.c":{"type":"ip"}}}}}`, "invalid composable template [whole]"},
		{"/_component_template/x", `{}`, "needs [template]"},
	} {
		refuses(t, n, "PUT", c[0], c[1], c[2])
	}
	refuses(t, n, "DELETE", "/_component_template/*", "", "still in use by index templates [whole]")
	refuses(t, n, "DELETE", "/_index_template/whole,none", "", "[none] missing")
	want(t, n.Must("POST", "/_index_template/_simulate_index/az", ""), "template.mappings.properties.a.type=ip")
	n.Must("POST", "/_index_template/_simulate", `{"index_patterns":"b"}`)
	want(t, n.Must("GET", "/_index_template", ""), "index_templates.0.name=whole", "index_templates.1=")
}

func TestAnAliasOfATemplateMayNameAStoredScript(t *testing.T) {
	n := servertest.New(t)
	const template = `{"index_patterns":"a*","template":{"aliases":{"big":{"filter":{"script":{"script":{"id":"big"}}}}}}}`
	refuses(t, n, "PUT", "/_index_template/t", template, "no stored script [big]")
	n.Must("PUT", "/_scripts/big", `{"script":{"lang":"painless","source":"doc['n'].value > 1"}}`)
	n.Must("PUT", "/_index_template/t", template)
	n.Must("POST", "/a/_doc", `{"n":1}`)
	n.Must("POST", "/a/_doc?refresh", `{"n":2}`)
	want(t, n.Must("GET", "/big/_count", ""), "count=1")
}
