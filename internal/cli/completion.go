package cli

import (
	"embed"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// completionScripts know no command or flag: they ask the program, with [completeWord] before the words so far.
//
//go:embed completion
var completionScripts embed.FS

const completeWord = "__complete"

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (*completionCommand) Help() string {
	return `Examples, for ~/.bashrc, for ~/.zshrc after compinit, and once for fish:

  eval "$(shardsmith completion bash)"
  eval "$(shardsmith completion zsh)"
  shardsmith completion fish > ~/.config/fish/completions/shardsmith.fish`
}

func (s *completionCommand) Run(c *console) error {
	script, err := completionScripts.ReadFile("completion/" + s.Shell)
	if err == nil {
		_, err = c.stdout.Write(script)
	}
	return err
}

// complete prints each word that starts with the last of words and may stand there, with a tab and its help.
// It reports whether a file may stand there instead.
func complete(w io.Writer, command *kong.Node, words []string) (file bool) {
	last := words[len(words)-1]
	offer := func(word, help string) {
		if strings.HasPrefix(word, last) {
			_, _ = fmt.Fprintln(w, strings.TrimSpace(word+"\t"+help))
		}
	}
	var open *kong.Flag // whose value comes next
	flagsEnded := false
	for _, word := range words[:len(words)-1] {
		child := slices.IndexFunc(command.Children, func(n *kong.Node) bool { return n.Name == word })
		switch {
		case word == "=" || flagsEnded: // bash cuts --flag=value into three words
		case open != nil:
			open = nil
		case child >= 0:
			command = command.Children[child]
		default:
			open, flagsEnded = flagWithValue(command, word), word == "--"
		}
	}
	before := ""
	if name, _, cut := strings.Cut(last, "="); cut && open == nil && !flagsEnded {
		open, before = flagWithValue(command, name), name+"="
	}
	switch {
	case open != nil:
		for _, choice := range choices(open) {
			offer(before+choice, "")
		}
		return slices.Contains([]string{"FILE", "DIR", "REPO", "PATH"}, open.PlaceHolder)
	case strings.HasPrefix(last, "-") && !flagsEnded:
		for _, flag := range slices.Concat(command.AllFlags(true)...) {
			offer("--"+flag.Name, flag.Help)
		}
		return false
	}
	for _, child := range command.Children {
		offer(child.Name, child.Help)
	}
	for _, argument := range command.Positional {
		for choice := range strings.SplitSeq(argument.Enum, ",") {
			if choice != "" {
				offer(choice, "")
			}
		}
		file = file || argument.Name == "input"
	}
	return file
}

// flagWithValue returns the flag that word names, or nil if there is none that takes a value.
func flagWithValue(command *kong.Node, word string) *kong.Flag {
	for _, flag := range slices.Concat(command.AllFlags(true)...) {
		if word == "--"+flag.Name && !flag.IsBool() {
			return flag
		}
	}
	return nil
}

// choices returns the words of a placeholder such as earliest|latest|TIME that stand for themselves.
func choices(flag *kong.Flag) []string {
	return slices.DeleteFunc(strings.Split(flag.PlaceHolder, "|"), func(word string) bool { return word == "" || word != strings.ToLower(word) })
}
