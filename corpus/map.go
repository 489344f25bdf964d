package corpus

import (
	"context"
	"iter"
	"sync"
)

// lookahead is how many items beyond its workers Map may hold. It lets the
// others go on while one item waits out a retry.
const lookahead = 1024

// Map applies stage to each input on up to workers goroutines, and hands the
// results to emit in input order, on the caller's goroutine.
//
// After an error no further input is started, but those under way finish, so
// that replies already paid for are kept. Map returns the earliest error in
// input order.
func Map[In, Out any](ctx context.Context, workers int, inputs iter.Seq2[In, error],
	stage func(context.Context, In) (Out, error), emit func(Out) error,
) error {
	type job struct {
		input  In
		output Out
		err    error
		done   chan struct{}
	}
	workers = max(workers, 1)
	todo, ordered := make(chan *job), make(chan *job, workers+lookahead)
	feeding, stopFeeding := context.WithCancel(ctx)
	var running sync.WaitGroup
	defer running.Wait()
	defer stopFeeding()

	for range workers {
		running.Go(func() {
			for j := range todo {
				if j.output, j.err = stage(ctx, j.input); j.err != nil {
					stopFeeding()
				}
				close(j.done)
			}
		})
	}
	var inputErr error
	running.Go(func() {
		defer close(ordered)
		defer close(todo)
		for input, err := range inputs {
			if inputErr = err; err != nil || feeding.Err() != nil {
				return
			}
			j := &job{input: input, done: make(chan struct{})}
			select {
			case todo <- j:
				ordered <- j
			case <-feeding.Done():
				return
			}
		}
	})

	var err error
	for j := range ordered {
		if <-j.done; err != nil {
			continue
		}
		if err = j.err; err == nil {
			err = emit(j.output)
		}
		if err != nil {
			stopFeeding()
		}
	}
	if err == nil {
		err = inputErr
	}
	if err == nil {
		err = ctx.Err()
	}
	return err
}
