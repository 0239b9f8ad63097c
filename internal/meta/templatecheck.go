package meta

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/names"
)

// maxTemplateParts limits a template's patterns, and its components.
const maxTemplateParts = 1000

// trialIndex is the name of the index that a template is tried on.
const trialIndex = "simulated"

func invalidTemplate(name, format string, args ...any) error {
	return failure.New(http.StatusBadRequest, "invalid_index_template_exception", "index_template [%.300s] invalid, cause [%s]", name, fmt.Sprintf(format, args...))
}

// checkTemplate checks a template's name and patterns, and that it could make an index.
func (s *State) checkTemplate(name string, patterns []string, under stack) error {
	switch {
	case name == "" || len(name) > names.MaxIndex:
		return invalidTemplate(name, "name must have 1 to %d bytes", names.MaxIndex)
	case strings.ContainsAny(name, " ,#*") || name[0] == '_':
		return invalidTemplate(name, "name must not start with '_', or contain a space, ',', '#' or '*'")
	case name != strings.ToLower(name):
		return invalidTemplate(name, "name must be lower cased")
	case max(len(patterns), len(under.layers)) > maxTemplateParts:
		return invalidTemplate(name, "it may have at most %d index patterns, and as many components", maxTemplateParts)
	}
	const forbidden = ` ,#:\/?"<>|`
	for _, pattern := range patterns {
		if strings.HasPrefix(pattern, "_") || strings.ContainsAny(pattern, forbidden) {
			return invalidTemplate(name, "index_pattern [%.300s] must not start with '_', or contain any of [%s]", pattern, forbidden)
		}
	}
	for _, layer := range under.layers {
		if _, set := layer.Settings[hiddenSetting]; set && layer != overStream && isGlobal(patterns) {
			return invalidTemplate(name, "global templates may not specify the setting %s", hiddenSetting)
		}
		for _, pattern := range patterns {
			if _, same := layer.Aliases[pattern]; same {
				return failure.Invalid("alias [%s] cannot be the same as any pattern in [%s]", pattern, strings.Join(patterns, ", "))
			}
		}
	}
	_, err := s.try(under, trialIndex)
	return err
}

// try returns what the layers would give to an index, if they are valid.
func (s *State) try(under stack, index string) (*Layer, error) {
	c, err := under.compose(index, nil)
	if err != nil {
		return nil, err
	}
	var given struct{ Mappings json.RawMessage }
	if err := json.Unmarshal(c.Body(), &given); err != nil {
		return nil, err
	}
	result := &Layer{Settings: maps.Clone(c.Settings()), Mappings: given.Mappings}
	if err := allowPartitions(c); err != nil {
		return nil, ConfigError(err)
	}
	// Only an index must have the fields of its sort.
	maps.DeleteFunc(c.Settings(), func(key string, _ any) bool { return strings.HasPrefix(key, "index.sort.") })
	x := &Index{Name: index}
	if x.Config, err = ParseConfig(c.Body(), mapping.Options{ReadFile: s.readFile}); err != nil {
		return nil, ConfigError(err)
	}
	for _, alias := range slices.Sorted(maps.Keys(x.Config.Aliases)) {
		if err := s.checkFilter(x, alias, time.Now()); err != nil {
			return nil, err
		}
	}
	result.Aliases = x.Config.Aliases
	return result, x.checkReplicas()
}

// allowPartitions adds what index.routing_partition_size needs, since a template may leave that to the request.
func allowPartitions(c *mapping.Composition) error {
	text, _ := c.Settings()["index.routing_partition_size"].(string)
	size, _ := strconv.Atoi(text)
	if size < 2 {
		return nil
	}
	if c.Settings()["index.number_of_shards"] == nil {
		c.Settings()["index.number_of_shards"] = strconv.Itoa(size + 1)
	}
	return c.Add([]byte(`{"mappings":{"_routing":{"required":true}}}`))
}

// Simulation is what a composable template would give to an index, and which templates it competes with.
type Simulation struct {
	Layer       *Layer
	Overlapping []Overlap
}

// Trial returns a state that has one more composable template, or another under that name. It is only for simulations.
func (s *State) Trial(name string, t *IndexTemplate, create bool) (*State, error) {
	trial := *s
	trial.IndexTemplates = maps.Clone(s.IndexTemplates)
	_, err := trial.PutIndexTemplate(name, t, create)
	return &trial, err
}

// SimulateIndex returns the simulation for a new index, or nil if no composable template fits its name.
func (s *State) SimulateIndex(index string) (*Simulation, error) {
	if best := s.bestTemplate(index, false); best != "" {
		return s.simulate(best, index)
	}
	return nil, nil
}

// SimulateTemplate returns the simulation of a composable template.
func (s *State) SimulateTemplate(name string) (*Simulation, error) {
	if s.IndexTemplates[name] == nil {
		return nil, failure.Invalid("unable to simulate template [%s] that does not exist", name)
	}
	return s.simulate(name, trialIndex)
}

func (s *State) simulate(name, index string) (*Simulation, error) {
	t := s.IndexTemplates[name]
	layer, err := s.try(s.stackOf(t), index)
	others := s.composableOverlaps(t.Patterns, func(other string) bool { return other != name })
	return &Simulation{layer, append(append([]Overlap{}, s.legacyOverlaps(t.Patterns)...), others...)}, err
}
