package ccr_test

import (
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/node/follow"
	"github.com/shardsmith/shardsmith/server"
)

func TestOperationsCountAgainstTheLeadersBudget(t *testing.T) {
	t.Parallel()
	const size = 1 << 20
	far := start(t, server.Options{Limits: server.Limits{InFlightBytes: size}})
	far.Must("PUT", "/a", `{"mappings":{"dynamic":false}}`)
	far.Must("PUT", "/a/_doc/1", `{"text":"`+strings.Repeat("x", size)+`"}`)
	uuid := far.Must("GET", "/a/_settings", "").Get("a.settings.index.uuid")
	request := fmt.Sprintf(`{"Index":"a","UUID":%q,"Follower":%[1]q,"History":"/","Operations":1,"Bytes":1}`, uuid)
	await := func(status int) {
		t.Helper()
		for start := time.Now(); far.Do("POST", follow.FeedPath, request).Status != status; time.Sleep(time.Millisecond) {
			if time.Since(start) > time.Minute {
				t.Fatalf("the status has never been %d", status)
			}
		}
	}

	slow, err := net.Dial("tcp", strings.TrimPrefix(far.URL(), "http://"))
	expect.Success(t, err)
	_, err = fmt.Fprintf(slow, "POST /a/_doc HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%*s", size/2, size/4, "")
	expect.Success(t, err)
	await(429)
	expect.Success(t, slow.Close())
	await(200)
}
