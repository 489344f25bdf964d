package llm

import "errors"

var (
	// ErrPending reports that a request was collected, for a dry run or a batch,
	// and has no reply yet. The caller goes on with its other records.
	ErrPending = errors.New("reply pending")
	// ErrNotCached reports that an offline run needed a reply it lacks.
	ErrNotCached = errors.New("reply not cached")
	// ErrFiltered reports that a content filter rejected the prompt.
	ErrFiltered = errors.New("the prompt was stopped by a content filter")
	// ErrTooLong reports that the prompt does not fit the model's context.
	ErrTooLong = errors.New("the prompt is too long for the model")
)

// A RecordError is a failure of one request that leaves the run able to go on.
// Any other error from a Model, but ErrPending, stops the run.
// Its text goes into output files, so it is the same online and on replay.
type RecordError struct{ Err error }

func (e *RecordError) Error() string { return e.Err.Error() }
func (e *RecordError) Unwrap() error { return e.Err }
