package llm

import (
	"cmp"
	"math"
	"slices"
	"time"
)

const (
	// A trickle of refusals sets a pace once there are this many in a minute, and they are this share of the calls.
	trickleSize, trickleShare = 5, 0.02
	// Refusals are dense above this pressure. Each adds 1 to it, and each call between them takes a half away.
	densePressure = 2
	// trim is the most that a refusal leaves of a learnt pace.
	trim = 0.96
	// slowest is the lowest pace, in calls a second.
	slowest = 0.1
	// sampleSize is the fewest calls that a pace is measured over.
	sampleSize = 10
)

// A learner finds a rate limit that nobody stated. At a refusal it drops to the
// pace at which the server has just been accepting calls, then feels upward from there.
type learner struct {
	// rate is the learnt pace in calls a second, or 0 while the server has not objected.
	rate float64
	// growth is the share that the rate gains in a second. It doubles after each doubling seconds with no refusal.
	growth, doubling float64
	// floor keeps refusals that have nothing to do with our pace from wearing it away.
	floor       float64
	pausedUntil time.Time
	// measureAt is set while the refusals of a first, unpaced burst are still coming in.
	measureAt time.Time

	pressure    float64
	lastRefused int // the number of the latest call refused
	lastChange  time.Time
}

// pace returns the calls a second to keep to, given the stated ones. For both, 0 is no limit.
func (l *learner) pace(minute []*ticket, stated float64) float64 {
	if !l.measureAt.IsZero() {
		l.begin(acceptedRate(minute, l.measureAt, 1))
		l.measureAt = time.Time{}
	}
	if stated > 0 && l.rate >= stated {
		l.rate = 0
	}
	return cmp.Or(l.rate, stated)
}

// begin takes a first measurement. The fewer calls it rests on, the faster it is outgrown.
func (l *learner) begin(rate float64) {
	l.rate = max(rate, 1)
	l.floor, l.growth, l.doubling, l.pressure = l.rate/2, min(3/l.rate, 1), 0.5, 0
}

// acceptedRate returns the calls a second that were not refused, over the seconds before end.
func acceptedRate(minute []*ticket, end time.Time, seconds float64) float64 {
	accepted := 0
	for _, t := range slices.Backward(minute) {
		if end.Sub(t.sent).Seconds() > seconds {
			break
		} else if !t.refused {
			accepted++
		}
	}
	return float64(accepted) / seconds
}

// sent raises the rate by one call's share. Slow paces grow by the call, not the second, or most probes would be refused.
func (l *learner) sent() {
	if l.rate > 0 && l.rate < 1e6 {
		step := 1 / max(l.rate, sampleSize)
		if l.doubling > 1 {
			step = 1 / max(l.rate, 3*sampleSize)
		}
		l.rate *= 1 + l.growth*step
		l.growth = min(l.growth*math.Exp2(step/l.doubling), 1)
	}
}

func (l *learner) refused(now time.Time, t *ticket, minute []*ticket, retryAfter time.Duration, stated float64) {
	pause := func(d time.Duration) { l.pausedUntil = latest(l.pausedUntil, now.Add(d)) }
	if retryAfter > time.Second && retryAfter <= longestWait {
		pause(retryAfter)
	}
	if !l.measureAt.IsZero() || t.sent.Before(l.lastChange) {
		return // the answer to a pace that has changed since
	}
	l.pressure = max(l.pressure-float64(max(t.number-l.lastRefused-1, 0))/2, 0) + 1
	l.lastRefused = max(l.lastRefused, t.number)
	dense, pace := l.pressure > densePressure, cmp.Or(l.rate, stated)
	longestPause := min(cmp.Or(retryAfter, time.Second), time.Second)
	switch {
	case dense && pace == 0:
		pause(longestPause)
		l.measureAt = now
		return
	case l.rate == 0 && !dense && !isTrickle(minute):
		return
	case pace == 0:
		l.begin(acceptedRate(minute, now, 1))
	default:
		measured := max(pace*trim, slowest)
		if l.pressure > 1 || l.rate == 0 {
			span := min(max(1, sampleSize/pace), max(now.Sub(minute[0].sent).Seconds(), 1))
			measured = max(min(measured, acceptedRate(minute, now, span)), slowest)
		}
		if l.floor *= math.Exp2(-now.Sub(l.lastChange).Minutes()); dense || l.rate == 0 {
			l.floor = measured / 2
		}
		l.rate, l.growth, l.doubling = max(measured, min(l.floor, pace)), 0.005, 1.5
		if l.pressure > 1 {
			pause(time.Duration(min(math.Exp2(l.pressure)/l.rate, longestPause.Seconds()) * float64(time.Second)))
		}
		if measured < pace/2 {
			l.begin(measured)
		}
	}
	l.lastChange = now
}

func isTrickle(minute []*ticket) bool {
	refusals := 0
	for _, t := range minute {
		if t.refused {
			refusals++
		}
	}
	return refusals >= trickleSize && float64(refusals) > trickleShare*float64(len(minute))
}
