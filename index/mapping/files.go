package mapping

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"strings"
)

// Basis is what a config is read with, beyond its body. It is kept with an index, which so analyses
// alike wherever and whenever it is opened.
type Basis struct {
	// Lucene is the major version whose analyzers to follow. The default is the newest.
	Lucene int `json:"lucene,omitempty"`
	// Files has the content of the files that settings such as synonyms_path name. It is read-only.
	Files map[string][]byte `json:"files,omitempty"`
	// PassThrough leaves to a server what we do not support and no segment depends on. See [Config.Passed].
	PassThrough bool `json:"pass_through,omitempty"`
}

// HasSameFiles reports whether both have the same files, with the same content.
func (b Basis) HasSameFiles(other Basis) bool {
	return maps.EqualFunc(b.Files, other.Files, bytes.Equal)
}

// without returns the basis without the files that some settings name.
func (b Basis) without(changes SettingChanges) Basis {
	b.Files = maps.Clone(b.Files)
	for key, value := range changes {
		if name, ok := value.(string); ok && strings.HasSuffix(key, "_path") {
			delete(b.Files, name)
		}
	}
	return b
}

// maxFileBytes limits all files of one index together.
const maxFileBytes = 32 << 20

var errFilesTooLarge = fmt.Errorf("the files of an index may have %d MiB in all", maxFileBytes>>20)

// ReadFile returns the content of the file that a setting names.
type ReadFile func(name string) ([]byte, error)

// FilesIn reads the regular files in a folder, and refuses a name that leads out of it. With a nil folder it is nil.
func FilesIn(folder fs.FS) ReadFile {
	if folder == nil {
		return nil
	}
	return func(name string) ([]byte, error) {
		if name = path.Clean(name); !fs.ValidPath(name) {
			return nil, errors.New("its name must be relative to the folder of such files, and stay within it")
		}
		if info, err := fs.Stat(folder, name); err != nil {
			return nil, err
		} else if !info.Mode().IsRegular() { // a pipe would never open
			return nil, errors.New("it is not a regular file")
		}
		file, err := folder.Open(name)
		if err != nil {
			return nil, err
		}
		defer func() { _ = file.Close() }()
		return io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	}
}

// fileKeeper reads each file once, and keeps those that were asked for.
type fileKeeper struct {
	known  map[string][]byte
	source ReadFile
	kept   map[string][]byte
	size   int
}

func (k *fileKeeper) read(name string) (content []byte, err error) {
	if content, ok := k.kept[name]; ok {
		return content, nil
	}
	content, ok := k.known[name]
	if !ok && k.source == nil {
		return nil, fmt.Errorf("no copy of the file %q was given", name)
	} else if !ok {
		content, err = k.source(name)
	}
	if err == nil && k.size+len(content) > maxFileBytes {
		err = errFilesTooLarge
	}
	if err != nil {
		return nil, fmt.Errorf("the file %q: %w", name, err)
	}
	if k.kept == nil {
		k.kept = map[string][]byte{}
	}
	k.kept[name], k.size = content, k.size+len(content)
	return content, nil
}

// finish returns the files that were read. It reads no others from now on, which makes it safe for concurrent use.
func (k *fileKeeper) finish() map[string][]byte {
	k.known, k.source = nil, nil
	return k.kept
}
