package input

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/internal/location"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

// list turns paths into sources, and reports every path that is at fault.
func list(ctx context.Context, paths []string, opts *settings) ([]*source, error) {
	if len(paths) == 0 {
		return nil, errors.New("no input: name a file, a folder, or - for standard input")
	}
	found := walker{ctx: ctx, opts: opts, outsideLakes: map[string]bool{}, schemas: map[string]*declaration{}}
	for _, path := range opts.Exclude {
		if info, err := os.Stat(path); err == nil { // What does not exist cannot be found.
			found.excluded = append(found.excluded, info)
		}
	}
	var faults []error
	for i, path := range paths {
		var err error
		switch {
		case path == "-" && opts.Stdin == nil:
			err = errors.New("-: there is no standard input")
		case path == "-" && slices.Contains(paths[:i], "-"):
			err = errors.New("-: standard input can be read only once")
		case path == "-":
			found.sources = append(found.sources, &source{path: "stdin", location: "stdin", depth: 1, stdin: opts.Stdin, pipe: true, declared: opts.declared})
		default:
			err = found.argument(path)
		}
		faults = append(faults, err)
	}
	if err := errors.Join(faults...); err != nil {
		return nil, err
	}
	err := takePartitions(found.sources, opts)
	nameAll(found.sources)
	return found.sources, err
}

// walker gathers sources.
type walker struct {
	ctx          context.Context
	opts         *settings
	sources      []*source
	excluded     []fs.FileInfo
	outsideLakes map[string]bool         // folders that are known to be
	schemas      map[string]*declaration // by folder; nil where Pig left none
}

func (w *walker) argument(path string) (err error) {
	before := len(w.sources)
	if location.IsURL(path) {
		err = w.urlArgument(path)
	} else {
		err = w.walk(path, nil)
	}
	if err == nil && len(w.sources) == before {
		err = fmt.Errorf("%s: the folder has no files (those named _*, .* and *.rejects.ndjson, and the build's own, do not count)", path)
	}
	return err
}

// walk appends the file at path, or the files below it. It follows symbolic links.
func (w *walker) walk(path string, parents []fs.FileInfo) error {
	info, err := os.Stat(path)
	isThis := func(other fs.FileInfo) bool { return os.SameFile(other, info) }
	switch {
	case err != nil:
		return fmt.Errorf("%s: %w", path, withoutPath(err))
	case len(parents) > 0 && slices.ContainsFunc(w.excluded, isThis):
		return nil
	case info.Mode().IsRegular():
		return w.add(path, store.Entry{Size: info.Size(), Modified: info.ModTime()}, len(parents))
	case !info.IsDir() && len(parents) > 0:
		return fmt.Errorf("%s: not a regular file; a pipe or device is read only if it is named itself", path)
	case !info.IsDir():
		w.sources = append(w.sources, &source{path: path, location: filepath.Clean(path), depth: len(path), pipe: true, declared: w.opts.declared})
		return nil
	case slices.ContainsFunc(parents, isThis):
		return fmt.Errorf("%s: a link to a folder that holds it", path)
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return fmt.Errorf("%s: %w", path, withoutPath(err))
	}
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return w.enter(path, names, len(parents), func(i int) error { return w.walk(filepath.Join(path, names[i]), append(parents, info)) })
}

// enter visits those of a folder's entries that are not hidden. The folder lies depth levels below its argument.
func (w *walker) enter(folder string, names []string, depth int, visit func(i int) error) (err error) {
	absolute, err := absolutePath(folder)
	if err != nil {
		return err
	}
	has := func(name string) bool { return slices.Contains(names, name) }
	if err = w.refuseLake(absolute, has); err == nil && depth == 0 {
		err = w.refuseLakeAbove(absolute)
	}
	if err == nil {
		_, err = w.schemaOf(absolute, has)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", folder, err)
	}
	if has("_temporary") && !has("_SUCCESS") {
		w.opts.Note(folder + ": has _temporary but no _SUCCESS, so the job that writes it may have failed or not finished")
	}
	for i := 0; i < len(names) && err == nil; i++ {
		if err = context.Cause(w.ctx); err == nil && !isHidden(names[i]) {
			err = visit(i)
		}
	}
	return err
}

// isHidden leaves the folders of a partition key that starts with an underscore, as Spark does.
func isHidden(name string) bool {
	return strings.HasPrefix(name, "_") && !strings.Contains(name, "=") || strings.HasPrefix(name, ".") ||
		strings.HasSuffix(name, ".rejects.ndjson") || strings.HasSuffix(name, "_$folder$")
}

// add appends a file that lies depth levels below its argument.
func (w *walker) add(path string, entry store.Entry, depth int) (err error) {
	src := &source{path: path, depth: max(1, depth), size: entry.Size, modified: entry.Modified, declared: w.opts.declared}
	if src.location, err = absolutePath(path); err != nil {
		return err
	}
	w.sources = append(w.sources, src)
	// A file that is named itself may come from a pattern such as table/*.parquet or out/part-*.
	if depth == 0 && strings.HasSuffix(path, ".parquet") {
		err = w.refuseLakeAbove(src.location)
	}
	if folder, _ := parent(src.location); err == nil && src.declared == nil && (depth > 0 || isPart(path)) {
		src.declared, err = w.schemaOf(folder, w.probeFor(folder))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// probeFor returns a test of whether a folder that has not been listed holds a name.
func (w *walker) probeFor(folder string) func(name string) bool {
	return func(name string) bool {
		_, err := stat(w.ctx, join(folder, name))
		return err == nil
	}
}

func absolutePath(path string) (string, error) {
	if location.IsURL(path) {
		return path, nil
	}
	return filepath.Abs(path)
}

func withoutPath(err error) error {
	if e, ok := err.(*fs.PathError); ok { //nolint:errorlint // A wrapped one is about another file.
		return e.Err
	}
	return err
}
