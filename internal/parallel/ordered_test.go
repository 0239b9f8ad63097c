package parallel

import (
	"errors"
	"slices"
	"testing"
)

func TestOrderedKeepsOrderAndStopsAtAnError(t *testing.T) {
	const tasks = 50
	var want []int
	for task := range tasks {
		for i := range task % 23 {
			want = append(want, 100*task+i)
		}
	}
	failure := errors.New("failure")
	for workers := range 6 {
		for _, c := range []struct{ badTask, badValue int }{{-1, -1}, {17, -1}, {-1, 2501}} {
			var got []int
			err := Ordered(t.Context(), workers, tasks, func(_, task int, emit func(int) error) error {
				for i := range task % 23 {
					if err := emit(100*task + i); err != nil {
						return err
					}
				}
				if task == c.badTask {
					return failure
				}
				return nil
			}, func(v int) error {
				if got = append(got, v); v == c.badValue {
					return failure
				}
				return nil
			})
			fails := c.badTask != c.badValue
			if errors.Is(err, failure) != fails || !slices.Equal(got, want[:len(got)]) || (len(got) < len(want)) != fails {
				t.Errorf("%d workers, %+v: %v after %v", workers, c, err, got)
			}
		}
	}
}
