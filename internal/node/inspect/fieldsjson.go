package inspect

import (
	"encoding/json"
	"strconv"

	"github.com/shardsmith/shardsmith/internal/jsonscan"
)

// toldCapabilities is a response as another cluster sends it.
type toldCapabilities struct {
	Indices []string
	Fields  map[string]map[string]*Capability // by field and type
}

// AppendJSON appends the response of _field_caps.
func (all *Capabilities) AppendJSON(dst []byte) []byte {
	dst = append(appendMarshalled(append(dst, `{"indices":`...), all.Indices), `,"fields":{`...)
	for types := range all.fields() {
		if types[0] != all.list[0] {
			dst = append(dst, ',')
		}
		dst = append(jsonscan.AppendQuoted(dst, types[0].field), ':')
		for i, c := range types {
			dst = c.appendJSON(append(jsonscan.AppendQuoted(append(dst, "{,"[min(i, 1)]), c.Type), ':'))
		}
		dst = append(dst, '}')
	}
	if dst = append(dst, '}'); all.FailedIndices > 0 {
		dst = strconv.AppendInt(append(dst, `,"failed_indices":`...), int64(all.FailedIndices), 10)
	}
	if len(all.Failures) > 0 {
		dst = appendMarshalled(append(dst, `,"failures":`...), all.Failures)
	}
	return append(dst, '}')
}

// appendJSON is quick for a field about which all indices agree.
func (c *Capability) appendJSON(dst []byte) []byte {
	if len(c.Indices)+len(c.NonSearchable)+len(c.NonAggregatable)+len(c.Meta) > 0 {
		return appendMarshalled(dst, c)
	}
	dst = jsonscan.AppendQuoted(append(dst, `{"type":`...), c.Type)
	dst = strconv.AppendBool(append(dst, `,"metadata_field":`...), c.Metadata)
	dst = strconv.AppendBool(append(dst, `,"searchable":`...), c.Searchable)
	return append(strconv.AppendBool(append(dst, `,"aggregatable":`...), c.Aggregatable), '}')
}

func appendMarshalled(dst []byte, plain any) []byte {
	text, _ := json.Marshal(plain)
	return append(dst, text...)
}
