// Package sheet reads specs and jobs from CSV, TSV and xlsx files, and writes specs as CSV.
package sheet

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Past these a file is refused.
const (
	maxFileSize     = 10 << 20
	maxUnpackedSize = 64 << 20
	maxRowSize      = 1 << 20
	maxRows         = 10_000
	maxColumns      = 256
	// headerWithin is how far down the header may be, below titles and notes.
	headerWithin = 50
)

var errTooManyRows = fmt.Errorf(
	"it has more than the limit of %d rows or %d columns. Split it, or delete what is not needed",
	maxRows,
	maxColumns,
)

// row is a line of cells that are not all empty, with its number as a spreadsheet shows it.
type row struct {
	number int
	cells  []string
}

// grid is a file's rows, before they have any meaning.
type grid struct {
	rows []row
	// decimalComma is set where the file's own separator shows that commas in numbers are decimal.
	decimalComma bool
}

func (g *grid) add(number int, cells []string) error {
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(strings.ReplaceAll(cell, "\r\n", "\n"))
	}
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	if len(cells) > 0 {
		g.rows = append(g.rows, row{number, slices.Clone(cells)})
	}
	if len(g.rows) > maxRows+headerWithin || len(cells) > maxColumns {
		return errTooManyRows
	}
	return nil
}

func readGrid(content []byte, options Options, l layout) (*grid, error) {
	switch {
	case bytes.HasPrefix(content, []byte("PK\x03\x04")):
		return readWorkbook(content, options.Sheet, l)
	case bytes.HasPrefix(content, []byte("\xd0\xcf\x11\xe0")):
		return nil, errors.New("it is an old .xls workbook, or has a password. Save it as .xlsx with no password, or as CSV")
	case options.Sheet != "":
		return nil, errors.New("it is not an xlsx workbook, so it has no sheets. Leave sheet out")
	}
	text, err := decode(content, options.Encoding)
	if err != nil {
		return nil, err
	}
	return readDelimited(text, l)
}
