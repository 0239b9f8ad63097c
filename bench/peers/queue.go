package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"time"
)

// queues share one index. The message n has the id n and the priority n, and is in the queue n % queues.
const queues = 4

const (
	queueConfig = `{"mappings":{"properties":{"queue":{"type":"keyword"},"priority":{"type":"long"},"status":{"type":"keyword"},"body":{"type":"text"}}}}`
	nextMessage = `{"size":1,"seq_no_primary_term":true,"track_total_hits":false,"sort":[{"priority":"desc"}],` +
		`"query":{"bool":{"filter":{"prefix":{"queue":"queue-%d/"}},"must_not":{"exists":{"field":"status"}}}}}`
)

// appendMessage appends a message's source, with any more members.
func appendMessage(dst []byte, n int, more string) []byte {
	return fmt.Appendf(dst, `{"queue":"queue-%d/topic-%d","priority":%d,"body":"send the receipt of order %d"%s}`, n%queues, n/queues%16, n, n, more)
}

func (s *httpSuite) queue() error {
	const competitors, contested = 4, 4000
	ours := s.nodes[0]
	if _, err := drain(ours, min(s.Messages, contested), competitors, math.MaxInt64); err != nil {
		return fmt.Errorf("competing consumers: %w", err)
	}
	log.Printf("queue: with %d consumers for each queue, no message was claimed twice", competitors)
	var sags error
	err := s.race("queue", perSecond, 1, func(n *node) (run timer, err error) {
		limit := time.Duration(math.MaxInt64)
		if n != ours {
			limit = s.Patience
			_, err = drain(n, s.Messages, 1, n.warmup)
		}
		return func() (time.Duration, error) {
			done, err := drain(n, s.Messages, 1, limit)
			if err != nil {
				return 0, err
			}
			if n == ours {
				sags = checkPace(done)
			}
			return done[len(done)-1] / time.Duration(len(done)), nil
		}, err
	})
	return errors.Join(err, sags)
}

// checkPace fails if the last tenths of the messages were clearly slower than the first.
func checkPace(done []time.Duration) error {
	var tenths []time.Duration
	var rates []int
	for i, start, size := 1, time.Duration(0), len(done)/periods; i <= periods; i++ {
		took := done[i*size-1] - start
		tenths, rates, start = append(tenths, took), append(rates, int(float64(size)/took.Seconds())), start+took
	}
	log.Printf("  our messages a second, in each tenth: %d", rates)
	const slack = 100 * time.Millisecond
	if first, last := median(tenths[:3]), median(tenths[periods-3:]); last > first*5/4+slack {
		return fmt.Errorf("our rate falls as the queue drains: a tenth takes %v at first, and %v at last", first, last)
	}
	return nil
}

// drain fills the queues, and runs consumers for each until all are empty or the limit has passed.
// It returns when each message was acknowledged, in order.
func drain(n *node, messages, consumers int, limit time.Duration) (done []time.Duration, err error) {
	var all bulk
	for _, id := range rand.New(rand.NewPCG(1, 2)).Perm(messages) {
		all.text = append(appendMessage(fmt.Appendf(all.text, "{\"index\":{\"_id\":\"%d\"}}\n", id), id, ""), '\n')
		all.ends = append(all.ends, len(all.text))
	}
	if err = n.reset([]byte(queueConfig), nil); err == nil {
		err = n.load(all.bodies(1<<20), 1)
	}
	if err != nil {
		return nil, err
	}
	n.awaitIdle()

	var mu sync.Mutex
	claimed, start := make([]bool, messages), time.Now()
	err = n.withClients(queues*consumers, func(i int, c *client) error {
		search := fmt.Appendf(nil, nextMessage, i%queues)
		for more := true; more; more = time.Since(start) < limit {
			id, found, err := consume(c, search)
			if err != nil || !found {
				return err
			}
			mu.Lock()
			switch {
			case id < 0 || id >= messages || id%queues != i%queues:
				err = fmt.Errorf("the message %d is not in the queue %d", id, i%queues)
			case claimed[id]:
				err = fmt.Errorf("the message %d was claimed twice", id)
			case consumers == 1 && id+queues < messages && !claimed[id+queues]:
				err = fmt.Errorf("the message %d came before its turn", id)
			default:
				claimed[id], done = true, append(done, time.Since(start))
			}
			if mu.Unlock(); err != nil {
				return err
			}
		}
		return nil
	})
	if left := slices.Index(claimed, false); err == nil && left >= 0 && (len(done) == 0 || time.Since(start) < limit) {
		err = fmt.Errorf("the message %d was never found", left)
	}
	if err != nil {
		return nil, err
	}
	return done, n.expectCount(`{"term":{"status":"done"}}`, int64(len(done)))
}

// revision is a state of a message.
type revision struct {
	ID    int   `json:"_id,string"`
	SeqNo int64 `json:"_seq_no"`
	Term  int64 `json:"_primary_term"`
}

// consume finds the first message that waits, claims it and acknowledges it.
func consume(c *client, search []byte) (id int, found bool, err error) {
	for {
		var reply struct{ Hits struct{ Hits []revision } }
		text, err := c.do("POST", searchPath, search)
		if err = cmp.Or(err, json.Unmarshal(text, &reply)); err != nil || len(reply.Hits.Hits) == 0 {
			return 0, false, err
		}
		message := &reply.Hits.Hits[0]
		if err = message.setStatus(c, "claimed"); errors.Is(err, errConflict) {
			continue // another consumer was faster
		}
		if err == nil {
			err = message.setStatus(c, "done")
		}
		return message.ID, true, err
	}
}

// setStatus moves to the next revision, unless the message has changed meanwhile.
func (r *revision) setStatus(c *client, status string) error {
	path := fmt.Sprintf("%s/_doc/%d?if_seq_no=%d&if_primary_term=%d&refresh=true", indexPath, r.ID, r.SeqNo, r.Term)
	reply, err := c.do("PUT", path, appendMessage(nil, r.ID, `,"status":"`+status+`"`))
	if err != nil {
		return err
	}
	return json.Unmarshal(reply, r)
}
