package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/storetest"
)

// beProgram is a variable that makes the test's binary the program itself.
const beProgram = "TEST_BE_SHARDSMITH"

func TestMain(m *testing.M) {
	if os.Getenv(beProgram) != "" {
		main()
	}
	storetest.Main(m)
}

type process struct {
	*exec.Cmd
	url string
}

func serve(t *testing.T, data string) *process {
	p := &process{Cmd: exec.CommandContext(t.Context(), os.Args[0], "serve", "--data", data, "--listen", "127.0.0.1:0", "--no-repo")}
	p.Env = append(os.Environ(), beProgram+"=1")
	stderr, err := p.StderrPipe()
	expect.Success(t, err)
	expect.Success(t, p.Start())
	for lines := bufio.NewScanner(stderr); p.url == "" && lines.Scan(); {
		var entry struct{ URL, Level string }
		if json.Unmarshal(lines.Bytes(), &entry) != nil || entry.Level == "ERROR" {
			t.Errorf("the node says: %s", lines.Text())
		}
		p.url = entry.URL
	}
	if p.url == "" {
		t.Fatal("the node has not started")
	}
	go func() { _, _ = io.Copy(io.Discard, stderr) }()
	return p
}

// send returns the status 0 if no whole answer comes.
func (p *process) send(line, body string) (status int, answer string) {
	method, path, _ := strings.Cut(line, " ")
	request, _ := http.NewRequest(method, p.url+path, strings.NewReader(body))
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, ""
	}
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return 0, ""
	}
	return response.StatusCode, string(text)
}

// change is a request, and then one whose answer shows that it has been kept.
type change struct{ line, body, proof, mention string }

// changers each return the changes of one step, whose name is unique.
var changers = []func(name string) []change{
	func(name string) []change {
		return []change{{"PUT /docs/_doc/" + name, `{"n":1}`, "GET /docs/_doc/" + name, `"_source":{"n":1}`}}
	},
	func(name string) []change {
		lines := fmt.Sprintf(`{"index":{"_id":%[1]q}} {"n":1} {"update":{"_id":%[1]q}} {"doc":{"n":2}} {"index":{"_id":"x%[1]s"}} {} {"delete":{"_id":"x%[1]s"}} `, name)
		return []change{{"POST /docs/_bulk?refresh", strings.ReplaceAll(lines, " ", "\n"),
			"GET /docs/_mget?filter_path=docs.found,docs._source&source_content_type=application/json&source=" + fmt.Sprintf(`{"ids":[%[1]q,"x%[1]s"]}`, name),
			`[{"found":true,"_source":{"n":2}},{"found":false}]`}}
	},
	func(name string) []change {
		return []change{
			{"PUT /fields/_doc/" + name, `{"a` + name + `":1}`, "GET /fields/_count?q=a" + name + ":1", `"count":1`},
			{"PUT /fields/_mapping", `{"properties":{"b` + name + `":{"type":"ip"}}}`, "GET /fields/_mapping/field/b" + name, `"ip"`},
		}
	},
	func(name string) []change {
		return []change{
			{"PUT /i" + name, "", "GET /i" + name + "/_count", `"count"`},
			{"PUT /i" + name + "/_alias/a" + name, "", "GET /_alias/a" + name, `"i` + name + `"`},
			{"PUT /a" + name + "/_doc/1", "{}", "GET /i" + name + "/_doc/1", `"found":true`},
			{"PUT /new" + name + "/_doc/1", "{}", "GET /new" + name + "/_doc/1", `"found":true`},
		}
	},
}

// changeUntilEnd has all changers work until the signal has ended the node, and returns what it has acknowledged.
func changeUntilEnd(t *testing.T, p *process, round int, signal os.Signal) (acknowledged []change) {
	var mu sync.Mutex
	var started, working sync.WaitGroup
	for worker, changer := range changers {
		started.Add(1)
		hasStarted := sync.OnceFunc(started.Done)
		working.Go(func() {
			defer hasStarted()
			for step := 0; ; step++ {
				for _, c := range changer(fmt.Sprintf("%d_%d_%d", round, worker, step)) {
					status, answer := p.send(c.line, c.body)
					if status/100 != 2 || strings.Contains(answer, `"errors":true`) {
						if status != 0 {
							t.Errorf("%s: %d %s", c.line, status, answer)
						}
						return
					}
					mu.Lock()
					acknowledged = append(acknowledged, c)
					mu.Unlock()
				}
				hasStarted()
			}
		})
	}
	started.Wait()
	time.Sleep(rand.N(100 * time.Millisecond))
	expect.Success(t, p.Process.Signal(signal))
	working.Wait()
	if err := p.Wait(); (err == nil) != (signal == syscall.SIGTERM) {
		t.Errorf("after %v, the node has ended with %v", signal, err)
	}
	return acknowledged
}

func TestKillingLosesNothingAcknowledged(t *testing.T) {
	rounds := 3
	if os.Getenv("TEST_FULL") != "" {
		rounds = 40
	}
	data := t.TempDir()
	p := serve(t, data)
	p.send("PUT /docs", `{"settings":{"number_of_shards":2}}`)
	p.send("PUT /fields", `{"settings":{"mapping.total_fields.limit":100000}}`)
	var all []change
	for round := range rounds {
		signal := os.Kill
		if round%10 == 1 && runtime.GOOS != "windows" {
			signal = syscall.SIGTERM
		}
		latest := changeUntilEnd(t, p, round, signal)
		if all = append(all, latest...); round == rounds-1 {
			latest = all
		}
		p = serve(t, data)
		p.send("POST /fields/_refresh", "")
		for _, c := range latest {
			if status, answer := p.send(c.proof, ""); status != http.StatusOK || !strings.Contains(answer, c.mention) {
				t.Errorf("round %d has lost %s: %s gives %d %s", round, c.line, c.proof, status, answer)
			}
		}
	}
	expect.Success(t, p.Process.Kill())
	_ = p.Wait()
	t.Logf("%d changes were kept", len(all))
}
