package job

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Hadoop runs stages with `mapred streaming`, and moves their few files with `hadoop fs`.
type Hadoop struct {
	// WorkDir is the folder in Hadoop's file system that takes those files for a while. The default is the user's home.
	WorkDir string
	// Settings are NAME=VALUE, and override ours. So is Env, which is added to the environment of the tasks.
	Settings, Env []string
}

// patternSyntax has the characters that Hadoop does not take as they stand in a path.
var patternSyntax = regexp.MustCompile(`[,*?{}[\]\\$]|^-`)

// Check reports a fault in the options.
func (h Hadoop) Check() error {
	if found := patternSyntax.FindString(h.WorkDir); found != "" {
		return fmt.Errorf("--work-dir cannot have %q there, which has a meaning for Hadoop", found)
	}
	if i := slices.IndexFunc(h.Env, func(v string) bool { return strings.Contains(v, " ") }); i >= 0 {
		return errors.New("--task-env cannot have a space, at which Hadoop would cut it")
	}
	return nil
}

const (
	// A container holds the task's JVM beside our process.
	jvmHeapMiB, jvmMiB = 512, 768
	cleanUpTime        = time.Minute
)

func (h Hadoop) run(ctx context.Context, s *Submitter, stage Stage) error {
	work := "shardsmith-job-" + rand.Text()
	if h.WorkDir != "" {
		work = strings.TrimSuffix(h.WorkDir, "/") + "/" + work
	}
	fs := func(ctx context.Context, stdin io.Reader, stdout io.Writer, args ...string) error {
		return s.call(ctx, stdin, stdout, "hadoop", append([]string{"fs"}, args...)...)
	}
	// Unlike -put, this makes the folders above the file.
	if err := fs(ctx, Numbers(stage.Mappers), s.log, "-appendToFile", "-", work+"/tasks"); err != nil {
		return err
	}
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpTime)
		defer cancel()
		_ = fs(ctx, nil, io.Discard, "-rm", "-r", "-f", "-skipTrash", work) // It has said why.
	}()
	if err := s.call(ctx, nil, s.log, "mapred", h.arguments(s, stage, work)...); err != nil {
		return err
	}
	output, err := os.Create(s.path(outputFile))
	if err != nil {
		return err
	}
	return errors.Join(fs(ctx, nil, output, "-cat", work+"/output/part-*"), output.Close())
}

func (h Hadoop) arguments(s *Submitter, stage Stage, work string) []string {
	container := stage.Memory>>20 + jvmMiB
	settings := []string{
		"mapreduce.job.name=shardsmith " + stage.Map,
		"mapreduce.input.lineinputformat.linespermap=1",
		"mapreduce.output.fileoutputformat.compress=false",
		fmt.Sprintf("mapreduce.job.heap.memory-mb.ratio=%f", jvmHeapMiB/float64(container)),
	}
	for _, kind := range []string{"map", "reduce"} {
		settings = append(settings, fmt.Sprintf("mapreduce.%s.memory.mb=%d", kind, container), fmt.Sprintf("mapreduce.%s.cpu.vcores=%d", kind, stage.Workers))
	}
	args := []string{"streaming"}
	for _, setting := range append(settings, h.Settings...) {
		args = append(args, "-D", setting)
	}
	task := func(command string) string {
		return fmt.Sprintf("./%s job %s --plan %s", programFile, command, planFile)
	}
	args = append(args, "-files", fileURL(s.path(programFile))+","+fileURL(s.path(planFile)),
		"-inputformat", "org.apache.hadoop.mapred.lib.NLineInputFormat", "-input", work+"/tasks", "-output", work+"/output",
		"-mapper", task(stage.Map), "-numReduceTasks", strconv.Itoa(stage.Reducers))
	if stage.Reduce != "" {
		args = append(args, "-reducer", task(stage.Reduce))
	}
	for _, variable := range h.Env {
		args = append(args, "-cmdenv", variable)
	}
	return args
}

func fileURL(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	return strings.ReplaceAll((&url.URL{Scheme: "file", Path: filepath.ToSlash(path)}).String(), ",", "%2C")
}
