package cluster

import (
	"errors"
	"fmt"
	"testing"

	"github.com/icdlab/icdlab/llm"
)

// BenchmarkQueue times new calls on their way from a submitter, through a worker, to a fake endpoint and back.
func BenchmarkQueue(b *testing.B) {
	for _, size := range []struct {
		name  string
		calls int
	}{{"small", 10}, {"usual", 300}, {"tenfold", 3000}} {
		b.Run(size.name, func(b *testing.B) {
			cfg := settings(freshDatabase(b), serve(b, echo).URL)
			work(b, llm.Config{Database: cfg.Database, Concurrency: 64})
			b.ReportAllocs()
			for run := 0; b.Loop(); run++ {
				cfg.Revision = fmt.Sprint(run) // so that no reply is stored yet
				client, err := Open(b.Context(), cfg, nil)
				check(b, err)
				check(b, errors.Join(append(askAll(b.Context(), client, size.calls), client.Close())...))
			}
		})
	}
}
