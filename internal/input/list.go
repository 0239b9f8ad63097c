package input

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

var urlPattern = regexp.MustCompile(`^([a-zA-Z][a-zA-Z0-9+.-]+)://`)

// list turns paths into sources, and reports every path that is at fault.
func list(paths []string, opts *Options) ([]*source, error) {
	if len(paths) == 0 {
		return nil, errors.New("no input: name a file, a folder, or - for standard input")
	}
	var found walker
	for _, path := range opts.Exclude {
		if info, err := os.Stat(path); err == nil { // What does not exist cannot be found.
			found.excluded = append(found.excluded, info)
		}
	}
	var faults []error
	for i, path := range paths {
		var err error
		switch url := urlPattern.FindStringSubmatch(path); {
		case url != nil: // The rest of a URL may hold a secret.
			err = fmt.Errorf("%s:// inputs are not supported: download the file, or pipe it to -", url[1])
		case path == "-" && opts.Stdin == nil:
			err = errors.New("-: there is no standard input")
		case path == "-" && slices.Contains(paths[:i], "-"):
			err = errors.New("-: standard input can be read only once")
		case path == "-":
			found.sources = append(found.sources, &source{path: "stdin", location: "stdin", depth: 1, stdin: opts.Stdin, pipe: true})
		default:
			before := len(found.sources)
			if err = found.walk(path, nil); err == nil && len(found.sources) == before {
				err = fmt.Errorf("%s: the folder has no files (those named _*, .* and *.rejects.ndjson, and the build's own, do not count)", path)
			}
		}
		faults = append(faults, err)
	}
	nameAll(found.sources)
	return found.sources, errors.Join(faults...)
}

// walker gathers sources.
type walker struct {
	sources  []*source
	excluded []fs.FileInfo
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
		location, err := filepath.Abs(path)
		w.sources = append(w.sources, &source{path: path, location: location, depth: max(1, len(parents)), size: info.Size(), modified: info.ModTime()})
		return err
	case !info.IsDir() && len(parents) > 0:
		return fmt.Errorf("%s: not a regular file; a pipe or device is read only if it is named itself", path)
	case !info.IsDir():
		w.sources = append(w.sources, &source{path: path, location: filepath.Clean(path), depth: len(path), pipe: true})
		return nil
	case slices.ContainsFunc(parents, isThis):
		return fmt.Errorf("%s: a link to a folder that holds it", path)
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return fmt.Errorf("%s: %w", path, withoutPath(err))
	}
	for _, entry := range entries {
		if name := entry.Name(); name[0] != '_' && name[0] != '.' && !strings.HasSuffix(name, ".rejects.ndjson") {
			if err := w.walk(filepath.Join(path, name), append(parents, info)); err != nil {
				return err
			}
		}
	}
	return nil
}

func withoutPath(err error) error {
	if e, ok := err.(*fs.PathError); ok { //nolint:errorlint // A wrapped one is about another file.
		return e.Err
	}
	return err
}

// maxNameBytes leaves room, within a server's 255 bytes, for the suffix that a promotion adds.
const maxNameBytes = 200

// IndexName returns a valid index name made from the name of the first input without its
// extensions, or "" for standard input and for a name that has nothing to use.
func IndexName(paths []string) string {
	if len(paths) == 0 || paths[0] == "-" {
		return ""
	}
	path, err := filepath.Abs(paths[0])
	if err != nil {
		return ""
	}
	name := filepath.Base(path)
	info, err := os.Stat(path)
	if err == nil && !info.IsDir() && !info.Mode().IsRegular() && strings.HasPrefix(path, "/dev/") {
		return ""
	}
	if err != nil || !info.IsDir() {
		name, _ = splitExtension(name)
	}
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool {
		return !unicode.In(r, unicode.L, unicode.M, unicode.Nd) && r != '_' && r != '.'
	})
	name = strings.Trim(strings.Join(words, "-"), "-_.")
	return strings.ToValidUTF8(name[:min(len(name), maxNameBytes)], "")
}

// splitExtension returns a file's name without its extension, and that in lower case. The
// extension of a compression is dropped.
func splitExtension(name string) (stem, ext string) {
	ext = filepath.Ext(name)
	stem, ext = strings.TrimSuffix(name, ext), strings.ToLower(ext)
	if slices.Contains([]string{".gz", ".gzip", ".zst", ".zstd"}, ext) {
		return splitExtension(stem)
	}
	return stem, ext
}
