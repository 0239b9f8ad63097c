package lifecycle

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"time"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/internal/node/backup"
)

// The settings of an index, beside [meta.PolicySetting].
const (
	settingPrefix     = "index.lifecycle."
	aliasSetting      = settingPrefix + "rollover_alias"
	completeSetting   = settingPrefix + "indexing_complete"
	originSetting     = settingPrefix + "origination_date"
	nameOriginSetting = settingPrefix + "parse_origination_date"
	skipSetting       = settingPrefix + "skip"
)

// moment is a state at a time.
type moment struct {
	node    *node.Node
	backups *backup.Service
	state   *meta.State
	now     time.Time
	parsed  map[*meta.Policy]*policy
}

func (s *Service) momentOf(state *meta.State) *moment {
	return &moment{s.node, s.backups, state, s.node.Now(), map[*meta.Policy]*policy{}}
}

// managed is an index that names a policy, at a moment.
type managed struct {
	*moment
	*meta.Index
	progress meta.Progress
	// origin is the time from which its age counts.
	origin time.Time
	// stored is nil if there is no such policy. policy is nil then too, and whenever there is a problem.
	stored  *meta.Policy
	policy  *policy
	problem error
}

// manage returns nil for an index that is nil or names no policy.
func (at *moment) manage(x *meta.Index) *managed {
	if x == nil || x.Policy() == "" {
		return nil
	}
	m := &managed{moment: at, Index: x, stored: cmp.Or(at.state.Lifecycle.Policies[x.Policy()], builtIn[x.Policy()])}
	m.progress = dsl.Or(x.Progress, meta.Progress{
		Phase: newPhase, Action: complete, Step: complete, PhaseTime: x.Created, ActionTime: x.Created, StepTime: x.Created,
	})
	if m.origin, m.problem = m.findOrigin(); m.stored == nil {
		m.problem = failure.Invalid("policy [%s] does not exist", x.Policy())
	}
	if m.problem == nil && at.parsed[m.stored] == nil {
		at.parsed[m.stored], m.problem = dsl.Parse(m.stored.Definition, readPolicy)
	}
	if m.problem == nil {
		m.policy = at.parsed[m.stored]
	}
	return m
}

func (m *managed) setting(key string) string {
	text, _ := m.Config.Settings[key].(string)
	return text
}

// set changes the index's settings in a state that is being changed.
func (m *managed) set(changes mapping.SettingChanges) error {
	return m.state.UpdateSettings([]*meta.Index{m.state.Indices[m.Name]}, changes, false)
}

var datedName = regexp.MustCompile(`-(\d{4}\.\d\d\.\d\d)(?:-\d+)?$`)

func (m *managed) findOrigin() (time.Time, error) {
	if m.setting(nameOriginSetting) == "true" {
		if match := datedName.FindStringSubmatch(m.Name); match != nil {
			if day, err := time.Parse("2006.01.02", match[1]); err == nil {
				return day, nil
			}
		}
		return m.Created, failure.Invalid("index name [%s] does not end with a date such as -2024.12.31 or -2024.12.31-000001, which [%s] needs", m.Name, nameOriginSetting)
	}
	if millis, err := strconv.ParseInt(m.setting(originSetting), 10, 64); err == nil && millis >= 0 {
		return time.UnixMilli(millis), nil
	}
	for _, rolled := range []time.Time{m.RolledOver(), m.progress.Rolled} {
		// A restored index starts anew, or it might go as soon as it is back. A rollover is noted in milliseconds.
		if !rolled.IsZero() && rolled.UnixMilli() >= m.Created.UnixMilli() {
			return rolled, nil
		}
	}
	return m.Created, nil
}

func (m *managed) place() int { return rank(m.progress.Phase, m.progress.Step) }

func (m *managed) step() step { return m.policy.at(m.place()) }

// mayMove reports whether the index's step is due.
func (m *managed) mayMove() bool {
	return m.problem == nil && !m.state.Lifecycle.PoliciesStopped && m.setting(skipSetting) != "true" &&
		m.policy.after(m.place()) != nil && m.obstacle() == ""
}

// obstacle says what the index waits for, if anything. A phase that has begun is held up too if it is no longer due,
// since its policy may have changed. The hot one is not, as its own rollover makes the index younger.
func (m *managed) obstacle() (why string) {
	s, next := m.step(), m.policy.after(m.place())
	switch {
	case next == nil:
		return ""
	case next.phase != hotPhase || m.progress.Phase != hotPhase:
		why = m.keptFrom(next.phase)
	}
	if why == "" && s.obstacle != nil {
		why = s.obstacle(m)
	}
	return why
}

func (m *managed) keptFrom(name string) (why string) {
	if name == deletePhase {
		why = m.written()
	}
	if one := m.policy.phases[name]; one.minAge > 0 && m.now.UnixMilli()-m.origin.UnixMilli() < one.minAge {
		why = cmp.Or(why, fmt.Sprintf("the phase [%s] begins at the age of [%s]", name, one.minAgeText))
	}
	return why
}

// moveOn notes that the index has taken its step, unless that has deleted it.
func (m *managed) moveOn() {
	next, p := m.policy.after(m.place()), m.progress
	if next.phase != p.Phase {
		p.PhaseTime = m.now
	}
	if next.phase != p.Phase || next.action != p.Action {
		p.ActionTime = m.now
	}
	p.Phase, p.Action, p.Step, p.StepTime, p.Failure, p.Retries = next.phase, next.action, next.name, m.now, nil, 0
	m.note(p)
}

func (m *managed) note(p meta.Progress) {
	if x := m.state.Indices[m.Name]; x != nil {
		m.state.Edit(x).Progress = &p
	}
}
