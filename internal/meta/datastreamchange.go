package meta

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/names"
)

// This file changes data streams. The state is of no use after an error.

// CreateDataStream adds a stream, and returns its first index.
func (s *State) CreateDataStream(name string, now time.Time) (*Index, error) {
	if s.DataStream(name) != nil {
		return nil, failure.New(http.StatusBadRequest, "resource_already_exists_exception", "data_stream [%s] already exists", name)
	}
	if err := s.checkStreamName(name); err != nil {
		return nil, err
	}
	_, template, err := s.TemplateOfStream(name)
	if err != nil {
		return nil, err
	}
	x := s.nextBacking(&Backing{Stream: name, StreamOptions: *template.DataStream, Meta: template.Meta}, now)
	return x, s.addBacking(x, nil)
}

func (s *State) checkStreamName(name string) error {
	if err := names.CheckIndex(name); err != nil {
		return invalidIndexName(name, err)
	}
	if strings.HasPrefix(name, BackingPrefix) {
		return failure.Invalid("data_stream [%s] must not start with '%s'", name, BackingPrefix)
	}
	if e := s.nameTable().byName[name]; e != nil && e.stream == nil {
		return contradiction("data stream [%s] conflicts with an index or an alias of the same name", name)
	}
	return nil
}

// nextBacking returns, without its config, the index that follows a generation. It passes over names that are taken.
func (s *State) nextBacking(last *Backing, now time.Time) *Index {
	b, taken := *last, s.nameTable().byName
	for {
		b.Generation++
		name := fmt.Sprintf("%s%s-%s-%06d", BackingPrefix, b.Stream, now.UTC().Format("2006.01.02"), b.Generation)
		if taken[name] == nil {
			return &Index{Name: name, UUID: NewUUID(), ProvidedName: name, Created: now, Version: 1, Backs: &b}
		}
	}
}

// addBacking gives an index the config of its stream's template, and adds it. Only the first has the template's aliases:
// each other takes those of the one before.
func (s *State) addBacking(x, before *Index) error {
	_, template, err := s.TemplateOfStream(x.Backs.Stream)
	if err != nil {
		return err
	}
	c, err := s.stackOf(template).compose(x.Backs.Stream, nil)
	if err != nil {
		return err
	}
	var config Layer
	if err := json.Unmarshal(c.Body(), &config); err != nil {
		return err
	}
	if config.Settings = c.Settings(); before != nil {
		config.Aliases = before.Config.Aliases
		if slices.ContainsFunc(slices.Collect(maps.Values(config.Aliases)), mapping.Alias.Writes) {
			s.setAliases(before, forOlder(config.Aliases))
		}
	}
	body, err := json.Marshal(config)
	if err != nil {
		return err
	}
	return s.addConfigured(x, body)
}

// A stream's alias is one of each of its indices. Only on the last can it be the one that writes.
func forOlder(aliases map[string]mapping.Alias) map[string]mapping.Alias {
	aliases = own(aliases)
	for name, alias := range aliases {
		if alias.Writes() {
			alias.IsWriteIndex = new(false)
			aliases[name] = alias
		}
	}
	return aliases
}

func (s *State) setAliases(x *Index, aliases map[string]mapping.Alias) *Index {
	x = s.Edit(x)
	x.Config = new(*x.Config)
	x.Config.Aliases = aliases
	return x
}

// checkBacking says why a new index cannot be part of its stream, if so.
func (s *State) checkBacking(x *Index) error {
	if x.Backs == nil {
		return nil
	}
	for name, alias := range x.Config.Aliases {
		if err := checkStreamAlias(x.Backs.Stream, name, alias); err != nil {
			return err
		}
	}
	return s.checkStreamName(x.Backs.Stream)
}

func checkStreamAlias(stream, name string, alias mapping.Alias) error {
	if name == stream {
		return invalidAliasName(name, nameOfStream)
	}
	if alias.IndexRouting != "" || alias.SearchRouting != "" {
		return failure.Invalid("aliases that point to data streams don't support routing, which [%s] has", name)
	}
	return nil
}

// wholeStreams checks that the expressions of a change to aliases have reached backing indices only through their streams,
// and adds those that they have missed for being closed.
func (s *State) wholeStreams(expressions []string, reached []*Index) (whole []*Index, _ error) {
	found, err := s.ResolveNames(expressions, Selection{})
	seen := map[string]bool{}
	for _, x := range reached {
		switch {
		case x.Backs == nil:
			whole = append(whole, x)
		case !slices.Contains(found.Streams, x.Backs.Stream):
			return nil, failure.Invalid("[%s] is a backing index, which has no aliases of its own: name the data stream [%s]", x.Name, x.Backs.Stream)
		case !seen[x.Backs.Stream]:
			whole, seen[x.Backs.Stream] = append(whole, s.StreamOf(x).Indices...), true
		}
	}
	return whole, err
}

// AddBackingIndex makes an index the oldest of a stream, and hides it.
func (s *State) AddBackingIndex(stream, index string) error {
	d, x, err := s.streamAndIndex(stream, index)
	switch {
	case err != nil || x.Backs != nil && x.Backs.Stream == stream:
		return err
	case x.Backs != nil:
		return failure.Invalid("cannot add index [%s] to data stream [%s] because it is already a backing index on data stream [%s]", index, stream, x.Backs.Stream)
	case len(x.Config.Aliases) > 0:
		return failure.Invalid("cannot add index [%s] to data stream [%s] until its aliases are removed", index, stream)
	case x.Config.Mapping.Kind(mapping.Timestamp) != mapping.Date:
		return failure.Invalid("cannot add index [%s] to data stream [%s] because it has no date field [%s]", index, stream, mapping.Timestamp)
	}
	x = s.setAliases(x, d.OlderAliases())
	x.Backs = new(*d.Indices[0].Backs)
	x.Backs.Generation--
	return s.UpdateSettings([]*Index{x}, mapping.SettingChanges{hiddenSetting: "true"}, false)
}

// RemoveBackingIndex makes a plain index of one that a stream no longer writes to.
func (s *State) RemoveBackingIndex(stream, index string) error {
	d, x, err := s.streamAndIndex(stream, index)
	switch {
	case err != nil:
		return err
	case !slices.Contains(d.Indices, x):
		return failure.Invalid("index [%s] is not part of data stream [%s]", index, stream)
	case x == d.WriteIndex():
		return failure.Invalid("cannot remove backing index [%s] of data stream [%s] because it is the write index", index, stream)
	}
	x = s.setAliases(x, map[string]mapping.Alias{})
	x.Backs = nil
	return s.UpdateSettings([]*Index{x}, mapping.SettingChanges{hiddenSetting: "false"}, false)
}

func (s *State) streamAndIndex(stream, index string) (*DataStream, *Index, error) {
	d := s.DataStream(stream)
	if d == nil {
		return nil, nil, failure.Invalid("data stream [%s] not found", stream)
	} else if s.Indices[index] == nil {
		return nil, nil, failure.Invalid("index [%s] not found", index)
	}
	return d, s.Indices[index], nil
}

// DeleteDataStreams removes streams with all their indices.
func (s *State) DeleteDataStreams(expressions []string, sel Selection) error {
	if err := s.checkDestructive(expressions); err != nil {
		return err
	}
	streams, err := s.ResolveStreams(expressions, sel)
	for _, d := range streams {
		if err := allow(deletion, d.Indices); err != nil {
			return err
		}
		for _, x := range d.Indices {
			delete(s.Indices, x.Name)
		}
	}
	return err
}

// checkDeletable refuses to take a stream's write index from it.
func (s *State) checkDeletable(indices []*Index) error {
	if !slices.ContainsFunc(indices, func(x *Index) bool { return x.Backs != nil }) {
		return nil
	}
	table := s.nameTable()
	for _, x := range indices {
		if x.Backs != nil && table.byName[x.Backs.Stream].written == x {
			return failure.Invalid("index [%s] is the write index for data stream [%s] and cannot be deleted", x.Name, x.Backs.Stream)
		}
	}
	return nil
}
