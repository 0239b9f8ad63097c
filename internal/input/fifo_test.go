//go:build linux || darwin

package input

import (
	"context"
	"errors"
	"os"
	"syscall"
	"testing"
	"time"
)

func TestCancelEndsTheWaitForAWriter(t *testing.T) {
	writeFiles(t)
	if err := syscall.Mkfifo("fifo", 0o600); err != nil {
		t.Fatal(err)
	}
	r, err := Open(t.Context(), []string{"fifo"}, Options{})
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	for _, err = range r.Records(ctx) {
	}
	if !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
	if writer, err := os.OpenFile("fifo", os.O_WRONLY|syscall.O_NONBLOCK, 0); err == nil {
		_ = writer.Close() // It ends the abandoned wait.
	}
}
