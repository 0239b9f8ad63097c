package meta

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/names"
)

// defaultMaxShards is the default of cluster.max_shards_per_node, which limits the shards of open indices.
const defaultMaxShards = 1000

// CreateIndex adds an index from a create-index body, which may be empty, and from the templates that fit its name.
// The name may have date math.
func (s *State) CreateIndex(name string, body []byte, now time.Time) (*Index, error) {
	resolved, err := ResolveName(name, now)
	if err != nil {
		return nil, err
	}
	if err := s.checkNewName(resolved); err != nil {
		return nil, err
	}
	if err := checkCreateBody(body); err != nil {
		return nil, err
	}
	if template := s.StreamTemplate(resolved); template != "" {
		return nil, failure.Invalid("cannot create index with name [%s], because it matches with template [%s] that creates data streams only, "+
			"use create data stream api instead", resolved, template)
	}
	if body, err = s.composeBody(resolved, body); err != nil {
		return nil, err
	}
	x := &Index{Name: resolved, UUID: NewUUID(), ProvidedName: name, Created: now, Version: 1}
	if err := s.addConfigured(x, body); err != nil {
		return nil, err
	}
	return x, nil
}

// addConfigured gives a new index the config in a body, and adds it.
func (s *State) addConfigured(x *Index, body []byte) (err error) {
	if x.Config, err = ParseConfig(body, mapping.Options{ReadFile: s.readFile}); err != nil {
		if nested, ok := errors.AsType[mapping.NestedSortError](err); ok {
			return failure.Invalid("%v in [%s]", nested, x.Name)
		}
		return ConfigError(err)
	}
	for _, alias := range slices.Sorted(maps.Keys(x.Config.Aliases)) {
		if err := s.checkFilter(x, alias, x.Created); err != nil {
			return err
		}
	}
	return s.AddIndex(x)
}

// checkCreateBody refuses the forms that only a build's config may have.
func checkCreateBody(body []byte) error {
	if len(body) == 0 {
		return nil
	}
	return fault.Try(func() {
		for key, v := range dsl.Root(body).Members() {
			if key == "properties" {
				v.Fail("is unknown here: it goes inside [mappings]")
			}
			if key != "settings" && key != "mappings" && key != "aliases" {
				v.Unknown()
			}
			if _, typed := v.Member("_doc"); typed && key == "mappings" {
				fault.Refuse(fault.IllegalArgument, "The mapping definition cannot be nested under a type")
			}
		}
	})
}

// checkNewName says why no index can be added under a name, if so.
func (s *State) checkNewName(name string) error {
	if err := names.CheckIndex(name); err != nil {
		return invalidIndexName(name, err)
	}
	if x := s.Indices[name]; x != nil {
		return x.blame("resource_already_exists_exception", "index [%s/%s] already exists", x.Name, x.UUID)
	}
	if e := s.nameTable().byName[name]; e != nil && e.isAlias {
		return invalidIndexName(name, "already exists as alias")
	} else if e != nil {
		return invalidIndexName(name, nameOfStream)
	}
	return nil
}

// AddIndex adds an index that is ready made, unless its name or its aliases clash, or it has too many shards.
// The state is of no use after an error.
func (s *State) AddIndex(x *Index) error {
	if err := s.checkNewName(x.Name); err != nil {
		return err
	}
	if err := x.checkReplicas(); err != nil {
		return err
	}
	if err := s.checkBacking(x); err != nil {
		return err
	}
	for alias := range x.Config.Aliases {
		if s.DataStream(alias) != nil {
			return invalidAliasName(alias, nameOfStream)
		}
	}
	s.Indices[x.Name] = x
	if len(x.Config.Aliases) > 0 && s.countAliases() > maxAliases {
		return tooManyAliases()
	}
	if err := s.checkAliases(slices.Sorted(maps.Keys(x.Config.Aliases))); err != nil {
		return err
	}
	return s.checkShardLimit()
}

// checkShardLimit is called once shards have been added.
func (s *State) checkShardLimit() error {
	limit, err := strconv.Atoi(s.Setting("cluster.max_shards_per_node"))
	if err != nil {
		limit = defaultMaxShards
	}
	limit *= max(len(s.UpMembers()), 1)
	open := 0
	for _, x := range s.Indices {
		if !x.Closed {
			open += x.Shards()
		}
	}
	if open <= limit {
		return nil
	}
	e := failure.Validation("this action would leave [" + strconv.Itoa(open) + "] shards open, but cluster.max_shards_per_node allows a maximum of [" +
		strconv.Itoa(limit) + "]")
	e.Type = "validation_exception"
	return e
}

// AutoCreate creates an index or a data stream for a first write, unless the name exists by now. It obeys action.auto_create_index.
func (s *State) AutoCreate(name string, appends bool, now time.Time) error {
	resolved, err := ResolveName(name, now)
	if err != nil || s.Indices[resolved] != nil || s.nameTable().byName[resolved] != nil {
		return err
	}
	if best := s.bestTemplate(resolved, false); best != "" && s.IndexTemplates[best].AllowAutoCreate != nil {
		if !*s.IndexTemplates[best].AllowAutoCreate {
			e := failure.IndexNotFound(resolved)
			e.Reason += " and composable template [" + best + "] forbids index auto creation"
			return e
		}
	} else if rule := s.Setting("action.auto_create_index"); !autoCreates(rule, resolved) {
		e := failure.IndexNotFound(resolved)
		e.Reason += " and [action.auto_create_index] is [" + rule + "]"
		return e
	}
	if s.MakesStream(resolved, appends, now) {
		_, err = s.CreateDataStream(resolved, now)
	} else {
		_, err = s.CreateIndex(name, nil, now)
	}
	return err
}

// autoCreates applies a rule, which is a boolean or a list such as "+logs-*,-*", in which the first that fits decides.
func autoCreates(rule, name string) bool {
	if rule == "" || rule == "true" || rule == "false" {
		return rule != "false"
	}
	for pattern := range strings.SplitSeq(rule, ",") {
		pattern, forbids := strings.CutPrefix(strings.TrimSpace(pattern), "-")
		if names.Fits(strings.TrimPrefix(pattern, "+"), name) {
			return !forbids
		}
	}
	return false
}
