//go:build pipeline

package cli

import (
	"net/http"
	"testing"

	"github.com/shardsmith/shardsmith/internal/cluster"
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/location"
	"github.com/shardsmith/shardsmith/internal/storetest"
	"github.com/shardsmith/shardsmith/snapshot/repository"
)

func TestEveryCommandOnS3(t *testing.T) { checkCommands(t, storetest.S3(t)) }

func TestEveryCommandOnHDFS(t *testing.T) { checkCommands(t, storetest.HDFS(t)) }

func TestTheNodeKeepsSnapshotsInS3AndHDFS(t *testing.T) {
	type object = map[string]any
	s3, _ := location.Parse(storetest.S3(t))
	hdfs, _ := location.Parse(storetest.HDFS(t))
	url, _ := serve(t, "--data", t.TempDir(), "--repo-root", s3.String(), "--repo-root", hdfs.String())
	client, err := cluster.New(cluster.Options{URL: url})
	expect.Success(t, err)
	defer client.Close()
	do := func(method, path string, body any) {
		t.Helper()
		expect.Success(t, client.Do(t.Context(), method, path, body, nil))
	}
	for kind, settings := range map[string]object{
		"s3": {"bucket": s3.Host, "base_path": s3.Path}, "hdfs": {"uri": "hdfs://" + hdfs.Host + "/", "path": "/" + hdfs.Path},
	} {
		repo := "/_snapshot/" + kind
		do(http.MethodPut, repo, object{"type": kind, "settings": settings})
		for _, name := range []string{"first", "second"} {
			do(http.MethodPut, "/books/_doc/"+name, object{"title": name})
			do(http.MethodPut, repo+"/"+name+"?wait_for_completion=true", nil)
		}
		do(http.MethodDelete, repo+"/first", nil)
		do(http.MethodPost, repo+"/_cleanup", nil)
		do(http.MethodDelete, "/books", nil)
		do(http.MethodPost, repo+"/second/_restore?wait_for_completion=true", nil)
		ask(t, http.MethodGet, url+"/books/_count", "", http.StatusOK, `"count":2`)
	}
}

func TestPruneAbortsAKilledBuildsUploads(t *testing.T) {
	repo := storetest.S3(t)
	st, err := location.Open(repo)
	expect.Success(t, err)
	killed, err := repository.Begin(t.Context(), st, "killed", repository.OpenSearch)
	expect.Success(t, err)
	file, err := killed.Shard(t.Context(), "a", 0).Create("_0.fdt")
	expect.Success(t, err)
	_, err = file.Write(make([]byte, 9<<20))
	expect.Success(t, err)
	for _, step := range []struct {
		after   string
		uploads int
	}{{"1h", 0}, {"0s", 1}, {"0s", 0}} {
		pruned := decode[repository.Pruned](t, run(t, "", "prune", "--repo", repo, "--keep", "1", "--abandon-after", step.after))
		if pruned.Uploads != step.uploads {
			t.Errorf("after %s: %+v", step.after, pruned)
		}
	}
}
