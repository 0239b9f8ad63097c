package cli

import (
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/shardsmith/shardsmith/internal/expect"
)

func parseShell(t *testing.T, script string) *syntax.File {
	t.Helper()
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		t.Fatalf("%v in\n%s", err, script)
	}
	return file
}

// calls returns the arguments of each call of shardsmith in a script, also of one that is quoted for another program.
func calls(t *testing.T, script string) (found [][]string) {
	t.Helper()
	config := &expand.Config{
		Env:      expand.ListEnviron("URL=http://localhost:9200", "peers=a=localhost:9300", "SHARDSMITH_REPO=snapshots"),
		CmdSubst: func(io.Writer, *syntax.CmdSubst) error { return nil },
	}
	for node := range syntax.Preorder(parseShell(t, script)) {
		call, ok := node.(*syntax.CallExpr)
		if !ok {
			continue
		}
		words, err := expand.Fields(config, call.Args...)
		expect.Success(t, err)
		for i, word := range words {
			if i == 0 && word == "shardsmith" || i == 2 && words[1] == "run" && word == "./cmd/shardsmith" {
				found = append(found, words[i+1:])
			} else if quoted, ok := strings.CutPrefix(word, "./shardsmith "); ok {
				found = append(found, calls(t, "shardsmith "+quoted)...)
			}
		}
	}
	return found
}

// mustParse returns the command that args name, and does not run it.
func mustParse(t *testing.T, args []string) string {
	t.Helper()
	answered := false
	call, err := newParser(new(commands), args, kong.Writers(io.Discard, io.Discard), kong.Exit(func(int) { answered = true })).Parse(args)
	if answered {
		return ""
	} else if err != nil {
		t.Fatalf("shardsmith %q: %v", args, err)
	}
	return call.Selected().Path()
}

// eachCommand also visits the program itself, and the commands that only hold others.
func eachCommand(command *kong.Node, visit func(*kong.Node)) {
	visit(command)
	for _, child := range command.Children {
		eachCommand(child, visit)
	}
}

func TestEveryHelpHasExamplesThatParse(t *testing.T) {
	indented := regexp.MustCompile(`(?m)^ .*\n`)
	eachCommand(newParser(new(commands), nil).Model.Node, func(command *kong.Node) {
		help := run(t, "", append(strings.Fields(command.Path()), "--help")...)
		_, examples, _ := strings.Cut(help.stdout, "Example")
		examples = regexp.MustCompile(`\n(Arguments|Flags):\n`).Split(examples, 2)[0]
		var shown []string
		for _, args := range calls(t, strings.Join(indented.FindAllString(examples, -1), "")) {
			shown = append(shown, mustParse(t, args))
		}
		if help.status != success || !slices.ContainsFunc(shown, func(path string) bool { return strings.HasPrefix(path, command.Path()) }) {
			t.Errorf("the help of %q has examples only of %q: %+v", command.Path(), shown, help)
		}
		if asWord := run(t, "", strings.Fields("help "+command.Path())...); asWord != help {
			t.Errorf("help %s gives %+v", command.Path(), asWord)
		}
	})
}

func TestVersion(t *testing.T) {
	for _, args := range [][]string{{"--version"}, {"version"}, {"build", "--version"}} {
		if o := run(t, "", args...); o.status != success || !regexp.MustCompile(`^shardsmith \S+ \(go.+, \w+/\w+\)\n$`).MatchString(o.stdout) {
			t.Errorf("%s: %+v", args, o)
		}
	}
}
