package promote

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/internal/cluster"
)

// property is a field or an object in a mapping.
type property struct {
	Type, Analyzer, Normalizer string
	SearchAnalyzer             string `json:"search_analyzer"`
	Properties                 map[string]property
	Source                     struct { // of the root
		Enabled            any
		Includes, Excludes any
	} `json:"_source"`
}

// describe adds the type and the analysis of each field below a property, by path.
func (f property) describe(prefix string, fields map[string]string) {
	for name, child := range f.Properties {
		text := cmp.Or(child.Type, "object")
		if analysis := cmp.Or(child.Analyzer, child.Normalizer); analysis != "" && analysis != "standard" {
			text += " analysed by " + analysis
		}
		if child.SearchAnalyzer != "" && child.SearchAnalyzer != cmp.Or(child.Analyzer, "standard") {
			text += ", searched by " + child.SearchAnalyzer
		}
		fields[prefix+name] = text
		child.describe(prefix+name+".", fields)
	}
}

// outline is what a forgotten config would change about an index.
type outline struct {
	fields                     map[string]string
	cutsSource, hasOwnAnalyzer bool
}

// namesSome takes a pattern, or a list of them.
func namesSome(patterns any) bool {
	list, isList := patterns.([]any)
	return patterns != nil && (!isList || len(list) > 0)
}

func outlineOf(x cluster.Index) outline {
	var root property
	_ = json.Unmarshal(x.Mappings, &root) // what it cannot read is not compared
	o := outline{fields: map[string]string{}}
	root.describe("", o.fields)
	o.cutsSource = namesSome(root.Source.Includes) || namesSome(root.Source.Excludes) || root.Source.Enabled == false
	o.hasOwnAnalyzer = slices.ContainsFunc(keys(x.Settings), func(key string) bool { return strings.Contains(key, "analysis.analyzer.default.") })
	return o
}

// checkInferred looks for changes that the data or a missing config has made, and not a person.
func (p *promotion) checkInferred(ctx context.Context, old string, r *restore) error {
	if p.AllowTypeChange || len(r.manifest.Inferred) == 0 {
		return nil
	}
	var config cluster.Index
	if err := json.Unmarshal(r.manifest.Config, &config); err != nil {
		return err
	}
	indices, err := p.client.Indices(ctx, old)
	if err != nil {
		return err
	}
	live, built := outlineOf(indices[old]), outlineOf(config)
	var changes []string
	for _, path := range keys(r.manifest.Inferred) {
		if was, is := live.fields[path], cmp.Or(built.fields[path], r.manifest.Inferred[path]); was != "" && was != is {
			changes = append(changes, fmt.Sprintf("  %q is %s there, and %s in the build", path, was, is))
		}
	}
	if live.cutsSource && !built.cutsSource {
		changes = append(changes, "  _source leaves fields out there, and none in the build")
	}
	if live.hasOwnAnalyzer && !built.hasOwnAnalyzer {
		changes = append(changes, "  there is a default analyzer, and none in the build")
	}
	if len(changes) > 0 {
		return fmt.Errorf("snapshot %q has inferred other types than %s has:\n%s\nBuild with a config or --like, or give --allow-type-change",
			p.result.Snapshot, old, strings.Join(changes, "\n"))
	}
	return nil
}
