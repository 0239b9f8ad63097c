package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/shardsmith/shardsmith/index/mapping"
)

// analysisFlags supply local copies of the files that a server reads for its analyzers.
type analysisFlags struct {
	AnalysisDir  string            `placeholder:"DIR" help:"A copy of the server's config folder, for the files that settings such as synonyms_path name."`
	AnalysisFile map[string]string `mapsep:"none" placeholder:"NAME=FILE" help:"The copy of one such file, by its name in the settings. May be repeated."`
}

func (f *analysisFlags) readFile(name string) ([]byte, error) {
	if local, given := f.AnalysisFile[name]; given {
		content, err := mapping.FilesIn(os.DirFS(filepath.Dir(local)))(filepath.Base(local))
		if err != nil {
			return nil, fmt.Errorf("--analysis-file %s: %w", shellWord(name+"="+local), err)
		}
		return content, nil
	}
	advice := "--analysis-file " + shellWord(name+"=FILE")
	if f.AnalysisDir == "" {
		return nil, fmt.Errorf("a local copy is needed: give %s, or --analysis-dir with a copy of the server's config folder", advice)
	}
	content, err := mapping.FilesIn(os.DirFS(f.AnalysisDir))(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("it is not in --analysis-dir %s: put a copy there, or give %s", shellWord(f.AnalysisDir), advice)
	} else if err != nil {
		return nil, fmt.Errorf("--analysis-dir: %w; or give %s", err, advice)
	}
	return content, nil
}
