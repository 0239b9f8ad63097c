package ccr

import (
	"maps"
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/names"
	"github.com/shardsmith/shardsmith/internal/node/follow"
	"github.com/shardsmith/shardsmith/internal/rest"
)

func (a api) putPattern(r *rest.Request) (any, error) {
	name, p := r.Text("name"), meta.AutoFollow{Pace: follow.DefaultPace}
	for key, v := range dsl.Root(r.Body).Members() {
		switch key {
		case "remote_cluster":
			p.Remote = v.Text()
		case "leader_index_patterns":
			p.Include = dsl.List(v, dsl.Value.Text)
		case "leader_index_exclusion_patterns":
			p.Exclude = dsl.List(v, dsl.Value.Text)
		case "follow_index_pattern":
			p.Rename = v.Text()
			if err := names.CheckIndex(strings.ReplaceAll(p.Rename, follow.LeaderName, "a")); err != nil {
				v.Fail("makes no name of an index: %v", err)
			}
		case "settings":
			p.Settings = v.Raw()
		default:
			readPace(&p.Pace, key, v)
		}
	}
	require("remote_cluster", p.Remote, "leader_index_patterns", strings.Join(p.Include, ""))
	if strings.Contains(name, ",") || strings.HasPrefix(name, "_") || len(name) > 255 {
		return nil, failure.Validation("a pattern's name has no comma and at most 255 bytes, and does not start with _")
	}
	if _, err := meta.ParseFollowerSettings(p.Settings); err != nil {
		return nil, err
	}
	return rest.Acknowledged, a.PutPattern(r.Context, name, p)
}

func (a api) getPatterns(r *rest.Request) (any, error) {
	all, patterns := a.node.Meta.State().AutoFollow, []object{}
	wanted := slices.Sorted(maps.Keys(all))
	if r.Has("name") {
		wanted = []string{r.Text("name")}
	}
	for _, name := range wanted {
		p := all[name]
		if p == nil {
			return nil, follow.MissingPattern(name)
		}
		shown := showPace(p.Pace)
		shown["active"], shown["remote_cluster"] = !p.Paused, p.Remote
		shown["leader_index_patterns"], shown["leader_index_exclusion_patterns"] = p.Include, append([]string{}, p.Exclude...)
		if p.Rename != "" {
			shown["follow_index_pattern"] = p.Rename
		}
		if p.Settings != nil {
			shown["settings"] = p.Settings
		}
		patterns = append(patterns, object{"name": name, "pattern": shown})
	}
	return object{"patterns": patterns}, nil
}

func (a api) deletePattern(r *rest.Request) (any, error) {
	return rest.Acknowledged, a.DeletePattern(r.Context, r.Text("name"))
}

func (a api) pausePattern(paused bool) func(*rest.Request) (any, error) {
	return func(r *rest.Request) (any, error) {
		return rest.Acknowledged, a.PausePattern(r.Context, r.Text("name"), paused)
	}
}
