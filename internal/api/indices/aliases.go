package indices

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/names"
	"github.com/shardsmith/shardsmith/internal/rest"
)

func (h *handlers) changeAliases(r *rest.Request, actions ...meta.AliasAction) (any, error) {
	for _, a := range actions {
		switch {
		case len(a.Indices) == 0 || slices.Contains(a.Indices, ""):
			return nil, failure.Validation("One of [index] or [indices] is required, and may not be empty")
		case a.Verb != meta.RemoveIndex && (len(a.Aliases) == 0 || slices.Contains(a.Aliases, "")):
			return nil, failure.Validation("One of [alias] or [aliases] is required, and may not be empty")
		}
	}
	return h.update(r, func(s *meta.State) error { return s.ChangeAliases(actions, time.Now()) })
}

func (h *handlers) updateAliases(r *rest.Request) (any, error) {
	actions := readActions(r, readAction)
	if len(actions) == 0 {
		return nil, failure.Invalid("No action specified")
	}
	return h.changeAliases(r, actions...)
}

// readActions reads a body that holds nothing but a list of actions.
func readActions[T any](r *rest.Request, read func(dsl.Value) T) (actions []T) {
	for key, list := range dsl.Root(r.Body).Members() {
		if key != "actions" {
			refuseField(key, list)
		}
		actions = dsl.List(list, read)
	}
	return actions
}

var verbs = map[string]meta.AliasVerb{"add": meta.AddAlias, "remove": meta.RemoveAlias, "remove_index": meta.RemoveIndex}

func readAction(v dsl.Value) (a meta.AliasAction) {
	name, body := v.Only()
	var known bool
	if a.Verb, known = verbs[name]; !known {
		refuseField(name, body)
	}
	readMembers(&a, body)
	return a
}

func readMembers(a *meta.AliasAction, body dsl.Value) {
	definition := object{}
	for key, v := range body.Members() {
		switch {
		case key == "index" || key == "indices":
			if a.Indices != nil {
				v.Fail("is given twice, as [index] and as [indices]")
			}
			a.Indices = dsl.List(v, dsl.Value.Text)
		case (key == "alias" || key == "aliases") && a.Verb != meta.RemoveIndex:
			if a.Aliases != nil {
				v.Fail("is given twice, as [alias] and as [aliases]")
			}
			a.Aliases = dsl.List(v, dsl.Value.Text)
		case key == "must_exist" && a.Verb == meta.RemoveAlias:
			a.MustExist = new(v.Bool())
		case a.Verb == meta.AddAlias && slices.Contains([]string{"filter", "routing", "index_routing", "search_routing", "is_write_index", "is_hidden"}, key):
			definition[key] = v.Any()
		default:
			refuseField(key, v)
		}
	}
	var err error
	a.Definition, err = mapping.ParseAlias(definition)
	fault.Check(meta.ConfigError(err))
}

func refuseField(key string, v dsl.Value) {
	fault.Refuse("x_content_parse_exception", "unknown field [%.100s] at %s", key, v.Place())
}

func (h *handlers) putAlias(r *rest.Request) (any, error) {
	a := meta.AliasAction{Verb: meta.AddAlias}
	if len(r.Body) > 0 {
		readMembers(&a, dsl.Root(r.Body))
	}
	if a.Indices == nil {
		a.Indices = r.List("index")
	} else {
		a.Indices = strings.Split(strings.Join(a.Indices, ","), ",")
	}
	if a.Aliases == nil {
		a.Aliases = []string{r.Text("name")}
	}
	return h.changeAliases(r, a)
}

func (h *handlers) deleteAlias(r *rest.Request) (any, error) {
	return h.changeAliases(r, meta.AliasAction{Verb: meta.RemoveAlias, Indices: r.List("index"), Aliases: r.List("name")})
}

// aliasesOf returns those of an index that fit patterns, if there are any.
func aliasesOf(x *meta.Index, patterns []string) map[string]mapping.Alias {
	aliases := map[string]mapping.Alias{}
	for name, alias := range x.Config.Aliases {
		if patterns == nil || names.Picks(patterns, name) {
			aliases[name] = alias
		}
	}
	return aliases
}

func (h *handlers) getAlias(r *rest.Request) (any, error) {
	patterns, found := r.List("name"), map[string]mapping.Alias{}
	s, reply := h.Meta.State(), object{}
	indices, err := s.ResolveFor(meta.ReadMetadata, r.List("index"), r.Selection(hiddenToo))
	for _, x := range indices {
		if owner, aliases := s.AliasOwner(x), aliasesOf(x, patterns); owner != "" && (patterns == nil || len(aliases) > 0) {
			maps.Copy(found, aliases)
			reply[owner] = object{"aliases": aliases}
		}
	}
	missing := missingAliases(patterns, found)
	if err != nil || len(missing) == 0 {
		return reply, err
	}
	noun := "alias"
	if len(missing) > 1 {
		noun = "aliases"
	}
	reply["error"], reply["status"] = fmt.Sprintf("%s [%s] missing", noun, strings.Join(missing, ",")), http.StatusNotFound
	return rest.Reply{Status: http.StatusNotFound, Body: reply}, nil
}

// missingAliases returns, in order, those that were asked for by their full names, and neither found nor excluded.
// Before the first wildcard, a leading minus counts as part of a name.
func missingAliases(patterns []string, found map[string]mapping.Alias) (missing []string) {
	isWild := func(pattern string) bool { return strings.Contains(pattern, "*") }
	firstWild := slices.IndexFunc(patterns, isWild)
	if firstWild < 0 {
		firstWild = len(patterns)
	}
	for i, name := range patterns {
		if _, isFound := found[name]; isFound || name == "_all" || isWild(name) || i > firstWild && strings.HasPrefix(name, "-") {
			continue
		}
		if names.Picks(append([]string{"*"}, patterns[max(i+1, firstWild):]...), name) {
			missing = append(missing, name)
		}
	}
	slices.Sort(missing)
	return slices.Compact(missing)
}
