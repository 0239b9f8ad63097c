package rest

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/internal/datetime"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node"
)

// Request is valid, with its body, until its response has been written. Its methods raise a 400 for a wrong value.
type Request struct {
	Context context.Context
	Method  string
	Header  http.Header
	Caller  node.Caller
	// Body is inflated. It is empty if there is none, or only white space.
	Body []byte

	params   []param // a later one hides an earlier one
	warnings []string
	working  share
	turn     *queue // in which it has a turn, if it has
}

type param struct{ name, value string }

func (r *Request) lookup(name string) (value string, given bool) {
	for i := len(r.params) - 1; i >= 0; i-- {
		if r.params[i].name == name {
			return r.params[i].value, true
		}
	}
	return "", false
}

// Has reports whether a variable of the path, or a query parameter, is given. The methods below read both alike.
func (r *Request) Has(name string) bool {
	_, given := r.lookup(name)
	return given
}

// Text returns a decoded value, or "".
func (r *Request) Text(name string) string {
	value, _ := r.lookup(name)
	return value
}

// List returns the parts of a value between its commas, or nil.
func (r *Request) List(name string) []string {
	if value := r.Text(name); value != "" {
		return strings.Split(value, ",")
	}
	return nil
}

// Bool returns a value, of which the empty one is true.
func (r *Request) Bool(name string, fallback bool) bool {
	value, given := r.lookup(name)
	if !given {
		return fallback
	}
	if value != "" && value != "true" && value != "false" {
		fault.Refuse(fault.IllegalArgument, "Failed to parse value [%s] as only [true] or [false] are allowed. It is that of the parameter [%s].", value, name)
	}
	return value != "false"
}

// Int returns a value that is an integer.
func (r *Request) Int(name string, fallback int64) int64 {
	value, given := r.lookup(name)
	if !given {
		return fallback
	}
	n, err := strconv.ParseInt(value, 10, 64)
	if err != nil {
		fault.Refuse(fault.IllegalArgument, "Failed to parse int parameter [%s] with value [%s]", name, value)
	}
	return n
}

// Duration returns a value such as 30s. -1 is negative.
func (r *Request) Duration(name string, fallback time.Duration) time.Duration {
	value, given := r.lookup(name)
	if !given {
		return fallback
	}
	if value == "-1" {
		return -time.Millisecond
	}
	d, ok := datetime.ParseDuration(value)
	if !ok || d.Count < -1 {
		fault.Refuse(fault.IllegalArgument, "failed to parse setting [%s] with value [%s] as a time value: "+
			"unit is missing or unrecognized, or the number is negative or not whole", name, value)
	}
	return time.Duration(d.In(time.Nanosecond))
}

// OneOf returns a value that is among choices, or else the first if there is none.
func (r *Request) OneOf(name string, choices ...string) string {
	value, given := r.lookup(name)
	if !given {
		return choices[0]
	}
	if !slices.Contains(choices, value) {
		fault.Refuse(fault.IllegalArgument, "Unknown value for %s: [%s]. It must be one of [%s].", name, value, strings.Join(choices, ", "))
	}
	return value
}

// SelectionParams are the parameters that [Request.Selection] reads.
const SelectionParams = " expand_wildcards ignore_unavailable allow_no_indices ignore_throttled "

// Selection returns an API's defaults, as the request changes them.
func (r *Request) Selection(defaults meta.Selection) meta.Selection {
	s := defaults
	s.IgnoreUnavailable = r.Bool("ignore_unavailable", s.IgnoreUnavailable)
	s.AllowNoIndices = r.Bool("allow_no_indices", s.AllowNoIndices)
	r.Bool("ignore_throttled", false) // no index is throttled
	if r.Has("expand_wildcards") {
		s.Open, s.Closed, s.Hidden = false, false, false
	}
	for _, state := range r.List("expand_wildcards") {
		switch state {
		case "open":
			s.Open = true
		case "closed":
			s.Closed = true
		case "hidden":
			s.Hidden = true
		case "all", "none":
			s.Open, s.Closed, s.Hidden = state == "all", state == "all", state == "all"
		default:
			fault.Refuse(fault.IllegalArgument, "No valid expand wildcard value [%s]", state)
		}
	}
	return s
}

// Warn adds a Warning header to the response.
func (r *Request) Warn(text string) {
	const most = 32 // clients limit the headers that they read
	if warning := "299 shardsmith " + strconv.QuoteToASCII(text); len(r.warnings) < most && !slices.Contains(r.warnings, warning) {
		r.warnings = append(r.warnings, warning)
	}
}

// Yield gives up the request's turn in its queue, before it waits for long, as for a refresh or for health.
func (r *Request) Yield() {
	if r.turn != nil {
		r.turn.leave()
		r.turn = nil
	}
}
