package promote

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/cluster"
	"github.com/shardsmith/shardsmith/internal/feed"
)

// readAliases returns every index of the cluster, also those that have no alias. A stream's inlets
// are left out, since they stay with their indices.
func (p *promotion) readAliases(ctx context.Context) (aliasTable, error) {
	var reply map[string]struct{ Aliases map[string]mapping.Alias }
	if err := p.client.Get(ctx, "/_alias?expand_wildcards=all", &reply); err != nil {
		return nil, err
	}
	table := make(aliasTable, len(reply))
	for index, entry := range reply {
		maps.DeleteFunc(entry.Aliases, func(alias string, _ mapping.Alias) bool { return feed.IsInlet(alias) })
		table[index] = entry.Aliases
	}
	return table, nil
}

type aliasAction struct {
	Index string `json:"index"`
	Name  string `json:"alias,omitempty"`
	// MustExist fails the whole request if somebody else has moved the alias since it was read.
	MustExist bool `json:"must_exist,omitempty"`
	mapping.Alias
}

func (p *plan) request() any {
	var actions []map[string]aliasAction
	for _, index := range p.drop {
		actions = append(actions, map[string]aliasAction{"remove_index": {Index: index}})
	}
	for _, index := range keys(p.remove) {
		for _, alias := range keys(p.remove[index]) {
			actions = append(actions, map[string]aliasAction{"remove": {Index: index, Name: alias, MustExist: true}})
		}
	}
	for _, index := range keys(p.add) {
		for _, alias := range keys(p.add[index]) {
			actions = append(actions, map[string]aliasAction{"add": {Index: index, Name: alias, Alias: p.add[index][alias]}})
		}
	}
	return map[string]any{"actions": actions}
}

// isDone reports whether the cluster's aliases are as the plan leaves them.
func (p *plan) isDone(now aliasTable) bool {
	for index, aliases := range p.add {
		if slices.ContainsFunc(keys(aliases), func(alias string) bool { return !now.has(index, alias) }) {
			return false
		}
	}
	return !slices.ContainsFunc(p.moves, func(m move) bool { return len(m.replaced(now)) > 0 })
}

// apply sends the plan. The reply may be lost, or say nothing certain, so what counts is the state
// of the cluster afterwards. Only if that cannot be read does an acknowledgement count instead.
func (p *promotion) apply(ctx context.Context, before aliasTable, plan *plan) error {
	var sendErr error
	var reply struct{ Acknowledged, Errors bool }
	if !plan.isEmpty() {
		sendErr = p.client.Do(ctx, http.MethodPost, "/_aliases", plan.request(), &reply)
	}
	now, err := p.readAliases(ctx)
	if err != nil && sendErr == nil && reply.Acknowledged && !reply.Errors {
		p.note("the cluster has acknowledged the move, but the aliases could not be read back: %v", err)
		now, err = plan.outcome(before), nil
	}
	if err != nil || !plan.isDone(now) {
		switch {
		case cluster.HasStatus(sendErr, http.StatusBadRequest, http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound):
			return unmoved(sendErr)
		case sendErr == nil && err == nil:
			err = errors.New("the aliases are not as requested: the cluster is slow, or somebody else is moving them")
		}
		return fmt.Errorf("%w\nall aliases have moved or none has; running this again is safe", errors.Join(sendErr, err))
	}
	p.report(plan, now)
	return nil
}

// report puts a plan into the result, with the aliases that it leaves.
func (p *promotion) report(plan *plan, now aliasTable) {
	p.result.Changed, p.result.Previous, p.result.Deleted = !plan.isEmpty(), keys(plan.remove), plan.drop
	p.result.Notes = append(p.result.Notes, plan.notes...)
	if len(plan.drop) > 0 && !p.DryRun {
		p.note("deleted to make way for an alias, and beyond a rollback: %s", strings.Join(plan.drop, ", "))
	}
	for i, index := range p.result.Indices {
		p.result.Indices[i].Aliases = append([]string{}, keys(now[index.Name])...)
	}
}
