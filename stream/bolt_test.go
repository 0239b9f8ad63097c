package stream

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/feed"
	"github.com/shardsmith/shardsmith/internal/proxytest"
	"github.com/shardsmith/shardsmith/routing"
)

// topology plays Storm's side of the protocol.
type topology struct {
	t       *testing.T
	toBolt  *io.PipeWriter
	answers *multilang
	ended   chan error
}

func startBolt(t *testing.T, opts Options) *topology {
	in, toBolt := io.Pipe()
	fromBolt, out := io.Pipe()
	s := &topology{t, toBolt, newMultilang(fromBolt, nil), make(chan error, 1)}
	go func() {
		_, err := RunBolt(t.Context(), in, out, opts)
		s.ended <- errors.Join(err, out.Close())
	}()
	t.Cleanup(func() { _, _ = toBolt.Close(), fromBolt.Close() })
	pids := t.TempDir()
	dir, _ := json.Marshal(pids)
	s.say(`{"conf": {}, "pidDir": ` + string(dir) + `, "context": {"source->stream->fields": {
		"kafka": {"default": ["topic", "partition", "offset", "key", "value"]}, "rows": {"default": ["_id", "value"]}}}}`)
	s.hears(fmt.Sprintf(`{"pid":%d}`, os.Getpid()))
	_, err := os.Stat(filepath.Join(pids, strconv.Itoa(os.Getpid())))
	expect.Success(t, err)
	return s
}

func (s *topology) say(message string) {
	_, err := io.WriteString(s.toBolt, message+"\nend\n")
	expect.Success(s.t, err)
}

func (s *topology) emit(id, component, values string) {
	s.say(fmt.Sprintf(`{"id": %q, "comp": %q, "stream": "default", "task": 9, "tuple": %s}`, id, component, values))
}

func (s *topology) hears(want ...string) {
	s.t.Helper()
	for _, text := range want {
		var got json.RawMessage
		if err := s.answers.read(&got); err != nil || !strings.Contains(string(got), text) {
			s.t.Fatalf("got %s, %v; want %s", got, err, text)
		}
	}
}

func (s *topology) acks(id, component, values string) {
	s.t.Helper()
	s.emit(id, component, values)
	s.hears(fmt.Sprintf(`{"command":"ack","id":%q}`, id))
}

const heartbeatTuple = `{"id": "0", "comp": "__system", "stream": "__heartbeat", "task": -1, "tuple": []}`

func TestTheBoltsTranscript(t *testing.T) {
	x := newNode(t)
	s := startBolt(t, x.opts)
	s.say("[3, 4]")
	s.say(heartbeatTuple)
	s.hears(`{"command":"sync"}`)
	s.say(`{"id": "7", "comp": "__system", "stream": "__tick", "task": -1, "tuple": [10]}`)
	s.hears(`{"command":"ack","id":"7"}`)
	s.acks("-9223372036854775807", "lines", `["{\"_id\":\"a\"}"]`)
	s.acks("2", "maps", `[{"_id":"b","n":9007199254740993}]`)
	s.acks("3", "rows", `["c", 1.50]`)
	s.acks("4", "kafka", `["t", 0, 8, "d", "{\"n\":8}"]`)
	s.acks("5", "kafka", `["t", 0, 7, "d", "{\"n\":7}"]`)
	s.acks("6", "kafka", `["t", 0, 9, "a", null]`)
	s.emit("8", "lines", `["not JSON"]`)
	s.hears(`{"command":"error","msg":"a tuple of lines`, `{"command":"fail","id":"8"}`)
	x.has(x.name, `b v1 {"n":9007199254740993}`, `c v1 {"value":1.50}`, `d v10 {"n":8}`)
	expect.Success(t, s.toBolt.Close())
	expect.Success(t, <-s.ended)
}

func TestABoltWithItsOwnMapperAndDeadLetters(t *testing.T) {
	x := newNode(t)
	x.keepLetters()
	x.opts.Mapper = MapperFunc(func(r *Record, doc *Document) error {
		doc.ID, doc.Routing, doc.Type, doc.Source, doc.Skip = r.Value[:1], r.Value[1:2], "word", []byte("{}"), r.Value[2] == '-'
		return nil
	})
	s := startBolt(t, x.opts)
	s.acks("1", "words", `["ak+"]`)
	s.acks("2", "words", `["bk-"]`)
	s.acks("3", "words", `["ck"]`)
	s.acks("4", "unnamed", `[1, 2]`)
	x.has(x.name, `a@k v1 {"type":"word"}`)
	x.hasLetters("the mapper panicked", "the tuple has 2 values")
}

func TestABoltAnswersHeartbeatsWhileTheClusterIsSlow(t *testing.T) {
	asked, answer := make(chan struct{}, 9), make(chan struct{})
	slow := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		asked <- struct{}{}
		<-answer
		w.WriteHeader(http.StatusInternalServerError)
	}))
	defer slow.Close()
	s := startBolt(t, Options{Cluster: Cluster{URL: slow.URL}, Index: "x", Requests: 1, BatchBytes: 10})
	s.emit("1", "lines", `["{}"]`)
	<-asked
	s.emit("2", "lines", `["`+strings.Repeat(" ", 10*maxWaitingRounds)+`{}"]`)
	s.emit("3", "lines", `["{}"]`)
	s.hears(`{"command":"fail","id":"3"}`) // for which there is no room
	s.say(heartbeatTuple)
	s.hears(`"sync"`)
	close(answer)
	s.hears(`"error"`, `{"command":"fail","id":"1"}`, `"error"`, `{"command":"fail","id":"2"}`)
}

// Elasticsearch leaves the number of routing shards out of an index's settings.
func TestSpreadingFollowsTheRoutingShardsThatSettingsHide(t *testing.T) {
	x := newNode(t)
	x.do("PUT", "/"+x.name, `{"settings":{"number_of_shards":5,"number_of_routing_shards":5}}`)
	direct, _ := url.Parse(x.opts.Cluster.URL)
	hiding := proxytest.To(direct)
	hiding.ModifyResponse = func(reply *http.Response) error {
		body, err := io.ReadAll(reply.Body)
		reply.Body = io.NopCloser(bytes.NewReader(bytes.ReplaceAll(body, []byte("number_of_routing"), []byte("NUMBER_OF_ROUTING"))))
		return err
	}
	proxy := httptest.NewServer(hiding)
	defer proxy.Close()
	x.opts.Cluster.URL, x.opts.RoutingStrategy, x.opts.ShardsPerKey = proxy.URL, "spread", 1
	table, err := routing.NewTable(5, 5, 0)
	expect.Success(t, err)
	spread, err := routing.NewStrategy("spread", table, 1)
	expect.Success(t, err)
	s := startBolt(t, x.opts)
	var want []string
	for _, key := range strings.Split("abcdef", "") {
		s.acks(key, "maps", fmt.Sprintf(`[{"_id":%q,"_routing":%q}]`, key, key))
		want = append(want, fmt.Sprintf("%s@%s v1 {}", key, spread.Routing([]byte(key), []byte(key))))
	}
	x.has(x.name, want...)
}

type awayGrave struct{ graveyard }

func (awayGrave) keep(context.Context, []BadRecord) error { return kgo.ErrRecordTimeout }

func TestALetterThatTimesOutIsTriedAgain(t *testing.T) {
	if err := (&sink{graves: []graveyard{awayGrave{}}}).bury(t.Context(), make([]BadRecord, 1)); err == nil || isLasting(err) {
		t.Errorf("got %v", err)
	}
}

func TestABoltNeitherRecreatesAnIndexNorSharesAFedOne(t *testing.T) {
	x := newNode(t)
	s := startBolt(t, x.opts)
	s.acks("1", "lines", `["{}"]`)
	x.do("DELETE", "/"+x.name, "")
	s.emit("2", "kafka", `["t", 0, 9, "a", null]`)
	s.hears(`"error"`, `"fail"`)
	var indices map[string]any
	if err := x.client.Get(t.Context(), "/*/_settings?expand_wildcards=all", &indices); err != nil || len(indices) > 0 {
		t.Fatalf("got %v, %v", indices, err)
	}

	expect.Success(t, x.store.Update(t.Context(), x.name, func(f *feed.Feed) error { f.Stream = &feed.Stream{Group: "g"}; return nil }))
	s = startBolt(t, x.opts)
	s.emit("3", "lines", `["{}"]`)
	s.hears(`"error"`, `"fail"`)
	expect.Error(t, <-s.ended, "is fed by the group g")
}

func FuzzMultilang(f *testing.F) {
	f.Add([]byte("[1]\nend\n{\"tuple\":[\"k\",\n{}]}\nend\n"))
	f.Fuzz(func(t *testing.T, input []byte) {
		for storm, next := newMultilang(bytes.NewReader(input), nil), new(tuple); storm.read(next) == nil; next = new(tuple) {
			if r, err := next.record([]string{"a", "b"}); err == nil && len(next.Tuple) == 2 && !json.Valid(r.Value) {
				t.Errorf("%s became %s", next.Tuple, r.Value)
			}
		}
	})
}
