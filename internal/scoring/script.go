// Package scoring answers: which numbers do functions and scripts make of a document's values?
//
// It has the plan's nodes for function_score, script_score and the script query, and it binds
// scripts to segments, for sorts, script fields and aggregations too. All work on batches of documents.
package scoring

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/script"
	"github.com/shardsmith/shardsmith/internal/window"
)

// MaxBatchBytes limits the values that a script returns for the documents of one window.
const MaxBatchBytes = 256 << 20

// Script is a compiled script with its parameters, for one index. It is safe for concurrent use.
type Script struct {
	source  string
	context script.Context
	program *script.Program
	params  script.Params
	mapping *mapping.Mapping
}

// NewScript compiles a script.
func NewScript(source string, params map[string]any, context script.Context, m *mapping.Mapping) *Script {
	return &Script{source, context, script.Compile(source, context), script.NewParams(params), m}
}

// UsesScore reports whether the script reads _score.
func (s *Script) UsesScore() bool { return s.program.UsesScore() }

func (s *Script) String() string {
	return fmt.Sprintf("Script{type=inline, lang='painless', idOrCode='%s', options={}, params=%s}", s.source, s.params)
}

// Open returns a runner for the documents of a segment.
func (s *Script) Open(seg *plan.Segment) *Runner {
	r := &Runner{documents: documents{seg: seg, mapping: s.mapping}, context: s.context}
	r.machine = s.program.NewMachine(s.params, &r.documents, seg.Shard.CheckContext)
	return r
}

// Runner runs a script for the documents of one segment, on one goroutine and under the segment's guard.
// Where a method takes scores, they are those of the set's documents in order, or nil if the script
// does not use them. Slices of numbers lie in the shard's scratch.
type Runner struct {
	documents
	context script.Context
	machine *script.Machine
	strings []string
}

// floats and integers give the same memory another type. Scripts hold a double as its bits.
func floats(bits []int64) []float64 {
	return unsafe.Slice((*float64)(unsafe.Pointer(unsafe.SliceData(bits))), len(bits))
}

func integers(numbers []float64) []int64 {
	return unsafe.Slice((*int64)(unsafe.Pointer(unsafe.SliceData(numbers))), len(numbers))
}

// run returns a result for each document of a set, except where it has called odd.
func (r *Runner) run(in window.Set, scores []float32, kind script.Kind, odd func(row int, numbers []int64)) []int64 {
	mem := r.seg.Scratch()
	out := window.Make[int64](mem, in.N)
	inParts(in, mem, func(part window.Set, from, to int) {
		r.point(part, nil)
		var oddInPart func(int, []int64)
		if odd != nil {
			oddInPart = func(row int, numbers []int64) { odd(from+row, numbers) }
		}
		r.machine.Numbers(script.Batch{Rows: part.N, Scores: cut(scores, from, to)}, kind, out[from:to], oddInPart)
	})
	return out
}

// Numbers returns the result for each document of a set, in the contexts Score and NumberSort.
func (r *Runner) Numbers(in window.Set, scores []float32) []float64 {
	return floats(r.run(in, scores, script.Double, nil))
}

// Doubles returns the values of a set's documents in order, and the document of each. A result of null
// is no value, and a list is several, in the list's order.
func (r *Runner) Doubles(in window.Set, scores []float32) (docs []uint16, values []float64) {
	docs, bits := r.values(in, scores, script.Double)
	return docs, floats(bits)
}

// Longs is like [Runner.Doubles].
func (r *Runner) Longs(in window.Set, scores []float32) (docs []uint16, values []int64) {
	return r.values(in, scores, script.Long)
}

func (r *Runner) values(in window.Set, scores []float32, kind script.Kind) (docs []uint16, values []int64) {
	type oddRow struct{ row, count int }
	var odd []oddRow
	var more []int64
	plain := r.run(in, scores, kind, func(row int, numbers []int64) {
		checkBatch(8 * (len(more) + len(numbers)))
		odd, more = append(odd, oddRow{row, len(numbers)}), append(more, numbers...)
	})
	mem := r.seg.Scratch()
	list := mem.List(in)
	if odd == nil {
		return list, plain
	}
	total := in.N - len(odd) + len(more)
	docs, values = window.Make[uint16](mem, total)[:0], window.Make[int64](mem, total)[:0]
	for row, doc := range list {
		own := plain[row : row+1]
		if len(odd) > 0 && odd[0].row == row {
			own, more, odd = more[:odd[0].count], more[odd[0].count:], odd[1:]
		}
		for _, v := range own {
			docs, values = append(docs, doc), append(values, v)
		}
	}
	return docs, values
}

func checkBatch(bytes int) {
	if bytes > MaxBatchBytes {
		fault.Refuse(fault.Script, "the script returns more than %d MiB for %d documents", MaxBatchBytes>>20, window.Size)
	}
}

// Strings is like [Runner.Doubles]. The slice of values is valid until the next call.
// In the context StringSort, each document has exactly one value.
func (r *Runner) Strings(in window.Set, scores []float32) (docs []uint16, values []string) {
	mem, bytes := r.seg.Scratch(), 0
	list := mem.List(in)
	docs, r.strings = window.Make[uint16](mem, in.N)[:0:in.N], r.strings[:0]
	r.point(in, nil)
	r.machine.Strings(script.Batch{Rows: in.N, Scores: scores}, r.context != script.StringSort, func(row int, text string) {
		bytes += 16 + len(text)
		checkBatch(bytes)
		docs, r.strings = append(docs, list[row]), append(r.strings, text)
	})
	return docs, r.strings
}

// MapDoubles replaces each value by the script's result, with that value as _value. docs, which do not
// descend, has the document of each value.
func (r *Runner) MapDoubles(span window.Span, docs []uint16, values []float64) {
	r.mapNumbers(span, docs, script.Double, integers(values))
}

// MapLongs is like [Runner.MapDoubles].
func (r *Runner) MapLongs(span window.Span, docs []uint16, values []int64) {
	r.mapNumbers(span, docs, script.Long, values)
}

func (r *Runner) mapNumbers(span window.Span, docs []uint16, kind script.Kind, values []int64) {
	r.point(span.Empty(), docs)
	r.machine.Numbers(script.Batch{Rows: len(values), Kind: kind, Numbers: values}, kind, values, nil)
}

// MapStrings is like [Runner.MapDoubles].
func (r *Runner) MapStrings(span window.Span, docs []uint16, values []string) {
	bytes := 0
	r.point(span.Empty(), docs)
	r.machine.Strings(script.Batch{Rows: len(values), Strings: slices.Clip(values)}, false, func(row int, text string) {
		bytes += len(text)
		checkBatch(bytes)
		values[row] = text
	})
}

// AppendField appends, as a JSON array, what a script field reports for a document of the segment.
func (r *Runner) AppendField(dst []byte, doc int) []byte {
	defer r.seg.Scratch().Release(r.seg.Scratch().Mark())
	r.point(r.seg.Only(doc), nil)
	return r.machine.AppendArray(dst)
}
