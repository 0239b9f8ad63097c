package main

import (
	"bufio"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

// library is a peer of the search suite. It is a program with two commands:
//
//	index DIR FILE...   makes a segment of each file that [tokenizer.writeSegment] wrote
//	serve DIR QUERIES   prepares each [classQuery.line] of a file, and then answers lines with lines
//
// A line gives a [work] and queries by their indexes:
//
//	answer TOP COUNTING QUERY              the count, and each hit's document and score
//	time TOP COUNTING NANOSECONDS ROUND... the mean nanoseconds; commas part a round's queries
type library struct {
	name                           string
	warmsUp, sameScores, onlyShown bool
	command                        []string

	*bench
	dir, queries string
}

var libraries = map[string]func(*searchSuite) (*library, error){
	"lucene": installLuceneSearch,
	"tantivy": func(s *searchSuite) (*library, error) {
		t, err := installTantivy(s.bench)
		if err != nil {
			return nil, err
		}
		return &library{name: t.name(), command: []string{t.program}}, nil
	},
	"bleve": func(s *searchSuite) (*library, error) {
		name, program, err := s.installBleve()
		return &library{name: name, onlyShown: true, command: []string{program}}, err
	},
}

func (b *bench) installBleve() (name, program string, err error) {
	program = filepath.Join(b.work, "bleve")
	_, err = output(exec.CommandContext(b.ctx, "go", "build", "-C", "bleve", "-o", program, "."))
	version, listErr := output(exec.CommandContext(b.ctx, "go", "list", "-C", "bleve", "-m", "-f", "{{.Version}}", "github.com/blevesearch/bleve/v2"))
	return "bleve-" + strings.TrimPrefix(version, "v"), program, errors.Join(err, listErr)
}

func installLuceneSearch(s *searchSuite) (*library, error) {
	jar, err := s.luceneJar("core", s.Lucene)
	if err != nil {
		return nil, err
	}
	command, err := s.compileJava("lucene-search", "Search", jar)
	return &library{name: "lucene-" + s.Lucene, warmsUp: true, sameScores: true, command: command}, err
}

// readyLibraries installs the libraries, and gives them the documents of our index and the queries.
func (s *searchSuite) readyLibraries(c *corpus, shape shape, ours *inProcess, queries []classQuery) (all []*library, err error) {
	queryFile := filepath.Join(s.work, "queries")
	var lines []byte
	for _, q := range queries {
		lines = append(lines, q.line()...)
	}
	if err := os.WriteFile(queryFile, lines, 0o600); err != nil {
		return nil, err
	}
	key := sha256.Sum256(fmt.Append(nil, sha256.Sum256(c.text), string(c.settled), shape))
	var missing []*library
	for _, name := range s.Peers {
		if name == "bleve" && shape != shapes["classes"] {
			continue
		}
		l, err := libraries[name](s)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		l.bench, l.queries, l.dir = s.bench, queryFile, filepath.Join(s.Cache, fmt.Sprintf("%s-%s-%x", l.name, c.name, key[:8]))
		if all = append(all, l); !exists(l.dir) {
			missing = append(missing, l)
		}
	}
	if len(missing) > 0 {
		err = s.buildIndices(missing, ours, shape)
	}
	for i := 0; err == nil && i < len(all); i++ {
		var size int64
		size, err = dirSize(all[i].dir)
		log.Printf("  %s has %.1f MB, of the field %s alone, in %s", all[i].name, float64(size)/1e6, searchField, all[i].dir)
	}
	return all, err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func (s *searchSuite) buildIndices(missing []*library, ours *inProcess, shape shape) error {
	dir, err := s.emptyDir("tokens")
	t, fieldErr := newTokenizer(ours.index.Config)
	if err := errors.Join(err, fieldErr, os.MkdirAll(s.Cache, 0o755)); err != nil {
		return err
	}
	var files []string
	for i, view := range ours.index.Shards[0] {
		files = append(files, filepath.Join(dir, strconv.Itoa(i)))
		if err := writeSynced(files[i], func(w *bufio.Writer) error {
			return t.writeSegment(w, view, ours.index.Config.Mapping.Schema(), shape)
		}); err != nil {
			return err
		}
	}
	var group errgroup.Group
	for _, l := range missing {
		log.Printf("  %s builds its index", l.name)
		group.Go(func() error {
			unfinished, err := os.MkdirTemp(s.Cache, "unfinished-")
			if err != nil {
				return err
			}
			if _, err := output(l.run(append([]string{"index", unfinished}, files...)...)); err != nil {
				return errors.Join(err, os.RemoveAll(unfinished))
			}
			return os.Rename(unfinished, l.dir)
		})
	}
	return errors.Join(group.Wait(), os.RemoveAll(dir))
}

func (l *library) run(args ...string) *exec.Cmd {
	return exec.CommandContext(l.ctx, l.command[0], slices.Concat(l.command[1:], args)...)
}

// server is a library that serves.
type server struct {
	*library
	process  *exec.Cmd
	requests io.WriteCloser
	replies  *bufio.Reader
}

func (l *library) serve() (s *server, err error) {
	s = &server{library: l, process: l.run("serve", l.dir, l.queries)}
	var replies io.Reader
	if s.requests, replies, err = startPiped(s.process); err != nil {
		return nil, err
	}
	s.replies = bufio.NewReader(replies)
	return s, nil
}

func (s *server) close() error { return errors.Join(s.requests.Close(), s.process.Wait()) }

func (s *server) ask(request ...any) (reply string, err error) {
	if _, err = fmt.Fprintln(s.requests, request...); err == nil {
		reply, err = s.replies.ReadString('\n')
	}
	if err != nil {
		return "", fmt.Errorf("%s did not answer: %w", s.name, err)
	}
	return strings.TrimSpace(reply), nil
}

func (s *server) answer(w work, query int) (a answer, err error) {
	reply, err := s.ask("answer", w.top, w.counting, query)
	if err != nil {
		return a, err
	}
	words := strings.NewReader(reply)
	for _, err = fmt.Fscan(words, &a.count); err == nil && words.Len() > 0; {
		a.docs, a.scores = append(a.docs, 0), append(a.scores, 0)
		_, err = fmt.Fscan(words, &a.docs[len(a.docs)-1], &a.scores[len(a.docs)-1])
	}
	return a, err
}

func (s *server) time(w work, rounds [][]int, least time.Duration) (time.Duration, error) {
	request := []any{"time", w.top, w.counting, least.Nanoseconds()}
	for _, round := range rounds {
		request = append(request, strings.ReplaceAll(strings.Trim(fmt.Sprint(round), "[]"), " ", ","))
	}
	reply, err := s.ask(request...)
	if err != nil {
		return 0, err
	}
	return time.ParseDuration(reply + "ns")
}
