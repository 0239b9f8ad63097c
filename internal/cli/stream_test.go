package cli

import (
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/server/servertest"
)

func TestWrongCallsOfStream(t *testing.T) {
	for flags, mention := range map[string]string{
		"--start-at yesterday":      "--start-at must be",
		"--start-at other:0:1":      "of the topic other",
		"--dead-letter-topic t":     "cannot be the one that is read",
		"--kafka-password hunter2":  "SASL needs a mechanism",
		"--routing-strategy random": "unknown routing strategy",
		"--index Capital":           "Capital",
		"--reset --forget":          "can't be used together",
		"--kafka-sasl gssapi --kafka-username u --kafka-password hunter2": `"gssapi" is not supported`,
	} {
		o := run(t, "", strings.Fields("stream --kafka 127.0.0.1:1 --topic t --to http://127.0.0.1:1 "+flags)...)
		if o.mustFail(t, wrongCall, mention); strings.Contains(o.stderr, "hunter2") {
			t.Errorf("the password is in %q", o.stderr)
		}
	}
}

func TestForgettingAStreamThatThereIsNot(t *testing.T) {
	o := run(t, "", "stream", "--kafka", "127.0.0.1:1", "--topic", "t", "--to", servertest.New(t).URL()+"/typo", "--forget")
	if !strings.Contains(o.stderr, "No stream feeds typo") {
		t.Errorf("got %q", o.stderr)
	}
}

func TestABoltNeedsStormsHandshake(t *testing.T) {
	run(t, "{}\nend\n", "bolt", "--to", "http://127.0.0.1:1/x").mustFail(t, failure, "not Storm's handshake")
}
