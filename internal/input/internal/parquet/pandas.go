package parquet

import (
	"encoding/json"
	"strconv"

	"github.com/shardsmith/shardsmith/internal/jsonscan"
)

// counter is a column of evenly spaced integers, which pandas keeps only in the footer.
type counter struct {
	Kind, Name        string
	Start, Stop, Step int64
}

// readCounter returns the named index of a data frame with so many rows, if it is such a column.
func (f *File) readCounter(rows int64) *counter {
	text, _ := f.file.Lookup("pandas")
	var frame struct {
		Index []counter `json:"index_columns"`
	}
	if json.Unmarshal([]byte(text), &frame) != nil || len(frame.Index) != 1 { // any other index is a column's name
		return nil
	}
	c := &frame.Index[0]
	if past := c.Start + rows*c.Step - c.Stop; c.Kind != "range" || c.Name == "" || c.Step == 0 || past/c.Step != 0 || past != 0 && past < 0 != (c.Step < 0) {
		return nil // or the file has only a part of the frame
	}
	if _, isColumn := f.file.Schema().Lookup(c.Name); isColumn {
		return nil
	}
	return c
}

// addTo adds a row's value to the object with which text ends.
func (c *counter) addTo(text []byte, row int64) []byte {
	if text = text[:len(text)-1]; text[len(text)-1] != '{' {
		text = append(text, ',')
	}
	return append(strconv.AppendInt(append(jsonscan.AppendQuoted(text, c.Name), ':'), c.Start+row*c.Step, 10), '}')
}
