package mapping

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"strconv"
	"strings"

	"github.com/shardsmith/shardsmith/analysis"
	"github.com/shardsmith/shardsmith/routing"
)

// settings holds valid index settings: flat keys without "index.", and values that are of the type
// string or []string.
type settings map[string]any

func settingName(key string) string { return fmt.Sprintf("setting %q", "index."+key) }

func readSettings(given object, opts Options, problems *problems) settings {
	s := settings{}
	s.flatten(given, problems)
	if opts.Shards != 0 {
		s["number_of_shards"] = strconv.Itoa(opts.Shards)
	}
	for _, key := range sortedKeys(s) {
		if matchesAny(serversOwnSettings, key) {
			delete(s, key)
		} else if err := checkSetting(key, s[key], opts); errors.Is(err, errUnknownSetting) && opts.PassThrough && mayPass(key, opts.Dialect) {
			continue
		} else if err != nil {
			problems.add(settingName(key), "%w", err)
			delete(s, key)
		}
	}
	for _, key := range []string{"number_of_shards", "number_of_replicas"} {
		if s[key] == nil {
			s[key] = "1"
		}
	}
	if key := "write.wait_for_active_shards"; s.integer(key, 0)-1 > s.integer("number_of_replicas", 0) {
		problems.add(settingName(key), "is more than the copies of a shard")
	}
	return s
}

func (s settings) flatten(members object, problems *problems) {
	s.flattenWithNulls("", members, problems)
	maps.DeleteFunc(s, func(_ string, v any) bool { return v == nil })
}

func (s settings) flattenWithNulls(prefix string, members object, problems *problems) {
	for _, name := range sortedKeys(members) {
		key := strings.TrimPrefix(prefix+name, "index.")
		if inner, ok := members[name].(object); ok {
			s.flattenWithNulls(prefix+name+".", inner, problems)
		} else if s[key] != nil {
			problems.add(settingName(key), "is given twice")
		} else if text, ok := scalarText(members[name]); ok {
			s[key] = text
		} else if texts, ok := scalarTexts(members[name]); ok {
			s[key] = texts
		} else if members[name] == nil {
			s[key] = nil
		} else {
			problems.add(settingName(key), "an array may hold only strings, numbers and booleans")
		}
	}
}

func (s settings) prefixed() map[string]any {
	out := make(map[string]any, len(s))
	for key, v := range s {
		out["index."+key] = v
	}
	return out
}

// group returns the settings under a prefix as nested objects.
func (s settings) group(prefix string, problems *problems) object {
	group := object{}
	for _, key := range sortedKeys(s) {
		rest, ok := strings.CutPrefix(key, prefix)
		if !ok {
			continue
		}
		names, parent := strings.Split(rest, "."), group
		for _, name := range names[:len(names)-1] {
			if parent = childObject(parent, name); parent == nil {
				problems.add(settingName(key), "%q already has a value", name)
				parent = object{}
			}
		}
		v := s[key]
		if texts, ok := v.([]string); ok {
			list := make([]any, len(texts))
			for i, text := range texts {
				list[i] = text
			}
			v = list
		}
		parent[names[len(names)-1]] = v
	}
	return group
}

func (s settings) integer(key string, fallback int) int {
	text, _ := s[key].(string)
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return fallback
	}
	return int(min(n, math.MaxInt32))
}

// list reads an array, which may also be given as JSON in a string, or with commas.
func (s settings) list(key string) (texts []string) {
	switch given := s[key].(type) {
	case []string:
		return given
	case string:
		if json.Unmarshal([]byte(given), &texts) != nil {
			texts = strings.FieldsFunc(given, func(r rune) bool { return r == ',' })
		}
	}
	return texts
}

func (s settings) bestCompression() bool {
	return s["codec"] == "best_compression" || s["codec"] == "zlib"
}

// routing returns the routing table, and records its size where a server would choose another.
func (s settings) routing(problems *problems) routing.Table {
	table, err := routing.NewTable(s.integer("number_of_shards", 0), s.integer("number_of_routing_shards", 0), s.integer("routing_partition_size", 0))
	if err != nil {
		problems.add("settings", "%w", err)
	} else if table.PartitionSize() > 1 {
		s["number_of_routing_shards"] = strconv.Itoa(table.RoutingShards())
	}
	return table
}

// analysis returns the analyzers of a mapping, what they rest on, and all that is passed through.
func (s settings) analysis(definition object, opts Options, problems *problems) (analyzers *analysis.Registry, _ Basis, passed []Passed) {
	files := &fileKeeper{known: opts.Files, source: opts.ReadFile}
	env := analysis.Environment{
		Plugins: opts.Plugins, Files: files.read, Lucene: opts.Lucene,
		MaxNgramDiff: new(s.integer("max_ngram_diff", 1)), MaxShingleDiff: new(s.integer("max_shingle_diff", 3)),
	}
	var err error
	if group := s.group("analysis.", problems); opts.PassThrough {
		analyzers, passed, err = analysisSettings(group).passThrough(env, definition)
	} else {
		analyzers, err = env.NewRegistry(group)
	}
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		*problems = append(*problems, joined.Unwrap()...)
	} else if err != nil {
		*problems = append(*problems, err)
	}
	passed = append(s.passedSettings(opts), passed...)
	return analyzers, Basis{opts.Lucene, files.finish(), len(passed) > 0}, passed
}

// environment leaves the analyzers to the caller.
func (s settings) environment(opts Options, problems *problems) *environment {
	return &environment{
		dialect:         opts.Dialect,
		onNode:          opts.Node,
		forServer:       opts.ForServer,
		exactNumbers:    opts.ExactNumbers,
		similarities:    s.similarities(opts.Dialect, problems),
		staysFlat:       opts.FlatSort && len(s.list("sort.field")) > 0,
		search:          s.search(),
		coerce:          s["mapping.coerce"] != "false",
		ignoreMalformed: s["mapping.ignore_malformed"] == "true",
		maxFields:       s.integer("mapping.total_fields.limit", 1000),
		maxDepth:        s.integer("mapping.depth.limit", 20),
		maxNameLength:   s.integer("mapping.field_name_length.limit", math.MaxInt32),
		maxNestedFields: s.integer("mapping.nested_fields.limit", 50),
		maxNestedDocs:   s.integer("mapping.nested_objects.limit", 10000),
	}
}
