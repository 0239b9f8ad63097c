package fault_test

import (
	"errors"
	"fmt"
	"io"
	"runtime"
	"testing"

	"github.com/shardsmith/shardsmith/internal/fault"
)

func TestTryReturnsWhatIsRaised(t *testing.T) {
	if err := fault.Try(func() { fault.Check(nil) }); err != nil {
		t.Errorf("nothing was raised, and Try returns %v", err)
	}
	if err := fault.Try(func() { fault.Check(io.EOF) }); !errors.Is(err, io.EOF) {
		t.Errorf("got %v, want EOF", err)
	}
	err := fault.Try(func() { fault.Refuse(fault.Parsing, "%d is odd", 3) })
	if refusal, ok := errors.AsType[*fault.Error](err); !ok || refusal.Type != fault.Parsing || err.Error() != "3 is odd" {
		t.Errorf("got %#v", err)
	}
}

func TestOtherPanicsPass(t *testing.T) {
	defer func() {
		if cause := recover(); cause != io.EOF { //nolint:errorlint // the very value must arrive
			t.Errorf("recovered %v, want EOF", cause)
		}
	}()
	_ = fault.Try(func() {
		defer fault.Blame(func(e runtime.Error) error { return e })
		panic(io.EOF)
	})
}

func TestBlameReplacesOnlyRuntimeErrors(t *testing.T) {
	blamed := func(work func()) error {
		return fault.Try(func() {
			defer fault.Blame(func(e runtime.Error) error { return fmt.Errorf("damaged: %w", e) })
			work()
		})
	}
	var none []int
	err := blamed(func() { none[0]++ })
	if _, ok := errors.AsType[runtime.Error](err); !ok {
		t.Errorf("an index out of range gives %v", err)
	}
	if err := blamed(func() { fault.Raise(io.EOF) }); err == nil || err.Error() != "EOF" {
		t.Errorf("a raised error becomes %v", err)
	}
	if err := blamed(func() {}); err != nil {
		t.Errorf("success becomes %v", err)
	}
}
