package llm

import (
	"context"
	"net/http"
	"time"
)

// A Backend answers the requests that the cache can't. An [Endpoint] is one.
type Backend interface {
	// Call returns the raw body of a reply, or a *Failure. Any other error stops the run.
	// Once ctx is done it sends nothing more, but may still return a reply that was on its way.
	// The Answer's counts hold even beside an error.
	Call(ctx context.Context, request Request) (Answer, error)
}

// An Answer is what a Backend got for one request.
type Answer struct {
	Body []byte `json:"body,omitempty"`
	// Calls counts the attempts sent, and Paid the tokens that they used.
	Calls int   `json:"calls"`
	Paid  Usage `json:"paid"`
	// Shared marks a reply that the Backend had already, which counts as a cache hit.
	Shared bool `json:"shared,omitempty"`
}

// A Class says what follows from a failure.
type Class string

const (
	// Filtered and TooLong belong to the record. They are cached, and tried again online.
	Filtered Class = "filtered"
	TooLong  Class = "too_long"
	// Rejected fails the record, and a retry would not help.
	Rejected Class = "rejected"
	// Transient and Throttled are retried, and fail the record when retries run out.
	Transient Class = "transient"
	Throttled Class = "throttled"
	// Fatal stops the run.
	Fatal Class = "fatal"
)

// A Failure is a classified error. Its message holds no key and no note text.
type Failure struct {
	Class   Class  `json:"class"`
	Message string `json:"message"`

	// detail is the server's own message, which may quote the prompt.
	detail string
	cause  cause
}

// A cause marks the failures that an Endpoint treats in a way of their own.
type cause int

const (
	unreachable cause = iota + 1
	timedOut
	wrongCapField
	schemaRefused
	notFound
)

func (f *Failure) Error() string { return f.Message }

// Unwrap returns ErrFiltered or ErrTooLong for those classes.
func (f *Failure) Unwrap() error { return f.Class.sentinel() }

func (c Class) sentinel() error {
	switch c {
	case Filtered:
		return ErrFiltered
	case TooLong:
		return ErrTooLong
	}
	return nil
}

// A Limiter admits calls. An Endpoint asks its limiters, in order, before every attempt.
type Limiter interface {
	// Reserve waits until a call may be sent that needs at most these tokens.
	// The caller then calls settle exactly once.
	Reserve(ctx context.Context, need Usage) (settle func(Outcome), err error)
}

// An Outcome is what became of a reserved call. It is zero for one that was never sent.
type Outcome struct {
	// Used is the tokens that were, or may have been, billed.
	Used Usage
	// Throttled marks a refusal for rate, and RetryAfter is the wait that the server asked for.
	Throttled  bool
	RetryAfter time.Duration
	// RPM and TPM are the limits that the server's headers stated, or 0.
	RPM, TPM int
}

// An Option replaces one part of a Client or an Endpoint.
type Option func(*options)

type options struct {
	cache     *Cache
	backend   Backend
	limiters  []Limiter
	transport http.RoundTripper
	notify    func(string)
	// firstWait is the wait before the first retry, or the first poll of a batch.
	firstWait time.Duration
}

func gather(list []Option) options {
	o := options{notify: func(string) {}, firstWait: 250 * time.Millisecond}
	for _, apply := range list {
		apply(&o)
	}
	return o
}

// WithCache uses an open cache in place of Config.Cache. The caller closes it.
func WithCache(cache *Cache) Option { return func(o *options) { o.cache = cache } }

// WithBackend answers misses in place of an Endpoint. The guard and the limits are then its job.
// If it is an io.Closer, the Client closes it.
func WithBackend(backend Backend) Option { return func(o *options) { o.backend = backend } }

// WithLimiters replaces an Endpoint's own, which are NewBudget and NewPacer.
func WithLimiters(limiters ...Limiter) Option { return func(o *options) { o.limiters = limiters } }

// WithTransport carries an Endpoint's HTTP requests.
func WithTransport(transport http.RoundTripper) Option {
	return func(o *options) { o.transport = transport }
}

// WithNotices receives one-line messages about long waits, such as the state of a batch.
func WithNotices(notify func(message string)) Option { return func(o *options) { o.notify = notify } }
