package llm

import (
	"bufio"
	"bytes"
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

const (
	exportFormat  = "icdlab replies"
	exportVersion = 1
	maxLineBytes  = 4 * maxBodyBytes
)

// An exportLine is the header, an entry, or the count that ends an export and shows it to be whole.
type exportLine struct {
	Format  string `json:"format,omitempty"`
	Version int    `json:"version,omitempty"`

	Key      string          `json:"key,omitempty"`
	Public   bool            `json:"public,omitempty"`
	Request  json.RawMessage `json:"request,omitempty"`
	Failure  Class           `json:"failure,omitempty"`
	Body     string          `json:"body,omitempty"`
	Checksum uint32          `json:"checksum,omitempty"`

	Entries *int `json:"entries,omitempty"`
}

// ExportOptions chooses the entries to export. By default those are all the public ones.
type ExportOptions struct {
	// Restricted includes replies that derive from restricted records, and may quote them.
	Restricted bool
	// Model keeps only the entries of that model name.
	Model string
	// Salvage passes over what is damaged, where the export would otherwise fail.
	Salvage bool
}

// Exported counts the entries written, those withheld as restricted, and those lost to damage.
type Exported struct {
	Written  int `json:"written"`
	Withheld int `json:"withheld"`
	Damaged  int `json:"damaged,omitempty"`
}

// Export writes entries as JSON Lines, sorted by key, so that equal caches give equal bytes.
func (c *Cache) Export(w io.Writer, opts ExportOptions) (Exported, error) {
	return export(w, opts, func(visit func(entry) error) error {
		if opts.Salvage {
			return c.salvage(visit)
		}
		return c.scan("ORDER BY key", func(e entry) error {
			if e.damaged {
				return c.explain(errChecksum)
			}
			return visit(e)
		})
	})
}

func export(w io.Writer, opts ExportOptions, entries func(visit func(entry) error) error) (counts Exported, err error) {
	buffered := bufio.NewWriter(w)
	encoder := json.NewEncoder(buffered)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(exportLine{Format: exportFormat, Version: exportVersion}); err != nil {
		return counts, err
	}
	err = entries(func(e entry) error {
		switch name, _ := e.model(); {
		case e.damaged:
			counts.Damaged++
		case opts.Model != "" && name != opts.Model:
		case !e.public && !opts.Restricted:
			counts.Withheld++
		default:
			counts.Written++
			return encoder.Encode(exportLine{Key: e.key.String(), Public: e.public, Request: e.outline, Failure: e.failure, Body: string(e.body), Checksum: e.checksum()})
		}
		return nil
	})
	if err != nil {
		return counts, err
	}
	return counts, errors.Join(encoder.Encode(exportLine{Entries: &counts.Written}), buffered.Flush())
}

// salvage reads row by row, so that a bad page costs only the rows on it.
func (c *Cache) salvage(visit func(entry) error) error {
	// Rows are numbered from 1 without gaps. This many unreadable ones in a row are the end.
	const giveUpAfter = 10000
	for row, lost := 1, 0; lost < giveUpAfter; row++ {
		found := entry{damaged: true}
		var exists bool
		if c.scan(fmt.Sprint("WHERE rowid = ", row), func(e entry) error { found, exists = e, true; return nil }) != nil {
			lost++
			continue
		}
		for ; lost > 0; lost-- {
			if err := visit(entry{damaged: true}); err != nil {
				return err
			}
		}
		if !exists {
			return nil
		}
		if err := visit(found); err != nil {
			return err
		}
	}
	return visit(entry{damaged: true})
}

// Imported counts the entries added, those that were there already, and those
// passed over because the cache has another reply for the same request.
type Imported struct {
	Added     int `json:"added"`
	Present   int `json:"present"`
	Conflicts int `json:"conflicts"`
}

// Import adds all the entries of an export, or none. It replaces no reply. The name is for messages.
func (c *Cache) Import(r io.Reader, name string) (counts Imported, err error) {
	err = c.transact(func(tx *sql.Tx) error {
		claimed := map[[3]string]bool{}
		return readExport(r, name, func(e entry) error {
			kept := e
			added, err := c.store(tx, &kept)
			switch {
			case err != nil:
				return err
			case !added && kept.checksum() == e.checksum():
				counts.Present++
				return nil
			case !added:
				counts.Conflicts++
				return nil
			}
			counts.Added++
			model, revision := e.model()
			reply, _ := ParseReply(e.body)
			if claim := [3]string{model, revision, reply.Model}; !claimed[claim] {
				claimed[claim] = true
				_, err = tx.Exec(claimModel, model, revision, reply.Model)
			}
			return err
		})
	})
	if sqliteCode(err) != 0 || errors.Is(err, errDamaged) {
		err = c.explain(err)
	}
	if err != nil {
		return Imported{}, err
	}
	return counts, nil
}

func readExport(r io.Reader, name string, visit func(entry) error) error {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, maxLineBytes)
	number, entries, inExport, sawExport := 0, 0, false, false
	problem := func(what string) error { return fmt.Errorf("%s:%d: %s; nothing was imported", name, number, what) }
	for lines.Scan() {
		if number++; len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		var line exportLine
		err := json.Unmarshal(lines.Bytes(), &line)
		switch {
		case !inExport && (err != nil || line.Format != exportFormat):
			return problem("this is not a file that icdlab cache export wrote")
		case !inExport && line.Version != exportVersion:
			return problem(fmt.Sprintf("the export is version %d, and this icdlab reads version %d; upgrade icdlab", line.Version, exportVersion))
		case !inExport:
			inExport, sawExport, entries = true, true, 0
		case err == nil && line.Entries != nil:
			if inExport = false; *line.Entries != entries {
				return problem(fmt.Sprintf("the export should hold %d entries, and holds %d", *line.Entries, entries))
			}
		default:
			e := entry{public: line.Public, failure: line.Failure, outline: line.Request, body: []byte(line.Body)}
			key, keyErr := hex.DecodeString(line.Key)
			copy(e.key[:], key)
			if err != nil || keyErr != nil || len(key) != len(e.key) || e.checksum() != line.Checksum || !e.isUsable() {
				return problem("the entry is damaged or was edited; export it again")
			}
			entries++
			if err := visit(e); err != nil {
				return err
			}
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		number++
		return problem(fmt.Sprintf("the line is over %d MB, so icdlab cache export did not write it", maxLineBytes>>20))
	case err != nil:
		return problem(err.Error())
	case inExport || !sawExport:
		return problem("the export is cut off; copy it again")
	}
	return nil
}

func (e entry) isUsable() bool {
	_, isReply := ParseReply(e.body)
	return e.outline != nil && (e.failure == "" && isReply || e.failure.sentinel() != nil)
}
