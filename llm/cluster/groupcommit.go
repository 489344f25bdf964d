package cluster

import (
	"bytes"
	"context"
	"slices"

	"github.com/jackc/pgx/v5"
)

// groupSize is the most statements in one commit.
const groupSize = 256

// A groupCommit lets the statements that arrive during one commit share the next
// round trip and the next write to disk. It never gives up on a database that is away,
// because it may hold a reply that is paid for.
type groupCommit struct {
	db      *database
	pending chan *statement
}

type statement struct {
	sql  string
	key  []byte
	args []any
	into []any
	done chan error
}

func startGroupCommit(db *database) *groupCommit {
	g := &groupCommit{db, make(chan *statement, groupSize)}
	go func() {
		for first := range g.pending {
			group := []*statement{first}
			for range min(len(g.pending), groupSize-1) {
				group = append(group, <-g.pending)
			}
			// Workers lock rows in one order, or two users' identical calls would deadlock them.
			slices.SortStableFunc(group, func(a, b *statement) int { return bytes.Compare(a.key, b.key) })
			err := db.retry(context.Background(), func(ctx context.Context) error { return g.send(ctx, group) })
			for _, s := range group {
				s.done <- err
			}
		}
	}()
	return g
}

func (g *groupCommit) send(ctx context.Context, group []*statement) error {
	var batch pgx.Batch
	for _, s := range group {
		queued := batch.Queue(s.sql, append([]any{s.key}, s.args...)...)
		if s.into != nil {
			queued.QueryRow(func(row pgx.Row) error { return row.Scan(s.into...) })
		}
	}
	return g.db.SendBatch(ctx, &batch).Close()
}

// do runs a statement whose first argument is a request's key, and returns once it is committed.
func (g *groupCommit) do(sql string, key []byte, args []any, into ...any) error {
	s := &statement{sql, key, args, into, make(chan error, 1)}
	g.pending <- s
	return <-s.done
}

func (g *groupCommit) close() { close(g.pending) }
