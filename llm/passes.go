package llm

import (
	"context"
	"errors"
	"fmt"
)

// Passes runs pass, which makes requests of c and returns ErrPending if any of them did.
// Normally once is enough. A dry run returns ErrPending, with its estimate in the Summary.
// A batch submits what is pending, waits for the replies, and runs pass again until nothing is.
// Calls of Passes on one Client must not overlap.
func (c *Client) Passes(ctx context.Context, pass func(context.Context) error) error {
	if c.cfg.Batch && !c.cfg.DryRun && !c.cfg.Offline {
		return c.batchPasses(ctx, pass)
	}
	err := pass(ctx)
	if c.cfg.DryRun && err == nil {
		return ErrPending
	}
	return err
}

// postpone returns nil for a miss that should be sent now, and ErrPending for one that it has noted for later.
func (c *Client) postpone(key Key, r Request) error {
	switch {
	case c.cfg.DryRun:
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.pending.add(key, r) && c.endpoint != nil && errors.Is(c.endpoint.admit(r), ErrRestricted) {
			c.pending.refused++
		}
		return ErrPending
	case c.cfg.Batch && c.endpoint.admit(r) != nil:
		return nil // the endpoint refuses it unsent, and that failure is kept like any other
	case c.cfg.Batch:
		return c.enlist(key, r)
	case !c.hasBatches:
		return nil
	}
	sent, err := c.cache.findBatched(key)
	if err == nil && sent != nil {
		err = aboutRecord(r, fmt.Errorf("its request is in a batch that has been submitted, and would be paid for twice; "+
			"add --batch to collect it, or give it up with icdlab cache drop-batches --cache %s", c.cache.path))
	}
	if err != nil {
		return c.halt(err)
	}
	return nil
}
