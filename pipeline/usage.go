package pipeline

import (
	"fmt"
	"slices"

	"github.com/icdlab/icdlab/evalrun"
)

// UsageColumns returns what each system's replies took, for a comparison table.
func (m *Manifest) UsageColumns() []evalrun.Column {
	calls, tokens, cost := map[string]string{}, map[string]string{}, map[string]string{}
	for _, s := range m.Systems {
		if s.Model == "" {
			continue
		}
		calls[s.Name] = fmt.Sprintf("%.1f", float64(s.Requests)/float64(s.Records))
		tokens[s.Name] = fmt.Sprintf("%.0f", float64(s.Usage.Total())/float64(s.Records))
		if s.Cost != nil {
			cost[s.Name] = fmt.Sprintf("%.4f", *s.Cost)
		}
	}
	columns := []evalrun.Column{{Title: "Calls/note", Cells: calls}, {Title: "Tokens/note", Cells: tokens}, {Title: "Cost", Cells: cost}}
	return slices.DeleteFunc(columns, func(c evalrun.Column) bool { return len(c.Cells) == 0 })
}
