package status

import (
	"runtime/debug"
	"sync"
)

// Build names the revision of a program.
type Build struct{ Hash, Date string }

// Built returns this program's.
var Built = sync.OnceValue(func() Build {
	found := Build{"unknown", "unknown"}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			switch setting.Key {
			case "vcs.revision":
				found.Hash = setting.Value
			case "vcs.time":
				found.Date = setting.Value
			}
		}
	}
	return found
})
