package lexcoder

import (
	"runtime"
	"slices"
	"sync"
)

// foldTallies holds the statistics of the lessons outside each fold.
type foldTallies struct {
	byFold [folds + 1]*statistics // the last leaves out no note
	// linked holds the phrases that some fold links to a code.
	linked map[key]bool
}

// mineFolds mines and counts the lessons once for each fold, and leaves them only their linked phrases.
func (b *phrasebook) mineFolds(lessons []*lesson) *foldTallies {
	t := &foldTallies{linked: map[key]bool{}}
	outside := func(fold int) (studied []*lesson) {
		for i, l := range lessons {
			if i%folds != fold {
				studied = append(studied, l)
			}
		}
		return studied
	}
	inParallel(len(t.byFold), func(fold int) { t.byFold[fold] = b.mine(outside(fold)) })
	for _, s := range t.byFold {
		for phrase := range s.byKey {
			t.linked[phrase] = true
		}
	}
	for _, l := range lessons {
		t.keepLinked(l)
	}
	inParallel(len(t.byFold), func(fold int) {
		for _, l := range outside(fold) {
			t.byFold[fold].count(l)
		}
	})
	return t
}

// keepLinked drops the phrases that no fold has a use for, which are nearly all.
func (t *foldTallies) keepLinked(l *lesson) {
	l.phrases, l.ids = slices.Clone(slices.DeleteFunc(l.phrases, func(p occurrence) bool { return !t.linked[p.key] })), nil
}

// inParallel calls job with each number below count, on every core.
func inParallel(count int, job func(int)) {
	var running sync.WaitGroup
	workers := min(runtime.GOMAXPROCS(0), count)
	for worker := range workers {
		running.Go(func() {
			for i := worker; i < count; i += workers {
				job(i)
			}
		})
	}
	running.Wait()
}
