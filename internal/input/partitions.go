package input

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/shardsmith/shardsmith/internal/input/internal/words"
	"github.com/shardsmith/shardsmith/snapshot"
)

// nullPartition is how Hive and Spark name the folder of the rows without a value.
const nullPartition = "__HIVE_DEFAULT_PARTITION__"

// member is a field that a key=value folder gives to the records below it, as JSON.
type member struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

func isPartition(folder string) bool { return strings.IndexByte(folder, '=') > 0 }

// takePartitions gives each file the fields of its key=value folders: those below its argument, and
// those with which that ends, which so become part of its name. A key is typed like a table's column.
func takePartitions(sources []*source, opts *settings) error {
	var columns []*column
	byKey := map[string]*column{}
	for _, src := range sources {
		if src.pipe {
			continue
		}
		parts := segments(src.location)
		for src.depth < len(parts) && isPartition(parts[len(parts)-src.depth-1]) {
			src.depth++
		}
		for _, folder := range parts[len(parts)-src.depth : len(parts)-1] {
			key, value, _ := strings.Cut(folder, "=")
			if !isPartition(folder) || value == nullPartition {
				continue
			}
			m := member{unescapeHive(key), unescapeHive(value)}
			switch {
			case !utf8.ValidString(m.Key + "=" + m.Value):
				return fmt.Errorf("%s: the folder %q is not valid UTF-8", src.path, folder)
			case len(trimCell([]byte(m.Value))) == 0 || slices.Contains(src.members, m):
				continue
			case slices.ContainsFunc(src.members, func(other member) bool { return other.Key == m.Key }):
				return fmt.Errorf("%s: two folders give different values to %q", src.path, m.Key)
			case byKey[m.Key] == nil:
				opts.Note(fmt.Sprintf("%s: the folder %s and its like give the field %q", src.path, folder, m.Key))
				byKey[m.Key] = newColumn(m.Key, ',', opts)
				columns = append(columns, byKey[m.Key])
			}
			byKey[m.Key].observe(trimCell([]byte(m.Value)), &snapshot.Place{Input: src.path})
			src.members = append(src.members, m)
		}
	}
	if err := settle(columns, opts); err != nil {
		return err
	}
	for _, src := range sources {
		for i, m := range src.members {
			value := []byte(m.Value)
			src.members[i] = member{string(words.AppendString(nil, []byte(m.Key))), string(byKey[m.Key].appendCell(nil, value, trimCell(value)))}
		}
	}
	return nil
}

// unescapeHive undoes %XX. Unlike in a URL, any other percent sign and a plus stand for themselves.
func unescapeHive(text string) string {
	var out []byte
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == '%' && i+2 < len(text) {
			if decoded, err := hex.DecodeString(text[i+1 : i+3]); err == nil {
				c, i = decoded[0], i+2
			}
		}
		out = append(out, c)
	}
	return string(out)
}

// memberAdder adds members to each record that does not have them itself. A bad record gets them too,
// so that it can be loaded again from a file of rejects.
type memberAdder struct {
	records splitter
	members []member
	out     []byte
}

func (a *memberAdder) next(rec *snapshot.Record) error {
	if err := a.records.next(rec); err != nil {
		return err
	}
	object := rec.Source
	if !hasPrefix(object, "{") || object[len(object)-1] != '}' {
		return nil
	}
	out := append(a.out[:0], trimEnd(object[:len(object)-1])...)
	for _, m := range a.members {
		if hasMember(object, m.Key) {
			continue
		}
		if len(out) > len("{") {
			out = append(out, ',')
		}
		out = append(append(append(out, m.Key...), ':'), m.Value...)
	}
	a.out = append(out, '}')
	rec.Source = a.out
	return nil
}

func hasMember(object []byte, quotedKey string) (found bool) {
	// Searching without the first quote is quicker, as quotes are everywhere.
	if c := cursor(object); bytes.Contains(object, []byte(quotedKey[1:])) && c.skip('{') {
		c.members(func(key, _ []byte) { found = found || string(key) == quotedKey[1:len(quotedKey)-1] })
	}
	return found
}
