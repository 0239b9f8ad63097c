package snapshot

import (
	"encoding/json"
	"errors"
)

// sentRejection is a [Rejection] on its way to another process.
type sentRejection struct {
	Record Record `json:"record"`
	Cause  string `json:"cause"`
}

func (r *Rejection) sent() sentRejection {
	sent := sentRejection{r.Record, r.Cause.Error()}
	sent.Record.Err = nil
	return sent
}

func (r sentRejection) received() Rejection { return Rejection{r.Record, errors.New(r.Cause)} }

// failure is the error of a task that has met more bad records than the build allows.
type failure struct {
	Text string        `json:"text"`
	Last sentRejection `json:"last"`
}

// failureOf takes an error that holds a [*Rejection].
func failureOf(err error) *failure {
	last, _ := errors.AsType[*Rejection](err)
	return &failure{err.Error(), last.sent()}
}

func (f *failure) Error() string { return f.Text }

func (f *failure) Unwrap() error { return new(f.Last.received()) }

// firstFailure keeps the failure of the earliest part.
type firstFailure struct {
	failure *failure
	part    int
}

func (f *firstFailure) add(h header, body []byte) error {
	if f.failure != nil && f.part <= h.part {
		return nil
	}
	f.failure, f.part = new(failure), h.part
	return json.Unmarshal(body, f.failure)
}

func (f *firstFailure) err() error {
	if f.failure == nil {
		return nil
	}
	return f.failure
}
