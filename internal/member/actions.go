package member

import (
	"encoding/json"
	"fmt"
	"math"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/index/update"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/shards"
	"github.com/shardsmith/shardsmith/internal/wire"
	"github.com/shardsmith/shardsmith/query"
)

// writeRequest is writes on their way to a primary. A node's actions have no Numbers, and only scripts with a source.
type writeRequest struct {
	shards.ID
	Refresh shards.Refresh
	Actions []index.Action
}

func (w *writeRequest) AppendBinary(dst []byte) (_ []byte, err error) {
	dst = wire.Append(wire.AppendSized(dst, w.Index), int64(w.Shard), int64(w.Refresh), int64(len(w.Actions)))
	for i := range w.Actions {
		a := &w.Actions[i]
		dst = wire.Append(dst, int64(a.Verb), int64(a.Retries), int64(a.Versioning), a.Version, wire.Flag(a.OmitSource), wire.Flag(a.If != nil), wire.Flag(a.Change != nil))
		if dst = wire.AppendSized(wire.AppendSized(wire.AppendSized(dst, a.ID), a.Routing), a.Source); a.If != nil {
			dst = wire.Append(dst, a.If.SeqNo, a.If.PrimaryTerm)
		}
		if c := a.Change; c != nil {
			dst = wire.AppendSized(wire.AppendSized(dst, c.Doc), c.Upsert)
			if dst = wire.Append(dst, wire.Flag(c.DocAsUpsert), wire.Flag(c.ScriptedUpsert), wire.Flag(c.AlwaysWrite), wire.Flag(c.Script != nil)); c.Script != nil {
				if dst, err = appendValue(wire.AppendSized(wire.AppendSized(dst, c.Script.Source), c.Script.ID), c.Script.Params); err != nil {
					return dst, err
				}
			}
		}
	}
	return dst, nil
}

func (w *writeRequest) ReadBinary(data []byte) error {
	const leastAction = 9
	r := wire.Reader{Rest: data}
	w.Index, w.Shard, w.Refresh, w.Actions = r.Text(), int(r.Number()), shards.Refresh(r.Number()), make([]index.Action, r.Count(leastAction))
	for i := range w.Actions {
		a := &w.Actions[i]
		a.Verb, a.Retries, a.Versioning, a.Version = index.Verb(r.Number()), int(r.Number()), index.Versioning(r.Number()), r.Number()
		a.OmitSource = r.Flag()
		conditional, updates := r.Flag(), r.Flag()
		if a.ID, a.Routing, a.Source = r.Text(), r.Text(), r.Bytes(); conditional {
			a.If = &index.Revision{SeqNo: r.Number(), PrimaryTerm: r.Number()}
		}
		if !updates {
			continue
		}
		a.Change = &update.Request{Doc: r.Bytes(), Upsert: r.Bytes(), DocAsUpsert: r.Flag(), ScriptedUpsert: r.Flag(), AlwaysWrite: r.Flag()}
		if r.Flag() {
			a.Change.Script = &query.Script{Source: r.Text(), ID: r.Text()}
			a.Change.Script.Params, _ = readValue(&r, 0).(map[string]any)
		}
	}
	return r.End()
}

// The kinds of a script's parameter, which keeps its type.
const (
	nullValue = iota
	boolValue
	intValue
	int32Value
	int64Value
	uint64Value
	floatValue
	numberValue
	textValue
	listValue
	mapValue
)

func appendValue(dst []byte, value any) (_ []byte, err error) {
	switch v := value.(type) {
	case nil:
		return wire.Append(dst, nullValue), nil
	case bool:
		return wire.Append(dst, boolValue, wire.Flag(v)), nil
	case int:
		return wire.Append(dst, intValue, int64(v)), nil
	case int32:
		return wire.Append(dst, int32Value, int64(v)), nil
	case int64:
		return wire.Append(dst, int64Value, v), nil
	case uint64:
		return wire.Append(dst, uint64Value, int64(v)), nil
	case float64:
		return wire.Append(dst, floatValue, int64(math.Float64bits(v))), nil
	case json.Number:
		return wire.AppendSized(wire.Append(dst, numberValue), v), nil
	case string:
		return wire.AppendSized(wire.Append(dst, textValue), v), nil
	case []any:
		dst = wire.Append(dst, listValue, int64(len(v)))
		for i := 0; i < len(v) && err == nil; i++ {
			dst, err = appendValue(dst, v[i])
		}
		return dst, err
	case map[string]any:
		dst = wire.Append(dst, mapValue, int64(len(v)))
		for key, member := range v {
			if dst, err = appendValue(wire.AppendSized(dst, key), member); err != nil {
				break
			}
		}
		return dst, err
	}
	return dst, fmt.Errorf("a script's parameter of the type %T cannot be sent to another node", value)
}

func readValue(r *wire.Reader, depth int) any {
	const deepest = 2000 // above what a request may have
	switch kind := r.Number(); {
	case depth > deepest:
	case kind == nullValue:
		return nil
	case kind == boolValue:
		return r.Flag()
	case kind == intValue:
		return int(r.Number())
	case kind == int32Value:
		return int32(r.Number())
	case kind == int64Value:
		return r.Number()
	case kind == uint64Value:
		return uint64(r.Number())
	case kind == floatValue:
		return math.Float64frombits(uint64(r.Number()))
	case kind == numberValue:
		return json.Number(r.Text())
	case kind == textValue:
		return r.Text()
	case kind == listValue:
		list := []any{}
		for n := r.Count(1); n > 0 && !r.Failed(); n-- {
			list = append(list, readValue(r, depth+1))
		}
		return list
	case kind == mapValue:
		members := map[string]any{}
		for n := r.Count(2); n > 0 && !r.Failed(); n-- {
			key := r.Text()
			members[key] = readValue(r, depth+1)
		}
		return members
	}
	r.Fail()
	return nil
}

// writeAnswer has the results, for which the caller gives it room, and the error of the whole call.
type writeAnswer struct {
	Results []index.Result
	Err     error
	// Version is that of the primary's state afterwards.
	Version int64
}

func appendError(dst []byte, err error) []byte {
	var encoded []byte
	if err != nil {
		encoded, _ = failure.Of(err).GobEncode() // it leaves out what is not JSON
	}
	return wire.AppendSized(dst, encoded)
}

func readError(r *wire.Reader) error {
	encoded := r.Bytes()
	if encoded == nil {
		return nil
	}
	e := new(failure.Error)
	if e.GobDecode(encoded) != nil {
		r.Fail()
	}
	return e
}

func (w *writeAnswer) AppendBinary(dst []byte) ([]byte, error) {
	for i := range w.Results {
		r := &w.Results[i]
		dst = appendError(wire.AppendSized(wire.Append(dst, int64(r.Outcome), r.Version, r.SeqNo, r.PrimaryTerm), r.Source), r.Err)
	}
	return wire.Append(appendError(dst, w.Err), w.Version), nil
}

func (w *writeAnswer) ReadBinary(data []byte) error {
	r := wire.Reader{Rest: data}
	for i := range w.Results {
		w.Results[i] = index.Result{
			Outcome: index.Outcome(r.Number()), Version: r.Number(), Revision: index.Revision{SeqNo: r.Number(), PrimaryTerm: r.Number()},
			Source: append([]byte(nil), r.Bytes()...), Err: readError(&r),
		}
	}
	w.Err, w.Version = readError(&r), r.Number()
	return r.End()
}
