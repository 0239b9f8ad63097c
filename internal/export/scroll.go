package export

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/shardsmith/shardsmith/internal/cluster"
	"github.com/shardsmith/shardsmith/internal/parallel"
)

const (
	// A request that meets a passing fault is sent again, after pauses that double. Should that skip a
	// page, the count shows it.
	retries    = 5
	firstPause = 100 * time.Millisecond
	// clearPatience bounds the clearing of a scroll, which the cluster otherwise does after its keep-alive.
	clearPatience = 10 * time.Second
)

// scroll reads one split. It asks for no filter_path, under which a server would rewrite each _source.
type scroll struct {
	*Live
	Options
	split int
	page  pageReader
	id    string
}

func (s *scroll) run(ctx context.Context, write Write) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	defer s.clear(ctx)
	reply, err := s.start(ctx)
	var spare []byte
	for written, total := int64(0), int64(-1); err == nil; reply, spare = spare, reply {
		// The next page is on its way while this one is read, if there is certain to be one.
		var ahead sync.WaitGroup
		var aheadErr error
		early := written+int64(s.PageSize) < total && s.peekID(reply)
		if early {
			ahead.Go(func() { spare, aheadErr = s.next(ctx, spare) })
		}
		err = s.page.read(reply, write)
		if ahead.Wait(); s.page.id != "" {
			s.id = s.page.id
		}
		if total < 0 {
			if total = s.page.total; s.Expect != nil {
				s.Expect(total)
			}
		}
		switch written += int64(s.page.documents); {
		case err != nil || written == total:
			return err
		case written > total || s.page.documents == 0:
			return fmt.Errorf("the cluster counted %d documents, but gave %d", total, written)
		case early:
			err = aheadErr
		default:
			spare, err = s.next(ctx, spare)
		}
	}
	if cluster.HasStatus(err, http.StatusNotFound) && s.id != "" {
		return fmt.Errorf("%w\nThe scroll has ended early. If the output is slow to take a page, raise --scroll-timeout", err)
	}
	return err
}

func (s *scroll) keepAlive() string { return fmt.Sprintf("%dms", max(s.KeepAlive.Milliseconds(), 1)) }

func (s *scroll) start(ctx context.Context) ([]byte, error) {
	body := map[string]any{"size": s.PageSize, "sort": []string{"_doc"}, "version": true, "track_total_hits": true}
	if s.Query != nil {
		body["query"] = s.Query
	}
	if s.Splits > 1 {
		body["slice"] = map[string]int{"id": s.split, "max": s.Splits}
	}
	// A scroll whose id never arrives cannot be cleared, so this request outlasts an interrupt for a moment.
	patient, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	defer giveUp()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(clearPatience, giveUp) })()
	return s.post(patient, cluster.Path(s.name, "_search")+"?allow_partial_search_results=false&scroll="+s.keepAlive(), body, nil)
}

func (s *scroll) next(ctx context.Context, buffer []byte) ([]byte, error) {
	return s.post(ctx, "/_search/scroll", map[string]string{"scroll": s.keepAlive(), "scroll_id": s.id}, buffer)
}

func (s *scroll) post(ctx context.Context, path string, body any, buffer []byte) ([]byte, error) {
	request, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	for retry := 0; ; retry++ {
		reply, err := s.client.Raw(ctx, http.MethodPost, path, cluster.JSON, request, buffer)
		if retry == retries || !cluster.IsPassing(err) {
			return reply, err
		}
		if err := parallel.Sleep(ctx, firstPause<<retry); err != nil {
			return nil, err
		}
	}
}

// peekID takes the scroll's id from the start of a reply, where servers put it.
func (s *scroll) peekID(reply []byte) bool {
	rest, found := bytes.CutPrefix(reply, []byte(`{"_scroll_id":"`))
	id, _, _ := bytes.Cut(rest, []byte(`"`))
	if found = found && !bytes.Contains(id, []byte(`\`)); found {
		s.id = string(id)
	}
	return found
}

func (s *scroll) clear(ctx context.Context) {
	if s.id == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), clearPatience)
	defer cancel()
	_ = s.client.Do(ctx, http.MethodDelete, "/_search/scroll", map[string][]string{"scroll_id": {s.id}}, nil)
}
