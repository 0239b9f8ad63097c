package failure

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/shardsmith/shardsmith"
	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/query/search"
	"github.com/shardsmith/shardsmith/snapshot/repository"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

func TestTheLibrarysErrors(t *testing.T) {
	ctx := t.Context()
	ix, err := shardsmith.Open(t.TempDir(), &shardsmith.Options{Config: `{"mappings": {"dynamic": "strict", "properties": {"n": {"type": "long"}, "o": {"type": "object"}}}}`})
	expect.Success(t, err)
	create := func(id, source string) error {
		_, err := ix.Create(ctx, id, json.RawMessage(source))
		return err
	}
	expect.Success(t, create("1", `{}`))
	_, badSearch := search.Parse([]byte(`{"query": {"nonsense": {}}}`))
	_, noRepository := repository.List(ctx, store.NewFolder(t.TempDir()+"/none"))
	panicked := func() (err error) {
		defer fault.Contain(&err, "it")
		panic("oh")
	}()

	for _, c := range []struct {
		err  error
		want string
	}{
		{create("1", `{}`), "409 version_conflict_engine_exception [1]: version conflict"},
		{create("2", `{"n": "x"}`), "400 mapper_parsing_exception failed to parse field [n] of type [long]"},
		{create("2", `{"n": `), "400 mapper_parsing_exception failed to parse"},
		{create("2", `{"x": 1}`), "400 strict_dynamic_mapping_exception mapping set to strict, dynamic introduction of [x] within [_doc] is not allowed"},
		{create("2", `{"o": {"x": 1}}`), "400 strict_dynamic_mapping_exception mapping set to strict, dynamic introduction of [x] within [o] "},
		{create(strings.Repeat("x", 513), `{}`), "400 action_request_validation_exception Validation Failed: 1: "},
		{badSearch, "400 parsing_exception"},
		{noRepository, "404 repository_missing_exception"},
		{fmt.Errorf("[1]: %w", index.ErrNotFound), "404 document_missing_exception [1]"},
		{fmt.Errorf("file: %w", index.ErrCorrupt), "500 corrupt_index_exception file"},
		{fmt.Errorf("%w: %w", index.ErrFailed, syscall.EIO), "503 unavailable_shards_exception"},
		{fmt.Errorf("%w: %w", index.ErrFailed, syscall.ENOSPC), "429 cluster_block_exception"},
		{&fault.Error{Type: "circuit_breaking_exception"}, "429 circuit_breaking_exception"},
		{fmt.Errorf("wrapped: %w", Busy("full")), "429 es_rejected_execution_exception full"},
		{context.Canceled, "503 task_cancelled_exception"},
		{panicked, "500 exception it panicked: oh"},
		{errors.Join(ix.Close(), create("3", `{}`)), "400 index_closed_exception"},
	} {
		e := Of(c.err)
		if e == nil || !strings.HasPrefix(fmt.Sprint(e.Status, " ", e.Type, " ", e.Reason), c.want) {
			t.Errorf("%v: got %#v, want %s", c.err, e, c.want)
		}
	}
}

func TestShape(t *testing.T) {
	root := Invalid("bad \xff").With("line", 3)
	root.Cause = Invalid("deep")
	outer := New(400, "outer", "all shards failed")
	outer.Root, outer.Cause = root, root
	const inner = `{"type":"illegal_argument_exception","reason":"bad ` + "\uFFFD" + `","line":3`
	want := `{"error":{"root_cause":[` + inner + `}],"type":"outer","reason":"all shards failed","caused_by":` + inner +
		`,"caused_by":{"type":"illegal_argument_exception","reason":"deep"}}},"status":400}`
	if got := string(outer.AppendResponse(nil)); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if more := root.With("more", 1); len(root.Details) != 1 || len(more.Details) != 2 {
		t.Errorf("With changed its receiver: %v", root.Details)
	}
	if got := Validation("a", "b").Reason; got != "Validation Failed: 1: a;2: b;" {
		t.Errorf("got %s", got)
	}
}
