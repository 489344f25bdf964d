package llm

import (
	"cmp"
	"context"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// margin is the share of a limit that is used, since calls do not arrive as evenly as they leave.
const margin = 0.995

// earlyBy is how long before its time a call may leave. A timer that woke late would lose that time for good.
const earlyBy = 4 * time.Millisecond

// A pacer spreads calls evenly within the request and token limits, because
// servers enforce a minute's limit over much shorter spans.
type pacer struct {
	cfg       Config
	metersCap bool
	// turn is held by the one caller at the head of the line, so that a change of pace applies at once.
	turn chan struct{}
	// changed wakes that caller when a call settles.
	changed chan struct{}

	mu       sync.Mutex
	rpm, tpm int
	requests *rate.Limiter
	// tokensFree is when the tokens sent so far will have been earned. A
	// rate.Limiter can't do this: it takes no refund, and no request above its burst.
	tokensFree time.Time
	// minute holds the calls of the last minute, oldest first, and minuteTokens their sum.
	minute       []*ticket
	minuteTokens int
	sent         int
	learnt       learner
}

type ticket struct {
	sent             time.Time
	number, tokens   int
	expired, refused bool
}

// NewPacer returns the Limiter for the rate limits of cfg. Those that cfg leaves out it learns from the server.
func NewPacer(cfg Config) Limiter {
	return &pacer{cfg: cfg, metersCap: cfg.MetersCap(), rpm: cfg.RPM, tpm: cfg.TPM,
		turn: make(chan struct{}, 1), changed: make(chan struct{}, 1), requests: rate.NewLimiter(rate.Inf, 1)}
}

func (p *pacer) Reserve(ctx context.Context, need Usage) (func(Outcome), error) {
	select {
	case p.turn <- struct{}{}:
		defer func() { <-p.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	for {
		t, wait := p.take(time.Now(), need.Total())
		if t != nil {
			return func(o Outcome) { p.settle(time.Now(), t, o) }, nil
		}
		select {
		case <-time.After(wait):
		case <-p.changed:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// take returns a ticket for a call that may go now, or else how long to wait.
func (p *pacer) take(now time.Time, tokens int) (*ticket, time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.minute) > 0 && now.Sub(p.minute[0].sent) >= time.Minute {
		p.minute[0].expired = true
		p.minuteTokens -= p.minute[0].tokens
		p.minute = p.minute[1:]
	}
	if wait := p.learnt.pausedUntil.Sub(now); wait > 0 {
		return nil, wait
	}
	t := &ticket{sent: now}
	if p.tpm > 0 {
		t.tokens = min(tokens, p.tpm)
		if wait := p.tokensFree.Sub(now); wait > 0 {
			return nil, wait
		}
		if p.minuteTokens+t.tokens > p.tpm {
			return nil, p.minute[0].sent.Add(time.Minute).Sub(now)
		}
	}
	if pace := p.learnt.pace(p.minute, margin*float64(p.rpm)/60); pace > 0 {
		p.requests.SetLimitAt(now, rate.Limit(pace))
		p.requests.SetBurstAt(now, max(1, int(pace/100)))
		if wait := time.Duration((1 - p.requests.TokensAt(now)) / pace * float64(time.Second)); wait > earlyBy {
			return nil, wait - earlyBy
		}
		p.requests.ReserveN(now, 1)
	}
	if p.tpm > 0 {
		p.tokensFree = latest(p.tokensFree, now.Add(-100*time.Millisecond)).Add(p.timeFor(t.tokens))
	}
	p.sent++
	t.number = p.sent
	p.minute = append(p.minute, t)
	p.minuteTokens += t.tokens
	p.learnt.sent()
	return t, 0
}

func (p *pacer) timeFor(tokens int) time.Duration {
	return time.Duration(float64(tokens) / (margin * float64(p.tpm)) * float64(time.Minute))
}

func (p *pacer) settle(now time.Time, t *ticket, o Outcome) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.rpm == 0 && o.RPM > 0 {
		p.learnt = learner{lastChange: now, pausedUntil: p.learnt.pausedUntil} // a stated limit beats a guess
	}
	p.rpm, p.tpm = cmp.Or(p.cfg.RPM, o.RPM, p.rpm), cmp.Or(p.cfg.TPM, o.TPM, p.tpm)
	if extra := o.Used.Total() - t.tokens; t.tokens > 0 && !t.expired && (extra > 0 || !p.metersCap) {
		p.tokensFree = p.tokensFree.Add(p.timeFor(extra))
		p.minuteTokens += extra
		t.tokens += extra
	}
	if t.refused = o.Throttled; t.refused && !t.expired {
		p.learnt.refused(now, t, p.minute, o.RetryAfter, margin*float64(p.rpm)/60)
	}
	select {
	case p.changed <- struct{}{}:
	default:
	}
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
