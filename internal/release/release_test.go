package release

import (
	"runtime/debug"
	"testing"
)

func TestTheVersionIsNotThatOfAnImporter(t *testing.T) {
	own, other := debug.Module{Path: "github.com/shardsmith/shardsmith", Version: "v1.2.3"}, debug.Module{Path: "example.com/app", Version: "v9.0.0"}
	for info, want := range map[*debug.BuildInfo]string{
		{Main: own, Deps: []*debug.Module{&other}}: "v1.2.3",
		{Main: other, Deps: []*debug.Module{&own}}: "v1.2.3",
		{Main: other}: "",
	} {
		if got := versionIn(info); got != want {
			t.Errorf("%s has %q, and not %q", info.Main.Path, got, want)
		}
	}
}
