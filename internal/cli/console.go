package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"sync"
	"text/tabwriter"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"golang.org/x/term"
)

// console is a command's standard input, output and error.
type console struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	json, quiet    bool
	width          int // of stdout, or 0 if that is no terminal
	color          bool

	mu          sync.Mutex // of stderr
	statusShown bool       // the terminal's last line is one that the next replaces
}

func newConsole(stdin io.Reader, stdout, stderr io.Writer, json, quiet bool) *console {
	width := terminalWidth(stdout)
	return &console{
		stdin: stdin, stdout: stdout, stderr: stderr, json: json || width == 0, quiet: quiet,
		width: width, color: os.Getenv("NO_COLOR") == "",
	}
}

// input returns standard input, as a reader that stops waiting when ctx ends.
func (c *console) input(ctx context.Context) io.Reader { return interruptible{ctx, c.stdin} }

type interruptible struct {
	ctx context.Context
	io.Reader
}

func (r interruptible) Read(p []byte) (int, error) {
	var n int
	var err error
	own, done := make([]byte, min(len(p), 64<<10)), make(chan struct{}) // the read may outlast this call
	if r.ctx.Err() == nil {
		go func() {
			defer close(done)
			n, err = r.Reader.Read(own)
		}()
	}
	select {
	case <-done:
	case <-r.ctx.Done():
	}
	if r.ctx.Err() != nil {
		return 0, context.Cause(r.ctx)
	}
	return copy(p, own[:n]), err
}

// terminalWidth returns 0 if w is not a terminal.
func terminalWidth(w io.Writer) int {
	if f, ok := w.(*os.File); ok {
		if width, _, err := term.GetSize(int(f.Fd())); err == nil {
			return max(cmp.Or(width, 80), 40)
		}
	}
	return 0
}

// result prints v as JSON or, for people, the rows that table returns, with tabs between columns.
func (c *console) result(v any, table func() []string) error {
	var text bytes.Buffer
	if c.json || table == nil {
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		if err := encoder.Encode(v); err != nil {
			return err
		}
		out := text.Bytes()
		if c.width > 0 {
			out = escapeControls(out)
		}
		_, err := c.stdout.Write(out)
		return err
	}
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range table() {
		_, _ = fmt.Fprintln(columns, printable(row))
	}
	_ = columns.Flush()
	_, err := text.WriteTo(c.stdout)
	return err
}

// escapeControls escapes the control characters that JSON lets stand in a string.
func escapeControls(text []byte) (escaped []byte) {
	for _, r := range string(text) {
		if r > ' ' && steers(r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, r)
		} else {
			escaped = utf8.AppendRune(escaped, r)
		}
	}
	return escaped
}

// notef prints a message.
func (c *console) notef(format string, args ...any) {
	c.print(printable(fmt.Sprintf(format, args...))+"\n", false)
}

// print writes to standard error, over the status line if one is shown.
func (c *console) print(text string, isStatus bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.statusShown {
		text = "\r\x1b[K" + text
	}
	c.statusShown = isStatus
	_, _ = io.WriteString(c.stderr, text)
}

// printable keeps text that comes from data from steering the terminal.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, s)
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// shellWord quotes s for a command that the user may paste.
func shellWord(s string) string {
	if plainWord.MatchString(s) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

func count(n int64) string { return humanize.Comma(n) }
func size(n int64) string  { return humanize.Bytes(uint64(n)) }
