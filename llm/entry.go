package llm

import (
	"database/sql"
	"errors"
	"fmt"
	"hash/crc32"
	"sync"
)

const (
	entryColumns = `key, public, failure, checksum, outline, body`
	selectReply  = `SELECT ` + entryColumns + ` FROM replies WHERE key = ?`
	// The first reply stored wins. Only a failure gives way.
	storeReply = `INSERT INTO replies (` + entryColumns + `) VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (key) DO UPDATE
		SET public = public OR excluded.public, failure = excluded.failure, checksum = excluded.checksum, outline = excluded.outline, body = excluded.body
		WHERE failure != '' AND failure != excluded.failure`
)

var (
	errDamaged  = errors.New("bad data")
	errChecksum = fmt.Errorf("%w: a checksum fails", errDamaged)
)

// An entry is one request's reply, or its failure.
type entry struct {
	key     Key
	public  bool
	failure Class
	outline []byte
	body    []byte
	// damaged marks one that was read and is not as it was written.
	damaged bool
}

func (e *entry) checksum() (sum uint32) {
	for _, part := range [][]byte{e.key[:], []byte(e.failure), e.outline, e.body} {
		sum = crc32.Update(sum, crc32.IEEETable, part)
	}
	return sum
}

func scanEntry(scan func(...any) error) (e entry, err error) {
	var key []byte
	var public, checksum int64
	err = scan(&key, &public, (*string)(&e.failure), &checksum, &e.outline, &e.body)
	copy(e.key[:], key)
	e.public, e.damaged = public == 1, checksum != int64(e.checksum())
	return e, err
}

func (c *Cache) get(key Key) (e entry, found bool, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e, err = readEntry(c.selectReply, key)
	if c.inSnapshot && (errors.Is(err, sql.ErrNoRows) || e.failure != "") { // another process may have the reply by now
		if err = c.endSnapshot(); err == nil {
			e, err = readEntry(c.selectReply, key)
		}
	}
	if errors.Is(err, sql.ErrNoRows) {
		return e, false, nil
	}
	return e, err == nil, c.explain(err)
}

func readEntry(statement *sql.Stmt, key Key) (entry, error) {
	e, err := scanEntry(statement.QueryRow(key[:]).Scan)
	if err == nil && (e.damaged || e.key != key) {
		err = errChecksum
	}
	return e, err
}

// scan visits every entry, damaged or not. The clause may order them.
func (c *Cache) scan(clause string, visit func(entry) error) error {
	return c.each(func(rows *sql.Rows) error {
		e, err := scanEntry(rows.Scan)
		if err != nil {
			return c.explain(errChecksum) // Scan's own error would quote the value
		}
		return visit(e)
	}, `SELECT `+entryColumns+` FROM replies `+clause)
}

// store adds e unless its key has a reply already, and then puts that reply in e.
func (c *Cache) store(tx *sql.Tx, e *entry) (added bool, err error) {
	statement := tx.Stmt(c.storeReply)
	defer statement.Close()
	result, err := statement.Exec(e.key[:], e.public, string(e.failure), int64(e.checksum()), e.outline, e.body)
	if err != nil {
		return false, err
	}
	if changed, err := result.RowsAffected(); err != nil || changed > 0 {
		return err == nil, err
	}
	reader := tx.Stmt(c.selectReply)
	defer reader.Close()
	*e, err = readEntry(reader, e.key)
	return false, err
}

// A writeQueue lets the replies that arrive during one commit share the next.
type writeQueue struct {
	mu   sync.Mutex
	open *writeGroup
}

type writeGroup struct {
	entries []*entry
	done    chan struct{}
	err     error
}

// put returns once e is committed, with the entry that stands under its key.
func (c *Cache) put(e entry) (entry, error) {
	q := &c.writes
	q.mu.Lock()
	leads := q.open == nil
	if leads {
		q.open = &writeGroup{done: make(chan struct{})}
	}
	group := q.open
	group.entries = append(group.entries, &e)
	q.mu.Unlock()
	if !leads {
		<-group.done
		return e, group.err
	}
	seal := sync.OnceFunc(func() {
		q.mu.Lock()
		q.open = nil
		q.mu.Unlock()
	})
	group.err = c.explain(c.transact(func(tx *sql.Tx) error {
		seal()
		for _, member := range group.entries {
			if _, err := c.store(tx, member); err != nil {
				return err
			}
		}
		return nil
	}))
	seal()
	close(group.done)
	return e, group.err
}

func (c *Cache) exec(statement string, args ...any) error {
	return c.explain(c.transact(func(tx *sql.Tx) error {
		_, err := tx.Exec(statement, args...)
		return err
	}))
}

// claimModel returns the id that the model's replies report, which is reported if there are none yet.
func (c *Cache) claimModel(model, revision, reported string) (first string, err error) {
	err = c.transact(func(tx *sql.Tx) error { return tx.QueryRow(claimModel, model, revision, reported).Scan(&first) })
	return first, c.explain(err)
}

const claimModel = `INSERT INTO models VALUES (?, ?, ?) ON CONFLICT DO UPDATE
	SET reported = iif(reported = '', excluded.reported, reported) RETURNING reported`
