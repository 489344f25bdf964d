package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/icdlab/icdlab/icd"
	"github.com/icdlab/icdlab/metrics"
)

// mostHeatMapCodes keeps the figure of a large family legible.
const mostHeatMapCodes = 12

// A family is one block of the WHCM.
type family struct {
	metrics.Family
	metrics.Counts
	codes []metrics.CodeScore
	cells []metrics.Cell
}

func mistakes(c metrics.Counts) int { return c.FP + c.FN }

// worstFamilies returns every family, those with the most missed and extra codes first.
func worstFamilies(codes []metrics.CodeScore, cells []metrics.Cell) []*family {
	byName := map[metrics.Family]*family{}
	var families []*family
	for _, code := range codes {
		f := byName[code.Family]
		if f == nil {
			f = &family{Family: code.Family}
			byName[code.Family], families = f, append(families, f)
		}
		f.Add(code.Counts)
		f.codes = append(f.codes, code)
	}
	for _, cell := range cells {
		if f := byName[cell.Family]; f != nil {
			f.cells = append(f.cells, cell)
		}
	}
	slices.SortStableFunc(families, func(a, b *family) int { return cmp.Or(mistakes(b.Counts)-mistakes(a.Counts), b.FN-a.FN) })
	return families
}

// axis returns the codes of the family's rows and columns, with the zero Code for OOF last, and how many are left out.
func (f *family) axis() (codes []icd.Code, leftOut int) {
	confused := map[icd.Code]int{}
	for _, cell := range f.cells {
		count := cell.Count
		if cell.Gold == cell.Predicted {
			count = 0
		}
		confused[cell.Gold] += count
		confused[cell.Predicted] += count
	}
	delete(confused, icd.Code{})
	codes = slices.SortedFunc(maps.Keys(confused), func(a, b icd.Code) int { return cmp.Or(confused[b]-confused[a], icd.Compare(a, b)) })
	codes = codes[:min(len(codes), mostHeatMapCodes)]
	slices.SortFunc(codes, icd.Compare)
	return append(codes, icd.Code{}), len(confused) - len(codes)
}

func (f *family) heatMap(table *icd.Table) figure {
	const side = 28.0
	codes, leftOut := f.axis()
	name := func(code icd.Code) string { return shortened(cmp.Or(code.String(), "OOF"), 10) }
	margin, most := 0.0, 1
	for _, code := range codes {
		margin = max(margin, 1.15*textWidth(name(code))+24) // capitals and digits are wide
	}
	for _, cell := range f.cells {
		most = max(most, cell.Count)
	}
	var c canvas
	edge := margin + side*float64(len(codes))
	c.text((margin+edge)/2, 7, middle, grey, "Predicted")
	c.upright(7, (margin+edge)/2, middle, grey, "Gold")
	for i, code := range codes {
		at := margin + side*float64(i)
		c.text(margin-5, at+side/2, end, ink, name(code))
		c.upright(at+side/2, margin-5, start, ink, name(code))
		c.line(margin, at, edge, at, gridLine)
		c.line(at, margin, at, edge, gridLine)
	}
	c.line(margin, edge, edge, edge, gridLine)
	c.line(edge, margin, edge, edge, gridLine)
	c.line(margin, edge-side, edge, edge-side, grey)
	c.line(edge-side, margin, edge-side, edge, grey)
	for _, cell := range f.cells {
		row, column := slices.Index(codes, cell.Gold), slices.Index(codes, cell.Predicted)
		if row < 0 || column < 0 {
			continue
		}
		fill, opacity := orange, 0.2+0.8*float64(cell.Count)/float64(most)
		if row == column {
			fill = blue
		} else if max(row, column) == len(codes)-1 {
			fill = purple
		}
		x, y := margin+side*float64(column), margin+side*float64(row)
		c.rect(x+1, y+1, side-2, side-2, fill, opacity, fmt.Sprintf("gold %s, predicted %s: %d", name(cell.Gold), name(cell.Predicted), cell.Count))
		c.text(x+side/2, y+side/2, middle, inkOn(fill, opacity), briefCount(cell.Count))
	}
	title := f.Name
	if f.Category != (icd.Code{}) {
		title += " " + table.Title(f.Category)
	}
	caption := fmt.Sprintf("%s right, %s missed, %s extra.", grouped(f.TP), grouped(f.FN), grouped(f.FP))
	if leftOut > 0 {
		caption += fmt.Sprintf(" Leaves out the %s with the fewest errors.", counted(leftOut, "code"))
	}
	return c.figure(shortened(title, 120), caption, edge+16, edge+2)
}

// briefCount fits a count into a cell.
func briefCount(n int) string {
	switch {
	case n >= 9950:
		return fmt.Sprintf("%.0fk", float64(n)/1000)
	case n >= 1000:
		return fmt.Sprintf("%.1fk", float64(n)/1000)
	}
	return fmt.Sprint(n)
}
