package input

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strconv"
	"strings"
)

// maxSchemaBytes bounds .pig_schema and .pig_header.
const maxSchemaBytes = 8 << 20

// isPart reports whether a file is named as Hadoop's and Spark's tasks name theirs.
func isPart(path string) bool { return strings.HasPrefix(filepath.Base(path), "part-") }

// schemaOf returns the columns that Pig has left beside the files of a folder, if any.
func (w *walker) schemaOf(folder string, has func(name string) bool) (_ *declaration, err error) {
	key := strings.TrimRight(folder, "/")
	if known, seen := w.schemas[key]; seen || w.opts.declared != nil {
		return known, nil
	}
	var d declaration
	for _, file := range []struct {
		name string
		take func([]byte) error
	}{{".pig_schema", d.takeSchema}, {".pig_header", d.takeHeader}} {
		if !has(file.name) {
			continue
		}
		var text []byte
		if text, err = w.readSmall(join(folder, file.name)); err == nil {
			err = file.take(text)
		}
		if err == nil {
			err = resolveTypes(d.columns, true, 0)
		}
		if err != nil {
			return nil, fmt.Errorf("%s cannot be used, so pass --columns: %w", file.name, withoutPath(err))
		}
	}
	if w.schemas[key] = nil; d.columns != nil {
		w.schemas[key] = &d
	}
	return w.schemas[key], nil
}

func (w *walker) readSmall(path string) ([]byte, error) {
	file, err := openAt(w.ctx, path, 0)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	text, err := io.ReadAll(io.LimitReader(file, maxSchemaBytes+1))
	if len(text) > maxSchemaBytes {
		err = fmt.Errorf("it is larger than %d MiB", maxSchemaBytes>>20)
	}
	return text, err
}

// pigSchema is the JSON of .pig_schema.
type pigSchema struct {
	Fields []struct {
		Name   string
		Type   int
		Schema *pigSchema
	}
}

var pigTypes = map[int]string{
	1: "bytearray", 5: "boolean", 10: "int", 15: "long", 20: "float", 25: "double", 30: "datetime", 50: "bytearray",
	55: "chararray", 65: "biginteger", 70: "bigdecimal", 100: "map", 110: "tuple", 120: "bag",
}

func (s *pigSchema) types() (fields []*cellType) {
	if s == nil {
		return nil
	}
	for _, field := range s.Fields {
		f := &cellType{Name: field.Name, Type: pigTypes[field.Type], Fields: field.Schema.types()}
		if f.unwrapBag(); f.Type == "" {
			f.Type = strconv.Itoa(field.Type)
		}
		fields = append(fields, f)
	}
	return fields
}

func (d *declaration) takeSchema(text []byte) error {
	var schema pigSchema
	if err := json.Unmarshal(text, &schema); err != nil {
		return err
	}
	if d.columns = schema.types(); d.columns == nil {
		return errors.New("it has no fields")
	}
	return nil
}

// takeHeader learns the delimiter from the line of names, and the names too if there is no schema.
func (d *declaration) takeHeader(text []byte) error {
	line := strings.TrimRight(string(text), "\r\n")
	if len(d.columns) > 0 {
		if rest, ok := strings.CutPrefix(line, d.columns[0].Name); ok && rest != "" && canDelimit(rest[0]) {
			d.delimiter = rest[0]
		}
		return nil
	}
	d.delimiter = '\t'
	if i := strings.IndexAny(line, usualDelimiters); i >= 0 {
		d.delimiter = line[i]
	}
	for name := range strings.SplitSeq(line, string(d.delimiter)) {
		d.columns = append(d.columns, &cellType{Name: name})
	}
	return nil
}
