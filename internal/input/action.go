package input

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"unicode/utf8"
)

// action is a line of a bulk request such as {"index":{"_id":"1"}}. Its slices point into the line.
type action struct {
	verb                     string
	id, index, routing, kind []byte
	version                  *int64

	named   bool  // it has an _id, _index or pipeline, so it is hardly a document
	foreign bool  // it has a key that no server knows
	fault   error // why it cannot be built
}

var verbs = []string{"index", "create", "update", "delete"}

// parse reports whether line has the shape of an action: a verb alone, with an object.
func (a *action) parse(line []byte) bool {
	c := cursor(line)
	if !c.skip('{') || !c.skip('"') {
		return false
	}
	verb := ""
	for _, v := range verbs {
		if hasPrefix(c, v) {
			verb, c = v, c[len(v):]
			break
		}
	}
	if verb == "" || !hasPrefix(c, `"`) || !c.skip('"') || !c.skip(':') || !c.skip('{') {
		return false
	}
	*a = action{verb: verb}
	if verb == "update" || verb == "delete" {
		a.fault = fmt.Errorf("the bulk action %q is not supported: only index and create are", verb)
	}
	sound := c.members(func(key, value []byte) {
		if err := a.set(key, value); err != nil && a.fault == nil {
			a.fault = fmt.Errorf(`the bulk action's "%s" %w`, key, err)
		}
	})
	return sound && c.skip('}') && len(trimStart(c)) == 0
}

var errUnsupported = errors.New("is not supported")

func (a *action) set(key, value []byte) (err error) {
	switch string(key) {
	case "_id":
		a.named = true
		if a.id, err = scalarText(value); string(value) == `""` {
			err = errors.New("is empty")
		}
	case "_index":
		a.named = true
		a.index, err = scalarText(value)
	case "routing", "_routing":
		a.routing, err = scalarText(value)
	case "_type":
		if a.kind, err = scalarText(value); string(a.kind) == "_doc" {
			a.kind = nil
		}
	case "version", "_version":
		if string(value) != "null" {
			version, err := strconv.ParseInt(string(bytes.Trim(value, `"`)), 10, 64)
			if err != nil || version < 0 {
				return fmt.Errorf("must be a whole number from 0 to 2^63-1, not %.40s", value)
			}
			a.version = &version
		}
	case "version_type", "_version_type":
		if string(value) != `"external"` && string(value) != `"external_gte"` {
			err = fmt.Errorf("must be external or external_gte, not %.40s", value)
		}
	case "pipeline":
		a.named, err = true, errUnsupported
	case "if_seq_no", "if_primary_term", "require_alias", "require_data_stream", "retry_on_conflict",
		"dynamic_templates", "list_executed_pipelines", "op_type", "_source":
		err = errUnsupported
	default:
		a.foreign, err = true, errUnsupported
	}
	return err
}

// scalarText returns the text of a JSON string or number, and nil for null.
func scalarText(value []byte) ([]byte, error) {
	switch c := value[0]; {
	case c == '"' && isPlain(value[1:len(value)-1]):
		return value[1 : len(value)-1], nil
	case c == '"' && !utf8.Valid(value):
		return nil, errors.New("is " + notUTF8)
	case c == '"':
		var text string
		if err := json.Unmarshal(value, &text); err != nil {
			return nil, fmt.Errorf("is invalid JSON: %w", err)
		}
		return []byte(text), nil
	case string(value) == "null":
		return nil, nil
	case (c == '-' || isDigit(c)) && json.Valid(value):
		return value, nil
	}
	return nil, fmt.Errorf("must be a string or a number, not %.40s", value)
}

const notUTF8 = "not valid UTF-8: name the file's encoding, as in --encoding windows-1252"

// isPlain reports whether the inside of a JSON string is ASCII that stands for itself.
func isPlain(text []byte) bool {
	for _, c := range text {
		if c < ' ' || c == '\\' || c >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

func isDigit(c byte) bool { return c-'0' <= 9 }

// cursor is the unread rest of a JSON text.
type cursor []byte

// skip passes white space, and then token if that is next.
func (c *cursor) skip(token byte) bool {
	if *c = trimStart(*c); len(*c) == 0 || (*c)[0] != token {
		return false
	}
	*c = (*c)[1:]
	return true
}

// members passes the rest of an object that has been opened, and reports whether it is well-formed.
// It shows visit each key, without its quotes, and value.
func (c *cursor) members(visit func(key, value []byte)) bool {
	for first := true; !c.skip('}'); first = false {
		if !first && !c.skip(',') {
			return false
		}
		key := c.value()
		if !hasPrefix(key, `"`) || !c.skip(':') {
			return false
		}
		value := c.value()
		if len(value) == 0 {
			return false
		}
		visit(key[1:len(key)-1], value)
	}
	return true
}

// value passes the next value and returns it, or nothing if there is none.
func (c *cursor) value() []byte {
	rest := trimStart(*c)
	if len(rest) == 0 {
		return nil
	}
	n := max(0, valueLength(rest))
	*c = rest[n:]
	return rest[:n]
}
