package meta

import (
	"maps"
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/failure"
)

// This file changes indices that exist. The state is of no use after an error.

// checkDestructive applies action.destructive_requires_name.
func (s *State) checkDestructive(expressions []string) error {
	isWild := func(expression string) bool { return strings.Contains(expression, "*") }
	if s.Setting("action.destructive_requires_name") == "true" && (meansAll(expressions) || slices.ContainsFunc(expressions, isWild)) {
		return failure.Invalid("Wildcard expressions or all indices are not allowed")
	}
	return nil
}

// resolveDestructive is [State.Resolve] for a change that this guards.
func (s *State) resolveDestructive(expressions []string, sel Selection) ([]*Index, error) {
	if err := s.checkDestructive(expressions); err != nil {
		return nil, err
	}
	return s.Resolve(expressions, sel)
}

// DeleteIndices removes indices with their aliases, but never the write index of a data stream.
// Naming one that a cluster is restoring, and has not got yet, ends that whole restore.
func (s *State) DeleteIndices(expressions []string, sel Selection) error {
	if others := s.endRestores(expressions); len(others) < len(expressions) {
		if expressions = others; len(others) == 0 {
			return nil
		}
	}
	indices, err := s.resolveDestructive(expressions, sel)
	if err == nil {
		err = s.checkDeletable(indices)
	}
	if err != nil {
		return err
	}
	for _, x := range indices {
		delete(s.Indices, x.Name)
	}
	return allow(deletion, indices)
}

// SetClosed closes or opens indices, and returns those that were not so before.
func (s *State) SetClosed(expressions []string, sel Selection, closed bool) (changed []*Index, err error) {
	indices, err := s.resolveDestructive(expressions, sel)
	if err != nil {
		return nil, err
	}
	for _, x := range indices {
		if x.Closed != closed {
			x = s.Edit(x)
			x.Closed, changed = closed, append(changed, x)
		}
	}
	if err = allow(WriteMetadata, indices); err == nil && !closed && changed != nil {
		err = s.checkShardLimit()
	}
	return changed, err
}

// AddBlock turns on a block, such as "write", and returns the indices.
func (s *State) AddBlock(expressions []string, sel Selection, block string) ([]*Index, error) {
	if !slices.Contains([]string{"read", "write", "metadata", "read_only"}, block) {
		return nil, failure.Invalid("the block [%s] is none of read, write, metadata and read_only", block)
	}
	indices, err := s.resolveDestructive(expressions, sel)
	if err != nil {
		return nil, err
	}
	return indices, s.UpdateSettings(indices, mapping.SettingChanges{blockPrefix + block: "true"}, false)
}

// UpdateSettings changes the settings of indices. With preserve, those that are set stay as they are.
func (s *State) UpdateSettings(indices []*Index, changes mapping.SettingChanges, preserve bool) error {
	// A block cannot stand in the way of its own removal.
	isOther := func(key string) bool { return !strings.HasPrefix(key, blockPrefix) }
	if slices.ContainsFunc(slices.Collect(maps.Keys(changes)), isOther) {
		if err := allow(WriteMetadata, indices); err != nil {
			return err
		}
	}
	for _, x := range indices {
		if static := changes.Static(); static != nil && !x.Closed {
			return failure.Invalid("Can't update non dynamic settings [[%s]] for open indices [[%s/%s]]", strings.Join(static, ", "), x.Name, x.UUID)
		}
		own := maps.Clone(changes)
		maps.DeleteFunc(own, func(key string, _ any) bool { return preserve && x.Config.Settings[key] != nil })
		config, err := x.Config.UpdateSettings(own, s.options(x))
		if err != nil {
			return failure.Invalid("index [%s]: %v", x.Name, strings.ReplaceAll(err.Error(), "\n", "; "))
		}
		if err := x.checkOwnSettings(config.Settings); err != nil {
			return err
		}
		s.configure(x, config)
		if err := s.Indices[x.Name].checkReplicas(); err != nil {
			return err
		}
	}
	return nil
}

// UpdateMapping merges a mapping into those of indices.
func (s *State) UpdateMapping(indices []*Index, body []byte) error {
	if err := allow(WriteMetadata, indices); err != nil {
		return err
	}
	for _, x := range indices {
		if err := x.RefuseIfFollowing("a change of its mapping"); err != nil {
			return err
		}
		config, err := x.Config.UpdateMapping(body, s.options(x))
		if err != nil {
			return ConfigError(err)
		}
		s.configure(x, config)
	}
	return nil
}

func (s *State) configure(x *Index, config *mapping.Config) {
	if config != x.Config {
		s.Edit(x).Config = config
	}
}
