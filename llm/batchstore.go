package llm

import (
	"database/sql"
	"errors"
)

// A batchJob is a file that has been uploaded. The cache lists it from before
// its batch is created until its replies are stored, so a restart pays for nothing twice.
type batchJob struct{ file, endpoint, id string }

// A batchedRequest is what it takes to store the reply to a request in a batch.
type batchedRequest struct {
	entry
	file  string
	least int
}

var errAlreadyBatched = errors.New("another process has submitted the request")

func (c *Cache) addBatch(job batchJob, requests []batchedRequest) error {
	return c.explain(c.transact(func(tx *sql.Tx) error {
		insert, err := tx.Prepare(`INSERT OR IGNORE INTO batched VALUES (?, ?, ?, ?, ?)`)
		if err != nil {
			return err
		}
		defer insert.Close()
		for _, r := range requests {
			result, err := insert.Exec(r.key[:], job.file, r.public, r.least, r.outline)
			if err != nil {
				return err
			}
			if added, err := result.RowsAffected(); added == 0 {
				return errors.Join(err, errAlreadyBatched)
			}
		}
		_, err = tx.Exec(`INSERT INTO batches VALUES (?, ?, '')`, job.file, job.endpoint)
		return err
	}))
}

func (c *Cache) confirmBatch(job batchJob) error {
	return c.exec(`UPDATE batches SET batch = ? WHERE file = ?`, job.id, job.file)
}

func (c *Cache) dropBatch(job batchJob) error {
	return c.exec(`DELETE FROM batched WHERE file = ?1; DELETE FROM batches WHERE file = ?1`, job.file)
}

// DropBatches forgets the batches that have not been collected, and returns how many requests
// they held. It cancels nothing at the provider.
func (c *Cache) DropBatches() (requests int, err error) {
	if requests, err = c.countBatched(); err != nil {
		return 0, err
	}
	return requests, c.exec(`DELETE FROM batched; DELETE FROM batches`)
}

func (c *Cache) countBatched() (n int, err error) {
	err = c.each(func(rows *sql.Rows) error { return rows.Scan(&n) }, `SELECT count(*) FROM batched`)
	return n, err
}

func (c *Cache) batchJobs() (jobs []batchJob, err error) {
	err = c.each(func(rows *sql.Rows) error {
		var job batchJob
		err := rows.Scan(&job.file, &job.endpoint, &job.id)
		jobs = append(jobs, job)
		return err
	}, `SELECT file, endpoint, batch FROM batches ORDER BY rowid`)
	return jobs, err
}

func (c *Cache) batchedWhere(condition string, value any) (map[Key]*batchedRequest, error) {
	found := map[Key]*batchedRequest{}
	return found, c.each(func(rows *sql.Rows) error {
		var r batchedRequest
		var key []byte
		err := rows.Scan(&key, &r.file, &r.public, &r.least, &r.outline)
		copy(r.key[:], key)
		found[r.key] = &r
		return err
	}, `SELECT key, file, public, least, outline FROM batched WHERE `+condition, value)
}

// findBatched returns nil for a request that is in no batch.
func (c *Cache) findBatched(key Key) (*batchedRequest, error) {
	found, err := c.batchedWhere("key = ?", key[:])
	return found[key], err
}
