package backup

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/storetest"
)

func TestRemoteRepositoriesStayUnderTheRoots(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("a request for %s", r.URL) }))
	defer server.Close()
	storetest.UseEndpoint(t, server.URL)
	s, _ := start(t)
	nameNode := "hdfs://" + server.Listener.Addr().String()
	s.node.RepoRoots = append([]string{"s3://ours/search/", nameNode + "/search"}, s.node.RepoRoots...)
	for request, mention := range map[string]string{
		"s3 bucket=ours base_path=search":                    "",
		"s3 bucket=ours base_path=/search/a/ client=default": "",
		"hdfs uri=NODE/ path=/search/a readonly=true":        "",
		"fs location=relative":                               "",
		"s3 bucket=ours":                                     "--repo-root",
		"s3 bucket=ours base_path=search-2":                  "--repo-root",
		"s3 bucket=theirs base_path=search":                  "--repo-root",
		"s3 bucket=ours base_path=search/../other":           `".."`,
		"s3 bucket=ours/search":                              "no path",
		"s3 base_path=search":                                "missing bucket",
		"s3 bucket=ours base_path=search endpoint=x":         "[endpoint] is not supported",
		"s3 bucket=ours base_path=search client=other":       "[client] is not supported",
		"hdfs uri=hdfs:/// path=/search":                     "--repo-root",
		"hdfs uri=NODE path=/other":                          "--repo-root",
		"hdfs uri=NODE path=search":                          "with a slash",
		"hdfs uri=NODE path=/search conf.fs.defaultFS=x":     "[conf.fs.defaultFS] is not supported",
	} {
		words := strings.Fields(strings.ReplaceAll(request, "NODE", nameNode))
		r := meta.Repository{Type: words[0], Settings: map[string]string{}}
		for _, setting := range words[1:] {
			key, value, _ := strings.Cut(setting, "=")
			r.Settings[key] = value
		}
		if err := s.Register(t.Context(), "remote", r, false); mention == "" {
			expect.Success(t, err)
		} else {
			expect.Error(t, err, mention)
		}
	}
}
