package main

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
)

// tantivy is the program in tantivy/, compiled for this machine.
type tantivy struct {
	*bench
	program string
}

func installTantivy(b *bench) (*tantivy, error) {
	target, err := cacheDir("tantivy")
	if err != nil {
		return nil, err
	}
	cargo := exec.CommandContext(b.ctx, "cargo", "build", "--release", "--locked", "--manifest-path", "tantivy/Cargo.toml")
	cargo.Env = append(os.Environ(), "CARGO_TARGET_DIR="+target, "RUSTFLAGS=-C target-cpu=native")
	if _, err := output(cargo); err != nil {
		return nil, err
	}
	return &tantivy{b, filepath.Join(target, "release", "tantivy-peer")}, nil
}

// name has the version that Cargo.toml pins.
func (*tantivy) name() string  { return "tantivy-0.27.0" }
func (*tantivy) warmsUp() bool { return false }
func (*tantivy) close() error  { return nil }

func (t *tantivy) plans(c *corpus) ([]plan, error) {
	return libraryPlans(t.bench, c, "tantivy", func(request libraryRequest) (built, error) {
		body, err := json.Marshal(request)
		if err != nil {
			return built{}, err
		}
		cmd := exec.CommandContext(t.ctx, t.program)
		cmd.Stdin = bytes.NewReader(body)
		text, took, err := timeCommand(cmd)
		if err != nil {
			return built{}, err
		}
		var reply struct{ Documents int64 }
		err = json.Unmarshal(text, &reply)
		return built{cost: took, documents: reply.Documents}, err
	})
}
