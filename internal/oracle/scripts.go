package oracle

import "testing"

// AllowScripts lifts OpenSearch's limit on how many scripts it compiles in a while.
func (s Server) AllowScripts(t testing.TB) {
	t.Helper()
	settings := map[string]any{}
	for _, context := range []string{"aggs", "field", "filter", "number_sort", "score", "string_sort", "update"} {
		settings["script.context."+context+".max_compilations_rate"] = "unlimited"
	}
	s.Do(t, "PUT", "/_cluster/settings", map[string]any{"persistent": settings}, nil)
}
