package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
)

// member is a top-level key of a record, and where it and its value are in the line.
type member struct {
	key               string
	start, value, end int // start is before any comma that leads up to the key
}

// members returns a record's members, and the position among them of its _id, which is a string.
func members(line []byte) (all []member, id int, err error) {
	id = -1
	decoder := json.NewDecoder(bytes.NewReader(line))
	if token, err := decoder.Token(); err != nil || token != json.Delim('{') {
		return nil, 0, fmt.Errorf("a record is not a JSON object: %.100s", line)
	}
	for decoder.More() {
		start := int(decoder.InputOffset())
		var value json.RawMessage
		token, err := decoder.Token()
		if err == nil {
			err = decoder.Decode(&value)
		}
		if err != nil {
			return nil, 0, fmt.Errorf("%w: %.100s", err, line)
		}
		key, _ := token.(string)
		if key == "_id" && value[0] == '"' {
			id = len(all)
		}
		end := int(decoder.InputOffset())
		all = append(all, member{key, start, end - len(value), end})
	}
	if id < 0 {
		return nil, 0, fmt.Errorf("a record has no string _id: %.100s", line)
	}
	return all, id, nil
}

// cutID returns a record's _id as JSON, and the two parts of its source.
func cutID(line []byte) (id, before, after []byte, err error) {
	all, i, err := members(line)
	if err != nil {
		return nil, nil, nil, err
	}
	after = line[all[i].end:]
	if i == 0 {
		after = bytes.TrimPrefix(bytes.TrimSpace(after), []byte(","))
	}
	return line[all[i].value:all[i].end], line[:all[i].start], after, nil
}

// appendBulk appends a record as the two lines of a bulk request.
func appendBulk(body, line []byte) ([]byte, error) {
	id, before, after, err := cutID(line)
	if err != nil {
		return nil, err
	}
	return fmt.Appendf(body, "{\"index\":{\"_id\":%s}}\n%s%s\n", id, before, after), nil
}

// bulk is a corpus as one bulk request, and where each record ends in it.
type bulk struct {
	text []byte
	ends []int
}

func newBulk(c *corpus) (b bulk, err error) {
	for line := range c.lines {
		if b.text, err = appendBulk(b.text, line); err != nil {
			return b, err
		}
		b.ends = append(b.ends, len(b.text))
	}
	return b, nil
}

// bodies cuts the request into ones of about size bytes.
func (b bulk) bodies(size int) (bodies [][]byte) {
	for start := 0; start < len(b.text); {
		last, _ := slices.BinarySearch(b.ends, min(start+size, len(b.text)))
		bodies, start = append(bodies, b.text[start:b.ends[last]]), b.ends[last]
	}
	return bodies
}
