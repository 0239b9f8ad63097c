package lifecycle

import (
	"context"
	"slices"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/node/rollover"
	"github.com/shardsmith/shardsmith/internal/node/settings"
)

// rollOver moves the writes to a new index, unless something else has. A follower leaves that to its leader.
func rollOver(conditions rollover.Conditions) step {
	awaitsLeader := func(m *managed) string {
		if m.Following == nil {
			return ""
		}
		return m.written()
	}
	return step{name: rolloverStep, obstacle: awaitsLeader, prepare: func(ctx context.Context, m *managed) (change, error) {
		target, err := m.rolloverTarget()
		if err != nil {
			return nil, err
		}
		var met map[string]string
		if target != "" {
			if met, err = rollover.Due(ctx, m.node, m.state, m.Index, m.withImplied(conditions), m.now); met == nil {
				return nil, err
			}
		}
		return func(m *managed) error { return m.roll(target, met) }, nil
	}}
}

// withImplied adds the conditions that keep an empty index from rolling over, and a shard from growing without end.
func (m *managed) withImplied(given rollover.Conditions) rollover.Conditions {
	implied := rollover.ReadConditions(dsl.Root([]byte(`{"max_primary_shard_docs":200000000,"min_docs":1}`)))
	saysHowFew := func(c rollover.Condition) bool { return c.Name == "min_docs" || c.Name == "min_primary_shard_docs" }
	if settings.Value(m.state, settings.RollOnlyWithDocuments) == "false" || slices.ContainsFunc(given, saysHowFew) {
		implied = implied[:1]
	}
	return slices.Concat(implied, given)
}

// rolloverTarget returns the stream or alias that is to roll over from the index, or "" if that has happened.
func (m *managed) rolloverTarget() (string, error) {
	if m.Following != nil {
		return "", nil
	}
	if stream := m.state.StreamOf(m.Index); stream != nil {
		if stream.WriteIndex().UUID != m.UUID {
			return "", nil
		}
		return stream.Name, nil
	}
	alias, isComplete := m.setting(aliasSetting), m.setting(completeSetting) == "true"
	_, hasAlias := m.Config.Aliases[alias]
	switch isWritten := hasAlias && m.takesWritesOf(alias); {
	case isWritten && isComplete:
		return "", failure.Invalid("index [%s] has [%s] set to [true], but is still the write index for alias [%s]", m.Name, completeSetting, alias)
	case isWritten:
		return alias, nil
	case isComplete || m.Rollovers[alias] != nil:
		return "", nil
	case alias == "":
		return "", failure.Invalid("setting [%s] for index [%s] is empty or not defined", aliasSetting, m.Name)
	case !hasAlias:
		return "", failure.Invalid("%s [%s] does not point to index [%s]", aliasSetting, alias, m.Name)
	}
	return "", failure.Invalid("index [%s] is not the write index for alias [%s]", m.Name, alias)
}

// roll is the step's change, for the target that the index was measured for.
func (m *managed) roll(measured string, met map[string]string) error {
	switch target, err := m.rolloverTarget(); {
	case err != nil:
		return err
	case target == "":
	case target != measured:
		return errOvertaken
	default:
		plan, err := m.state.PlanRollover(target, "", nil, m.now)
		if err == nil {
			err = m.state.Roll(plan, met)
		}
		if err != nil {
			return err
		}
	}
	m.progress.Rolled = m.now
	return m.set(mapping.SettingChanges{completeSetting: "true"})
}
