package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"github.com/icdlab/icdlab/llm"
)

// A lane is one worker's part in one queue. Each has a River client of its
// own, so that one can finish its slow calls while others start and stop.
type lane struct {
	river.WorkerDefaults[callArgs]
	worker   *worker
	queue    queue
	terms    terms
	endpoint *llm.Endpoint
	// sending is done once the lane sends no more. Calls in flight finish.
	sending context.Context
	stop    context.CancelCauseFunc

	refusal        atomic.Pointer[datedRefusal]
	failuresInARow atomic.Int64
	// reported is the model id that the database holds under this model's name, once known.
	reported atomic.Pointer[string]
}

type datedRefusal struct {
	Refusal
	at time.Time
}

// openLane returns a lane that takes the queue's calls, or one that says why it does not.
func (w *worker) openLane(ctx context.Context, q queue, t terms) (*lane, error) {
	l := &lane{worker: w, queue: q, terms: t}
	l.sending, l.stop = context.WithCancelCause(context.Background())
	cfg, err := endpointFor(w.cfg, t, q.public)
	if err == nil {
		// The worker's own pacer learns from refusals, and the shared one has the last word.
		limiters := llm.WithLimiters(meter{t.Capped}, llm.NewPacer(cfg), newSharedPacer(w.db, cfg))
		l.endpoint, err = llm.NewEndpoint(cfg, slices.Concat(w.opts, []llm.Option{limiters, llm.WithNotices(w.notify)})...)
	}
	if err != nil {
		l.refuse(err)
		return l, nil
	}
	workers := river.NewWorkers()
	river.AddWorker(workers, l)
	client, err := river.NewClient(riverpgxv5.New(w.db.Pool), &river.Config{
		Schema: schema, Logger: riverLog(), Workers: workers,
		Queues: map[string]river.QueueConfig{q.String(): {MaxWorkers: w.cfg.Concurrency}},
		// The run's --timeout bounds a call, and the sweep does a leader's chores.
		JobTimeout: -1, LeaderElectionDisabled: true,
		// Listening would cost a connection for each worker and run.
		PollOnly: true, FetchCooldown: 2 * time.Millisecond, FetchPollInterval: 30 * time.Millisecond,
	})
	if err != nil {
		return nil, err
	}
	if err := w.db.retry(ctx, func(context.Context) error { return client.Start(context.Background()) }); err != nil {
		return nil, err
	}
	w.notify(fmt.Sprintf("Taking calls of run %d, for %s.", q.run, modelName(t.Model, t.Revision)))
	w.open.Go(func() {
		<-l.sending.Done()
		client.Stop(context.Background()) // fails only with its context
		l.endpoint.Close()
	})
	return l, nil
}

func (l *lane) close() { l.stop(llm.ErrStopping) }

// refuse leaves the queue to other workers. Its submitter stops if there are none.
func (l *lane) refuse(reason error) {
	l.close()
	refusal := Refusal{l.queue.run, l.queue.public, reason.Error(), errors.Is(reason, llm.ErrRestricted)}
	if l.refusal.CompareAndSwap(nil, &datedRefusal{refusal, time.Now()}) {
		l.worker.notify(fmt.Sprintf("Leaving run %d to other workers: %v", l.queue.run, reason))
	}
}

// isDueAgain reports whether the lane met a fault of its endpoint, and long enough ago for that to have been mended.
func (l *lane) isDueAgain() bool {
	refusal := l.refusal.Load()
	return refusal != nil && l.endpoint != nil && time.Since(refusal.at) > refusalLasts
}
