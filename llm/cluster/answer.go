package cluster

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/riverqueue/river"

	"github.com/icdlab/icdlab/llm"
)

const (
	// slotPatience is how long a job waits behind another run's calls before it is offered to other workers.
	slotPatience = 2 * time.Second
	// twinWait is how long a call waits before it looks again whether its twin in another run has a reply.
	twinWait = time.Second
	// So many failures of the server in a row make a worker leave the run to others.
	mostFailuresInARow = 32
)

// claimCall returns a call's request, unless it is over; whether this claim is the one that pays; and whether there is a reply.
const claimCall = `
	WITH open AS (SELECT request FROM calls WHERE job = $2 AND key = $1 AND outcome IS NULL),
	claimed AS (
		INSERT INTO replies AS r (key, job, claim, worker) SELECT $1, $2, $3, $4 FROM open
		ON CONFLICT (key) DO UPDATE SET claim = r.claim WHERE r.claim = $3 RETURNING 1)
	SELECT (SELECT request FROM open), EXISTS (SELECT FROM claimed), EXISTS (SELECT FROM replies WHERE key = $1 AND body IS NOT NULL)`

// These two end a call and erase its prompt. The first reply stored wins.
const (
	writeOutcome = ` UPDATE calls SET request = NULL, outcome = $3 WHERE job = $2 AND outcome IS NULL`
	storeReply   = `WITH stored AS (
		INSERT INTO replies AS r (key, body) VALUES ($1, $4)
		ON CONFLICT (key) DO UPDATE SET body = $4, claim = NULL, worker = NULL, job = NULL WHERE r.body IS NULL)` + writeOutcome
	releaseClaim = `WITH released AS (DELETE FROM replies WHERE key = $1 AND claim = $4)` + writeOutcome
)

// Work answers one call. It gives River no error to record, and keeps its slot until the reply is committed.
func (l *lane) Work(_ context.Context, job *river.Job[callArgs]) error {
	w := l.worker
	defer w.hold(job.ID)()
	select {
	case w.slots <- struct{}{}:
		defer func() { <-w.slots }()
	case <-time.After(slotPatience):
		return river.JobSnooze(0)
	case <-l.sending.Done():
		return river.JobSnooze(0)
	}
	done, err := l.answer(job.ID, job.Args.Key)
	if err != nil {
		w.fail(err)
	}
	if !done || err != nil {
		return river.JobSnooze(twinWait)
	}
	return nil
}

// answer reports false if another worker is paying for the same request.
func (l *lane) answer(job int64, key []byte) (done bool, err error) {
	var request []byte
	var isOurs, hasReply bool
	commit, claim := l.worker.commit, rand.Text()
	if err := commit.do(claimCall, key, []any{job, claim, l.worker.id}, &request, &isOurs, &hasReply); err != nil {
		return false, err
	}
	var got result
	switch {
	case request == nil: // withdrawn, perhaps after a claim whose commit went unheard
	case isOurs:
		if got, err = l.call(request); err != nil {
			return false, err
		}
	case !hasReply:
		return false, nil
	}
	if got.body == nil {
		return true, commit.do(releaseClaim, key, []any{job, got.outcome, claim})
	}
	l.worker.answered.Add(1)
	return true, commit.do(storeReply, key, []any{job, got.outcome, got.body})
}

// call asks the model. The result has a body only if every user may be given it.
func (l *lane) call(canonical []byte) (got result, err error) {
	var request llm.Request
	decoder := json.NewDecoder(bytes.NewReader(canonical))
	decoder.UseNumber() // a seed in Extra may not fit a float
	if decoder.Decode(&request) != nil {
		got.Failure = &llm.Failure{Class: llm.Fatal, Message: "a worker can't read the queued request; use one version of icdlab on all machines"}
		return got, nil
	}
	request.Public = l.queue.public
	answer, err := l.endpoint.Call(withMeter(l.sending, &got.Used), request)
	got.Calls, got.Paid = answer.Calls, answer.Paid
	if err != nil {
		got.Failure = l.judge(err)
		got.Again = got.Failure == nil
		return got, nil
	}
	l.failuresInARow.Store(0)
	reply, _ := llm.ParseReply(answer.Body)
	if request.WasCut(reply.Usage) {
		got.Failure = &llm.Failure{Class: llm.TooLong, Message: llm.ErrTooLong.Error()}
		return got, nil
	}
	first, err := l.claimModel(request.Revision, reply.Model)
	if err != nil || reply.Model == "" || reply.Model == first || l.terms.MixedModels {
		got.body = answer.Body
		return got, err
	}
	changed := &llm.ModelChanged{Name: request.Model, Before: first, Now: reply.Model}
	got.Failure = &llm.Failure{Class: llm.Fatal, Message: fmt.Sprintf("worker %s: %v", l.worker.self.Name, changed)}
	l.refuse(changed)
	return got, l.fileUnderRevision(request, reply.Model, answer.Body)
}

// judge returns the failure that belongs to the call, or nil if it should be tried elsewhere or later.
func (l *lane) judge(err error) *llm.Failure {
	failure, classified := errors.AsType[*llm.Failure](err)
	switch {
	case errors.Is(err, errUnreserved), errors.Is(err, context.Canceled):
		return nil
	case !classified || failure.Class == llm.Fatal:
		l.refuse(err)
		return nil
	case failure.Class == llm.Transient && l.failuresInARow.Add(1) >= mostFailuresInARow:
		l.refuse(fmt.Errorf("%d requests in a row failed: %w", mostFailuresInARow, failure))
		return nil
	}
	return failure
}

// claimModel returns the id that the stored replies of a revision report, which is reported if there are none yet.
func (l *lane) claimModel(revision, reported string) (first string, err error) {
	isOwn := revision == l.terms.Revision
	if known := l.reported.Load(); known != nil && isOwn {
		return *known, nil
	}
	if reported == "" {
		return "", nil
	}
	db := l.worker.db
	err = db.retry(context.Background(), func(ctx context.Context) error {
		return db.QueryRow(ctx, `INSERT INTO models AS m VALUES ($1, $2, $3)
			ON CONFLICT (model, revision) DO UPDATE SET reported = m.reported RETURNING reported`, l.terms.Model, revision, reported).Scan(&first)
	})
	if err == nil && isOwn {
		l.reported.Store(&first)
	}
	return first, err
}

// fileUnderRevision keeps a paid reply of other weights where --revision will find it.
func (l *lane) fileUnderRevision(request llm.Request, id string, body []byte) error {
	request.Revision = id
	canonical, err := request.Canonical()
	if err != nil {
		return err
	}
	if first, err := l.claimModel(id, id); err != nil || first != id {
		return err
	}
	key := llm.KeyOf(canonical)
	return l.worker.commit.do(storeReply, key[:], []any{nil, nil, body})
}
