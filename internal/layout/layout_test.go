// Package layout holds the packages to the order in docs/architecture.md.
package layout

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/shardsmith/shardsmith/"

func TestPackagesImportOnlyThoseAboveThem(t *testing.T) {
	doc, err := os.ReadFile("../../docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	rows := map[string]int{}
	for row, cell := range regexp.MustCompile("(?m)^\\| `[^|]*").FindAllString(string(doc), -1) {
		for _, name := range regexp.MustCompile("[a-z0-9/]+").FindAllString(cell, -1) {
			rows[name] = row
		}
	}
	listing, err := exec.Command("go", "list", "-f", `{{if .GoFiles}}{{.ImportPath}} {{join .Imports " "}}{{end}}`, module+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(listing)) {
		paths := strings.Fields(line)
		name := owner(paths[0])
		if slices.Contains([]string{"internal/clustertest", "internal/expect", "internal/model", "internal/oracle", "internal/proxytest", "internal/searchtest", "internal/conformance", "internal/conformance/searches"}, name) {
			continue
		}
		if _, listed := rows[name]; !listed {
			t.Errorf("%s is not in the table", name)
		}
		for _, path := range paths[1:] {
			row, listed := rows[owner(path)]
			if strings.HasPrefix(path+"/", module) && owner(path) != name && (!listed || row >= rows[name]) {
				t.Errorf("%s imports %s, which is not above it", name, owner(path))
			}
		}
	}
}

func TestNoTestCanReachAWS(t *testing.T) {
	const format = `{{if eq .Name "main"}}{{.ImportPath}}|{{.Dir}}|{{join .Deps " "}}{{end}}`
	listing, err := exec.Command("go", "list", "-test", "-tags", "servers,rest,pipeline,jobs", "-f", format, module+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(listing)) {
		parts := strings.Split(line, "|")
		if !strings.HasSuffix(parts[0], ".test") || !slices.Contains(strings.Fields(parts[2]), module+"internal/cloud") {
			continue
		}
		if main, _ := os.ReadFile(filepath.Join(parts[1], "main_test.go")); !strings.Contains(string(main), "storetest.Main(m)") {
			t.Errorf("%s links the AWS client, so it needs a main_test.go whose TestMain calls storetest.Main(m)", parts[1])
		}
	}
}

// owner returns the package that path is, or is a private part of.
func owner(path string) string {
	if path+"/" == module {
		return "shardsmith"
	}
	name, _, _ := strings.Cut(strings.TrimPrefix(path, module), "/internal/")
	return name
}
