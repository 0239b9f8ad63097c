// Package script answers: what does a Painless script compute?
//
// [Compile] turns source into a typed tree, and a [Machine] runs that for a batch of documents.
// Where a script only computes with numbers and strings, the machine first specialises it, on its parameters and
// on the types of its fields, into a list of loops over the batch. [Program.Update] runs a script
// that edits a document. docs/scripts.md is the reference.
//
// Errors are raised: see package fault.
package script

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/shardsmith/shardsmith/internal/fault"
)

// The limits on a script, and on each run of it.
const (
	MaxSourceBytes = 65535
	// MaxNesting limits statements and expressions, and also lists and maps that are read as a whole.
	MaxNesting = 200
	// MaxSteps counts the tokens of each turn of a loop, and the elements or bytes that a method visits.
	MaxSteps = 100_000_000
	// MaxBytes limits all strings, lists and maps that a run makes, including those that it drops.
	MaxBytes = 64 << 20
)

// Context is what a script is for. It decides which variables there are, and the type of the result.
type Context uint8

// The contexts. All but the last have params.
const (
	Score       Context = iota // doc, _score; a double
	Filter                     // doc; a boolean
	NumberSort                 // doc, _score; a double
	StringSort                 // doc, _score; a string
	Field                      // doc, params._source; anything
	Aggregation                // doc, _score, _value; anything
	Update                     // ctx; nothing
	Analysis                   // token, and no params; a boolean
)

// The slots of the variables that contexts provide.
const (
	paramsSlot = iota
	docSlot
	scoreSlot
	valueSlot
	ctxSlot
	tokenSlot
	firstFreeSlot
)

var contexts = [...]struct {
	variables []string
	result    *typ
}{
	Score:       {[]string{"params", "doc", "_score"}, doubleType},
	Filter:      {[]string{"params", "doc"}, boolType},
	NumberSort:  {[]string{"params", "doc", "_score"}, doubleType},
	StringSort:  {[]string{"params", "doc", "_score"}, stringType},
	Field:       {[]string{"params", "doc"}, defType},
	Aggregation: {[]string{"params", "doc", "_score", "_value"}, defType},
	Update:      {[]string{"params", "ctx"}, defType},
	Analysis:    {[]string{"token"}, boolType},
}

var provided = map[string]*local{
	"params": {typed{mapType}, paramsSlot},
	"doc":    {typed{mapType}, docSlot},
	"_score": {typed{doubleType}, scoreSlot},
	"_value": {typed{defType}, valueSlot},
	"ctx":    {typed{mapType}, ctxSlot},
	"token":  {typed{tokenType}, tokenSlot},
}

// Program is a compiled script. It is safe for concurrent use.
type Program struct {
	source    string
	context   Context
	body      block
	slots     int
	fields    []string // that the source names, as in doc['price']
	usesScore bool
}

// UsesScore reports whether the script reads _score.
func (p *Program) UsesScore() bool { return p.usesScore }

// Compile returns the program of a source. Recent ones come from a cache.
func Compile(source string, context Context) *Program {
	if len(source) > MaxSourceBytes {
		fail("the script has %d bytes, and the limit is %d", len(source), MaxSourceBytes)
	}
	key := cacheKey{source, context}
	program := compiled.get(key)
	if program == nil {
		program = parse(source, context)
		compiled.put(key, program)
	}
	return program
}

type cacheKey struct {
	source  string
	context Context
}

// cache has two generations. When the young one is full, the old one is dropped.
type cache struct {
	mu         sync.Mutex
	young, old map[cacheKey]*Program
	size       int
}

// generationSize is in bytes of source, and each script counts for at least minCachedSize.
const generationSize, minCachedSize = 128 << 10, 256

var compiled cache

func (c *cache) get(key cacheKey) *Program {
	c.mu.Lock()
	young, old := c.young[key], c.old[key]
	c.mu.Unlock()
	if young == nil && old != nil {
		c.put(key, old)
		return old
	}
	return young
}

func (c *cache) put(key cacheKey, program *Program) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.young == nil || c.size >= generationSize {
		c.old, c.young, c.size = c.young, map[cacheKey]*Program{}, 0
	}
	c.young[key] = program
	c.size += max(len(key.source), minCachedSize)
}

func fail(format string, args ...any) { fault.Refuse(fault.Script, format, args...) }

func isScriptError(err error) bool {
	refusal, ok := errors.AsType[*fault.Error](err)
	return ok && refusal.Type == fault.Script
}

// locate runs work, and adds to the script's errors the place that *at then has in the source.
func locate(source string, at *int, work func()) {
	err := fault.Try(work)
	if refusal, ok := errors.AsType[*fault.Error](err); ok && refusal.Type == fault.Script {
		before := source[:*at]
		line, column := strings.Count(before, "\n"), utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:])
		err = &fault.Error{Type: fault.Script, Reason: fmt.Sprintf("script, line %d, column %d: %v", line+1, column+1, err), Thrown: refusal.Thrown}
	}
	fault.Check(err)
}
