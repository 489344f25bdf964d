package llm

import (
	"bufio"
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"

	"github.com/sashabaranov/go-openai"
	"github.com/tidwall/gjson"
)

// maxIdleRounds ends a run whose rounds settle no request, since each might be billed.
const maxIdleRounds = 3

var errQueueFull = errors.New("the batch passes the account's limit of queued tokens; lower --batch-size")

func (c *Client) batchPasses(ctx context.Context, pass func(context.Context) error) error {
	before := c.Summary()
	for idle := 0; idle < maxIdleRounds; {
		round, err := newRound(c.cache.path, c.endpoint.dialect.Load())
		if err != nil {
			return err
		}
		c.mu.Lock()
		// Each pass asks again for all that the last one did, so only the final one counts.
		s := &c.summary
		s.Requests, s.Hits, s.Failed, s.Usage = before.Requests, before.Hits, before.Failed, before.Usage
		c.round = round
		c.mu.Unlock()

		err = pass(ctx)

		c.mu.Lock()
		s.Hits = max(s.Hits-(s.Calls-before.Calls), before.Hits)
		c.round = nil
		calls := s.Calls
		c.mu.Unlock()
		if !errors.Is(err, ErrPending) {
			round.close()
			return err
		}
		if err := c.finish(ctx, round); err != nil {
			return err
		}
		if idle++; c.Summary().Calls > calls {
			idle = 0
		}
	}
	return errors.New("the batches bring no replies; icdlab doctor checks the endpoint")
}

// finish submits a round, and stores the replies to it and to the earlier batches that it needs.
func (c *Client) finish(ctx context.Context, round *round) error {
	defer round.close()
	if round.spooled == 0 && len(round.awaited) == 0 {
		return round.capped
	}
	err := round.files(min(cmp.Or(c.cfg.BatchSize, maxBatchRequests), maxBatchRequests), func(file []byte, requests []batchedRequest) error {
		return c.submit(ctx, round, file, requests)
	})
	if err != nil {
		return err
	}
	jobs, err := c.cache.batchJobs()
	if err != nil {
		return err
	}
	full := 0
	for _, job := range jobs {
		if !round.awaited[job.file] {
			continue
		}
		// The next round sends again what did not fit the queue, as long as something did.
		err := c.collect(ctx, round, job)
		if errors.Is(err, errQueueFull) {
			if full++; full < len(round.awaited) {
				continue
			}
		}
		if err != nil {
			return err
		}
	}
	return context.Cause(c.stopped)
}

func (c *Client) submit(ctx context.Context, round *round, lines []byte, requests []batchedRequest) error {
	e := c.endpoint
	file, err := e.upload(ctx, lines)
	if err != nil {
		return err
	}
	job := batchJob{file: file, endpoint: e.root}
	if err := c.cache.addBatch(job, requests); err != nil {
		if e.discard(ctx, file); errors.Is(err, errAlreadyBatched) {
			return nil // the next pass waits for that one
		}
		return err
	}
	if job.id, err = c.create(ctx, job, false); err != nil {
		return err
	}
	round.awaited[file] = true
	e.notify(fmt.Sprintf("Submitted %s with %d requests. It may take 24 hours; if you stop, the same command goes on waiting.", job.id, len(requests)))
	return nil
}

// create turns an uploaded file into a batch. Unless the server plainly refused, the job stays listed.
func (c *Client) create(ctx context.Context, job batchJob, mayExist bool) (string, error) {
	id, refused, err := c.endpoint.createBatch(ctx, job.file, mayExist)
	if job.id = id; err == nil {
		return id, c.cache.confirmBatch(job)
	}
	if refused {
		c.endpoint.discard(ctx, job.file)
		err = errors.Join(err, c.cache.dropBatch(job))
	}
	return "", fmt.Errorf("can't create the batch: %w", err)
}

// collect waits for a batch, and stores its replies.
func (c *Client) collect(ctx context.Context, round *round, job batchJob) (err error) {
	e := c.endpoint
	var batch openai.Batch
	if job.id == "" {
		job.id, err = c.create(ctx, job, true)
	}
	if err == nil {
		batch, err = e.awaitBatch(ctx, job.id, func(b openai.Batch) {
			e.notify(fmt.Sprintf("%s: %s, %d of %d done", job.id, b.Status, b.RequestCounts.Completed+b.RequestCounts.Failed, b.RequestCounts.Total))
		})
	}
	var open map[Key]*batchedRequest
	if err == nil {
		open, err = c.cache.batchedWhere("file = ?", job.file)
	}
	for _, file := range []*string{batch.OutputFileID, batch.ErrorFileID} {
		if err == nil && file != nil && *file != "" {
			err = c.download(ctx, round, *file, open)
		}
	}
	if isFinal(err) {
		return fmt.Errorf("can't collect the batch of %s: %w. Use the endpoint (%s) and the key that submitted it, or give it up with icdlab cache drop-batches", job.file, err, job.endpoint)
	} else if err != nil {
		return err
	}
	if err := c.cache.dropBatch(job); err != nil {
		return err
	}
	e.discard(ctx, job.file)
	if batch.Status == "failed" {
		return batchFailure(batch)
	}
	for _, r := range open {
		c.keep(r.entry, r.least, Answer{Calls: 1}, unanswered(batch.Status))
	}
	return nil
}

func unanswered(why string) *Failure {
	return &Failure{Class: Transient, Message: fmt.Sprintf("the batch ended without a reply (%s)", why)}
}

func batchFailure(batch openai.Batch) error {
	reason := "no reason given"
	if batch.Errors != nil && len(batch.Errors.Data) > 0 && identifier().MatchString(batch.Errors.Data[0].Code) {
		reason = batch.Errors.Data[0].Code
	}
	if reason == "token_limit_exceeded" {
		return errQueueFull
	}
	return fmt.Errorf("%s failed (%s); the same command submits it again", batch.ID, reason)
}

// download stores the results in a file, and takes each out of open.
func (c *Client) download(ctx context.Context, round *round, file string, open map[Key]*batchedRequest) error {
	var storeErr error
	err := c.endpoint.persist(ctx, func(ctx context.Context) error {
		content, err := c.endpoint.api().GetFileContent(ctx, file)
		if err != nil {
			return err
		}
		defer content.Close()
		lines := bufio.NewScanner(content)
		lines.Buffer(nil, maxLineBytes)
		for storeErr == nil && lines.Scan() {
			line := c.endpoint.link.clean(lines.Bytes())
			var key Key
			id, _ := hex.DecodeString(gjson.GetBytes(line, "custom_id").Str)
			if copy(key[:], id); open[key] == nil {
				continue
			}
			if !isJSON(line) {
				return errors.New("the batch's results arrived cut off; run the same command again")
			}
			storeErr = c.storeResult(round, open[key], gjson.ParseBytes(line))
			delete(open, key)
		}
		return lines.Err()
	})
	return cmp.Or(storeErr, err)
}

// storeResult returns an error only if a reply could not be stored. Other failures wait in c for the next pass.
func (c *Client) storeResult(round *round, r *batchedRequest, result gjson.Result) error {
	answer := Answer{Calls: 1, Body: []byte(result.Get("response.body").Raw)}
	var failure *Failure
	if code := result.Get("error.code").Str; !result.Get("response").IsObject() && (code == "batch_expired" || code == "batch_cancelled") {
		failure = unanswered(code)
	} else if !result.Get("response").IsObject() {
		failure = c.endpoint.classify(http.StatusBadRequest, []byte(result.Raw))
	} else {
		answer.Paid, failure = c.endpoint.judge(int(cmp.Or(result.Get("response.status_code").Int(), http.StatusOK)), answer.Body, 6*r.least)
	}
	if failure == nil {
		_, err := c.keep(r.entry, r.least, answer, nil)
		return err
	}
	if !c.endpoint.amend(round.form, gjson.GetBytes(r.outline, "schema").Exists(), failure) {
		c.keep(r.entry, r.least, Answer{Calls: 1, Paid: answer.Paid}, failure)
	}
	return nil
}
