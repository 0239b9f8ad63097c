//go:build pipeline

package stream

import (
	"crypto/tls"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/feed"
)

func TestWritesAndDeletesAreCommitted(t *testing.T) {
	eachCluster(t, 2, func(t *testing.T, r *rig) {
		r.produce(0, `a={"n":1}`, `b={"n":2}`, `a={"n":9007199254740993}`)
		r.produce(1, `c={"n":3}`)
		r.mustDrain(Stats{Read: 4, Indexed: 4})
		r.produce(0, "b", "never")
		r.mustDrain(Stats{Read: 2, Deleted: 1, Absent: 1})
		if r.has(r.name, `a v4 {"n":9007199254740993}`, `c v2 {"n":3}`); r.committed(0) != 5 || r.committed(1) != 1 {
			t.Errorf("committed %d and %d", r.committed(0), r.committed(1))
		}
		r.kafka.Group = "another"
		r.mustDrain(Stats{})
	})
}

func TestAReplayAfterGCDeletesShowsNoDeletedDocument(t *testing.T) {
	eachCluster(t, 1, func(t *testing.T, r *rig) {
		r.opts.Config, r.opts.BatchBytes = []byte(`{"settings":{"gc_deletes":"0s"}}`), 1
		r.produce(0, `a={"n":1}`, `b={"n":2}`, "a")
		r.mustDrain(Stats{Read: 3, Indexed: 2, Deleted: 1})
		r.has(r.name, `b v3 {"n":2}`)
		expect.Success(t, r.store.Rewind(t.Context(), r.cursor(0).Track, 0, 0)) // as if it had crashed before it saved
		stats, err := r.drain()
		if expect.Success(t, err); stats.Indexed != 0 || stats.Skipped != 1 || stats.Read != 3 {
			t.Errorf("%+v", stats)
		}
		r.has(r.name, `b v3 {"n":2}`)
	})
}

func TestVersionsFromAField(t *testing.T) {
	eachCluster(t, 1, func(t *testing.T, r *rig) {
		r.opts.Fields = FieldMapper{IDField: "id", VersionField: "v"}
		r.produce(0, `={"id":"a","v":5}`, `={"id":"a","v":4}`, `={"id":"b","v":1}`, `={"id":"b","v":1,"n":2}`, `={"id":"c","v":7}`, `={"id":"d","v":7}`)
		r.mustDrain(Stats{Read: 6, Indexed: 5, Conflicts: 1})
		r.produce(0, `{"id":"a","v":3}`, "c", `={"id":"c","v":6}`, "d", `={"id":"d","v":8}`)
		r.mustDrain(Stats{Read: 5, Indexed: 1, Deleted: 2, Conflicts: 2})
		want := []string{`a v5 {"id":"a","v":5}`, `b v1 {"id":"b","v":1,"n":2}`, `d v8 {"id":"d","v":8}`}
		r.has(r.name, want...)
		expect.Success(t, r.store.Rewind(t.Context(), r.cursor(0).Track, 0, 0))
		_, err := r.drain()
		expect.Success(t, err)
		r.has(r.name, want...)

		r.opts.Fields.VersionField = ""
		_, err = r.drain()
		expect.Error(t, err, `the version scheme of `+r.name+` is "field:v"`)
	})
}

func TestBadRecordsStopTheStreamOrBecomeLetters(t *testing.T) {
	eachCluster(t, 1, func(t *testing.T, r *rig) {
		r.opts.Config = []byte(`{"settings":{"number_of_shards":3},"mappings":{"properties":{"n":{"type":"long"}}}}`)
		r.produce(0, `a={"n":1}`, `b={"n":"x"}`, "c=\xff{", `d={"n":4,"_routing":"k"}`, `e={"_index":"other"}`)
		_, err := r.drain()
		if bad, ok := errors.AsType[*BadRecord](err); !ok || bad.Record.Offset != 1 || r.committed(0) != 1 {
			t.Fatalf("got %v, and committed %d", err, r.committed(0))
		}
		r.keepLetters()
		r.kafka.DeadLetterTopic = r.name + "-dead"
		r.createTopic(r.kafka.DeadLetterTopic, 1)
		r.produce(0, "d")
		r.mustDrain(Stats{Read: 5, Conflicts: 1, Rejected: 4})
		r.hasLetters(`"value":"{\"n\":\"x\"}"`, `"value":{"base64":"/3s="}`, "names the index", "the delete cannot be routed")
		letters := r.newClient(kgo.ConsumeTopics(r.kafka.DeadLetterTopic)).PollFetches(t.Context()).Records()
		if first := letters[0]; string(first.Value) != `{"n":"x"}` || string(first.Headers[2].Value) != "1" || r.committed(0) != 6 {
			t.Errorf("got %+v, and committed %d", first, r.committed(0))
		}
	})
}

func TestOnlyCommittedTransactionsAreRead(t *testing.T) {
	t.Parallel()
	r := newRig(t, newNode(t), 1)
	producer := r.newClient(kgo.TransactionalID(r.name))
	for _, end := range []kgo.TransactionEndTry{kgo.TryCommit, kgo.TryAbort} {
		expect.Success(t, producer.BeginTransaction())
		expect.Success(t, producer.ProduceSync(t.Context(), records(0, fmt.Sprintf("%v={}", end))...).FirstErr())
		expect.Success(t, producer.EndTransaction(t.Context(), end))
	}
	r.start()
	r.eventually("both markers are passed", func() bool { return r.cursor(0).Next == 4 })
	r.has(r.name, "true v2 {}")
}

func TestMembersShareAGrowingTopic(t *testing.T) {
	t.Parallel()
	r := newRig(t, newNode(t), 2)
	r.keepLetters()
	r.kafka.SessionTimeout = patience // whoever takes over from a silent member may read a record again
	r.produce(0, `a={"n":0}`, `a={"n":1}`, `a={"n":2}`)
	first, second := r.start(), r.start()
	r.eventually("each has a partition", func() bool {
		a, b := r.cursor(0).Owner, r.cursor(1).Owner
		return a != "" && b != "" && a != b
	})
	r.produce(1, "b={}")
	grow := kmsg.CreatePartitionsRequest{Topics: []kmsg.CreatePartitionsRequestTopic{{Topic: r.name, Count: 3}}, TimeoutMillis: 30000}
	_, err := grow.RequestWith(t.Context(), r.producer)
	expect.Success(t, err)
	r.eventually("the feed has the new partition", func() bool { return r.feed().Stream.Partitions == 3 })
	r.comesToHave(r.name, `a v4 {"n":2}`, "b v2 {}")
	r.producer = r.newClient()
	r.produce(2, `a={"moved":true}`, "c={}")
	r.eventually("it is read", func() bool { return r.cursor(2).Next == 2 })
	r.hasLetters("its key has moved to another partition")
	read := first.stop(t).Read
	r.produce(0, "a")
	r.produce(1, "b")
	if r.comesToHave(r.name, "c v3 {}"); read+second.stop(t).Read != 8 {
		t.Error("a record was read twice")
	}

	r.start()
	r.eventually("it runs", func() bool { return r.cursor(0).Owner != "" })
	r.kafka.Group = "rival"
	_, err = r.drain()
	expect.Error(t, err, "is fed by the group shardsmith-")
}

func TestAMovedKeyIsNoMereConflict(t *testing.T) {
	t.Parallel()
	r := newRig(t, newNode(t), 2)
	r.keepLetters()
	r.produce(0, "b={}", "a={}")
	r.mustDrain(Stats{Read: 2, Indexed: 2})
	r.produce(1, `a={"moved":true}`, "c={}", "d={}") // which take this partition past the version of a
	r.mustDrain(Stats{Read: 3, Indexed: 2, Rejected: 1})
	r.hasLetters("its key has moved")
}

func TestARecreatedTopicIsRefusedUntilAReset(t *testing.T) {
	t.Parallel()
	r := newRig(t, newNode(t), 1)
	r.produce(0, `a={"n":0}`, `a={"n":1}`)
	member := r.start()
	r.eventually("all is read", func() bool { return r.cursor(0).Next == 2 })
	r.deleteTopic(r.producer, r.name)
	r.createTopic(r.name, 1)
	r.producer = r.newClient()
	r.produce(0, `a={"n":2}`)
	_, err := member.wait()
	expect.Error(t, err, "stream --reset")
	_, err = r.drain()
	expect.Error(t, err, "has been recreated")
	beforeReset := time.Now()
	expect.Success(t, Reset(t.Context(), r.kafka, r.opts))
	r.mustDrain(Stats{Read: 1, Indexed: 1})
	r.has(r.name, `a v4 {"n":2}`)
	earlier := feed.Target{From: offsets(0), Built: beforeReset, Versions: r.opts.versions()}
	expect.Error(t, r.feed().Admits(earlier), "when the stream was reset")

	expect.Success(t, Forget(t.Context(), r.kafka, r.opts))
	r.produce(0, `a={"n":3}`)
	r.mustDrain(Stats{Read: 2, Indexed: 1, Conflicts: 1})
}

func TestRetentionIsNeverSkipped(t *testing.T) {
	t.Parallel()
	r := newRig(t, newNode(t), 1)
	r.produce(0, "old={}")
	r.kafka.FromLatest = true
	r.mustDrain(Stats{})
	r.produce(0, "a={}", "b={}")
	r.trim(0, 2)
	_, err := r.drain()
	expect.Error(t, err, "retention has passed offset 1 of partition 0")
}

func TestADeletedIndexIsNotCreatedAgain(t *testing.T) {
	eachCluster(t, 1, func(t *testing.T, r *rig) {
		r.produce(0, "a={}")
		member := r.start()
		r.comesToHave(r.name, "a v2 {}")
		inlet := r.feed().Targets[0].Inlet()
		r.do("DELETE", "/"+r.name, "")
		r.produce(0, "a")
		_, err := member.wait()
		_, again := r.drain()
		if !errors.Is(err, feed.ErrGone) || !errors.Is(again, feed.ErrGone) {
			t.Fatalf("got %v, and then %v", err, again)
		}
		for _, name := range []string{r.name, inlet} {
			if index, err := r.store.Resolve(t.Context(), name); err != nil || index.UUID != "" {
				t.Errorf("%s is %+v, %v", name, index, err)
			}
		}
		r.produce(0, "b={}")
		expect.Success(t, Forget(t.Context(), r.kafka, r.opts))
		r.mustDrain(Stats{Read: 3, Indexed: 1, Absent: 1, Skipped: 1})
	})
}

func TestSASLOverTLS(t *testing.T) {
	t.Parallel()
	r := newRig(t, newNode(t), 1)
	host, port, _ := net.SplitHostPort(r.kafka.Brokers[0])
	plainPort, _ := strconv.Atoi(port)
	r.kafka.Brokers = []string{net.JoinHostPort(host, strconv.Itoa(plainPort+1))}
	r.kafka.TLS, r.kafka.SASL, r.kafka.Username, r.kafka.Password = true, "plain", "tester", "tester-secret"
	_, err := r.drain()
	untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err)
	if !ok {
		t.Fatalf("got %v", err)
	}
	r.kafka.CAFile = filepath.Join(t.TempDir(), "ca.pem")
	own := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: untrusted.UnverifiedCertificates[0].Raw})
	expect.Success(t, os.WriteFile(r.kafka.CAFile, own, 0o666))
	for _, r.kafka.SASL = range []string{"plain", "scram-sha-256", "SCRAM-SHA-512"} {
		r.produce(0, r.kafka.SASL+"={}")
		r.mustDrain(Stats{Read: 1, Indexed: 1})
	}
	r.kafka.Password = "wrong"
	_, err = r.drain()
	expect.Error(t, err, "SASL_AUTHENTICATION_FAILED")
}
