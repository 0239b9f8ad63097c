package settings

import (
	"errors"
	"math"
	"time"

	"github.com/shardsmith/shardsmith/internal/cron"
	"github.com/shardsmith/shardsmith/internal/datetime"
	"github.com/shardsmith/shardsmith/internal/meta"
)

// The settings of lifecycle policies and of scheduled snapshots.
const (
	PollInterval          = "indices.lifecycle.poll_interval"
	RollOnlyWithDocuments = "indices.lifecycle.rollover.only_if_has_documents"
	RetentionSchedule     = "slm.retention_schedule"
	LeastSnapshotInterval = "slm.minimum_interval"
)

var ofLifecycle = []setting{
	{PollInterval, "10m", pollInterval},
	{RollOnlyWithDocuments, "true", boolean},
	{RetentionSchedule, "0 30 1 * * ?", cronExpression},
	{LeastSnapshotInterval, "15m", duration},
}

func pollInterval(text string) error {
	millis, err := datetime.ParseMillis(text)
	if err == nil && millis < 10 {
		return errors.New("must be at least 10ms")
	}
	return err
}

func cronExpression(text string) error {
	_, err := cron.Parse(text)
	return err
}

// Duration returns the [Value] of a setting that is a time.
func Duration(state *meta.State, key string) time.Duration {
	millis, _ := datetime.ParseMillis(Value(state, key))
	return time.Duration(min(millis, math.MaxInt64/1_000_000)) * time.Millisecond
}
