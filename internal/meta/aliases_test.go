package meta_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/meta"
)

func TestAliasesAreLimitedInAll(t *testing.T) {
	bodies, aliases := map[string]string{}, make([]string, 5000)
	for i := range 50 {
		bodies[fmt.Sprint("i", i)] = "{}"
	}
	for i := range aliases {
		aliases[i] = fmt.Sprint("a", i)
	}
	full := stateOf(t, bodies).Clone()
	expect.Success(t, full.ChangeAliases([]meta.AliasAction{{Indices: []string{"i*"}, Aliases: aliases}}, time.Now()))
	action := func(verb meta.AliasVerb, alias string) meta.AliasAction {
		return meta.AliasAction{Verb: verb, Indices: []string{"i0"}, Aliases: []string{alias}}
	}
	change := func(actions ...meta.AliasAction) error { return full.Clone().ChangeAliases(actions, time.Now()) }
	again, remove, add := action(meta.AddAlias, "a1"), action(meta.RemoveAlias, "a0"), action(meta.AddAlias, "new")
	expect.Success(t, change(again, remove, add))
	expect.Error(t, change(add), "at most 250000 aliases")
	expect.Error(t, change(remove, remove, add, action(meta.AddAlias, "newer")), "at most 250000 aliases")
	_, err := full.Clone().CreateIndex("more", []byte(`{"aliases":{"a0":{}}}`), time.Now())
	expect.Error(t, err, "at most 250000 aliases")
}
