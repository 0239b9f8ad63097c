package promote

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/internal/cluster"
)

// history is what a rollback needs to know of an alias's promotions. It is kept on the cluster, as
// the _meta of an empty component template: that takes no shard, and leaves the user's mappings and
// aliases as they are.
//
// A step is written before its request is sent, so it may never have happened. What the alias points
// at tells.
type history struct {
	Steps []step `json:"promotions"` // oldest first
}

type step struct {
	Alias string   `json:"alias"`
	To    []string `json:"to"`
	// From is an aliasTable of the replaced indices, as JSON text: a server may reorder an object,
	// or round its numbers.
	From       jsonText[aliasTable] `json:"from"`
	RolledBack bool                 `json:"rolled_back,omitempty"`
}

// maxSteps is how many promotions of one alias are remembered.
const maxSteps = 16

func historyPath(alias string) string {
	return cluster.Path("_component_template", "shardsmith-promotions-"+strings.ToLower(alias))
}

type historyTemplate struct {
	Template struct{} `json:"template"`
	Meta     history  `json:"_meta"`
}

func (p *promotion) readHistory(ctx context.Context, alias string) (history, error) {
	var reply struct {
		Templates []struct {
			Template historyTemplate `json:"component_template"`
		} `json:"component_templates"`
	}
	err := p.client.Get(ctx, historyPath(alias), &reply)
	if err == nil && len(reply.Templates) > 0 {
		return reply.Templates[0].Template.Meta, nil
	}
	if cluster.HasStatus(err, http.StatusNotFound) {
		err = nil
	}
	return history{}, err
}

func (p *promotion) writeHistory(ctx context.Context, alias string, h history) error {
	h.Steps = h.Steps[max(0, len(h.Steps)-maxSteps):]
	return p.client.Do(ctx, http.MethodPut, historyPath(alias), historyTemplate{Meta: h}, nil)
}

// remember records the moves that the plan is about to make. Failing to is no reason to stop.
func (p *promotion) remember(ctx context.Context, now aliasTable, plan *plan) {
	for _, m := range plan.moves {
		if slices.Equal(now.holders(m.alias), keys(m.to)) {
			continue
		}
		from := aliasTable{}
		for _, index := range now.holders(m.alias) {
			from[index] = now[index]
		}
		h, err := p.readHistory(ctx, m.alias)
		if err == nil {
			h.Steps = slices.DeleteFunc(h.Steps, func(s step) bool { return s.Alias == m.alias && slices.Equal(s.To, keys(m.to)) })
			h.Steps = append(h.Steps, step{Alias: m.alias, To: keys(m.to), From: jsonText[aliasTable]{from}})
			err = p.writeHistory(ctx, m.alias, h)
		}
		if err != nil {
			p.note("a rollback of %q will have to be made by hand, because the promotion could not be recorded: %v", m.alias, err)
		}
	}
}

// jsonText is a value that appears in JSON as a string that holds its JSON.
type jsonText[T any] struct{ value T }

func (t jsonText[T]) MarshalText() ([]byte, error)     { return json.Marshal(t.value) }
func (t *jsonText[T]) UnmarshalText(text []byte) error { return json.Unmarshal(text, &t.value) }
