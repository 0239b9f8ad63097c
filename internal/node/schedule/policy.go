// Package schedule answers: when are snapshots taken without being asked for, and when do they go?
//
// A snapshot that is due first becomes a [meta.Run], in the change of the state that also makes the next one due. That
// fixes its name, which a repository takes only once. So whichever node finishes the run, there is one snapshot.
package schedule

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/internal/cron"
	"github.com/shardsmith/shardsmith/internal/datetime"
	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/names"
	"github.com/shardsmith/shardsmith/internal/node/backup"
)

// policy is a definition that has been read.
type policy struct {
	// name may have date math.
	name string
	// when is the text of either cron or interval.
	when      string
	cron      *cron.Expression
	interval  time.Duration
	request   backup.TakeRequest
	retention retention
}

// ParseDefinition checks the body of a request that puts a policy, and returns the definition to store.
func ParseDefinition(body []byte) (json.RawMessage, error) {
	return dsl.Parse(body, func(v dsl.Value) json.RawMessage {
		readPolicy(v)
		encoded, err := json.Marshal(v.Any())
		fault.Check(err)
		return encoded
	})
}

func parse(definition json.RawMessage) (*policy, error) { return dsl.Parse(definition, readPolicy) }

func readPolicy(v dsl.Value) *policy {
	p := &policy{request: backup.ReadTake(dsl.Root([]byte("{}")))}
	repository := ""
	for key, member := range v.Members() {
		switch key {
		case "name":
			p.name = member.Text()
		case "repository":
			repository = member.Text()
		case "schedule":
			p.readWhen(member.Text())
		case "config":
			p.request = backup.ReadTake(member)
		case "retention":
			p.retention = readRetention(member)
		default:
			member.Unknown()
		}
	}
	if p.request.Repository = repository; p.name == "" || p.when == "" || repository == "" {
		fault.Raise(failure.Validation("a snapshot policy needs [name], [schedule] and [repository]"))
	}
	return p
}

// maxInterval keeps times within what can be computed.
const maxInterval = 36500 * 24 * time.Hour

func (p *policy) readWhen(text string) {
	p.when = text
	var err error
	if d, isInterval := datetime.ParseDuration(text); !isInterval {
		p.cron, err = cron.Parse(text)
	} else if p.interval = time.Duration(d.In(time.Nanosecond)); p.interval < time.Millisecond || p.interval > maxInterval {
		err = fmt.Errorf("an interval is from 1ms to %dd", maxInterval/(24*time.Hour))
	}
	if err != nil {
		fault.Raise(failure.Validation(fmt.Sprintf("invalid schedule [%.100s]: %v", text, err)))
	}
}

// next returns when the first snapshot after a time is due, or zero. Intervals count from when the policy was put.
func (p *policy) next(put, after time.Time) time.Time {
	if p.cron != nil {
		return p.cron.Next(after)
	}
	return put.Add(max(after.Sub(put), 0).Truncate(p.interval)).Add(p.interval)
}

// gap returns the time between the next two snapshots.
func (p *policy) gap(now time.Time) time.Duration {
	if first := p.next(now, now); !first.IsZero() {
		if second := p.next(now, first); !second.IsZero() {
			return second.Sub(first)
		}
	}
	return math.MaxInt64
}

// newName returns a name that no snapshot has.
func (p *policy) newName(now time.Time) (string, error) {
	name, err := meta.ResolveName(p.name, now)
	if err != nil {
		return "", err
	}
	name += "-" + strings.ToLower(meta.NewUUID())
	if err := names.CheckSnapshot(name); err != nil {
		return "", failure.Validation(fmt.Sprintf("invalid snapshot name [%.300s]: %v", p.name, err))
	}
	return name, nil
}

// ownerKey is the member of a snapshot's metadata that has its policy's id.
const ownerKey = "policy"

// metadata returns that of the policy's snapshots.
func (p *policy) metadata(id string) (json.RawMessage, error) {
	members := map[string]json.RawMessage{}
	if given := p.request.Metadata; given != nil {
		if err := json.Unmarshal(given, &members); err != nil {
			return nil, err
		}
	}
	if members[ownerKey] != nil {
		return nil, failure.Validation("invalid configuration.metadata: field name [policy] is reserved and will be added automatically")
	}
	members[ownerKey], _ = json.Marshal(id) // a string
	encoded, err := json.Marshal(members)
	if len(encoded) > backup.MaxMetadataBytes {
		return nil, failure.Validation(fmt.Sprintf("invalid configuration.metadata: with the policy's id it must have at most %d bytes", backup.MaxMetadataBytes))
	}
	return encoded, err
}

func ownerOf(s *backup.Snapshot) (id string) {
	var members map[string]json.RawMessage
	if json.Unmarshal(s.Metadata, &members) == nil {
		_ = json.Unmarshal(members[ownerKey], &id) // anything but a string is no id
	}
	return id
}
