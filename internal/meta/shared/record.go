package shared

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/klauspost/compress/s2"

	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/meta/disk"
	"github.com/shardsmith/shardsmith/internal/vfs"
)

// A record is a JSON object, compressed by S2, inside the magic, version and checksum of a [vfs.Format].
// Its members are the entries that have changed, or all if it is whole. One that is null has gone.
var format = vfs.Format{Magic: "shardsmith cluster", Version: 1}

// The keys of the entries. The last three are followed by an index's name, by its UUID and by a job's id.
const (
	uuidKey, globalKey, transientKey, membersKey = "uuid", "global", "transient", "members"
	indexKey, placementsKey, jobKey              = "index/", "placements/", "job/"
)

type entries map[string]json.RawMessage

// version is a state, and the entries that it was read from. It is immutable.
type version struct {
	*meta.State
	entries  entries
	outdated chan struct{}
	// room is how many bytes of records may follow before one is whole.
	room int
}

// recordOf returns the record that leads to another state.
func (v *version) recordOf(next *meta.State) (r Record, differs bool, err error) {
	changed := entries{}
	put := func(key string) func([]byte, error) {
		return func(value []byte, failure error) {
			if err = errors.Join(err, failure); !bytes.Equal(value, v.entries[key]) {
				changed[key] = value
			}
		}
	}
	put(uuidKey)(json.Marshal(next.ClusterUUID))
	put(globalKey)(disk.EncodeGlobal(next))
	put(transientKey)(disk.EncodeGlobal(&meta.State{Persistent: next.Transient}))
	put(membersKey)(json.Marshal(next.Members))
	for name, x := range next.Indices {
		if x != v.Indices[name] {
			put(indexKey + name)(disk.EncodeIndex(x))
		}
	}
	for uuid, all := range next.Placements {
		if was := v.Placements[uuid]; was == nil || &was[0] != &all[0] {
			put(placementsKey + uuid)(json.Marshal(all))
		}
	}
	for name := range v.Indices {
		if next.Indices[name] == nil {
			changed[indexKey+name] = nil
		}
	}
	for uuid := range v.Placements {
		if next.Placements[uuid] == nil {
			changed[placementsKey+uuid] = nil
		}
	}
	for id, j := range next.Jobs {
		if j != v.Jobs[id] {
			put(jobKey + id)(encodeJob(j))
		}
	}
	for id := range v.Jobs {
		if next.Jobs[id] == nil {
			changed[jobKey+id] = nil
		}
	}
	if err != nil || len(changed) == 0 {
		return r, false, err
	}
	r.Version = v.Version + 1
	if r.Data, err = changed.encode(); err == nil && (r.Version%wholeEvery == 1 || len(r.Data) > v.room) {
		whole := entries{}
		maps.Copy(whole, v.entries)
		maps.Copy(whole, changed)
		r.Whole = true
		r.Data, err = whole.encode()
	}
	return r, true, err
}

func (e entries) encode() ([]byte, error) {
	text, err := json.Marshal(e)
	return format.Encode(s2.Encode(nil, text)), err //nolint:staticcheck // its successor would be one more module
}

// after returns the version that some records lead to. It keeps what they leave alone.
func (v *version) after(records []Record) (*version, error) {
	all, number, room := entries{}, v.Version, v.room
	maps.Copy(all, v.entries)
	for _, r := range records {
		if r.Version <= number {
			continue
		} else if r.Whole {
			clear(all)
			room = 3*len(r.Data) + slackBytes
		} else if r.Version != number+1 {
			return nil, fmt.Errorf("the version %d is missing", number+1)
		}
		changed, err := r.entries()
		if err != nil {
			return nil, fmt.Errorf("version %d: %w", r.Version, err)
		}
		maps.Copy(all, changed)
		number, room = r.Version, room-len(r.Data)
	}
	if number == v.Version {
		return v, nil
	}
	maps.DeleteFunc(all, func(_ string, value json.RawMessage) bool { return string(value) == "null" })
	next := &version{State: v.Clone(), entries: all, outdated: make(chan struct{}), room: room}
	for key, value := range all {
		if !bytes.Equal(value, v.entries[key]) {
			if err := next.read(key, value); err != nil {
				return nil, fmt.Errorf("%s: %w", key, err)
			}
		}
	}
	maps.DeleteFunc(next.Indices, func(name string, _ *meta.Index) bool { return all[indexKey+name] == nil })
	maps.DeleteFunc(next.Placements, func(uuid string, _ []meta.Placement) bool { return all[placementsKey+uuid] == nil })
	maps.DeleteFunc(next.Jobs, func(id string, _ *meta.Job) bool { return all[jobKey+id] == nil })
	next.Version = number
	next.Freeze()
	return next, nil
}

func (r *Record) entries() (changed entries, err error) {
	data, err := format.Decode("the record", r.Data)
	if err == nil {
		data, err = s2.Decode(nil, data)
	}
	if err == nil {
		err = json.Unmarshal(data, &changed)
	}
	return changed, err
}

func (v *version) read(key string, value []byte) (err error) {
	if name, ok := strings.CutPrefix(key, indexKey); ok {
		v.Indices[name], err = disk.DecodeIndex(value)
		return err
	}
	if uuid, ok := strings.CutPrefix(key, placementsKey); ok {
		var all []meta.Placement
		if err = json.Unmarshal(value, &all); err == nil && len(all) == 0 {
			err = errors.New("it has no shard")
		}
		v.Placements[uuid] = all
		return err
	}
	if id, ok := strings.CutPrefix(key, jobKey); ok {
		v.Jobs[id], err = decodeJob(value)
		return err
	}
	switch key {
	case uuidKey:
		return json.Unmarshal(value, &v.ClusterUUID)
	case membersKey:
		v.Members = map[string]*meta.Member{}
		return json.Unmarshal(value, &v.Members)
	case globalKey, transientKey:
		global, err := disk.DecodeGlobal(value)
		if err == nil && key == transientKey {
			v.Transient = global.Persistent
		} else if err == nil {
			v.SetGlobal(global)
		}
		return err
	}
	return errors.New("a later release has written it")
}
