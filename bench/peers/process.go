package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// cost is what one piece of work took.
type cost struct {
	wall, cpu time.Duration
	memory    int64 // the peak of anonymous resident memory, in bytes
}

func median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return (times[len(times)/2] + times[(len(times)-1)/2]) / 2
}

// medianCost returns the median times and the highest memory.
func medianCost(costs []cost) cost {
	medianOf := func(of func(cost) time.Duration) time.Duration {
		times := make([]time.Duration, len(costs))
		for i, c := range costs {
			times[i] = of(c)
		}
		return median(times)
	}
	return cost{
		wall:   medianOf(func(c cost) time.Duration { return c.wall }),
		cpu:    medianOf(func(c cost) time.Duration { return c.cpu }),
		memory: slices.MaxFunc(costs, func(a, b cost) int { return cmp.Compare(a.memory, b.memory) }).memory,
	}
}

func (c cost) String() string {
	return fmt.Sprintf("%.2f s, %.2f s of CPU, %d MiB of anonymous memory", c.wall.Seconds(), c.cpu.Seconds(), c.memory>>20)
}

// output runs a command to its end and returns its trimmed standard output.
func output(cmd *exec.Cmd) (string, error) {
	text, _, err := timeCommand(cmd)
	return string(bytes.TrimSpace(text)), err
}

// timeCommand runs a command from its start to its exit, and returns its standard output.
func timeCommand(cmd *exec.Cmd) ([]byte, cost, error) {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	start := time.Now()
	if err := cmd.Start(); err != nil {
		return nil, cost{}, err
	}
	peak := watchMemory(cmd.Process.Pid)
	err := cmd.Wait()
	c := cost{wall: time.Since(start), memory: peak()}
	if err != nil {
		return nil, c, fmt.Errorf("%v: %w\n%s%s", cmd, err, &stdout, &stderr)
	}
	c.cpu = cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	return stdout.Bytes(), c, nil
}

// startPiped starts a command that answers requests.
func startPiped(cmd *exec.Cmd) (requests io.WriteCloser, replies io.Reader, err error) {
	cmd.Stderr = os.Stderr
	if requests, err = cmd.StdinPipe(); err == nil {
		replies, err = cmd.StdoutPipe()
	}
	if err == nil {
		err = cmd.Start()
	}
	return requests, replies, err
}

// child is a process that answers each line of JSON with one.
type child struct {
	cmd      *exec.Cmd
	requests io.WriteCloser
	replies  *json.Decoder
}

func startChild(cmd *exec.Cmd) (*child, error) {
	requests, replies, err := startPiped(cmd)
	return &child{cmd, requests, json.NewDecoder(replies)}, err
}

func (c *child) ask(request, reply any) error {
	if err := cmp.Or(json.NewEncoder(c.requests).Encode(request), c.replies.Decode(reply)); err != nil {
		return fmt.Errorf("%s did not answer: %w", filepath.Base(c.cmd.Path), err)
	}
	return nil
}

func (c *child) pid() int     { return c.cmd.Process.Pid }
func (c *child) close() error { return errors.Join(c.requests.Close(), c.cmd.Wait()) }

// awaitIdle waits until a process has finished its background work, and returns the CPU time of that.
func awaitIdle(pid int) time.Duration {
	const window, patience = 100 * time.Millisecond, time.Minute
	first := cpuTime(pid)
	last := first
	for start := time.Now(); time.Since(start) < patience; {
		time.Sleep(window)
		before := last
		if last = cpuTime(pid); last-before <= window/10 {
			break
		}
	}
	return last - first
}

// timeWork measures work that a running process does.
func timeWork(pid int, work func() error) (cost, error) {
	cpu, peak, start := cpuTime(pid), watchMemory(pid), time.Now()
	err := work()
	return cost{wall: time.Since(start), cpu: cpuTime(pid) - cpu, memory: peak()}, err
}

// cpuTime returns 0 for a process that has gone.
func cpuTime(pid int) (total time.Duration) {
	const tick = 10 * time.Millisecond
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if columns := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:])); len(columns) > 12 {
		for _, column := range columns[11:13] { // user and system
			ticks, _ := strconv.Atoi(column)
			total += time.Duration(ticks) * tick
		}
	}
	return total
}

// watchMemory samples a process's RssAnon, of which Linux keeps no peak, until stop is called.
func watchMemory(pid int) (stop func() int64) {
	result := make(chan int64)
	go func() {
		var peak int64
		for ticks := time.Tick(10 * time.Millisecond); ; {
			select {
			case result <- peak:
				return
			case <-ticks:
				peak = max(peak, anonymousMemory(pid))
			}
		}
	}()
	return func() int64 { return <-result }
}

func anonymousMemory(pid int) int64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "RssAnon:")
	text, _, _ := strings.Cut(rest, "kB")
	kibibytes, _ := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	return kibibytes << 10
}

// dirSize returns the bytes of all files under dir, which may come and go meanwhile.
func dirSize(dir string) (total int64, err error) {
	err = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			total += info.Size()
		} else if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
	return total, err
}
