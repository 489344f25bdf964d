package metrics

import (
	"math"
	"math/bits"
	"slices"
)

// countBelow returns how many of sorted are below key. Its loop has no branch
// that depends on the data, which matters over millions of scores.
func countBelow(sorted []uint64, key uint64) int {
	base, n := 0, len(sorted)
	if n == 0 {
		return 0
	}
	for n > 1 {
		half := n / 2
		_, less := bits.Sub64(sorted[base+half-1], key, 0)
		base += half & -int(less)
		n -= half
	}
	_, less := bits.Sub64(sorted[base], key, 0)
	return base + int(less)
}

// keyOf maps scores to integers in the same order, with one key for both zeros.
func keyOf(score float64) uint64 {
	b := math.Float64bits(score + 0)
	return b ^ (uint64(int64(b)>>63) | 1<<63)
}

func scoreOf(key uint64) float64 {
	return math.Float64frombits(key ^ (uint64(int64(^key)>>63) | 1<<63))
}

// A ladder holds the distinct scores of some gold codes, its rungs. Any score
// then has a place: 2i between rungs i-1 and i, or 2i+1 on rung i.
type ladder struct {
	rungs []uint64 // ascending, and closed by a key above every score
	gold  []int64  // how many gold scores stand on each rung
}

// fill makes l the ladder of keys, which it sorts.
func (l *ladder) fill(keys []uint64) {
	slices.Sort(keys)
	l.rungs, l.gold = l.rungs[:0], l.gold[:0]
	for i, key := range keys {
		if i == 0 || key != keys[i-1] {
			l.rungs, l.gold = append(l.rungs, key), append(l.gold, 0)
		}
		l.gold[len(l.gold)-1]++
	}
	l.rungs = append(l.rungs, math.MaxUint64)
}

func (l *ladder) places() int { return 2*len(l.gold) + 1 }

// placeAmong returns key's place, given that only rungs[from:to] may be the first that is not below it.
func placeAmong(rungs []uint64, from, to int32, key uint64) int {
	i := int(from) + countBelow(rungs[from:to], key)
	if rungs[i] == key {
		return 2*i + 1
	}
	return 2 * i
}

// auc returns the chance that a gold code outscores another, ties counting half,
// given how many scores, gold ones included, stand at each place.
func (l *ladder) auc(scores []int64) (auc float64, defined bool) {
	var gold, others, doubleWins int64
	for i, onRung := range l.gold {
		others += scores[2*i]
		tied := scores[2*i+1] - onRung
		doubleWins += onRung * (2*others + tied)
		others, gold = others+tied, gold+onRung
	}
	others += scores[len(scores)-1]
	return ratio(doubleWins, 2*gold*others), gold > 0 && others > 0
}

// A tallLadder finds places in a step or two, through an index on a score's
// sign and exponent and then on as many further bits as its rungs there need.
type tallLadder struct {
	ladder
	exponents [1 << 12]struct{ first, shift int32 }
	starts    []int32 // the first rung of each bucket
}

const mantissaBits = 52

func newTallLadder(keys []uint64) *tallLadder {
	l := new(tallLadder)
	l.fill(keys)
	var counts [len(l.exponents)]uint
	for _, key := range l.rungs {
		counts[key>>mantissaBits]++
	}
	rung := 0
	for exponent, count := range counts {
		extra := bits.Len(2 * count)
		e := &l.exponents[exponent]
		e.first, e.shift = int32(len(l.starts)), int32(mantissaBits-extra)
		for bucket := range uint64(1) << extra {
			for l.rungs[rung] < uint64(exponent)<<mantissaBits|bucket<<e.shift {
				rung++
			}
			l.starts = append(l.starts, int32(rung))
		}
	}
	l.starts = append(l.starts, int32(len(l.gold)))
	return l
}

func (l *tallLadder) place(key uint64) int {
	e := l.exponents[key>>mantissaBits]
	bucket := e.first + int32(key&(1<<mantissaBits-1)>>(e.shift&63))
	from := l.starts[bucket]
	return placeAmong(l.rungs, from, max(l.starts[bucket+1], from+1), key)
}
