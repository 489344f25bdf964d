package llm

import (
	"context"
	"errors"
	"fmt"
)

// So many failed requests in a row are the endpoint's fault: before anything has worked, and after.
const failuresAtStart, failuresLater = 8, 32

// ErrStopping is the cause that a Backend sees when the run stops. Calls in flight then finish.
var ErrStopping = errors.New("the run is stopping")

// halt lets no new call start, and returns the first reason given.
func (c *Client) halt(reason error) error {
	c.stop(reason)
	return context.Cause(c.stopped)
}

// fetch pays for a reply. It keeps its slot until the reply is committed, so a crash loses only calls in flight.
func (c *Client) fetch(caller context.Context, key Key, r Request) (entry, error) {
	ctx, cancel := context.WithCancelCause(caller)
	defer cancel(nil)
	defer context.AfterFunc(c.stopped, func() { cancel(ErrStopping) })()
	select {
	case c.slots <- struct{}{}:
		defer func() { <-c.slots }()
	case <-caller.Done():
		return entry{}, caller.Err()
	}
	if reason := context.Cause(c.stopped); reason != nil {
		return entry{}, reason
	}
	c.addActive(1)
	defer c.addActive(-1)
	answer, err := c.backend.Call(ctx, r)
	switch {
	case ctx.Err() == nil || !errors.Is(err, ctx.Err()):
	case caller.Err() != nil:
		c.count(answer)
		return entry{}, caller.Err()
	default:
		err = context.Cause(c.stopped)
	}
	e, err := c.keep(entry{key: key, public: r.Public, outline: outlineOf(r).encode()}, sizeOf(r).least, answer, err)
	if changed, ok := errors.AsType[*ModelChanged](err); ok {
		// The reply is paid for, so it goes where the remedy will find it.
		r.Revision = changed.Now
		if e.key, err = keyOf(r); err == nil {
			e.outline = outlineOf(r).encode()
			_, err = c.cache.put(e)
		}
		if err == nil {
			_, err = c.cache.claimModel(r.Model, r.Revision, changed.Now)
		}
		return e, c.halt(errors.Join(changed, err))
	}
	return e, err
}

func (c *Client) addActive(n int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.active += n
	c.activity.Broadcast()
}

func (c *Client) count(answer Answer) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if answer.Shared {
		c.summary.Hits++
	}
	c.summary.Calls += answer.Calls
	c.summary.Retries += max(answer.Calls-1, 0)
	c.summary.Paid = c.summary.Paid.Plus(answer.Paid)
}

// keep stores what a backend returned for the request that e describes, whose prompt has least tokens or more.
func (c *Client) keep(e entry, least int, answer Answer, err error) (entry, error) {
	c.count(answer)
	reply, _ := ParseReply(answer.Body)
	failure, _ := errors.AsType[*Failure](err)
	switch {
	case err == nil && wasCut(least, reply.Usage):
		e.failure = TooLong
	case err == nil:
		e.body = answer.Body
	case failure == nil || failure.Class == Fatal:
		return e, c.halt(err)
	case failure.Class.sentinel() != nil:
		e.failure = failure.Class
	default:
		return e, c.fail(e.key, failure, answer.Calls > 0)
	}
	// A batch's reply can't be filed under another revision, so it is stored, and use refuses the mix.
	if err := c.checkModel(reply.Model); err != nil && !c.cfg.Batch {
		return e, err
	}
	if e, err = c.cache.put(e); err != nil {
		return e, c.halt(err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.failuresInARow = 0; e.failure != "" {
		c.failed[e.key] = nil
	}
	return e, nil
}

// fail returns a failure as its record's, unless so many have failed that the run should stop.
func (c *Client) fail(key Key, failure *Failure, wasSent bool) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	// Rejections are quick and free, and on a second run may be all that is left to send.
	counts := wasSent && !c.cfg.Batch && (failure.Class != Rejected || len(c.used) == 0)
	if counts {
		c.failuresInARow++
	}
	tooMany := func() bool {
		return counts && (c.failuresInARow >= failuresLater || c.failuresInARow >= failuresAtStart && len(c.used) == 0)
	}
	// Failures come back sooner than replies, so hear the calls in flight before judging.
	for tooMany() && c.active > 1 && c.stopped.Err() == nil {
		c.active--
		c.activity.Wait()
		c.active++
	}
	if tooMany() {
		return c.halt(fmt.Errorf("%d requests in a row failed: %v. icdlab doctor shows the server's own message", c.failuresInARow, failure))
	}
	c.failed[key] = &RecordError{failure}
	return c.failed[key]
}

// ModelChanged reports a reply from other weights than those already stored under its model's name.
type ModelChanged struct{ Name, Before, Now string }

func (e *ModelChanged) Error() string {
	return fmt.Sprintf("the server now answers %s with %s, but the cache holds replies from %s under that name; "+
		"add --revision %[2]s to keep the two apart, or set endpoint.mixed_models to accept the mix", e.Name, e.Now, e.Before)
}

// checkModel keeps one model's replies under each name and revision.
func (c *Client) checkModel(id string) error {
	c.mu.Lock()
	first := c.reported
	c.mu.Unlock()
	if first == "" {
		claimed, err := c.cache.claimModel(c.cfg.Model, c.cfg.Revision, id)
		if err != nil {
			return c.halt(err)
		}
		first = claimed
		c.mu.Lock()
		c.reported = first
		c.mu.Unlock()
	}
	if id != "" && id != first && !c.cfg.MixedModels {
		return &ModelChanged{c.cfg.Model, first, id}
	}
	return nil
}
