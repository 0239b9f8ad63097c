//go:build shippers && linux

// Package shippers answers: do unmodified log shippers deliver to a node?
package shippers

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/server"
	"github.com/shardsmith/shardsmith/server/servertest"
)

// In a config and in arguments, $DIR is the test's folder, $ROOT that of the packages, $LIB and $MODULES parts of that, and $URL the node's.
type shipper struct {
	name, command, config string
	// setup has the requests that come first, each a path and a body.
	setup [][2]string
	// target is where the logs arrive, and isStream says that it is a data stream.
	target   string
	isStream bool
}

const (
	rsyslogCommand = "$ROOT/usr/sbin/rsyslogd -n -f $DIR/config -i $DIR/pid -M $LIB/rsyslog"
	rsyslogInput   = `
		global(workDirectory="$DIR" localHostname="shipper" net.enableDNS="off")
		module(load="imfile" mode="polling" pollingInterval="1")
		module(load="omelasticsearch")
		input(type="imfile" file="$DIR/app.log" tag="app" ruleset="out")`
)

var shippers = []shipper{
	{
		name: "rsyslog with its defaults", command: rsyslogCommand, target: "system",
		setup: [][2]string{{"/system-000001", `{"aliases":{"system":{"is_write_index":true}}}`}},
		config: rsyslogInput + `
			ruleset(name="out") { action(type="omelasticsearch" server="$URL") }`,
	},
	{
		name: "rsyslog in bulk", command: rsyslogCommand, target: "logs-syslog-default", isStream: true,
		config: rsyslogInput + `
			template(name="id" type="string" string="%uuid%")
			template(name="event" type="list" option.jsonf="on") {
				property(outname="@timestamp" name="timereported" dateFormat="rfc3339" format="jsonf")
				property(outname="host" name="hostname" format="jsonf")
				property(outname="message" name="msg" format="jsonf")
			}
			ruleset(name="out") {
				action(type="omelasticsearch" server="$URL" searchIndex="logs-syslog-default" template="event" bulkmode="on"
					writeoperation="create" bulkid="id" dynbulkid="on" action.resumeRetryCount="-1")
			}`,
	},
	{
		name: "syslog-ng", target: "syslog",
		command: "$ROOT/usr/sbin/syslog-ng -F -e --no-caps -f $DIR/config -p $DIR/pid -R $DIR/persist -c $DIR/control --module-path $MODULES",
		setup:   [][2]string{{"/syslog-000001", `{"aliases":{"syslog":{"is_write_index":true}}}`}},
		config: `@version: current
@include "$ROOT/usr/share/syslog-ng/include/scl/elasticsearch/elastic-http.conf"
			options { use-dns(no); dns-cache(no); };
			log {
				source { file("$DIR/app.log" flags(no-parse)); };
				destination {
					elasticsearch-http(url("$URL/_bulk") index("syslog") type("") template("$(format-json --pair message=$MESSAGE --pair @timestamp=$ISODATE)"));
				};
				flags(flow-control);
			};`,
	},
}

const linesInARound = 200

// Each shipper follows a file that grows, while its target rolls over.
func TestShippersDeliverEachLineOnce(t *testing.T) {
	for _, s := range shippers {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			n, dir := servertest.Start(t, server.Options{Data: t.TempDir()}), t.TempDir()
			for _, request := range s.setup {
				n.Must("PUT", request[0], request[1])
			}
			file, err := os.Create(filepath.Join(dir, "app.log"))
			expect.Success(t, err)
			t.Cleanup(func() { _ = file.Close() })
			ended, written := s.start(t, dir, n.URL()), map[string]bool{}
			for round := range 2 {
				if round > 0 {
					n.Must("POST", "/"+s.target+"/_rollover", "")
				}
				for range linesInARound {
					line := fmt.Sprintf(`line %d of "café" in C:\logs`, len(written))
					written[line] = true
					_, err := fmt.Fprintln(file, line)
					expect.Success(t, err)
				}
				awaitCount(t, n, s.target, len(written), ended)
			}
			checkDelivery(t, n, s.target, written)
			if isStream := n.Do("GET", "/_data_stream/"+s.target, "").Status == 200; isStream != s.isStream {
				t.Errorf("whether %s is a data stream: got %v", s.target, isStream)
			}
		})
	}
}

// start runs the shipper until the test ends. The channel is closed if it stops before.
func (s shipper) start(t *testing.T, dir, url string) <-chan struct{} {
	root := os.Getenv("TEST_SHIPPERS")
	if root == "" {
		t.Fatal("TEST_SHIPPERS is not set: run .ci/shippers")
	}
	find := func(pattern string) string {
		found, _ := filepath.Glob(filepath.Join(root, pattern))
		return strings.Join(found, ":")
	}
	fill := strings.NewReplacer("$DIR", dir, "$ROOT", root, "$URL", url, "$LIB", find("usr/lib/*-linux-*"), "$MODULES", find("usr/lib/syslog-ng/[0-9]*")).Replace
	expect.Success(t, os.WriteFile(filepath.Join(dir, "config"), []byte(fill(s.config)+"\n"), 0o600))
	words := strings.Fields(fill(s.command))
	var output strings.Builder
	process := exec.Command(words[0], words[1:]...)
	process.Env = []string{"LD_LIBRARY_PATH=" + find("usr/lib/*-linux-*") + ":" + find("usr/lib/syslog-ng") + ":" + find("lib/*-linux-*")} // and no proxy
	process.Stdout, process.Stderr, process.SysProcAttr = &output, &output, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	expect.Success(t, process.Start())
	ended := make(chan struct{})
	go func() {
		_ = process.Wait() // which the output explains
		close(ended)
	}()
	t.Cleanup(func() {
		_ = process.Process.Kill()
		if <-ended; t.Failed() {
			t.Log(output.String())
		}
	})
	return ended
}

func awaitCount(t *testing.T, n *servertest.Node, target string, want int, ended <-chan struct{}) {
	t.Helper()
	for deadline := time.After(time.Minute); ; {
		n.Do("POST", "/"+target+"/_refresh", "")
		got, _ := strconv.Atoi(n.Do("GET", "/"+target+"/_count", "").Get("count"))
		if got >= want {
			return
		}
		select {
		case <-time.After(50 * time.Millisecond):
		case <-ended:
			t.Fatalf("the shipper has stopped after %d of %d lines", got, want)
		case <-deadline:
			t.Fatalf("%d of %d lines have arrived", got, want)
		}
	}
}

func checkDelivery(t *testing.T, n *servertest.Node, target string, missing map[string]bool) {
	var found struct {
		Hits []struct {
			Index  string                   `json:"_index"`
			Source struct{ Message string } `json:"_source"`
		}
	}
	expect.Success(t, json.Unmarshal([]byte(n.Must("GET", "/"+target+"/_search?size=10000&q=message:line", "").Get("hits")), &found))
	counts := map[string]int{}
	for _, hit := range found.Hits {
		if counts[hit.Index]++; !missing[hit.Source.Message] {
			t.Fatalf("%q was not written, or has arrived twice", hit.Source.Message)
		}
		delete(missing, hit.Source.Message)
	}
	for index, count := range counts {
		if count != linesInARound {
			t.Errorf("%s has %d lines", index, count)
		}
	}
	if len(missing) > 0 {
		t.Errorf("a search misses %d lines", len(missing))
	}
}
