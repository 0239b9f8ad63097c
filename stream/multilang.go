package stream

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/shardsmith/shardsmith/snapshot"
)

// maxMessageBytes leaves room for the largest record, quoted.
const maxMessageBytes = 2 * snapshot.MaxRecordBytes

// multilang speaks Storm's protocol for programs in other languages: each message is JSON, and then a
// line with only "end". Any goroutine may write.
type multilang struct {
	in *bufio.Scanner

	mu  sync.Mutex
	out *bufio.Writer
}

func newMultilang(in io.Reader, out io.Writer) *multilang {
	lines := bufio.NewScanner(in)
	lines.Buffer(make([]byte, 64<<10), maxMessageBytes)
	return &multilang{in: lines, out: bufio.NewWriter(out)}
}

// read returns io.EOF if the input ends between messages.
func (m *multilang) read(message any) error {
	var text []byte
	for m.in.Scan() {
		if string(m.in.Bytes()) != "end" {
			if text = append(append(text, m.in.Bytes()...), '\n'); len(text) > maxMessageBytes {
				return fmt.Errorf("a message from Storm is longer than %d bytes", maxMessageBytes)
			}
		} else if bytes.HasPrefix(bytes.TrimSpace(text), []byte("[")) { // the tasks that an emitted tuple went to
			text = text[:0]
		} else if err := json.Unmarshal(text, message); err != nil {
			return fmt.Errorf("a message from Storm: %w", err)
		} else {
			return nil
		}
	}
	switch {
	case m.in.Err() != nil:
		return fmt.Errorf("read from Storm: %w", m.in.Err())
	case len(bytes.TrimSpace(text)) > 0:
		return errors.New("the input ends within a message from Storm")
	}
	return io.EOF
}

func (m *multilang) write(messages ...any) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, message := range messages {
		text, err := json.Marshal(message)
		if err != nil {
			return err
		}
		_, _ = m.out.Write(append(text, "\nend\n"...)) // Flush returns the error
	}
	return m.out.Flush()
}

type command struct {
	Command string          `json:"command"`
	ID      json.RawMessage `json:"id,omitempty"`
	Message string          `json:"msg,omitempty"`
}

// handshake is the first message.
type handshake struct {
	PIDDir  string `json:"pidDir"`
	Context struct {
		Fields map[string]map[string][]string `json:"source->stream->fields"`
	}
}

type tuple struct {
	ID           json.RawMessage
	Comp, Stream string
	Tuple        []json.RawMessage
}

// record reads a tuple whose values have the given names. With one named "value", they are the parts of a
// record, as Storm's Kafka spout emits them. A lone value is the document, and several are its members.
func (t *tuple) record(names []string) (Record, error) {
	r, values := Record{Topic: t.Comp, Offset: -1}, map[string]json.RawMessage{}
	for i, value := range t.Tuple[:min(len(names), len(t.Tuple))] {
		values[names[i]] = value
	}
	switch _, parts := values["value"]; {
	case parts && isRecordParts(names):
		r.Key, r.Value = unquote(values["key"]), unquote(values["value"])
		for name, part := range map[string]any{"topic": &r.Topic, "partition": &r.Partition, "offset": &r.Offset} {
			if text := values[name]; text != nil && json.Unmarshal(text, part) != nil {
				return r, fmt.Errorf("the tuple's %s cannot be %.40s", name, text)
			}
		}
	case len(t.Tuple) == 1:
		r.Value = unquote(t.Tuple[0])
	case len(values) == len(t.Tuple):
		r.Value, _ = json.Marshal(values)
	default:
		r.Value, _ = json.Marshal(t.Tuple)
		return r, fmt.Errorf("the tuple has %d values, and Storm has named %d", len(t.Tuple), len(values))
	}
	return r, nil
}

func isRecordParts(names []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool {
		return !slices.Contains([]string{"topic", "partition", "offset", "key", "value"}, name)
	})
}

// unquote returns the content of a string, nil for a null, and any other value as it is.
func unquote(value json.RawMessage) []byte {
	var text *string
	switch {
	case json.Unmarshal(value, &text) != nil:
		return value
	case text == nil:
		return nil
	}
	return []byte(*text)
}
