// Package release answers: which version of shardsmith is running?
package release

import "runtime/debug"

// Version returns that of this module, also where another program imports it, or "" if the program does not tell.
// It is part of a build's identity, and of the plan of a distributed one.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return versionIn(info)
	}
	return ""
}

func versionIn(info *debug.BuildInfo) string {
	for _, module := range append([]*debug.Module{&info.Main}, info.Deps...) {
		if module.Path == "github.com/shardsmith/shardsmith" {
			return module.Version
		}
	}
	return ""
}
