package job

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// An Engine runs a stage, and writes the output of the attempts that it has committed into the stage's folder.
type Engine interface {
	run(ctx context.Context, s *Submitter, stage Stage) error
}

// Stage is one round of tasks. Each mapper reads some of the lines of [Numbers].
type Stage struct {
	// Map and Reduce are commands of the program: `job COMMAND --plan FILE`. Reduce may be empty.
	Map      string `json:"map"`
	Reduce   string `json:"reduce"`
	Mappers  int    `json:"mappers"`
	Reducers int    `json:"reducers"`
	Resources
}

// The files in a [Submitter]'s folder.
const (
	programFile = "shardsmith"
	planFile    = "plan.json"
	outputFile  = "output"
)

// Submitter runs the stages of one job.
type Submitter struct {
	engine Engine
	dir    string
	log    io.Writer
}

// NewSubmitter makes a temporary folder, with a copy of the program that the tasks will run.
// The engine's messages go to log.
func NewSubmitter(engine Engine, program string, log io.Writer) (_ *Submitter, err error) {
	s := &Submitter{engine: engine, log: log}
	if s.dir, err = os.MkdirTemp("", "shardsmith-job-"); err != nil {
		return nil, err
	}
	from, err := os.Open(program)
	if err == nil {
		err = errors.Join(s.write(programFile, from), from.Close())
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Close removes the folder.
func (s *Submitter) Close() { _ = os.RemoveAll(s.dir) }

// Files returns the paths of the last stage's plan and output.
func (s *Submitter) Files() (plan, output string) { return s.path(planFile), s.path(outputFile) }

func (s *Submitter) path(name string) string { return filepath.Join(s.dir, name) }

func (s *Submitter) write(name string, content io.Reader) error {
	file, err := os.OpenFile(s.path(name), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o755)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}

// Run runs a stage, whose tasks get the plan as JSON, and returns its output.
func (s *Submitter) Run(ctx context.Context, plan any, stage Stage) (io.ReadCloser, error) {
	text, err := json.Marshal(plan)
	if err == nil {
		err = os.WriteFile(s.path(planFile), text, 0o644)
	}
	if err == nil {
		err = s.engine.run(ctx, s, stage)
	}
	if err != nil {
		return nil, err
	}
	return os.Open(s.path(outputFile))
}

// stopTime is how long a client has to end after an interrupt.
const stopTime = 10 * time.Second

// call runs one of an engine's clients, without a shell.
func (s *Submitter) call(ctx context.Context, stdin io.Reader, stdout io.Writer, program string, args ...string) error {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = stdin, stdout, s.log, stopTime
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	err := cmd.Run()
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, exec.ErrNotFound):
		return fmt.Errorf("%s is not on the PATH", program)
	case err != nil:
		return fmt.Errorf("%s has failed (%w): its messages above, or the logs of its tasks, say why", program, err)
	}
	return nil
}
