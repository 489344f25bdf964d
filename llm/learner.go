package llm

import (
	"cmp"
	"math"
	"time"
)

const (
	// stormSize refusals in a row mean that the limit is spent, and everyone waits.
	stormSize = 3
	// A trickle of refusals sets a pace once there are this many, and they are this share of the calls.
	trickleSize, trickleShare = 5, 0.02
	// trim is what one refusal leaves of a learnt pace.
	trim = 0.96
	// slowest is the lowest pace, in calls a second.
	slowest = 0.2
)

// A learner finds a rate limit that nobody stated. It measures how fast the
// server accepted calls between refusals, then feels upward from there.
type learner struct {
	// rate is the learnt pace in calls a second, or 0 while the server has not objected.
	rate float64
	// floor keeps refusals that have nothing to do with our pace from wearing it away.
	floor float64
	// searching is true from a measurement to the next refusal, while the rate doubles each second.
	searching   bool
	pausedUntil time.Time
	// measureAfterPause is set while the first storm's refusals are still coming in.
	measureAfterPause bool

	since            time.Time // the start of the span that calls and refusals count
	calls, refusals  int
	lastChange       time.Time
	inARow, sinceCut int
}

// pace returns the calls a second to keep to, given the stated ones. For both, 0 is no limit.
func (l *learner) pace(now time.Time, stated float64) float64 {
	if l.measureAfterPause {
		l.measureAfterPause = false
		l.measure(now)
	}
	if stated > 0 && l.rate >= stated {
		l.rate = 0
	}
	return cmp.Or(l.rate, stated)
}

func (l *learner) sent(now time.Time) {
	if l.since.IsZero() || now.Sub(l.since) > 2*time.Minute {
		l.since, l.calls, l.refusals = now, 0, 0
	}
	l.calls++
}

func (l *learner) measure(now time.Time) {
	l.rate = max(float64(l.calls-l.refusals)/max(now.Sub(l.since).Seconds(), 0.001), 1)
	l.floor, l.searching, l.lastChange = l.rate/2, true, now
	l.since, l.calls, l.refusals, l.inARow = now, 0, 0, 0
}

func (l *learner) accepted() {
	l.inARow = 0
	l.sinceCut++
	switch {
	case l.rate == 0 || l.rate > 1e6:
	case l.searching:
		l.rate += min(0.7, l.rate/10)
	default:
		l.rate *= 1 + min(0.0003*math.Pow(1+float64(l.sinceCut)/200, 2), 0.02)
	}
}

func (l *learner) refused(now, sent time.Time, retryAfter time.Duration, stated float64) {
	if retryAfter > time.Second && retryAfter <= longestWait {
		l.pausedUntil = latest(l.pausedUntil, now.Add(retryAfter))
	}
	if !sent.Before(l.since) {
		l.refusals++
	}
	if l.measureAfterPause || sent.Before(l.lastChange) {
		return // the answer to a pace that has changed since
	}
	l.inARow++
	l.sinceCut = 0
	switch {
	case l.inARow >= stormSize:
		l.pausedUntil = latest(l.pausedUntil, now.Add(min(cmp.Or(retryAfter, time.Second), time.Second)))
		if before := cmp.Or(l.rate, stated); before == 0 {
			l.measureAfterPause = true
		} else {
			l.measure(now)
			l.rate, l.searching = min(l.rate, before), stated > 0
		}
	case l.rate > 0:
		l.floor *= math.Exp2(-now.Sub(l.lastChange).Minutes())
		l.rate, l.searching, l.lastChange = max(l.rate*trim, l.floor, slowest), false, now
	case l.refusals >= trickleSize && float64(l.refusals) > trickleShare*float64(l.calls):
		l.measure(now)
	}
}
