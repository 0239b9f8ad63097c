// Package model answers: what should a history of writes leave behind?
//
// It is for tests: a shard that is only a map, and random actions for it. Its own tests hold the
// engine to it, alone, under concurrency and as a replica.
package model

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"time"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/index/update"
)

// Object is a JSON object, whose numbers are json.Number.
type Object = map[string]any

// Decode returns the object in a text, or nil.
func Decode(text []byte) (o Object) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	if decoder.UseNumber(); decoder.Decode(&o) != nil {
		return nil
	}
	return o
}

// Encode returns the JSON of a value.
func Encode(value any) []byte {
	text, _ := json.Marshal(value)
	return text
}

// ErrRefused is the model's error for a document that does not suit [Mappings], and for a script that fails.
var ErrRefused = errors.New("refused")

// RememberDeletes is the default of the setting.
const RememberDeletes = time.Minute

// Shard is what a shard should be.
type Shard struct {
	Docs map[string]index.Document
	// Last is the revision of the latest write, but with the present primary term.
	Last    index.Revision
	deletes map[string]deletion
}

type deletion struct {
	version int64
	at      time.Time
}

// NewShard returns an empty shard.
func NewShard() *Shard {
	return &Shard{map[string]index.Document{}, index.Revision{SeqNo: -1, PrimaryTerm: 1}, map[string]deletion{}}
}

// Clone returns a shard that goes its own way.
func (s *Shard) Clone() *Shard { return &Shard{maps.Clone(s.Docs), s.Last, maps.Clone(s.deletes)} }

// Version returns that of a document or of its remembered deletion, if there is either.
func (s *Shard) Version(id string) (version int64, known bool) {
	if doc, exists := s.Docs[id]; exists {
		return doc.Version, true
	}
	if d, deleted := s.deletes[id]; deleted && time.Since(d.at) <= RememberDeletes {
		return d.version, true
	}
	return 0, false
}

// Write carries out a valid action. Its error is [ErrRefused], [index.ErrConflict] or [index.ErrNotFound].
func (s *Shard) Write(a index.Action) index.Result {
	if a.Verb == index.Update {
		return s.update(a)
	}
	doc, exists := s.Docs[a.ID]
	version, known := s.Version(a.ID)
	switch {
	case a.Verb != index.Delete && !fits(Decode(a.Source)):
		return index.Result{Err: ErrRefused}
	case a.Verb == index.Create && exists,
		a.If != nil && (!exists || *a.If != doc.Revision),
		a.Versioning == index.External && known && a.Version <= version,
		a.Versioning == index.ExternalGTE && known && a.Version < version:
		return index.Result{Err: index.ErrConflict}
	}
	s.Last.SeqNo++
	result := index.Result{Outcome: index.Created, Version: version + 1, Revision: s.Last}
	if a.Versioning != index.Internal {
		result.Version = a.Version
	}
	if a.Verb == index.Delete {
		delete(s.Docs, a.ID)
		s.deletes[a.ID] = deletion{result.Version, time.Now()}
		if result.Outcome = index.NotFound; exists {
			result.Outcome = index.Deleted
		}
		return result
	}
	delete(s.deletes, a.ID)
	s.Docs[a.ID] = index.Document{ID: a.ID, Routing: a.Routing, Version: result.Version, Revision: s.Last, Source: a.Source}
	if exists {
		result.Outcome = index.Updated
	}
	return result
}

func (s *Shard) update(a index.Action) index.Result {
	doc, exists := s.Docs[a.ID]
	change, op, source := a.Change, "index", Decode(doc.Source)
	switch {
	case exists && a.If != nil && *a.If != doc.Revision:
		return index.Result{Err: index.ErrConflict}
	case exists && change.Script != nil:
		op = scripts[change.Script.Source](source, change.Script.Params)
	case exists:
		if merge(source, Decode(change.Doc)); reflect.DeepEqual(source, Decode(doc.Source)) && !change.AlwaysWrite {
			op = "noop"
		}
	case change.DocAsUpsert || change.Upsert != nil:
		op, source = upsert(change)
		doc.Routing = a.Routing
	default:
		return index.Result{Err: index.ErrNotFound}
	}
	switch op {
	case "fail":
		return index.Result{Err: ErrRefused}
	case "noop":
		return index.Result{Outcome: index.Unchanged, Version: doc.Version, Revision: doc.Revision, Source: doc.Source}
	case "delete":
		return s.Write(index.Action{Verb: index.Delete, ID: a.ID})
	}
	result := s.Write(index.Action{ID: a.ID, Routing: doc.Routing, Source: Encode(source)})
	if result.Err == nil {
		result.Source = Encode(source)
	}
	return result
}

func upsert(change *update.Request) (op string, source Object) {
	if change.DocAsUpsert {
		return "index", Decode(change.Doc)
	}
	op, source = "index", Decode(change.Upsert)
	if change.ScriptedUpsert {
		op = scripts[change.Script.Source](source, change.Script.Params)
	}
	if op == "delete" {
		op = "noop"
	}
	return op, source
}

func merge(into, change Object) {
	for key, value := range change {
		old, _ := into[key].(Object)
		if inner, isObject := value.(Object); isObject && old != nil {
			merge(old, inner)
		} else {
			into[key] = value
		}
	}
}
