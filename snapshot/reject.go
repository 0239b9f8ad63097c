package snapshot

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/shardsmith/shardsmith/segment"
)

// Rejection is a record that cannot be indexed.
type Rejection struct {
	Record Record
	Cause  error
}

// Error names the record's place and the cause.
func (r *Rejection) Error() string { return fmt.Sprintf("%s: %v", r.Record.Place, r.Cause) }

// Unwrap returns the cause.
func (r *Rejection) Unwrap() error { return r.Cause }

// Line returns the record as a line of NDJSON, which builds into the same index under the same id
// once its fault is mended. Text that is not a JSON object is only put on one line.
func (r *Rejection) Line() []byte {
	line := bytes.TrimSpace(r.Record.Source)
	if metadata := r.Record.metadataJSON(); r.Record.hasFieldLikeType() {
		line = fmt.Appendf(nil, `{"_source":%s,%s`, line, metadata[1:])
	} else if len(metadata) > len("{}") && bytes.HasPrefix(line, []byte("{")) {
		members := bytes.TrimSpace(line[1:])
		if line = metadata[:len(metadata)-1]; !bytes.HasPrefix(members, []byte("}")) {
			line = append(line, ',')
		}
		line = append(line, members...)
	}
	for _, lineBreak := range []string{"\r", "\n"} {
		line = bytes.ReplaceAll(line, []byte(lineBreak), []byte(" "))
	}
	return append(line, '\n')
}

// hasFieldLikeType reports whether the record must stay a search hit, or else one of its fields would be taken for its type.
func (r *Record) hasFieldLikeType() bool {
	var members map[string]json.RawMessage
	return r.Hit && r.ID+r.Index != "" && json.Unmarshal(r.Source, &members) == nil &&
		slices.ContainsFunc(typeMembers, func(name string) bool { return members[name] != nil })
}

// metadataJSON returns the metadata that comes beside the source, as an object.
func (r *Record) metadataJSON() []byte {
	object, _ := json.Marshal(struct {
		ID      string `json:"_id,omitempty"`
		Index   string `json:"_index,omitempty"`
		Routing string `json:"_routing,omitempty"`
		Type    string `json:"_type,omitempty"`
		Version *int64 `json:"_version,omitempty"`
	}{r.ID, r.Index, r.Routing, r.Type, r.Version})
	return object
}

// spooledRejection rejects an entry of index x.
func (b *build) spooledRejection(x *index, entry segment.Entry, cause error) Rejection {
	n := decodeNote(entry.Note())
	record := Record{
		Source: bytes.Clone(entry.Source()), ID: string(n.id), Routing: string(n.routingKey),
		Hit: true, Place: n.place(b.inputs), // as its metadata has been taken out
	}
	if x.name != b.Index {
		record.Index = x.name
	}
	if n.version != 1 {
		record.Version = &n.version
	}
	return Rejection{record, cause}
}

// reject leaves records out, as long as the options allow it.
func (b *build) reject(rejections []Rejection) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, r := range rejections {
		if b.MaxErrors == 0 || errors.Is(r.Cause, errTooManyIndices) {
			return &r
		}
		if b.rejected == int64(b.MaxErrors) {
			return fmt.Errorf("more than %d bad records; the next is %w", b.MaxErrors, &r)
		}
		b.rejected++
		if b.Reject != nil {
			if err := b.Reject(r); err != nil {
				return err
			}
		}
	}
	return nil
}
