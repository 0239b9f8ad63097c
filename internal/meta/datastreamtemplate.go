package meta

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/names"
)

// StreamOptions is the data_stream of an index template.
type StreamOptions struct {
	Hidden             bool `json:"hidden"`
	AllowCustomRouting bool `json:"allow_custom_routing"`
}

func readStreamOptions(v dsl.Value) *StreamOptions {
	options := new(StreamOptions)
	for key, member := range v.Members() {
		switch key {
		case "hidden":
			options.Hidden = member.Bool()
		case "allow_custom_routing":
			options.AllowCustomRouting = member.Bool()
		case "timestamp_field": // OpenSearch's
			if _, name := member.Only(); name.Text() != mapping.Timestamp {
				name.Fail("is not supported unless it is [%s]", mapping.Timestamp)
			}
		default:
			member.Unknown()
		}
	}
	return options
}

// A data stream's template lies between these two.
var (
	underStream = &Layer{Mappings: json.RawMessage(`{"properties":{"@timestamp":{"type":"date"}}}`)}
	overStream  = &Layer{Settings: map[string]any{hiddenSetting: "true"}, Mappings: json.RawMessage(`{"_data_stream_timestamp":{"enabled":true}}`)}
)

// Logstash and Vector install no template for their default stream, logs-generic-default, since Elasticsearch has one.
// Ours is in no state, so it never clashes with a user's, and it leaves plain indices of such names alone.
const (
	logsName     = "logs"
	logsPattern  = "logs-*-*"
	logsPriority = 100
)

var (
	logsTemplate = &IndexTemplate{ComposedOf: []string{"logs@custom"}, DataStream: new(StreamOptions)}
	logsLayer    = &Layer{
		Settings: map[string]any{"index.mapping.ignore_malformed": "true", PolicySetting: logsName},
		Mappings: json.RawMessage(`{"date_detection":false,"properties":{"message":{"type":"text"}},"dynamic_templates":[` +
			`{"strings_as_keyword":{"match_mapping_type":"string","mapping":{"type":"keyword","ignore_above":1024}}}]}`),
	}
)

// StreamTemplate returns the name of the stored template that makes data streams with a name, or "".
func (s *State) StreamTemplate(stream string) string {
	if best := s.bestTemplate(stream, false); best != "" && s.IndexTemplates[best].DataStream != nil {
		return best
	}
	return ""
}

// TemplateOfStream returns the template, stored or built in, that makes the next index of a stream.
func (s *State) TemplateOfStream(stream string) (name string, _ *IndexTemplate, _ error) {
	name = s.bestTemplate(stream, false)
	switch t := s.IndexTemplates[name]; {
	case t != nil && t.DataStream != nil:
		return name, t, nil
	case names.Fits(logsPattern, stream) && (t == nil || t.priority() < logsPriority):
		return logsName, logsTemplate, nil
	case t == nil:
		return "", nil, failure.Invalid("no matching index template found for data stream [%s]", stream)
	}
	return "", nil, failure.Invalid("matching index template [%s] for data stream [%s] has no data stream template", name, stream)
}

// MakesStream reports whether a first write to a name creates a data stream. The built-in template applies only
// if no other fits, and the write appends, as those to a stream do.
func (s *State) MakesStream(name string, appends bool, now time.Time) bool {
	name, _ = ResolveName(name, now) // one that is wrong fits nothing
	if best := s.bestTemplate(name, false); best != "" {
		return s.IndexTemplates[best].DataStream != nil
	}
	under, _ := s.stackFor(name, nil) // only a body can be wrong
	return appends && len(under.layers) == 0 && names.Fits(logsPattern, name)
}

// keepingStreams makes a change to the composable templates, unless a data stream could then no longer roll over.
func (s *State) keepingStreams(change func() error) error {
	served := map[string]bool{}
	for _, x := range s.Indices {
		if x.Backs != nil && !served[x.Backs.Stream] {
			served[x.Backs.Stream] = s.serves(x.Backs.Stream)
		}
	}
	if err := change(); err != nil {
		return err
	}
	maps.DeleteFunc(served, func(stream string, was bool) bool { return !was || s.serves(stream) })
	if len(served) > 0 {
		return failure.Invalid("the template is in use by the data streams [%s], which would no longer match a data stream template",
			strings.Join(slices.Sorted(maps.Keys(served)), ", "))
	}
	return nil
}

// ReplaceTemplates takes the composable and the component templates of another state.
func (s *State) ReplaceTemplates(from *State) error {
	return s.keepingStreams(func() error {
		s.IndexTemplates, s.ComponentTemplates = from.IndexTemplates, from.ComponentTemplates
		return nil
	})
}

func (s *State) serves(stream string) bool {
	_, _, err := s.TemplateOfStream(stream)
	return err == nil
}
