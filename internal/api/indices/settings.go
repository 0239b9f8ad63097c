package indices

import (
	"maps"
	"strconv"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/names"
	"github.com/shardsmith/shardsmith/internal/node/status"
	"github.com/shardsmith/shardsmith/internal/rest"
)

func (h *handlers) putSettings(r *rest.Request) (any, error) {
	changes, err := mapping.ParseSettingChanges(r.Body)
	if err != nil {
		return nil, meta.ConfigError(err)
	}
	if len(changes) == 0 {
		return nil, failure.Validation("no settings to update")
	}
	return h.update(r, func(s *meta.State) error {
		indices, err := s.Resolve(r.List("index"), r.Selection(someIndices))
		if err != nil {
			return err
		}
		return s.UpdateSettings(indices, changes, r.Bool("preserve_existing", false))
	})
}

func (h *handlers) getSettings(r *rest.Request) (any, error) {
	return h.describe(r, anyIndices, func(x *meta.Index) object { return h.settingsOf(r, x, r.List("name")) })
}

// settingsOf returns the members "settings" and "defaults", with the keys that fit patterns, if any. It is nil if none does.
func (h *handlers) settingsOf(r *rest.Request, x *meta.Index, patterns []string) object {
	set := status.Settings(h.Meta.State(), x)
	set["index.version.created"] = strconv.Itoa(h.Info.VersionID())
	if r.Bool("human", false) {
		set["index.version.created_string"] = h.Info.Version
		set["index.creation_date_string"] = x.Created.UTC().Format("2006-01-02T15:04:05.000Z")
	}
	groups := map[string]object{"settings": set}
	if r.Bool("include_defaults", false) {
		groups["defaults"] = x.Config.DefaultSettings()
	}
	description, found := object{}, 0
	for name, flat := range groups {
		maps.DeleteFunc(flat, func(key string, _ any) bool { return patterns != nil && !names.Picks(patterns, key) })
		description[name], found = r.Settings(flat), found+len(flat)
	}
	if found == 0 {
		return nil
	}
	return description
}
