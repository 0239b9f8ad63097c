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

// Rollover is the move of the writes of an alias, or of a data stream, to a new index.
type Rollover struct {
	// Alias may name a data stream.
	Alias string
	Old   *Index
	// New is the name of the new index.
	New string

	provided string // New before date math
	body     []byte
	now      time.Time
	backing  *Index // the new index of a stream
}

// PlanRollover finds the index that an alias writes to, and checks the name of the next. If name is empty, that
// counts on from the old one's. body is a create-index body, which may be empty.
func (s *State) PlanRollover(alias, name string, body []byte, now time.Time) (r *Rollover, err error) {
	r = &Rollover{Alias: alias, provided: name, body: body, now: now}
	switch stream := s.DataStream(alias); {
	case stream != nil:
		return r, s.planForStream(r, stream)
	case s.Indices[alias] != nil:
		return nil, failure.Invalid("rollover target [%s] is a [concrete index] but one of [alias,data_stream] was expected", alias)
	case !s.IsAlias(alias):
		return nil, failure.Invalid("rollover target [%s] does not exist", alias)
	}
	if r.Old, err = s.WriteIndex(alias); err != nil {
		return nil, failure.Invalid("rollover target [%s] does not point to a write index", alias)
	}
	if r.Old.Backs != nil {
		return r, s.planForStream(r, s.StreamOf(r.Old))
	}
	if name == "" {
		if r.provided, err = r.Old.successor(); err != nil {
			return nil, err
		}
	}
	if r.New, err = ResolveName(r.provided, now); err != nil {
		return nil, err
	}
	if err := s.checkNewName(r.New); err != nil {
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

func (s *State) planForStream(r *Rollover, stream *DataStream) error {
	if r.provided != "" {
		return failure.Invalid("new index name may not be specified when rolling over a data stream")
	}
	var given Layer
	if len(r.body) > 0 && (json.Unmarshal(r.body, &given) != nil || len(given.Settings)+len(given.Aliases) > 0 || len(given.Mappings) > len("{}")) {
		return failure.Invalid("aliases, mappings, and index settings may not be specified when rolling over a data stream")
	}
	r.Alias, r.Old = stream.Name, stream.WriteIndex()
	if err := r.Old.RefuseIfFollowing("a rollover"); err != nil { // which would take the place of its leader's next index
		return err
	}
	r.backing = s.nextBacking(r.Old.Backs, r.now)
	r.New = r.backing.Name
	return nil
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
func (s *State) Roll(r *Rollover, met map[string]string) (err error) {
	if r.backing != nil {
		err = s.addBacking(new(*r.backing), r.Old)
	} else {
		err = s.moveAlias(r)
	}
	// An index whose file is damaged has no date, and takes no note.
	if err != nil || r.Old.Created.IsZero() {
		return err
	}
	old := s.Edit(s.Indices[r.Old.Name])
	note, err := json.Marshal(map[string]any{"met_conditions": met, "time": r.now.UnixMilli()})
	old.Rollovers = map[string]json.RawMessage{}
	maps.Copy(old.Rollovers, r.Old.Rollovers)
	old.Rollovers[r.Alias] = note
	return err
}

func (s *State) moveAlias(r *Rollover) error {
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
	return s.ChangeAliases([]AliasAction{leave, join}, r.now)
}

// TryRoll returns the error that [State.Roll] would, and changes nothing.
func (s *State) TryRoll(r *Rollover) error {
	trial := *s
	trial.Indices = maps.Clone(s.Indices)
	return trial.Roll(r, nil)
}
