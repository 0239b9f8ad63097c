package input

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/internal/location"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

const wildcards = "*?["

// urlArgument appends the file at a URL, or the files below it. If there is nothing of that very
// name, it may be a pattern, or a prefix that ends with a mark, such as part-.
func (w *walker) urlArgument(url string) error {
	if _, err := location.Open(url); err != nil {
		return err // without the URL, which may hold a secret
	}
	entry, err := stat(w.ctx, url)
	if err == nil {
		return w.walkURL(url, entry, 0)
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s: %w", url, err)
	}
	pattern := url
	if strings.ContainsAny(url[len(url)-1:], "-_.=") {
		pattern += "*"
	}
	found := false
	err = w.expand(strings.TrimRight(pattern, "/"), func(match string, entry store.Entry) error {
		found = true
		return w.walkURL(match, entry, 0)
	})
	if err == nil && !found {
		err = fmt.Errorf("%s: no such file or folder; to take all names that start so, end it with *", url)
	}
	return err
}

// expand visits what matches a pattern, in sorted order.
func (w *walker) expand(pattern string, visit func(string, store.Entry) error) error {
	above, ok := parent(pattern)
	if !ok || !strings.ContainsAny(pattern, wildcards) {
		return nil
	}
	visitIn := func(folder string, entry store.Entry) error {
		if !entry.Dir {
			return nil
		}
		entries, err := listFolder(w.ctx, folder)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%s: %w", folder, err)
		}
		for _, entry := range entries {
			matches, err := path.Match(path.Base(pattern), entry.Name)
			if err != nil {
				return fmt.Errorf("%s: %w", pattern, err)
			}
			if match := join(folder, entry.Name); matches && !isHidden(entry.Name) && !w.excludes(match) {
				if err := visit(match, entry); err != nil {
					return err
				}
			}
		}
		return nil
	}
	if _, isBelowTop := parent(above); isBelowTop && strings.ContainsAny(above, wildcards) {
		return w.expand(strings.TrimRight(above, "/"), visitIn)
	}
	return visitIn(above, store.Entry{Dir: true})
}

func (w *walker) excludes(url string) bool {
	return slices.ContainsFunc(w.opts.Exclude, func(other string) bool { return strings.TrimRight(other, "/") == url })
}

func (w *walker) walkURL(url string, entry store.Entry, depth int) error {
	switch {
	case depth > 0 && w.excludes(url):
		return nil
	case !entry.Dir:
		return w.add(url, entry, depth)
	}
	entries, err := listFolder(w.ctx, url)
	if err != nil {
		return fmt.Errorf("%s: %w", url, err)
	}
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name
	}
	return w.enter(url, names, depth, func(i int) error { return w.walkURL(join(url, names[i]), entries[i], depth+1) })
}
