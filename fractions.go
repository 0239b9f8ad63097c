package shardsmith

import "github.com/shardsmith/shardsmith/internal/jsonscan"

// fractionWriter gives whole floats a fraction. encoding/json writes 10 for 10.0, which a script
// takes for an integer, so that adding 0.5 to it would change nothing.
type fractionWriter struct {
	tape      jsonscan.Tape
	path      []byte // with a dot before each name
	rest, out []byte
}

// rewrite returns a source in which the integers at some paths end in ".0". It is valid until the next call.
func (w *fractionWriter) rewrite(source []byte, floats map[string]bool) []byte {
	if w.tape.ScanAtMost(source, jsonscan.MaxDocumentValues) != nil {
		return source // which the index will refuse
	}
	w.path, w.rest, w.out = w.path[:0], source, w.out[:0]
	w.visit(jsonscan.Root, floats)
	w.out = append(w.out, w.rest...)
	return w.out
}

func (w *fractionWriter) visit(at int, floats map[string]bool) {
	t, parent := &w.tape, len(w.path)
	if t.Kind(at) == jsonscan.Integer && parent > 0 && floats[string(w.path[1:])] {
		end := cap(w.rest) - cap(t.Text(at)) + len(t.Text(at))
		w.out, w.rest = append(append(w.out, w.rest[:end]...), ".0"...), w.rest[end:]
	}
	for i := at + 1; i < t.Next(at); i = t.Next(i) {
		if t.Kind(at) == jsonscan.Object {
			w.path = append(append(w.path[:parent], '.'), t.Key(i)...)
		}
		w.visit(i, floats)
	}
	w.path = w.path[:parent]
}
