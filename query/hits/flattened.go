package hits

import (
	"strings"

	"github.com/shardsmith/shardsmith/internal/java"
	"github.com/shardsmith/shardsmith/internal/jsonscan"
)

// appendFlattened appends the objects that the source gives to a flattened field, or the texts that it gives to one of its keys.
func (f fieldPlan) appendFlattened(array []byte, d *document) []byte {
	path, within := f.Path, true
	if d.scope != "" {
		path, within = strings.CutPrefix(path, d.scope+".")
	}
	tape, object := d.object()
	if tape == nil || !within {
		return array
	}
	walkAll(tape, object, path, func(at int, beyond string) {
		switch kind := tape.Kind(at); {
		case f.Keyed == nil && beyond != "":
			array = append(jsonscan.AppendQuoted(append(separate(array), '{'), beyond), ':')
			array = append(tape.Append(array, at), '}')
		case f.Keyed == nil && kind == jsonscan.Object:
			array = tape.Append(separate(array), at)
		case f.Keyed == nil || beyond != "" || kind.IsContainer() || kind == jsonscan.Null && f.NullValue == nil:
		default:
			text := string(tape.Text(at))
			if kind == jsonscan.Null {
				text = f.Parameter("null_value")
			}
			if !java.LongerThan(text, f.IgnoreAbove) {
				array = jsonscan.AppendQuoted(separate(array), text)
			}
		}
	})
	return array
}

// walkAll is [walk] along every key that leads to the path. One that leads further is visited with what it has beyond it.
func walkAll(tape *jsonscan.Tape, at int, path string, visit func(at int, beyond string)) {
	kind := tape.Kind(at)
	if path == "" && kind != jsonscan.Array {
		visit(at, "")
		return
	}
	for i := at + 1; kind.IsContainer() && i < tape.Next(at); i = tape.Next(i) {
		if kind == jsonscan.Array {
			walkAll(tape, i, path, visit)
		} else if key := string(tape.Key(i)); key == path {
			walkAll(tape, i, "", visit)
		} else if rest, leads := strings.CutPrefix(path, key+"."); leads {
			walkAll(tape, i, rest, visit)
		} else if beyond, passes := strings.CutPrefix(key, path+"."); passes {
			visit(i, beyond)
		}
	}
}
