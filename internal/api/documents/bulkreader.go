package documents

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/jsonscan"
	"github.com/shardsmith/shardsmith/internal/node/writing"
	"github.com/shardsmith/shardsmith/internal/scratch"
	"github.com/shardsmith/shardsmith/query/hits"
)

// The limits of a bulk request.
const (
	maxBulkItems  = 500_000
	maxActionLine = 1 << 20 // bytes
)

// bulkReader turns the lines of a bulk request into items, whose sources are parts of the body.
type bulkReader struct {
	items []writing.Item

	rest    []byte
	line    int
	tape    jsonscan.Tape
	strings scratch.Strings
	name    string // the last _index
	// version, seqNo and primaryTerm are what the conditions of the present action point to.
	version, seqNo, primaryTerm int64
	conditions                  conditions
}

// read reads all lines, or raises what is wrong with one. A fault in a document is left to its item.
func (b *bulkReader) read(body []byte, defaults *writing.Item, readUpdate func([]byte, *writing.Item, *conditions)) {
	if len(body) > 0 && body[len(body)-1] != '\n' {
		refuse(`The bulk request must be terminated by a newline [\n]`)
	}
	for b.rest, b.line = body, 0; len(b.rest) > 0; {
		line := b.next()
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		if len(b.items) == maxBulkItems {
			refuse("a bulk request may have at most %d actions", maxBulkItems)
		}
		if len(b.items) == cap(b.items) && len(b.items) > pooledItems { // at once, as growing by steps leaves four times as much garbage
			b.items = slices.Grow(b.items, min(1+bytes.Count(b.rest, []byte{'\n'}), maxBulkItems-len(b.items)))
		}
		b.items, b.conditions = append(b.items, *defaults), conditions{}
		it := &b.items[len(b.items)-1]
		b.readAction(line, it)
		switch {
		case it.Name == "":
			reject("index is missing")
		case it.Verb == index.Delete:
			it.RequireAlias, it.RequireStream = false, false
		case len(b.rest) == 0:
			refuse("Action/metadata line [%d] has no line with a document after it", b.line)
		case it.Verb == index.Update:
			returns := it.Returns
			if readUpdate(b.next(), it, &b.conditions); returns != nil {
				it.Returns = returns
			}
		default:
			it.Source = b.next()
		}
		if b.conditions.apply(&it.Action); it.Verb != index.Update {
			it.Retries = 0
		}
	}
	if b.rest = nil; len(b.items) == 0 {
		reject("no requests added")
	}
}

// next returns the next line without its end.
func (b *bulkReader) next() []byte {
	end := bytes.IndexByte(b.rest, '\n')
	line := b.rest[:end:end]
	b.rest, b.line = b.rest[end+1:], b.line+1
	return bytes.TrimSuffix(line, []byte{'\r'})
}

func (b *bulkReader) malformed(format string, args ...any) {
	refuse("Malformed action/metadata line [%d], "+format, append([]any{b.line}, args...)...)
}

func (b *bulkReader) readAction(line []byte, it *writing.Item) {
	const action = jsonscan.Root + 1
	t := &b.tape
	if len(line) > maxActionLine {
		b.malformed("which is longer than %d bytes", maxActionLine)
	}
	switch err := t.Scan(line); {
	case err != nil:
		b.malformed("%v", err)
	case t.Kind(jsonscan.Root) != jsonscan.Object:
		b.malformed("expected START_OBJECT but found [%v]", t.Kind(jsonscan.Root))
	case t.Next(jsonscan.Root) == action:
		b.malformed("expected FIELD_NAME but found [END_OBJECT]")
	}
	switch string(t.Key(action)) {
	case "index":
		it.Verb = index.Put
	case "create":
		it.Verb = index.Create
	case "update":
		it.Verb = index.Update
	case "delete":
		it.Verb = index.Delete
	default:
		b.malformed("expected one of [create, delete, index, update] but found [%.100s]", t.Key(action))
	}
	end := t.Next(action)
	if t.Kind(action) != jsonscan.Object {
		b.malformed("expected START_OBJECT or END_OBJECT but found [%v]", t.Kind(action))
	} else if end != t.Next(jsonscan.Root) {
		b.malformed("expected END_OBJECT but found the field [%.100s]", t.Key(end))
	}
	for member := action + 1; member < end; member = t.Next(member) {
		if kind := t.Kind(member); kind.IsContainer() {
			b.readContainer(member, it)
		} else if kind != jsonscan.Null {
			b.readScalar(t.Key(member), t.Text(member), it)
		}
	}
}

func (b *bulkReader) readContainer(member int, it *writing.Item) {
	switch key := b.tape.Key(member); string(key) {
	case "_source":
		it.Returns = hits.ReadSourceFilter(dsl.Root(b.tape.Text(member)))
	case "dynamic_templates":
		if b.tape.Next(member) > member+1 {
			b.unsupported(key)
		}
	default:
		b.malformed("expected a simple value for field [%.100s] but found [%v]", key, b.tape.Kind(member))
	}
}

func (b *bulkReader) readScalar(key, value []byte, it *writing.Item) {
	switch string(key) {
	case "_index":
		if b.name != string(value) {
			b.name = string(value)
		}
		it.Name = b.name
	case "_id":
		if it.ID = b.strings.Keep(value); it.ID == "" {
			it.Result.Err = failure.Invalid("if _id is specified it must not be empty")
		}
	case "routing":
		it.Routing = b.strings.Keep(value)
	case "_type": // which older shippers send
	case "op_type":
		if verb := parseOpType(string(value)); it.Verb == index.Put {
			it.Verb = verb
		}
	case "version":
		b.version, b.conditions.version = b.integer(key, value), &b.version
	case "version_type":
		b.conditions.versioning = parseVersioning(string(value))
	case "if_seq_no":
		b.seqNo, b.conditions.seqNo = b.integer(key, value), &b.seqNo
	case "if_primary_term":
		b.primaryTerm, b.conditions.primaryTerm = b.integer(key, value), &b.primaryTerm
	case "retry_on_conflict":
		it.Retries = int(b.integer(key, value))
	case "pipeline":
		if err := checkPipeline(string(value)); err != nil && it.Verb != index.Delete {
			it.Result.Err = err
		}
	case "require_alias":
		it.RequireAlias = b.boolean(key, value)
	case "require_data_stream":
		it.RequireStream = b.boolean(key, value)
	case "list_executed_pipelines":
		if b.boolean(key, value) {
			b.unsupported(key)
		}
	case "_source":
		if it.Returns = (&hits.SourceFilter{Disabled: string(value) == "false"}); !it.Returns.Disabled && string(value) != "true" {
			it.Returns.Includes = []string{string(value)}
		}
	default:
		refuse("Action/metadata line [%d] contains an unknown parameter [%.100s]", b.line, key)
	}
}

func (b *bulkReader) unsupported(key []byte) {
	refuse("Action/metadata line [%d] has [%s], which is not supported", b.line, key)
}

func (b *bulkReader) integer(key, value []byte) int64 {
	n, err := strconv.ParseInt(string(value), 10, 64)
	if err != nil {
		b.malformed("expected an integer of 64 bits for field [%s] but found [%.100s]", key, value)
	}
	return n
}

func (b *bulkReader) boolean(key, value []byte) bool {
	if string(value) != "true" && string(value) != "false" {
		b.malformed("expected true or false for field [%s] but found [%.100s]", key, value)
	}
	return string(value) == "true"
}
