package main

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

func TestTheClientReadsEveryFraming(t *testing.T) {
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.URL.Path == "/conflict" {
			w.WriteHeader(http.StatusConflict)
		}
		_, _ = w.Write(body) // in chunks, if it is long
	}))
	defer echo.Close()
	err := withClients(t.Context(), []string{echo.Listener.Addr().String()}, 1, func(_ int, c *client) error {
		for _, body := range []string{"", strings.Repeat("long\r\n", 50_000), "short"} {
			if reply, err := c.do("POST", "/", []byte(body)); err != nil || string(reply) != body {
				t.Errorf("%d bytes came back as %d: %v", len(body), len(reply), err)
			}
		}
		_, err := c.do("PUT", "/conflict", nil)
		return err
	})
	if !errors.Is(err, errConflict) {
		t.Errorf("got %v", err)
	}
}

func TestOnlyTiedHitsMayDiffer(t *testing.T) {
	hits := func(text string) (hits []map[string]any) {
		if err := json.Unmarshal([]byte(text), &hits); err != nil {
			t.Fatal(err)
		}
		return hits
	}
	theirs := hits(`[{"_id":"a","_score":2.5,"_source":{"n":1}}, {"_id":"b","_score":1.5}]`)
	for ours, agree := range map[string]bool{
		`[{"_id":"a","_score":2.5,"_source":{"n":1}}, {"_id":"c","_score":1.5}]`: true,
		`[{"_id":"a","_score":2.5,"_source":{"n":1}}, {"_id":"c","_score":1.4}]`: false,
		`[{"_id":"a","_score":2.5,"_source":{"n":2}}, {"_id":"b","_score":1.5}]`: false,
		`[{"_id":"c","_score":2.5,"_source":{"n":1}}, {"_id":"b","_score":1.5}]`: false,
		`[{"_id":"a","_score":2.5,"_source":{"n":1}}]`:                           false,
	} {
		if err := differentHits(hits(ours), theirs); (err == nil) != agree {
			t.Errorf("%s: got %v", ours, err)
		}
	}
}

func TestAFallingRateFailsTheQueue(t *testing.T) {
	for growth, holds := range map[time.Duration]bool{0: true, time.Millisecond: false} {
		done := make([]time.Duration, 100)
		for i := 1; i < len(done); i++ {
			done[i] = done[i-1] + 100*time.Millisecond + growth*time.Duration(i)
		}
		if err := checkPace(done); (err == nil) != holds {
			t.Errorf("%v more for each message: got %v", growth, err)
		}
	}
}
