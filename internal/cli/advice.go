package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/shardsmith/shardsmith/internal/cluster"
	"github.com/shardsmith/shardsmith/snapshot/repository"
)

// explainCall rewords the parser's error. call may be nil.
func explainCall(call *kong.Context, args []string, err error) error {
	// urlCredentials finds the secret in a URL that the parser quotes as a stray argument.
	urlCredentials := regexp.MustCompile(`://\S*@`)
	wrongInteger := regexp.MustCompile(`a valid \d+ bit u?int`)
	wrongDuration := regexp.MustCompile(`expected duration but got (".*?"): .*`)
	wrongShape := regexp.MustCompile(`^(expected |unexpected argument |missing flags|unknown flag )`)
	text := urlCredentials.ReplaceAllString(err.Error(), "://")
	text = wrongInteger.ReplaceAllString(text, "a whole number")
	text = wrongDuration.ReplaceAllString(text, "expected a time with its unit, such as 30s or 5m, but got $1")
	if strings.HasPrefix(text, "--log-level: slog") {
		text = "--log-level must be error, warn, info or debug"
	} else if strings.HasPrefix(text, "expected one of") {
		text = "a command is missing: " + text
	}
	if call == nil {
		return usagef("%s", text)
	}
	command := call.Selected()
	if command == nil {
		command = call.Model.Node
	}
	if strings.HasPrefix(text, "unknown flag -") && !strings.HasPrefix(text, "unknown flag --") {
		for _, flag := range call.Flags() {
			if command.Name != "search" && slices.Contains(args, "-"+flag.Name) {
				return usagef("unknown flag -%s, did you mean \"--%[1]s\"?", flag.Name)
			}
		}
		if command.Name == "search" {
			return usagef("%s\nPut -- before a query that starts with a minus.", text)
		}
	}
	if command.Name == "serve" && (strings.HasPrefix(text, "unknown flag --port") || strings.HasPrefix(text, "unknown flag --host")) {
		return usagef("%s\nThe address goes in one flag: --listen HOST:PORT", text)
	}
	if wrongShape.MatchString(text) && !strings.Contains(text, "did you mean") {
		for line := range strings.Lines(command.Detail) {
			if strings.HasPrefix(line, " ") && strings.Contains(line, "shardsmith "+command.Path()) {
				return usagef("%s\nFor example: %s", text, strings.TrimSpace(line))
			}
		}
	}
	return usagef("%s", text)
}

// explain adds to a command's error the flag that it is about, and what to do next.
func explain(ctx context.Context, call *kong.Context, err error) error {
	if ctx.Err() != nil && errors.Is(err, context.Cause(ctx)) {
		if call.Selected().Name == "load" {
			return fmt.Errorf("%w\nThe load did not finish. The records that were sent stay in the index", err)
		}
		return fmt.Errorf("%w\nThe command did not finish, and can be run again", err)
	}
	notAConfig := regexp.MustCompile(`(?m)^config: (line \d+: invalid JSON|".*" is unknown)`)
	endsInPrefix := regexp.MustCompile(`[^/:]/[^/]+/$`)
	advice := networkAdvice(err)
	path, aboutPath := errors.AsType[*fs.PathError](err)
	for _, flag := range call.Flags() {
		if flag.Target.Kind() != reflect.String || flag.Target.String() == "" {
			continue
		}
		switch value := flag.Target.String(); {
		case aboutPath && slices.Contains([]string{"FILE", "DIR", "REPO"}, flag.PlaceHolder) && samePath(value, path.Path):
			if !strings.Contains(err.Error(), "--"+flag.Name) {
				err = fmt.Errorf("--%s: %w", flag.Name, err)
			}
			advice = pathAdvice(value, path)
		case flag.Name == "config" && notAConfig.MatchString(err.Error()):
			advice = value + ` must be the JSON body of a create-index request: {"settings": {...}, "mappings": {"properties": {...}}}`
		case strings.Contains(flag.PlaceHolder, "URL") && endsInPrefix.MatchString(value) && missesAPI(err):
			advice = fmt.Sprintf("--%s ends in a slash, which makes its path a proxy's prefix. If that is an index, leave the slash out", flag.Name)
		}
	}
	switch {
	case advice != "":
	case errors.Is(err, repository.ErrNoRepository):
		advice = "Make one with shardsmith build, or name another with --repo"
	case errors.Is(err, fs.ErrPermission):
		advice = permissionAdvice
	default:
		return err
	}
	return fmt.Errorf("%w\n%s", err, advice)
}

const permissionAdvice = "Give this user access, or choose another path"

func samePath(a, b string) bool {
	a, errA := filepath.Abs(a)
	b, errB := filepath.Abs(b)
	return a == b && errA == nil && errB == nil
}

// pathAdvice is for the error about a path that the user has given. It may be empty.
func pathAdvice(given string, err error) string {
	switch {
	case errors.Is(err, syscall.ENOENT):
		if here, err := os.Getwd(); err == nil && !filepath.IsAbs(given) {
			return "Check the path, which is taken from " + here
		}
		return "Check the path"
	case errors.Is(err, syscall.EISDIR):
		return "Name a file"
	case errors.Is(err, syscall.ENOTDIR):
		return "A file is in the place of a folder: choose another path"
	}
	return ""
}

// missesAPI reports whether a request may have gone to a path that is not the API's.
func missesAPI(err error) bool {
	return errors.Is(err, cluster.ErrNoVersion) || errors.Is(err, errNoIndexInURL) ||
		cluster.HasType(err, "") && cluster.HasStatus(err, http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed)
}

// networkAdvice may be empty.
func networkAdvice(err error) string {
	network, _ := errors.AsType[*net.OpError](err)
	switch {
	case network != nil && network.Op == "dial":
		return "Check the host and the port, and that the server is running"
	case errors.Is(err, http.ErrSchemeMismatch):
		return "That server has no TLS: start its URL with http://"
	case cluster.HasStatus(err, http.StatusBadRequest) && strings.Contains(err.Error(), "HTTPS"):
		return "That server wants TLS: start its URL with https://"
	case errors.Is(err, io.EOF) && strings.Contains(err.Error(), " http://"):
		return "The server hung up, as one that wants TLS does: try https://"
	case errors.Is(err, cluster.ErrUntrusted):
		return "The flag for that is --ca-file"
	case cluster.HasStatus(err, http.StatusUnauthorized):
		return "Check --username and --password-file, or --api-key-file"
	case cluster.HasType(err, "index_not_found_exception"):
		return "Check the name: GET /_cat/indices lists the cluster's indices"
	}
	return ""
}
