package preflight

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/cluster"
	"github.com/shardsmith/shardsmith/internal/expect"
)

func TestAnInterruptWhileTheIndexIsCreatedLeavesNone(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	var exists atomic.Bool
	slow := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Method == http.MethodPut:
			interrupt()
			time.Sleep(50 * time.Millisecond) // for a deletion that does not wait
			exists.Store(true)
		case r.Method != http.MethodDelete:
			w.WriteHeader(http.StatusForbidden)
		case !exists.Swap(false):
			w.WriteHeader(http.StatusNotFound)
			_, _ = io.WriteString(w, `{"error":{"type":"index_not_found_exception","reason":"no such index"}}`)
		}
	}))
	defer slow.Close()
	client, err := cluster.New(cluster.Options{URL: slow.URL})
	expect.Success(t, err)
	config, err := mapping.ParseConfig([]byte(`{"mappings":{"properties":{"t":{"type":"text"}}}}`), mapping.Options{})
	expect.Success(t, err)
	_, err = (&Check{Client: client, Note: func(string) {}}).Run(ctx, NewSample(config))
	if slow.Close(); !errors.Is(err, context.Canceled) || exists.Load() {
		t.Errorf("got %v; the index exists: %v", err, exists.Load())
	}
}
