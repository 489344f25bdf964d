package table

import (
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/icdlab/icdlab/internal/files"
)

const (
	// A tile of a score matrix is this many rows by up to this many columns.
	tileRows, maxTileColumns = 128, 64
	// maxStripCells narrows the tiles of a tall matrix, whose columns are read whole.
	maxStripCells = 8 << 20
	maxMatrixRows = 4_000_000
)

// A transposed matrix gives by row what a file stores by column. It passes through
// a spool in tiles, so that memory holds one band of tiles and never the matrix.
type transposed struct {
	*files.Spool
	width, row int
	// tiles lists, for each band of rows, its tiles from left to right.
	tiles [][]tile
	band  [][]byte
}

type tile struct {
	files.Extent
	columns int
	// narrow tiles hold float32, which is all that trainers write.
	narrow bool
}

func transpose(b batch, columns []int) (*transposed, error) {
	t := &transposed{Spool: files.NewSpool(""), width: len(columns)}
	if len(columns) == 0 {
		return t, nil
	}
	rows := b.rows()
	if rows > maxMatrixRows {
		return nil, limitError{fmt.Errorf("a batch of scores has over %d rows; write smaller batches or row groups", maxMatrixRows)}
	}
	tileColumns := min(maxTileColumns, maxStripCells/max(rows, 1))
	t.tiles = make([][]tile, (rows+tileRows-1)/tileRows)
	strip := make([]float64, rows*min(len(columns), tileColumns))
	wide, narrow := make([]float64, tileRows*tileColumns), make([]float32, tileRows*tileColumns)
	for group := range slices.Chunk(columns, tileColumns) {
		for i, column := range group {
			if err := b.floats(column, strip[i*rows:][:rows]); err != nil {
				t.Close()
				return nil, err
			}
		}
		for band := range t.tiles {
			top := band * tileRows
			height := min(tileRows, rows-top)
			next := tile{columns: len(group), narrow: true}
			for i := range group {
				for j, value := range strip[i*rows+top:][:height] {
					short := float32(value)
					wide[j*len(group)+i], narrow[j*len(group)+i] = value, short
					if float64(short) != value {
						next.narrow = false
					}
				}
			}
			data := arrow.GetBytes(wide[:height*len(group)])
			if next.narrow {
				data = arrow.GetBytes(narrow[:height*len(group)])
			}
			var err error
			if next.Extent, err = t.Add(data); err != nil {
				t.Close()
				return nil, err
			}
			t.tiles[band] = append(t.tiles[band], next)
		}
		t.band = append(t.band, nil)
	}
	return t, nil
}

// next returns the next row in a new slice.
func (t *transposed) next() (scores []float64, err error) {
	if t.width == 0 {
		return nil, nil
	}
	tiles, row := t.tiles[t.row/tileRows], t.row%tileRows
	t.row++
	scores = make([]float64, t.width)
	rest := scores
	for i, tile := range tiles {
		if row == 0 {
			if t.band[i], err = t.Read(t.band[i], tile.Extent); err != nil {
				return nil, err
			}
		}
		part := rest[:tile.columns]
		rest = rest[tile.columns:]
		if tile.narrow {
			widen(part, arrow.GetData[float32](t.band[i])[row*tile.columns:])
		} else {
			copy(part, arrow.GetData[float64](t.band[i])[row*tile.columns:])
		}
	}
	return scores, nil
}

func widen[T float32 | float64](into []float64, values []T) {
	for i, value := range values[:len(into)] {
		into[i] = float64(value)
	}
}
