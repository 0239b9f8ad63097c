package rest

import (
	"errors"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/node"
)

// Config is what a [Handler] needs. Only Access and Observe may be left out.
type Config struct {
	Access Access
	// BodyBytes limits one request's body, and InFlightBytes the bodies of all requests and responses.
	BodyBytes, InFlightBytes int64
	// Sizes is by [Queue].
	Sizes [len(Queues)]QueueSize
	// ClientTimeout is the time that a client has for each piece of a body. It must also be the HTTP server's ReadTimeout.
	ClientTimeout time.Duration
	Log           *slog.Logger
	// Observe is told of each request once it is answered.
	Observe func(Outcome)
}

// Outcome describes an answered request. It holds nothing that the client has chosen.
type Outcome struct {
	// API is the route's name, or "none".
	API            string
	Status         int
	Took           time.Duration
	Received, Sent int64
}

// Handler serves routes.
type Handler struct {
	Config
	routes    *branch
	queues    [len(Queues)]queue
	inFlight  budget
	workspace *semaphore.Weighted // see [Request.Reserve]
	attempts  attempts
}

// NewHandler fails if two routes have the same method and path.
func NewHandler(config Config, routes []Route) (*Handler, error) {
	h := &Handler{Config: config, routes: newBranch(), workspace: semaphore.NewWeighted(config.InFlightBytes)}
	h.inFlight.limit = config.InFlightBytes
	for i, size := range config.Sizes {
		q := &h.queues[i]
		q.name, q.turns, q.room = Queue(i), make(chan struct{}, size.Running), int64(size.Waiting)
	}
	var problems []error
	for _, route := range routes {
		problems = append(problems, h.routes.add(&route))
	}
	return h, errors.Join(problems...)
}

// Load returns how many requests are in a queue now.
func (h *Handler) Load(q Queue) QueueSize {
	return QueueSize{len(h.queues[q].turns), int(h.queues[q].waiting.Load())}
}

// InFlight returns the bytes that count against [Config.InFlightBytes] now.
func (h *Handler) InFlight() int64 { return h.inFlight.used.Load() }

// exchange is one request and its response.
type exchange struct {
	*Handler
	Request
	w        http.ResponseWriter
	r        *http.Request
	path     string // escaped
	endpoint *endpoint
	source   pacedBody
	in       *buffer
	claim    claim
	response
	room [6]param
}

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	began := time.Now()
	x := &exchange{Handler: h, Request: Request{Context: r.Context(), Method: r.Method, Header: r.Header}, w: w, r: r}
	x.params, x.source.x, x.claim.budget = x.room[:0], x, &h.inFlight
	x.working = share{of: h.workspace, claim: &x.claim}
	x.response = response{status: http.StatusOK, contentType: plainJSON, out: newOut()}

	if err := x.serve(); err != nil {
		x.fail(err)
	}
	x.compress()
	// Only writes bring large bodies often enough for their reuse to pay.
	if x.endpoint != nil && x.endpoint.Queue == Writes {
		freeBody(x.in)
	}
	x.in, x.Body = nil, nil
	x.claim.hold(len(x.out.bytes))
	// A slow client must not keep others waiting.
	x.working.release()
	x.Yield()
	x.source.drain()
	x.send()
	x.claim.hold(0)

	outcome := Outcome{x.api(), x.status, time.Since(began), x.source.read, int64(len(x.out.bytes))}
	freeOut(x.out)
	if h.Observe != nil {
		h.Observe(outcome)
	}
	if h.Log.Enabled(x.Context, slog.LevelDebug) {
		h.Log.Debug("request", "api", outcome.API, "status", outcome.Status, "took", outcome.Took,
			"received", outcome.Received, "sent", outcome.Sent, "client", r.RemoteAddr)
	}
}

func (x *exchange) api() string {
	if x.endpoint == nil {
		return "none"
	}
	return x.endpoint.Name
}

// serve checks the request, has its API carry it out, and encodes the result.
func (x *exchange) serve() (err error) {
	defer fault.Contain(&err, "the handler")
	if x.path, _, _ = strings.Cut(x.r.RequestURI, "?"); !strings.HasPrefix(x.path, "/") {
		x.path = x.r.URL.EscapedPath()
	}
	var values [maxVariables]string
	x.endpoint, values = x.routes.find(x.Method, x.path)
	if err := x.admit(); err != nil {
		return err
	}
	if x.endpoint == nil {
		return x.unrouted()
	}
	if err := x.readParams(x.endpoint, x.path, x.r.URL.RawQuery, values[:]); err != nil {
		return err
	}
	if err := x.negotiate(); err != nil {
		return err
	}
	if err := x.readBody(); err != nil {
		return err
	}
	q := &x.queues[x.endpoint.Queue]
	if err := q.enter(x.Context); err != nil {
		return err
	}
	if x.turn = q; q.name == Searches {
		if err := x.claim.check(0); err != nil {
			return err
		}
	}
	x.Context = node.WithMeter(x.Context, &x.claim)
	result, err := x.endpoint.Handle(&x.Request)
	if err != nil {
		return err
	}
	return x.encode(result)
}

// unrouted answers a request that no API takes.
func (x *exchange) unrouted() error {
	methods := x.routes.methods(x.path)
	if len(methods) == 0 {
		return bare(http.StatusBadRequest, "no handler found for uri [%s] and method [%s]", x.r.RequestURI, x.Method)
	}
	x.w.Header().Set("Allow", strings.Join(methods, ","))
	if x.Method == http.MethodOptions {
		return nil
	}
	return bare(http.StatusMethodNotAllowed, "Incorrect HTTP method for uri [%s] and method [%s], allowed: [%s]",
		x.r.RequestURI, x.Method, strings.Join(methods, ", "))
}

// bare returns an error without a type, which the response has as a plain string.
func bare(status int, format string, args ...any) error {
	return failure.New(status, "", format, args...)
}

// fail makes an error the response.
func (x *exchange) fail(err error) {
	e := failure.Of(err)
	if p, ok := errors.AsType[*fault.Panic](err); ok {
		x.Log.Error("a handler panicked", "api", x.api(), "error", p.Error(), "stack", string(p.Stack))
	} else if e.Status == http.StatusInternalServerError {
		x.Log.Error("a request failed", "api", x.api(), "type", e.Type, "error", e.Reason)
	}
	if x.status = e.Status; e.Status == http.StatusTooManyRequests {
		x.w.Header().Set("Retry-After", "1")
	}
	x.out.bytes, x.filter = x.out.bytes[:0], nil
	if e.Type == "" {
		_ = x.encodeJSON(map[string]any{"error": e.Reason, "status": e.Status})
	} else {
		x.out.bytes = e.AppendResponse(x.out.bytes)
	}
	x.reshape()
}
