package llm

import (
	"bufio"
	"cmp"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

const (
	maxBatchRequests = 50_000
	// maxBatchBytes is well under the API's 200 MB, because a file is uploaded from memory.
	maxBatchBytes = 32 << 20
)

// A round holds the misses of one pass of a batch. They wait on disk until the
// pass ends, so that nothing is submitted for input that turns out to be bad.
type round struct {
	form *dialect
	seen map[Key]struct{}
	// reserved is the worst case of what is pending, and capped says why no more fits.
	reserved Usage
	capped   error
	// awaited holds the uploaded files whose replies the pass needs.
	awaited map[string]bool

	spool   *os.File
	writer  *bufio.Writer
	encoder *gob.Encoder
	spooled int
}

type spooledRequest struct {
	Key           Key
	Public        bool
	Least         int
	Outline, Body []byte
}

func newRound(cachePath string, form *dialect) (*round, error) {
	folder := filepath.Dir(cachePath) // the user has chosen it to hold what derives from the notes
	if cachePath == InMemory {
		folder = ""
	}
	spool, err := os.CreateTemp(folder, ".batch-*")
	if err != nil {
		return nil, fmt.Errorf("can't write the batch's requests: %w", err)
	}
	os.Remove(spool.Name()) // where the system allows, not even a kill leaves the notes behind
	writer := bufio.NewWriter(spool)
	return &round{form: form, seen: map[Key]struct{}{}, awaited: map[string]bool{}, spool: spool, writer: writer, encoder: gob.NewEncoder(writer)}, nil
}

func (r *round) close() {
	r.spool.Close()
	os.Remove(r.spool.Name())
}

// enlist adds a miss to the round, and returns ErrPending or why it can't be sent.
func (c *Client) enlist(key Key, r Request) error {
	submitted, err := c.cache.findBatched(key)
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	round := c.round
	if round == nil {
		return errors.New("a batch's requests must be made within Client.Passes")
	}
	if _, seen := round.seen[key]; seen {
		return ErrPending
	}
	round.seen[key] = struct{}{}
	reserved := round.reserved.Plus(r.Need())
	if submitted != nil {
		round.awaited[submitted.file], round.reserved = true, reserved
		return ErrPending
	}
	if err := c.cfg.CheckCaps(c.summary.Paid.Plus(reserved)); err != nil {
		round.capped = err // it may fit once the others have settled
		return ErrPending
	}
	body, err := round.form.encode(r)
	if err == nil {
		err = round.encoder.Encode(spooledRequest{key, r.Public, sizeOf(r).least, outlineOf(r).encode(), body})
	}
	round.reserved = reserved
	round.spooled++
	return cmp.Or(err, ErrPending)
}

// files calls submit with each input file's worth of the spooled requests.
func (r *round) files(most int, submit func(file []byte, requests []batchedRequest) error) error {
	if err := r.writer.Flush(); err != nil {
		return err
	}
	if _, err := r.spool.Seek(0, io.SeekStart); err != nil {
		return err
	}
	decoder := gob.NewDecoder(r.spool)
	var file []byte
	var requests []batchedRequest
	for left := r.spooled; left > 0; left-- {
		var s spooledRequest
		if err := decoder.Decode(&s); err != nil {
			return err
		}
		file = fmt.Appendf(file, `{"custom_id":"%s","method":"POST","url":"%s","body":%s}`+"\n", s.Key, batchPath, s.Body)
		requests = append(requests, batchedRequest{entry: entry{key: s.Key, public: s.Public, outline: s.Outline}, least: s.Least})
		if left == 1 || len(requests) >= most || len(file) >= maxBatchBytes {
			if err := submit(file, requests); err != nil {
				return err
			}
			file, requests = file[:0], requests[:0]
		}
	}
	return nil
}
