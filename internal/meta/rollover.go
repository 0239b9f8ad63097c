package meta

import (
	"encoding/json"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/internal/failure"
)

// Rollover is the move of an alias's writes to a new index.
type Rollover struct {
	Alias string
	Old   *Index
	// New is the name of the new index.
	New string

	provided string // New before date math
	body     []byte
	now      time.Time
}

// PlanRollover finds the index that an alias writes to, and checks the name of the next. If name is empty, that
// counts on from the old one's. body is a create-index body, which may be empty.
func (s *State) PlanRollover(alias, name string, body []byte, now time.Time) (r *Rollover, err error) {
	r = &Rollover{Alias: alias, provided: name, body: body, now: now}
	switch {
	case s.Indices[alias] != nil:
		return nil, failure.Invalid("rollover target [%s] is a [concrete index] but an [alias] was expected", alias)
	case !s.IsAlias(alias):
		return nil, failure.Invalid("rollover target [%s] does not exist", alias)
	}
	if r.Old, err = s.WriteIndex(alias); err != nil {
		return nil, failure.Invalid("rollover target [%s] does not point to a write index", alias)
	}
	if name == "" {
		if r.provided, err = r.Old.successor(); err != nil {
			return nil, err
		}
	}
	if r.New, err = ResolveName(r.provided, now); err != nil {
		return nil, err
	}
	if err := s.CheckNewName(r.New); err != nil {
		return nil, err
	}
	under, err := s.stackFor(r.New, body)
	for _, layer := range under.layers {
		if _, has := layer.Aliases[alias]; has {
			return nil, failure.Invalid("Rollover alias [%s] can point to multiple indices, found duplicated alias in a template for [%s]", alias, r.New)
		}
	}
	return r, err
}

// successor returns the name, with its date math, whose final number is one more than the index's.
func (x *Index) successor() (string, error) {
	name, end := x.Name, ""
	if dated, is := strings.CutSuffix(x.ProvidedName, ">"); is {
		name, end = dated, ">"
	}
	cut := strings.LastIndexByte(name, '-') + 1
	number, err := strconv.ParseUint(name[cut:], 10, 63)
	if cut == 0 || err != nil {
		return "", failure.Invalid(`index name [%s] does not match pattern '^.*-\d+$'`, name+end)
	}
	return fmt.Sprintf("%s%06d%s", name[:cut], number+1, end), nil
}

// Roll makes the new index of a plan for this very state, and moves the alias. It notes in the old index which
// conditions were met. The state is of no use after an error.
func (s *State) Roll(r *Rollover, met map[string]string) error {
	if _, err := s.CreateIndex(r.provided, r.body, r.now); err != nil {
		return err
	}
	join := AliasAction{Verb: AddAlias, Indices: []string{r.New}, Aliases: []string{r.Alias}, Definition: r.Old.Config.Aliases[r.Alias]}
	leave := join
	if leave.Indices = []string{r.Old.Name}; join.Definition.Writes() {
		leave.Definition.IsWriteIndex = new(false)
	} else {
		leave.Verb = RemoveAlias
	}
	if err := s.ChangeAliases([]AliasAction{leave, join}, r.now); err != nil {
		return err
	}
	old := s.Edit(s.Indices[r.Old.Name])
	note, err := json.Marshal(map[string]any{"met_conditions": met, "time": r.now.UnixMilli()})
	old.Rollovers = map[string]json.RawMessage{}
	maps.Copy(old.Rollovers, r.Old.Rollovers)
	old.Rollovers[r.Alias] = note
	return err
}

// TryRoll returns the error that [State.Roll] would, and changes nothing.
func (s *State) TryRoll(r *Rollover) error {
	trial := *s
	trial.Indices = maps.Clone(s.Indices)
	return trial.Roll(r, nil)
}
