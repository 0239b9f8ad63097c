package shardsmith

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith/internal/expect"
)

const (
	victimFolder, victimRound = "SHARDSMITH_VICTIM_FOLDER", "SHARDSMITH_VICTIM_ROUND"
	victimWriters             = 4
)

// victimEvent is a line that the victim prints: one before it opens the index, and one before and after each call of a writer.
type victimEvent struct {
	Writer  int
	Writes  []ledgerWrite
	Answers []ledgerAnswer
}

// beVictim writes to an index until it is killed.
func beVictim(t *testing.T, folder string, round int) {
	var mu sync.Mutex
	out := json.NewEncoder(os.Stdout)
	tell := func(e victimEvent, err error) {
		mu.Lock()
		defer mu.Unlock()
		if err != nil || out.Encode(e) != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
	}
	opts := ledgerOptions(round%3 == 2)
	opts.RefreshInterval, opts.CommitInterval = 5*time.Millisecond, time.Duration(1+round%5*10)*time.Millisecond
	tell(victimEvent{}, nil)
	ix, err := Open(folder, opts)
	tell(victimEvent{}, err)
	var writers sync.WaitGroup
	for writer := range victimWriters {
		writers.Go(func() {
			random := rand.New(rand.NewPCG(uint64(round), uint64(writer)))
			for tick := 1 + round*1e6 + writer; ; {
				writes := make([]ledgerWrite, 1+random.IntN(2)*random.IntN(8))
				for i := range writes {
					tick += victimWriters
					writes[i] = randomLedgerWrite(random, fmt.Sprint(writer, "-", random.IntN(15)), tick)
					writes[i].Doc.Large = random.IntN(300) == 0
				}
				tell(victimEvent{Writer: writer, Writes: writes}, nil)
				answers, err := performLedgerWrites(ix, writes)
				if err == nil && random.IntN(100) == 0 {
					err = ix.ForceMerge(t.Context(), 1)
				}
				tell(victimEvent{Writer: writer, Answers: answers}, err)
			}
		})
	}
	writers.Wait()
}

// killVictim runs a victim until a while after so many events, and records its writes. It returns how many were acknowledged.
func killVictim(t *testing.T, l *ledger, folder string, round, events int, delay time.Duration) (acknowledged int, opened bool) {
	var stderr bytes.Buffer
	victim := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	victim.Env, victim.Stderr = append(os.Environ(), victimFolder+"="+folder, fmt.Sprint(victimRound, "=", round)), &stderr
	stdout, err := victim.StdoutPipe()
	expect.Success(t, err)
	expect.Success(t, victim.Start())

	var underWay [victimWriters][]ledgerWrite
	seen := 0
	for lines := bufio.NewReader(stdout); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			break
		}
		if seen++; seen == events {
			time.AfterFunc(delay, func() { _ = victim.Process.Kill() })
		}
		var e victimEvent
		expect.Success(t, json.Unmarshal(line, &e))
		for i, answer := range e.Answers {
			expect.Success(t, l.record(underWay[e.Writer][i], answer))
			acknowledged++
		}
		underWay[e.Writer] = e.Writes
	}
	if err := victim.Wait(); seen < events || stderr.Len() > 0 {
		t.Fatalf("round %d ended by itself: %v: %s", round, err, &stderr)
	}
	for _, writes := range underWay {
		for _, w := range writes {
			expect.Success(t, l.record(w, ledgerAnswer{}))
		}
	}
	return acknowledged, seen > 1
}

func TestAProcessSurvivesBeingKilled(t *testing.T) {
	if round, err := strconv.Atoi(os.Getenv(victimRound)); err == nil {
		beVictim(t, os.Getenv(victimFolder), round)
	}
	t.Parallel()
	rounds := 8
	if os.Getenv("TEST_FULL") != "" {
		rounds = 200
	}
	folder, copied := filepath.Join(t.TempDir(), "index"), filepath.Join(t.TempDir(), "copy")
	expect.Success(t, os.Mkdir(folder, 0o777))
	l, random := newLedger(false), rand.New(rand.NewPCG(9, 9))
	opening, writes, whileOpening := 5*time.Millisecond, 0, 0
	for round := range rounds {
		events, delay := 2+random.IntN(300), time.Millisecond
		if round%3 == 0 {
			events, delay = 1, opening
		}
		acknowledged, opened := killVictim(t, l, folder, round, events, time.Duration(random.Float64()*float64(delay)))
		if writes += acknowledged; !opened {
			whileOpening++
		}

		// The check is of a copy, so that the next victim has all of the recovery to do.
		expect.Success(t, os.RemoveAll(copied))
		expect.Success(t, os.CopyFS(copied, os.DirFS(folder)))
		start := time.Now()
		ix, err := Open(copied, ledgerOptions(false))
		expect.Success(t, err)
		opening = time.Since(start)
		if err := l.check(ix); err != nil {
			t.Fatalf("round %d: %v", round, err)
		}
		expect.Success(t, ix.Close())
	}
	t.Logf("%d writes were answered, and %d of %d kills came before the index was open", writes, whileOpening, rounds)
}
