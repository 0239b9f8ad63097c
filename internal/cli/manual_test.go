package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/internal/expect"
)

const checkout = "../.."

// eachPage visits the README and the pages of the docs.
func eachPage(t *testing.T, visit func(t *testing.T, path, text string)) {
	pages, err := filepath.Glob(checkout + "/docs/*.md")
	expect.Success(t, err)
	for _, path := range append(pages, checkout+"/README.md") {
		text, err := os.ReadFile(path)
		expect.Success(t, err)
		t.Run(filepath.Base(path), func(t *testing.T) { visit(t, path, string(text)) })
	}
}

func codeBlocks(text, language string) (blocks []string) {
	for _, found := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(text, -1) {
		blocks = append(blocks, found[1])
	}
	return blocks
}

func TestTheManualsExamplesParse(t *testing.T) {
	t.Setenv("SHARDSMITH_TO", "http://localhost:9200") // as one page does
	commands := 0
	eachPage(t, func(t *testing.T, _, text string) {
		for _, script := range codeBlocks(text, "sh") {
			for _, args := range calls(t, script) {
				mustParse(t, args)
				commands++
			}
		}
		for _, block := range codeBlocks(text, "json") {
			if !json.Valid([]byte(block)) {
				t.Errorf("this is not JSON:\n%s", block)
			}
		}
	})
	if commands == 0 {
		t.Error("the manual has no command")
	}
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	link, heading, dropped := regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`), regexp.MustCompile(`(?m)^#+ (.*)`), regexp.MustCompile(`[^\w -]`)
	eachPage(t, func(t *testing.T, page, text string) {
		for _, found := range link.FindAllStringSubmatch(strings.Join(regexp.MustCompile("(?s)```.*?```").Split(text, -1), ""), -1) {
			target := page
			if found[1] != "" {
				target = filepath.Join(filepath.Dir(page), found[1])
			}
			_, err := os.Stat(target)
			exists := err == nil && found[2] == ""
			content, _ := os.ReadFile(target) // which may be a folder
			for _, h := range heading.FindAllStringSubmatch(string(content), -1) {
				exists = exists || found[2] == strings.ReplaceAll(dropped.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-")
			}
			if !exists {
				t.Errorf("%s leads nowhere", found[0])
			}
		}
	})
}
