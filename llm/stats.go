package llm

import (
	"cmp"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Stats describes what a cache holds.
type Stats struct {
	Entries int          `json:"entries"`
	Models  []ModelStats `json:"models"`
	// Batched counts the requests in batches that have not been collected.
	Batched int `json:"batched"`
}

// ModelStats describes the entries of one model name and revision.
type ModelStats struct {
	Model    string `json:"model"`
	Revision string `json:"revision,omitempty"`
	// Reported lists the ids that the server gave.
	Reported []string `json:"reported"`
	Replies  int      `json:"replies"`
	// Failures counts the prompts that were filtered or too long.
	Failures   int   `json:"failures"`
	Restricted int   `json:"restricted"`
	Usage      Usage `json:"usage"`
}

func (e entry) model() (name, revision string) {
	return gjson.GetBytes(e.outline, "model").Str, gjson.GetBytes(e.outline, "revision").Str
}

// Stats reads the whole cache.
func (c *Cache) Stats() (Stats, error) {
	stats := Stats{Models: []ModelStats{}}
	places := map[[2]string]int{}
	err := c.scan("", func(e entry) error {
		if e.damaged {
			return c.explain(errChecksum)
		}
		name, revision := e.model()
		place, known := places[[2]string{name, revision}]
		if !known {
			place = len(stats.Models)
			places[[2]string{name, revision}] = place
			stats.Models = append(stats.Models, ModelStats{Model: name, Revision: revision, Reported: []string{}})
		}
		m := &stats.Models[place]
		stats.Entries++
		if !e.public {
			m.Restricted++
		}
		if e.failure != "" {
			m.Failures++
			return nil
		}
		reply, _ := ParseReply(e.body)
		m.Replies++
		m.Usage = m.Usage.Plus(reply.Usage)
		m.Reported = withID(m.Reported, reply.Model)
		return nil
	})
	if err != nil {
		return stats, err
	}
	slices.SortFunc(stats.Models, func(a, b ModelStats) int {
		return cmp.Or(cmp.Compare(a.Model, b.Model), cmp.Compare(a.Revision, b.Revision))
	})
	stats.Batched, err = c.countBatched()
	return stats, err
}

// withID adds a model id to a sorted set of them.
func withID(ids []string, id string) []string {
	if place, found := slices.BinarySearch(ids, id); !found && id != "" {
		return slices.Insert(ids, place, strings.Clone(id))
	}
	return ids
}

// Verify checks the file's structure and every entry's checksum, and returns the number of entries.
func (c *Cache) Verify() (entries int, err error) {
	damaged := 0
	err = c.scan("", func(e entry) error {
		if entries++; e.damaged {
			damaged++
		}
		return nil
	})
	if err != nil {
		return entries, err
	}
	if damaged > 0 {
		return entries, c.explain(fmt.Errorf("%w: %d of %d entries", errChecksum, damaged, entries))
	}
	return entries, c.each(func(rows *sql.Rows) error {
		var verdict string
		if err := rows.Scan(&verdict); err != nil || verdict == "ok" {
			return err
		}
		return c.explain(fmt.Errorf("%w: %s", errDamaged, strings.Join(strings.Fields(verdict), " ")))
	}, `PRAGMA integrity_check(1)`)
}

// soleModel returns the one model that the cache holds. A revision that was asked for must match.
func (c *Cache) soleModel(revision string) (name, itsRevision string, err error) {
	var names, described []string
	err = c.each(func(rows *sql.Rows) error {
		err := rows.Scan(&name, &itsRevision)
		names = append(names, name)
		described = append(described, strings.TrimSuffix(name+" --revision "+itsRevision, " --revision "))
		return err
	}, `SELECT model, revision FROM models WHERE ? IN ('', revision) ORDER BY 1, 2`, revision)
	switch {
	case err != nil:
		return "", "", err
	case len(names) == 0:
		return "", "", fmt.Errorf("%w: %s holds no replies to replay; name the model with --model, or run online once", ErrNotCached, c.path)
	case len(names) > 1:
		return "", "", configErrorf("%s holds several models; name one: --model %s", c.path, strings.Join(described, ", --model "))
	}
	return name, itsRevision, nil
}
