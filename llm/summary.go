package llm

import (
	"bytes"
	"io"
	"maps"
	"slices"
)

// A Summary tells what a Client has done so far.
type Summary struct {
	Model    string `json:"model"`
	Revision string `json:"revision,omitempty"`
	// Reported lists the model ids in the replies.
	Reported []string `json:"reported_models"`
	Cache    string   `json:"cache"`

	// Requests counts those answered or failed. Hits is those of them that needed no call.
	Requests int `json:"requests"`
	Hits     int `json:"cache_hits"`
	Failed   int `json:"failed"`
	// Calls counts all that was sent, Retries included.
	Calls   int `json:"calls"`
	Retries int `json:"retries"`

	// Usage is the tokens of all replies used, cached or not. Paid is those of this run's calls.
	Usage Usage `json:"usage"`
	Paid  Usage `json:"paid"`
	// Cost is the price of Paid, if a price is known.
	Cost *float64 `json:"cost,omitempty"`
	// Estimate is set by a dry run.
	Estimate *Estimate `json:"estimate,omitempty"`
}

// Summary may be called at any time.
func (c *Client) Summary() Summary {
	c.mu.Lock()
	defer c.mu.Unlock()
	s := c.summary
	s.Reported = append([]string{}, s.Reported...)
	s.Cost = c.cfg.cost(s.Paid)
	if c.cfg.DryRun {
		s.Estimate = c.pending.estimate(c.cfg)
	}
	return s
}

func (c Config) cost(u Usage) *float64 {
	if price := c.ModelPrice(); price != (Price{}) {
		return new(price.Cost(u))
	}
	return nil
}

// ExportUsed is [Cache.Export] for just the entries that c has answered requests with.
func (c *Client) ExportUsed(w io.Writer, opts ExportOptions) (Exported, error) {
	return ExportUsed(w, opts, c)
}

// ExportUsed writes one export of the entries that any of the clients has answered requests with.
func ExportUsed(w io.Writer, opts ExportOptions, clients ...*Client) (Exported, error) {
	holders := map[Key]*Cache{}
	for _, c := range clients {
		c.mu.Lock()
		for key := range c.used {
			holders[key] = c.cache
		}
		c.mu.Unlock()
	}
	return export(w, opts, func(visit func(entry) error) error {
		for _, key := range slices.SortedFunc(maps.Keys(holders), func(a, b Key) int { return bytes.Compare(a[:], b[:]) }) {
			e, found, err := holders[key].get(key)
			if found {
				err = visit(e)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}
