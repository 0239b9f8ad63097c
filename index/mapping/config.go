package mapping

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/shardsmith/shardsmith/analysis"
	"github.com/shardsmith/shardsmith/internal/jsonscan"
	"github.com/shardsmith/shardsmith/routing"
)

// Options adjusts a create-index body.
type Options struct {
	Dialect Dialect
	// Shards, unless it is 0, overrides number_of_shards.
	Shards int
	// Keywords are the paths of fields that become keywords, unless the body maps them.
	Keywords []string
	// Plugins add types of analyzers, tokenizers and filters.
	Plugins []analysis.Plugin
	// Node also takes what only a running server can obey: all blocks, all rules for allocation, and false_allow_templates.
	Node bool
	// ForServer refuses the types that only native segments hold: flattened and wildcard.
	ForServer bool
	// ExactNumbers lets no new field change a later number, as a server's do: fractions get a double, and integers a
	// field that does not coerce. Templates and numeric_detection prevail.
	ExactNumbers bool
	// Basis is that of [Config], for a body that has been read before.
	Basis
	// ReadFile, unless it is nil, gives the files that the basis lacks.
	ReadFile ReadFile
	// FlatSort refuses nested fields in a sorted index, and LongSort sorts it by narrower integers
	// as by longs. Older servers do either.
	FlatSort, LongSort bool
}

// Config is a create-index body that has been checked.
type Config struct {
	Mapping *Mapping
	Routing routing.Table
	// BestCompression says that index.codec asks for DEFLATE in stored fields.
	BestCompression bool
	// Settings has flat keys that start with "index.", and values of the type string or []string.
	// It always holds the numbers of shards and of replicas.
	Settings map[string]any
	Aliases  map[string]Alias
	// Basis has only the files that the settings use. It is no part of the body, and is to be kept beside it.
	Basis Basis
	// Passed lists what is left to a server unchecked.
	Passed []Passed
}

// ParseConfig reads a create-index body, which may be empty, or a server's reply to GET /INDEX.
// Its error joins one error for each thing that is wrong or not supported.
func ParseConfig(body []byte, opts Options) (*Config, error) {
	members, err := decodeConfig(body)
	if err != nil {
		return nil, fmt.Errorf("config: %w", err)
	}
	var problems problems
	p := newParams("config", members, &problems)
	settings := readSettings(p.object("settings"), opts, &problems)
	config := &Config{
		Routing:         settings.routing(&problems),
		BestCompression: settings.bestCompression(),
		Aliases:         readAliases(p.object("aliases"), &problems),
		Settings:        settings.prefixed(),
	}

	definition := withoutTypeName(p.object("mappings"))
	env := settings.environment(opts, &problems)
	env.analyzers, config.Basis, config.Passed = settings.analysis(definition, opts, &problems)
	first := len(problems)
	expandDots(definition, "", &problems)
	for _, path := range opts.Keywords {
		mapAsKeyword(definition, path, &problems)
	}
	config.Mapping = compile(definition, env, nil, nil, &problems)
	if problems[first:].blameDefinition(); len(problems) == first { // or else a field may only seem to be missing
		env.order = settings.order(config.Mapping, opts, &problems)
	}
	if config.Routing.PartitionSize() > 1 && !config.Mapping.routingRequired {
		problems.add(`setting "index.routing_partition_size"`, `needs "_routing": {"required": true} in the mappings`)
	}
	p.finish()
	if len(problems) > 0 {
		return nil, problems.err()
	}
	return config, nil
}

// MarshalJSON returns a create-index body that [ParseConfig] and a server accept.
func (c *Config) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Settings map[string]any   `json:"settings,omitempty"`
		Mappings *Mapping         `json:"mappings,omitempty"`
		Aliases  map[string]Alias `json:"aliases,omitempty"`
	}{c.Settings, c.Mapping, c.Aliases})
}

func decodeObject(body []byte) (object, error) {
	body = bytes.TrimPrefix(body, []byte("\uFEFF"))
	if len(bytes.TrimSpace(body)) == 0 {
		return nil, nil
	}
	var tape jsonscan.Tape // finds duplicate keys, which encoding/json lets pass
	var syntax *SyntaxError
	if errors.As(tape.ScanAtMost(body, jsonscan.MaxRequestValues), &syntax) {
		return nil, fmt.Errorf("line %d: %w", 1+bytes.Count(body[:syntax.Offset], []byte("\n")), syntax)
	}
	if kind := tape.Kind(jsonscan.Root); kind != jsonscan.Object {
		return nil, fmt.Errorf("expected an object, but found %v", kind)
	}
	var members object
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	err := decoder.Decode(&members)
	return members, err
}

func decodeConfig(body []byte) (object, error) {
	members, err := decodeObject(body)
	if err != nil {
		return nil, err
	}
	isBody := func(o object) bool { return o["mappings"] != nil || o["settings"] != nil || o["aliases"] != nil }
	if len(members) == 1 && !isBody(members) {
		for _, v := range members {
			if index, _ := v.(object); isBody(index) {
				return index, nil
			}
		}
	}
	return members, nil
}

// withoutTypeName unwraps mappings from the type name that index metadata puts around them.
func withoutTypeName(mappings object) object {
	if inner, ok := mappings["_doc"].(object); ok && len(mappings) == 1 {
		return inner
	}
	if mappings == nil {
		return object{}
	}
	return mappings
}
