package parallel

import (
	"context"
	"errors"
	"io"
	"testing"
	"time"
)

func TestASleepEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	if err := Sleep(ctx, 0); err != nil {
		t.Error(err)
	}
	cancel(io.EOF)
	if err := Sleep(ctx, time.Hour); !errors.Is(err, io.EOF) {
		t.Errorf("got %v", err)
	}
}
