// Package lifecycle answers: how does an index roll over, age and go, as its policy says?
//
// A policy is a list of steps, and an index's [meta.Progress] names the next. Taking a step and noting that are one
// change of the state, which first checks again that the step is due. Work outside the state, such as a merge, comes
// before that change and may be repeated. So any node can go on where another has stopped, and two can do no harm.
package lifecycle

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/datetime"
	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node/rollover"
)

const newPhase, hotPhase, deletePhase = "new", "hot", "delete"

// phaseOrder and stepOrder place every step of every policy, so an index keeps its place when its policy changes.
var (
	phaseOrder = []string{newPhase, hotPhase, "warm", "cold", deletePhase}
	stepOrder  = []string{priorityStep, rolloverStep, readOnlyStep, allocateStep, allocatedStep, mergeStep, snapshotStep, deleteStep, complete}
)

func rank(phase, step string) int {
	return slices.Index(phaseOrder, phase)*len(stepOrder) + slices.Index(stepOrder, step)
}

// actionsOf has the actions that each phase may have.
var actionsOf = map[string][]string{
	hotPhase:    {"set_priority", "rollover", "readonly", "forcemerge"},
	"warm":      {"set_priority", "readonly", "allocate", "migrate", "forcemerge"},
	"cold":      {"set_priority", "readonly", "allocate", "migrate"},
	deletePhase: {"wait_for_snapshot", "delete"},
}

// policy is a definition as steps, in order. Each of its phases ends with one that does nothing.
type policy struct {
	steps  []step
	phases map[string]phase
}

type phase struct {
	minAge     int64 // in milliseconds
	minAgeText string
	// definition is the JSON that was given, with its defaults.
	definition map[string]any
}

// at returns the step with a rank. One that the policy lacks does nothing.
func (p *policy) at(place int) step {
	if at := slices.IndexFunc(p.steps, func(s step) bool { return s.rank() == place }); at >= 0 {
		return p.steps[at]
	}
	return step{}
}

// after returns the first step that has a higher rank, or nil.
func (p *policy) after(place int) *step {
	if at := slices.IndexFunc(p.steps, func(s step) bool { return s.rank() > place }); at >= 0 {
		return &p.steps[at]
	}
	return nil
}

// ParseDefinition checks the body of a request that puts a policy, and returns the definition to store.
func ParseDefinition(body []byte) (json.RawMessage, error) {
	return dsl.Parse(body, func(root dsl.Value) json.RawMessage {
		key, v := root.Only()
		if key != "policy" {
			v.Unknown()
		}
		phases := map[string]any{}
		for name, one := range readPolicy(v).phases {
			phases[name] = one.definition
		}
		definition, _ := v.Any().(map[string]any)
		definition["phases"] = phases
		encoded, err := json.Marshal(definition)
		fault.Check(err)
		return encoded
	})
}

func readPolicy(v dsl.Value) *policy {
	p := &policy{phases: map[string]phase{}}
	need(v, "phases")
	for key, member := range v.Members() {
		switch key {
		case "phases":
			for name, one := range member.Members() {
				p.readPhase(name, one)
			}
		case "_meta":
			if !member.IsObject() {
				member.Fail("must be an object")
			}
		case "deprecated":
			member.Bool()
		default:
			member.Unknown()
		}
	}
	slices.SortFunc(p.steps, func(a, b step) int { return a.rank() - b.rank() })
	p.check()
	return p
}

func need(v dsl.Value, key string) dsl.Value {
	member, found := v.Member(key)
	if !found {
		v.Fail("needs [%s]", key)
	}
	return member
}

func (p *policy) readPhase(name string, v dsl.Value) {
	if actionsOf[name] == nil {
		v.Fail("is not supported: the phases are %s", strings.Join(phaseOrder[1:], ", "))
	}
	if v.IsNull() {
		return
	}
	one := phase{minAgeText: "0ms", definition: map[string]any{"actions": map[string]any{}}}
	for key, member := range v.Members() {
		switch key {
		case "min_age":
			var err error
			one.minAgeText = member.Text()
			if one.minAge, err = datetime.ParseMillis(one.minAgeText); err != nil {
				member.Fail("is wrong: %v", err)
			}
		case "actions":
			for action, options := range member.Members() {
				if !slices.Contains(actionsOf[name], action) {
					options.Fail("is not supported: the actions of this phase are %s", strings.Join(actionsOf[name], ", "))
				}
				for _, s := range readAction(action, options) {
					s.phase, s.action = name, action
					p.steps = append(p.steps, s)
				}
			}
			one.definition[key] = member.Any()
		default:
			member.Unknown()
		}
	}
	one.definition["min_age"] = one.minAgeText
	p.phases[name], p.steps = one, append(p.steps, step{phase: name, action: complete, name: complete})
}

// check raises what is wrong between the actions, or between the phases.
func (p *policy) check() {
	rolls := p.at(rank(hotPhase, rolloverStep)).name != ""
	for _, name := range []string{readOnlyStep, mergeStep} {
		if s := p.at(rank(hotPhase, name)); s.name != "" && !rolls {
			fault.Raise(failure.Invalid("the [%s] action may not be used in the [hot] phase without an accompanying [rollover] action", s.action))
		}
	}
	latest := newPhase
	for _, name := range phaseOrder {
		switch one, earlier := p.phases[name], p.phases[latest]; {
		case one.minAge == 0: // which follows the phase before it at once
		case one.minAge < earlier.minAge:
			fault.Raise(failure.Invalid("Your policy is configured to run the %s phase (min_age: %s) before the %s phase (min_age: %s). "+
				"You should change the phase timing so that the phases will execute in the order of hot, warm, then cold.",
				name, one.minAgeText, latest, earlier.minAgeText))
		default:
			latest = name
		}
	}
}

func readAction(name string, v dsl.Value) []step {
	switch name {
	case "rollover":
		conditions := rollover.ReadConditions(v)
		if len(conditions) == 0 {
			v.Fail("needs at least one max_ condition")
		}
		return []step{rollOver(conditions)}
	case "allocate":
		return []step{changeSettings(allocateStep, readAllocation(v)), awaitAllocation}
	case "set_priority":
		takes(v, "priority")
		changes := mapping.SettingChanges{"index.priority": nil}
		if priority := need(v, "priority"); !priority.IsNull() {
			changes["index.priority"] = strconv.Itoa(atLeast(priority, 0))
		}
		return []step{changeSettings(priorityStep, changes)}
	case "readonly":
		takes(v)
		return []step{blockWrites}
	case "forcemerge":
		takes(v, "max_num_segments")
		return []step{forceMerge(atLeast(need(v, "max_num_segments"), 1))}
	case "wait_for_snapshot":
		takes(v, "policy")
		schedule := need(v, "policy")
		if schedule.Text() == "" {
			schedule.Fail("is empty")
		}
		return []step{awaitSnapshot(schedule.Text())}
	case "delete":
		takesFlag(v, "delete_searchable_snapshot") // of which there is none
		return []step{deleteIndex}
	default:
		takesFlag(v, "enabled") // of migrate: every node is of every tier, so nothing moves either way
		return nil
	}
}

func takes(v dsl.Value, keys ...string) {
	for key, member := range v.Members() {
		if !slices.Contains(keys, key) {
			member.Unknown()
		}
	}
}

func takesFlag(v dsl.Value, key string) {
	takes(v, key)
	if flag, found := v.Member(key); found {
		flag.Bool()
	}
}

func atLeast(v dsl.Value, least int) int {
	if v.Int() < least {
		v.Fail("must be at least %d", least)
	}
	return v.Int()
}

func readAllocation(v dsl.Value) mapping.SettingChanges {
	const prefix = "index.routing.allocation."
	changes := mapping.SettingChanges{}
	for key, member := range v.Members() {
		switch key {
		case "number_of_replicas":
			if atLeast(member, 0) > meta.MaxReplicas {
				member.Fail("must be at most %d", meta.MaxReplicas)
			}
			changes["index."+key] = strconv.Itoa(member.Int())
		case "total_shards_per_node":
			changes[prefix+key] = strconv.Itoa(atLeast(member, -1))
		case "include", "exclude", "require":
			for attribute, patterns := range member.Members() {
				changes[fmt.Sprint(prefix, key, ".", attribute)] = patterns.Text()
			}
		default:
			member.Unknown()
		}
	}
	if len(changes) == 0 {
		v.Fail("needs one of number_of_replicas, total_shards_per_node, include, exclude and require")
	}
	return changes
}
