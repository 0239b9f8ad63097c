package cli

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
)

func TestCompletion(t *testing.T) {
	const file = "a file"
	for line, want := range map[string]string{
		"s":                             "search stream serve",
		"-q job s":                      "spark scan settle",
		"job map --p":                   "--plan",
		"build --index serve --q":       "--quiet --quotes",
		"build --format ":               "ndjson json bulk csv tsv parquet",
		"build --format = t":            "tsv",
		"build --format=t":              "--format=tsv",
		"build --target ":               "opensearch elasticsearch native",
		"build --shards ":               "",
		"build --config ":               file,
		"build --config=":               file,
		"build --shards 2 ":             file,
		"build --fresh ":                file,
		"build -- --":                   file,
		"search ":                       "",
		"completion ":                   "bash zsh fish",
		"nothing --like = this --versi": "--version",
	} {
		o := run(t, "", strings.Split(completeWord+" "+line, " ")...)
		words := regexp.MustCompile(`(?m)^[^\t\n]+`).FindAllString(o.stdout, -1)
		if o.status == failure {
			words = append(words, file)
		}
		if got := strings.Join(words, " "); got != want {
			t.Errorf("%q gives %q, and not %q", line, got, want)
		}
	}
}

func TestEveryChoiceIsTaken(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "file", "")
	// Each fails at once, after it has checked its flags.
	rest := map[string]string{
		"build":  "--shards 4 missing.csv",
		"load":   "--to http://127.0.0.1:1 --config missing.json -",
		"serve":  "--data file --no-repo",
		"stream": "--kafka 127.0.0.1:1 --topic t --kafka-sasl plain --kafka-username u --kafka-password p --to http://127.0.0.1:1 --config missing.json",
	}
	needs := map[string]string{"spread": "--shards-per-key 2 --routing-field f", "es": "--aws-region us-east-1", "aoss": "--aws-region us-east-1"}
	tried := map[string]bool{}
	eachCommand(newParser(new(commands), nil).Model.Node, func(command *kong.Node) {
		for _, flag := range command.Flags {
			for _, choice := range choices(flag) {
				given := "--" + flag.Name + "=" + choice
				if tried[given] || rest[command.Path()] == "" || flag.Name == "aws-sigv4" && command.Name != "load" {
					continue
				}
				tried[given] = true
				if o := run(t, "", strings.Fields(strings.Join([]string{command.Name, rest[command.Name], given, needs[choice]}, " "))...); o.status != failure {
					t.Errorf("%s %s: %+v", command.Name, given, o)
				}
			}
		}
	})
	if !tried["--format=csv"] || !tried["--aws-sigv4=aoss"] {
		t.Errorf("only %v were tried", tried)
	}
}

func TestShellsComplete(t *testing.T) {
	for shell, script := range map[string]string{
		"bash": `eval "$(shardsmith completion bash)"
			COMP_WORDS=(shardsmith build --date-order = m) COMP_CWORD=4
			_shardsmith shardsmith m; echo "${COMPREPLY[@]}"`,
		"zsh": `compdef() { :; }; _describe() { print ${(P)2}; }
			eval "$(shardsmith completion zsh)"
			words=(shardsmith build --date-order m) CURRENT=4 PREFIX=m
			_shardsmith`,
		"fish": `shardsmith completion fish | source
			complete -C 'shardsmith build --date-order m'`,
	} {
		t.Run(shell, func(t *testing.T) {
			if _, err := exec.LookPath(shell); err != nil {
				t.Skip(err)
			}
			cmd := exec.CommandContext(t.Context(), shell, "-c", script)
			cmd.Env = append(os.Environ(), programOnPath(t), beProgram+"=1", "HOME="+t.TempDir())
			if shell == "fish" {
				cmd.Args = []string{shell, "--no-config", "-c", script}
			}
			if out, err := cmd.CombinedOutput(); string(out) != "mdy\n" || err != nil {
				t.Errorf("got %q, %v", out, err)
			}
		})
	}
}
