// Package workbook opens xlsx files, and refuses those that are damaged or too large to hold in memory.
package workbook

import (
	"archive/zip"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/xuri/excelize/v2"
	"golang.org/x/net/html/charset"

	"github.com/icdlab/icdlab/internal/files"
)

// Limits on a workbook, which is held in memory.
const (
	maxWorkbookBytes = 1 << 30
	// minWorkbookBytes is what even the smallest file may unpack to.
	minWorkbookBytes = 256 << 20
	maxWorkbookCells = 6_000_000
	// A cell takes two to four XML elements.
	maxWorkbookElements = 3 * maxWorkbookCells
	maxNesting          = 64
)

var errManyCells = fmt.Errorf("the workbook has more than %d cells, counting blank ones; save the table as CSV", maxWorkbookCells)

// Open reads the workbook at path. The caller closes it.
func Open(path string) (*excelize.File, error) {
	file, closer, err := files.OpenAt(path)
	if err != nil {
		return nil, err
	}
	defer closer.Close()
	if err := checkWorkbook(file); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	// With equal limits, no sheet of notes is unpacked into the temporary folder.
	book, err := excelize.OpenReader(file, excelize.Options{UnzipSizeLimit: maxWorkbookBytes, UnzipXMLSizeLimit: maxWorkbookBytes})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, damagedWorkbook(err))
	}
	return book, nil
}

// checkWorkbook reads a workbook through. Excelize ignores checksums and takes
// broken XML for the end of a sheet, so the rows after it would vanish unseen.
func checkWorkbook(file *io.SectionReader) error {
	archive, err := zip.NewReader(file, file.Size())
	if err != nil {
		return damagedWorkbook(err)
	}
	limit := uint64(min(files.MaxUnpacked(file.Size(), minWorkbookBytes), maxWorkbookBytes))
	room := limit
	for _, part := range archive.File {
		if part.UncompressedSize64 > room {
			return fmt.Errorf("the workbook unpacks to over %d MB; save the table as CSV", limit>>20)
		}
		room -= part.UncompressedSize64
	}
	var size workbookSize
	for _, part := range archive.File {
		if err := size.add(part); err == errManyCells {
			return err
		} else if err != nil {
			return damagedWorkbook(fmt.Errorf("%.60s: %w", part.Name, err))
		}
	}
	return nil
}

func damagedWorkbook(cause error) error {
	return fmt.Errorf("not a whole xlsx workbook (%v); save it again, or as CSV", cause)
}

type workbookSize struct{ elements, cells int }

func (w *workbookSize) add(part *zip.File) error {
	name := strings.ToLower(part.Name)
	if extension := path.Ext(name); extension != ".xml" && extension != ".rels" || strings.HasPrefix(name, "customxml") {
		return nil
	}
	content, err := part.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	decoder := xml.NewDecoder(content)
	decoder.CharsetReader = charset.NewReaderLabel
	for depth, rowWidth := 0, 0; ; {
		token, err := decoder.Token()
		if err == io.EOF {
			return nil
		} else if syntax, ok := err.(*xml.SyntaxError); ok { // its message may quote a note
			return fmt.Errorf("broken XML on line %d", syntax.Line)
		} else if err != nil {
			return err
		}
		switch token := token.(type) {
		case xml.EndElement:
			depth--
		case xml.StartElement:
			if depth++; depth > maxNesting {
				return fmt.Errorf("it nests more than %d deep", maxNesting)
			}
			if w.elements++; token.Name.Local == "row" {
				rowWidth = 0
			} else if token.Name.Local == "c" && strings.Contains(name, "worksheets") {
				column, err := columnOfCell(token)
				if err != nil {
					return errors.New("a cell has no valid position")
				}
				width := max(rowWidth+1, column)
				w.cells, rowWidth = w.cells+width-rowWidth, width
			}
			if w.cells > maxWorkbookCells || w.elements > maxWorkbookElements {
				return errManyCells
			}
		}
	}
}

// columnOfCell returns the column that a cell states, from 1, or else 0.
func columnOfCell(cell xml.StartElement) (column int, err error) {
	for _, attribute := range cell.Attr {
		if attribute.Name.Local == "r" {
			column, _, err = excelize.CellNameToCoordinates(attribute.Value)
		}
	}
	return column, err
}
