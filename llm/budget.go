package llm

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
)

// ErrBudget reports that the next call could pass --max-cost or --max-total-tokens.
var ErrBudget = errors.New("spending cap reached")

// CheckCaps returns an ErrBudget if total, which is the tokens spent and reserved, passes a cap.
func (c Config) CheckCaps(total Usage) error {
	const remedy = "each call reserves its whole --max-tokens. Replies so far are kept, and the same command goes on from there with a fresh cap"
	if c.MaxTotalTokens > 0 && total.Total() > c.MaxTotalTokens {
		return fmt.Errorf("%w: the next call could bring this run to %d tokens, past --max-total-tokens %d; %s", ErrBudget, total.Total(), c.MaxTotalTokens, remedy)
	}
	if cost := c.ModelPrice().Cost(total); c.MaxCost > 0 && cost > c.MaxCost {
		return fmt.Errorf("%w: the next call could bring this run's cost to %.4g, past --max-cost %g; %s", ErrBudget, cost, c.MaxCost, remedy)
	}
	return nil
}

// A budget holds the caps under concurrency, by reserving each call's worst case.
type budget struct {
	cfg Config

	mu sync.Mutex
	// committed is the tokens spent, and those reserved by the calls in flight.
	committed Usage
	inFlight  int
	settled   chan struct{}
	// promptScale is the most that a prompt has exceeded its estimate by, or 0 before any reply.
	promptScale float64
	// overrun is the longest completion that passed its cap.
	overrun int
}

// NewBudget returns the Limiter for the spending caps of cfg.
func NewBudget(cfg Config) Limiter { return &budget{cfg: cfg, settled: make(chan struct{})} }

func (b *budget) Reserve(ctx context.Context, need Usage) (func(Outcome), error) {
	if b.cfg.MaxCost == 0 && b.cfg.MaxTotalTokens == 0 {
		return func(Outcome) {}, nil
	}
	for {
		b.mu.Lock()
		held := Usage{int(math.Round(float64(need.PromptTokens) * max(b.promptScale, 1))), max(need.CompletionTokens, b.overrun)}
		err := b.cfg.CheckCaps(b.committed.Plus(held))
		alone, settled := b.inFlight == 0, b.settled
		// The first call goes alone, to learn how this server counts.
		if err == nil && (alone || b.promptScale > 0) {
			b.committed = b.committed.Plus(held)
			b.inFlight++
			b.mu.Unlock()
			return func(o Outcome) { b.settle(need, held, o.Used) }, nil
		}
		b.mu.Unlock()
		if alone {
			return nil, err
		}
		select {
		case <-settled:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (b *budget) settle(need, held, used Usage) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.committed = b.committed.Plus(Usage{used.PromptTokens - held.PromptTokens, used.CompletionTokens - held.CompletionTokens})
	if used != (Usage{}) {
		b.promptScale = max(b.promptScale, 1, float64(used.PromptTokens)/float64(max(need.PromptTokens, 1)))
	}
	if used.CompletionTokens > need.CompletionTokens {
		b.overrun = max(b.overrun, used.CompletionTokens)
	}
	b.inFlight--
	close(b.settled)
	b.settled = make(chan struct{})
}
