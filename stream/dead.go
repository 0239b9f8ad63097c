package stream

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/twmb/franz-go/pkg/kgo"
)

// BadRecord is a record that cannot be written.
type BadRecord struct {
	Record Record
	Index  string // the one that lacks it, if that is known
	Cause  error
}

// Error names the record's place and the cause.
func (b *BadRecord) Error() string {
	place := "a tuple of " + b.Record.Topic
	if b.Record.Offset >= 0 {
		place = fmt.Sprintf("%s, partition %d, offset %d", b.Record.Topic, b.Record.Partition, b.Record.Offset)
	}
	if b.Index != "" {
		place += ", for " + b.Index
	}
	return fmt.Sprintf("%s: %v", place, b.Cause)
}

// Unwrap returns the cause.
func (b *BadRecord) Unwrap() error { return b.Cause }

// graveyard is a place for dead letters. It is safe for concurrent use.
type graveyard interface {
	// keep returns once the records are durable.
	keep(ctx context.Context, bad []BadRecord) error
	close()
}

// letterFile has a JSON object a line. Bytes are a string if they are UTF-8, and else {"base64": "..."}.
type letterFile struct {
	mu      sync.Mutex
	file    *os.File
	regular bool
}

func openLetterFile(path string) (*letterFile, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return nil, fmt.Errorf("the dead-letter file: %w", err)
	}
	info, err := file.Stat()
	if last := []byte{'\n'}; err == nil && info.Size() > 0 {
		if _, err = file.ReadAt(last, info.Size()-1); err == nil && last[0] != '\n' { // a crash cut a line short
			_, err = file.WriteString("\n")
		}
	}
	if err != nil {
		_ = file.Close()
		return nil, fmt.Errorf("the dead-letter file: %w", err)
	}
	if folder, err := os.Open(filepath.Dir(path)); err == nil {
		_, _ = folder.Sync(), folder.Close() // not every system can sync a folder
	}
	return &letterFile{file: file, regular: info.Mode().IsRegular()}, nil
}

func asJSON(text []byte) any {
	switch {
	case text == nil:
		return nil
	case utf8.Valid(text):
		return string(text)
	}
	return map[string][]byte{"base64": text}
}

func (f *letterFile) keep(_ context.Context, bad []BadRecord) error {
	var lines bytes.Buffer
	encoder := json.NewEncoder(&lines)
	encoder.SetEscapeHTML(false)
	for _, b := range bad {
		r := b.Record
		var headers [][2]any
		for _, h := range r.Headers {
			headers = append(headers, [2]any{h.Key, asJSON(h.Value)})
		}
		if err := encoder.Encode(struct {
			Topic     string   `json:"topic"`
			Partition int32    `json:"partition"`
			Offset    int64    `json:"offset"`
			Index     string   `json:"index,omitempty"`
			Error     string   `json:"error"`
			Key       any      `json:"key"`
			Headers   [][2]any `json:"headers,omitempty"`
			Value     any      `json:"value"`
		}{r.Topic, r.Partition, r.Offset, b.Index, b.Cause.Error(), asJSON(r.Key), headers, asJSON(r.Value)}); err != nil {
			return err
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if _, err := f.file.Write(lines.Bytes()); err != nil || !f.regular {
		return err
	}
	return f.file.Sync()
}

func (f *letterFile) close() { _ = f.file.Close() }

// letterTopic has each record as it was, with further headers for its place and the cause.
type letterTopic struct{ client *kgo.Client }

func openLetterTopic(ctx context.Context, name string, opts []kgo.Opt) (graveyard, error) {
	// A batch holds a record of any size that Kafka takes by default, and the brokers judge larger ones.
	client, err := kgo.NewClient(append(opts[:len(opts):len(opts)], kgo.DefaultProduceTopic(name),
		kgo.ProducerBatchMaxBytes(64<<20), kgo.MaxBufferedBytes(64<<20), kgo.RecordDeliveryTimeout(5*time.Minute))...)
	if err != nil {
		return nil, err
	}
	if _, err := (topic{client, name}).describe(ctx); err != nil {
		client.Close()
		return nil, err
	}
	return letterTopic{client}, nil
}

// letterBatchBytes is below the largest batch that a broker takes by default.
const letterBatchBytes = 512 << 10

func (t letterTopic) keep(ctx context.Context, bad []BadRecord) (err error) {
	var letters []*kgo.Record
	size := 0
	for _, b := range bad {
		r := b.Record
		letter, length := &kgo.Record{Key: r.Key, Value: r.Value}, len(r.Key)+len(r.Value)
		for _, h := range append(r.Headers[:len(r.Headers):len(r.Headers)],
			Header{"shardsmith.topic", []byte(r.Topic)},
			Header{"shardsmith.partition", strconv.AppendInt(nil, int64(r.Partition), 10)},
			Header{"shardsmith.offset", strconv.AppendInt(nil, r.Offset, 10)},
			Header{"shardsmith.index", []byte(b.Index)},
			Header{"shardsmith.error", []byte(b.Cause.Error())},
		) {
			letter.Headers, length = append(letter.Headers, kgo.RecordHeader(h)), length+len(h.Key)+len(h.Value)
		}
		if size += length; size > letterBatchBytes {
			err, letters, size = cmp.Or(err, t.client.ProduceSync(ctx, letters...).FirstErr()), nil, length
		}
		letters = append(letters, letter)
	}
	return cmp.Or(err, t.client.ProduceSync(ctx, letters...).FirstErr())
}

func (t letterTopic) close() { t.client.Close() }
