package bulk

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/shardsmith/shardsmith/internal/cluster"
	"github.com/shardsmith/shardsmith/internal/jsonscan"
)

var errNoBulkReply = errors.New("the answer to a bulk request is not what OpenSearch or Elasticsearch would send")

// passingTypes are the exceptions with status 500 that a node's leaving or joining causes.
var passingTypes = []string{
	"node_closed_exception", "node_not_connected_exception", "node_disconnected_exception",
	"connect_transport_exception", "send_request_transport_exception", "retry_on_primary_exception",
}

// readReply gives the actions that were sent their outcomes. It returns those that met a passing fault,
// and one such fault.
func (b *Batch) readReply(client *cluster.Client, reply []byte, sent []int) (again []int, cause error) {
	t := &b.tape
	if err := t.Scan(reply); err != nil {
		return nil, fmt.Errorf("%w: %w", errNoBulkReply, err)
	}
	items, found := t.Member(jsonscan.Root, "items")
	count := 0
	for c := items + 1; found && c < t.Next(items); c = t.Next(c) {
		if count++; t.Kind(c) != jsonscan.Object || t.Next(c) == c+1 || statusOf(t, c+1) == 0 {
			return nil, fmt.Errorf("%w: item %d has no status", errNoBulkReply, count)
		}
	}
	if count != len(sent) {
		return nil, fmt.Errorf("%w: it has %d items for %d actions", errNoBulkReply, count, len(sent))
	}
	c := items + 1
	for _, i := range sent {
		it, answer := &b.items[i], c+1
		c = t.Next(c)
		status := statusOf(t, answer)
		_, hasError := t.Member(answer, "error")
		var outcome Outcome
		switch {
		case status == http.StatusCreated:
			outcome.Result = Created
		case status == http.StatusOK && it.delete:
			outcome.Result = Deleted
		case status == http.StatusOK:
			outcome.Result = Replaced
		case status == http.StatusNotFound && it.delete && !hasError:
			outcome.Result = Absent
		case status == http.StatusConflict:
			outcome = Outcome{Result: Stale, Current: currentVersion(t.Text(answer))}
		default:
			refusal := client.NewError(status, t.Text(answer))
			if cluster.IsPassing(refusal) || slices.Contains(passingTypes, refusal.Type) {
				again, cause = append(again, i), refusal
				continue
			}
			if outcome = (Outcome{Result: Failed, Err: refusal}); blamesAction(refusal) {
				outcome.Result = Rejected
			}
		}
		if it.Result == Pending || outcome.Err != nil { // else it was repeated to keep the order
			it.Outcome = outcome
		}
	}
	return again, cause
}

// blamesAction is false for the refusals with status 400 that every action on the index would meet.
func blamesAction(refusal *cluster.Error) bool {
	return refusal.Status == http.StatusBadRequest && refusal.Type != "index_closed_exception" &&
		!strings.HasPrefix(refusal.Reason, "illegal_argument_exception: no write index is defined for alias")
}

// currentVersion reads the reason for a conflict, which starts with the id and so is searched from its end.
func currentVersion(answer []byte) int64 {
	const before = "current version ["
	at := bytes.LastIndex(answer, []byte(before))
	if at < 0 {
		return 0
	}
	digits, _, _ := bytes.Cut(answer[at+len(before):], []byte("]"))
	version, _ := strconv.ParseInt(string(digits), 10, 64)
	return version
}

// statusOf returns 0 if an item has no status.
func statusOf(t *jsonscan.Tape, answer int) int {
	member, found := t.Member(answer, "status")
	if !found {
		return 0
	}
	status, _ := strconv.Atoi(string(t.Text(member)))
	return status
}
