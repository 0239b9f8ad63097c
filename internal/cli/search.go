package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/shardsmith/shardsmith/query"
	"github.com/shardsmith/shardsmith/query/highlight"
	"github.com/shardsmith/shardsmith/query/hits"
	"github.com/shardsmith/shardsmith/query/search"
	"github.com/shardsmith/shardsmith/segment/native"
	"github.com/shardsmith/shardsmith/snapshot"
	"github.com/shardsmith/shardsmith/snapshot/repository"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

type searchCommand struct {
	Query []string `arg:"" name:"query" help:"Words in query-string syntax, a search body if it starts with {, or - to read either from standard input."`

	repoFlag
	Index    string `placeholder:"NAME" help:"The index (default: the only one)."`
	Snapshot string `placeholder:"NAME" help:"The snapshot (default: the newest that holds the index)."`

	Size    *int     `placeholder:"N" help:"How many hits to show (default: 10)."`
	From    *int     `placeholder:"N" help:"How many hits to skip."`
	Sort    []string `placeholder:"F[:desc]" help:"The fields to sort by, instead of the score."`
	Routing []string `placeholder:"KEY" help:"Search only the shards that hold these routing keys."`

	CacheDir      string `group:"Restoring" placeholder:"DIR" help:"Keeps snapshots that were restored from Lucene's format (default: in the user's cache folder)."`
	resourceFlags `group:"Restoring"`
	analysisFlags `group:"Files of the server"`
}

func (*searchCommand) Help() string {
	return `Examples:

  shardsmith search berlin
  shardsmith search --sort population:desc 'country:US AND population:>10000'
  shardsmith search '{"size": 0, "aggs": {"top": {"terms": {"field": "feature_code.keyword"}}}}'`
}

// maxQueryBytes is the most that a server takes in one request by default.
const maxQueryBytes = 100 << 20

// request returns the query with the flags laid over it.
func (s *searchCommand) request(stdin io.Reader) (r *search.Request, err error) {
	text := strings.Join(s.Query, " ")
	if text == "-" {
		read, err := io.ReadAll(io.LimitReader(stdin, maxQueryBytes+1))
		if err != nil {
			return nil, err
		}
		if text = string(read); len(text) > maxQueryBytes {
			return nil, usagef("the query is larger than %d MiB", maxQueryBytes>>20)
		}
	}
	switch text = strings.TrimSpace(strings.TrimPrefix(text, "\ufeff")); {
	case text == "":
		return nil, usagef("the query is empty; '*' matches every document")
	case text[0] != '{':
		r = &search.Request{Query: query.QueryString{Text: text}}
	default:
		if r, err = search.Parse([]byte(text)); err != nil {
			if _, notQuery := query.Parse([]byte(text)); notQuery == nil {
				return nil, usagef(`%w: a query goes inside {"query": ...}`, err)
			}
			return nil, usageError{err}
		}
	}
	if s.Size != nil {
		r.Size = s.Size
	}
	if s.From != nil {
		r.From = *s.From
	}
	if s.Sort != nil {
		r.Sort = nil
	}
	for _, criterion := range s.Sort {
		sort := hits.Sort{Field: criterion}
		for suffix, order := range map[string]hits.Order{":asc": hits.Ascending, ":desc": hits.Descending} {
			if field, ok := strings.CutSuffix(criterion, suffix); ok {
				sort = hits.Sort{Field: field, Order: order}
			}
		}
		r.Sort = append(r.Sort, sort)
	}
	return r, nil
}

func (s *searchCommand) Run(ctx context.Context, c *console) error {
	st, err := s.open()
	if err != nil {
		return err
	}
	request, err := s.request(c.input(ctx))
	if err != nil {
		return err
	}
	if err = s.answer(ctx, c, st, *request); errors.Is(err, snapshot.ErrCacheDamaged) {
		c.notef("%v", err)
		err = s.answer(ctx, c, st, *request)
	}
	switch {
	case errors.As(err, new(*search.Error)):
		return usageError{err}
	case errors.Is(err, native.ErrCorrupt):
		return fmt.Errorf("%w\nshardsmith verify checks the whole repository; a damaged snapshot has to be built again", err)
	}
	return err
}

func (s *searchCommand) answer(ctx context.Context, c *console, st store.Store, request search.Request) error {
	index, err := s.openIndex(ctx, c, st)
	if err != nil {
		return err
	}
	defer func() { _ = index.Close() }()
	if len(s.Routing) > 0 && index.Strategy == nil {
		return usagef("--routing: index %s was written with a routing strategy of a program's own", index.Name)
	}
	for _, key := range s.Routing {
		request.Routing = append(request.Routing, index.Strategy.SearchRouting(key)...)
	}
	for _, sort := range request.Sort[:len(s.Sort)] {
		if strings.Contains(sort.Field, ":") && index.Config.Mapping.Field(sort.Field) == nil {
			return usagef("--sort %s: give FIELD, FIELD:asc or FIELD:desc", sort.Field)
		}
	}
	if !c.json {
		askForPeople(&request, index)
	}
	response, err := index.Search(ctx, &request)
	if err != nil {
		return err
	}
	if q, ok := request.Query.(query.QueryString); ok && !c.quiet {
		noteLeniency(ctx, c, q, index)
	}
	if c.json {
		return c.result(response, nil)
	}
	page := newPage(c.width, c.color)
	page.response(response, request.From, fmt.Sprintf("%s, snapshot %s", index.Name, index.Manifest.Snapshot))
	_, err = io.WriteString(c.stdout, page.String())
	return err
}

// noteLeniency points out a value of a query string that does not suit the field that it names, or else a field that the index lacks.
func noteLeniency(ctx context.Context, c *console, q query.QueryString, index *snapshot.Index) {
	m, unknown := index.Config.Mapping, ""
	watched := search.Index{Name: index.Name, Config: index.Config.Watched(func(path string) {
		if unknown == "" && strings.Contains(q.Text, path+":") && !strings.Contains(path, "*") && m.Field(path) == nil {
			unknown = path
		}
	})}
	// Only the fields that the query names count, since a pattern may well reach some that do not suit.
	q.Lenient, q.DefaultField = new(false), "_none_"
	if err := watched.Check(ctx, &search.Request{Query: q}); errors.As(err, new(*search.Error)) && !strings.Contains(q.Text, "*:") {
		c.notef("A part of the query matches nothing: %v", err)
		return
	} else if unknown == "" {
		return
	}
	var known []string
	for _, f := range m.Fields("*") {
		if !strings.HasPrefix(f.Name, "_") {
			known = append(known, f.Name)
		}
	}
	c.notef("%s has no field %q, so that part of the query matches nothing. Its fields are: %s", index.Name, unknown, listOf(known))
}

func (s *searchCommand) openIndex(ctx context.Context, c *console, st store.Store) (*snapshot.Index, error) {
	var progress *meter
	var documents int64
	opts := snapshot.OpenOptions{Snapshot: s.Snapshot, Index: s.Index, CacheDir: s.CacheDir, ReadFile: s.readFile}
	opts.Memory, opts.TempDir, opts.Workers = s.memory(), s.TempDir, s.Workers
	opts.Restoring = func(index *repository.IndexManifest, folder string) func() {
		if !c.quiet {
			c.notef("Restoring %s into %s, for this and later searches.", index.Name, folder)
		}
		stopLimit := limitHeap(opts.Memory)
		progress, documents = c.startMeter(), index.Documents
		return func() {
			progress.stop()
			stopLimit()
		}
	}
	opts.Progress = func(p snapshot.Progress) { progress.setPass(p, share(p.Records, documents)) }
	return snapshot.Open(ctx, st, opts)
}

// askForPeople adds an exact total and highlighting to a request that is silent about them.
func askForPeople(r *search.Request, index *snapshot.Index) {
	if r.TrackTotalHits == nil {
		r.TrackTotalHits = new(search.TrackAll)
	}
	if r.Highlight == nil && r.Source == nil && r.StoredFields == nil && r.ScriptFields == nil && index.Config.Mapping.StoresSource() {
		r.Highlight = &highlight.Options{Fields: []highlight.Field{{Name: "*"}}, Settings: highlight.Settings{
			Fragments: new(0), MaxAnalyzerOffset: new(index.Config.Mapping.SearchSettings().MaxAnalyzedOffset),
		}}
	}
}
