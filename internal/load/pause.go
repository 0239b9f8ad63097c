package load

import (
	"context"
	"fmt"
	"net/http"
	"regexp"

	"github.com/shardsmith/shardsmith/internal/cluster"
)

// pause is an index's time without replicas and refresh. What they were is spelt in the name of a hidden
// alias, INDEX.loading~replicas=N~refresh=INTERVAL, which is added before they change and removed after
// they are back. So the index itself tells any later load what to put back, and keeps no trace afterwards.
type pause struct {
	index, alias string
	// replicas is empty if they stay on. refresh is empty for the default.
	replicas, refresh string
}

const (
	replicasSetting = "index.number_of_replicas"
	refreshSetting  = "index.refresh_interval"
)

var pauseAlias = regexp.MustCompile(`\.loading~replicas=(\d*)~refresh=([^~]*)$`)

// IsOwnAlias reports whether an alias is the mark of an unfinished load, and returns the settings to put
// back. A nil value stands for the default.
func IsOwnAlias(name string) (settings map[string]any, ok bool) {
	p, ok := parsePause("", name)
	return p.settings(), ok
}

func parsePause(index, alias string) (pause, bool) {
	match := pauseAlias.FindStringSubmatch(alias)
	if match == nil {
		return pause{}, false
	}
	return pause{index, alias, match[1], match[2]}, true
}

func pausesOf(indices map[string]cluster.Index) (pauses []pause) {
	for name, x := range indices {
		for alias := range x.Aliases {
			if p, ok := parsePause(name, alias); ok {
				pauses = append(pauses, p)
			}
		}
	}
	return pauses
}

func newPause(name string, x cluster.Index) pause {
	p := pause{index: name, replicas: x.Setting(replicasSetting), refresh: x.Setting(refreshSetting)}
	expands, awaited := x.Setting("index.auto_expand_replicas"), x.Setting("index.write.wait_for_active_shards")
	if expands != "" && expands != "false" || awaited != "" && awaited != "1" && awaited != "all" {
		p.replicas = ""
	}
	p.alias = fmt.Sprintf("%.50s.loading~replicas=%s~refresh=%s", name, p.replicas, p.refresh) // 50 runes leave room
	return p
}

// settings returns those that the index had.
func (p pause) settings() map[string]any {
	settings := map[string]any{refreshSetting: nil}
	if p.refresh != "" {
		settings[refreshSetting] = p.refresh
	}
	if p.replicas != "" {
		settings[replicasSetting] = p.replicas
	}
	return settings
}

var turnedOff = map[string]string{replicasSetting: "0", refreshSetting: "-1"}

func (p pause) begin(ctx context.Context, client *cluster.Client) error {
	// Elasticsearch takes is_hidden only in an action.
	add := map[string]any{"add": map[string]any{"index": p.index, "alias": p.alias, "is_hidden": true}}
	if err := client.Do(ctx, http.MethodPost, "/_aliases", map[string]any{"actions": []any{add}}, nil); err != nil {
		return err
	}
	settings := p.settings()
	for key := range settings {
		settings[key] = turnedOff[key]
	}
	return client.Do(ctx, http.MethodPut, cluster.Path(p.index, "_settings"), settings, nil)
}

// end puts back the settings that nobody has changed meanwhile.
func (p pause) end(ctx context.Context, client *cluster.Client) error {
	indices, err := client.Indices(ctx, p.index)
	if cluster.HasStatus(err, http.StatusNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	x, settings := indices[p.index], p.settings()
	for key := range settings {
		if x.Setting(key) != turnedOff[key] {
			delete(settings, key)
		}
	}
	if len(settings) > 0 {
		err = client.Do(ctx, http.MethodPut, cluster.Path(p.index, "_settings"), settings, nil)
	}
	if err == nil && x.Aliases[p.alias] != nil {
		err = client.Do(ctx, http.MethodDelete, cluster.Path(p.index, "_alias", p.alias), nil, nil)
	}
	if cluster.HasStatus(err, http.StatusNotFound) {
		return nil // another load has been quicker
	}
	return err
}
