package cli

import (
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/internal/promote"
	"github.com/shardsmith/shardsmith/server"
	"github.com/shardsmith/shardsmith/server/servertest"
)

func TestTheFlagsOfAPromotion(t *testing.T) {
	root := t.TempDir()
	t.Chdir(root)
	node := servertest.Start(t, server.Options{RepoRoots: []string{root}})
	t.Setenv("SHARDSMITH_TO", node.URL())
	build := func(records string) {
		decode[struct{}](t, run(t, records, "build", "--index", "x", "-"))
	}
	build(strings.Repeat(`{"n":1}`+"\n", 5))
	write(t, "settings.json", `{"compress":true}`)
	first := decode[promote.Result](t, run(t, "", "promote", "--repo-settings-file", "settings.json"))
	if got := node.Must("GET", "/_snapshot", "").Get(first.Repository + ".settings.compress"); got != "true" {
		t.Errorf("the setting is %q", got)
	}

	build(`{"n":"many words"}`)
	run(t, "", "promote").mustFail(t, failure, "--allow-smaller")
	run(t, "", "promote", "--allow-smaller").mustFail(t, failure, "--allow-type-change")
	dry := decode[promote.Result](t, run(t, "", "promote", "--allow-smaller", "--allow-type-change", "--keep-old=0", "--dry-run"))
	if text := strings.Join(describePromotion(&dry), "\n"); !strings.HasPrefix(text, "Nothing was changed") || !strings.Contains(text, "Dropped: "+first.Indices[0].Name) {
		t.Error(text)
	}

	write(t, "settings.json", `{"secret_key":["hunter2"]}`)
	run(t, "", "promote", "--repo-settings-file", "settings.json").mustFail(t, wrongCall, `"secret_key" must be a string`)
	run(t, "", "promote", "--repo-name", "r", "--repo-setting", "a=b").mustFail(t, wrongCall, "--repo-name")
	run(t, "", "promote", "--rollback", "--no-swap").mustFail(t, wrongCall, "--no-swap")
	run(t, "{}", "build", "--index", "x", "--stream-time", "2020-01-01T03:00:00", "-").mustFail(t, wrongCall, "with its zone")
	run(t, "{}", "build", "--index", "x", "--stream-time", "2999-01-01T03:00:00Z", "-").mustFail(t, wrongCall, "in the future")
}
