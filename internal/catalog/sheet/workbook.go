package sheet

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/xuri/excelize/v2"
)

func readWorkbook(content []byte, name string, l layout) (*grid, error) {
	// Equal limits keep the library from unpacking into temporary files. Raw values keep a format from rounding 0.5 to 1.
	book, err := excelize.OpenReader(
		bytes.NewReader(content),
		excelize.Options{UnzipSizeLimit: maxUnpackedSize, UnzipXMLSizeLimit: maxUnpackedSize, RawCellValue: true},
	)
	if err != nil {
		return nil, fmt.Errorf("it is not an xlsx workbook within the limit of %d MiB unpacked: %w", maxUnpackedSize>>20, err)
	}
	defer func() { _ = book.Close() }()
	names := book.GetSheetList()
	if name != "" {
		if index, _ := book.GetSheetIndex(name); index < 0 {
			return nil, fmt.Errorf("it has no sheet %q. Set sheet to one of %q", name, names)
		}
		return readSheet(book, name)
	}

	found, withHeader := &grid{}, []string{}
	for _, name := range names {
		if visible, _ := book.GetSheetVisible(name); !visible {
			continue
		}
		g, err := readSheet(book, name)
		if _, known := g.findHeader(l); known == 0 && len(names) > 1 {
			continue
		} else if err != nil {
			return nil, err
		}
		found = g
		withHeader = append(withHeader, name)
	}
	if len(withHeader) > 1 {
		return nil, fmt.Errorf("more than one of its sheets has such a header. Set sheet to one of %q", withHeader)
	}
	return found, nil
}

func readSheet(book *excelize.File, name string) (*grid, error) {
	g := &grid{}
	// Formulas and merged cells take the whole sheet in memory. Of one that is too large, only the header is looked for.
	content, lastRow := sheetXML(book, name), excelize.TotalRows
	if bytes.Count(content, []byte("<c")) > (maxRows+headerWithin)*maxColumns {
		content, lastRow = nil, headerWithin
	}
	unsaved, err := unsavedFormulas(book, content)
	if err != nil {
		return g, err
	}
	rows, err := book.Rows(name)
	if err != nil {
		return g, err
	}
	defer func() { _ = rows.Close() }()
	for number := 1; rows.Next(); number++ {
		cells, err := rows.Columns(excelize.Options{RawCellValue: true})
		for _, column := range unsaved[number] {
			cells = append(cells, make([]string, max(column-len(cells), 0))...)
			cells[column-1] = unsavedFormula
		}
		if err == nil && number > lastRow {
			err = errTooManyRows
		}
		if err == nil {
			err = g.add(number, cells)
		}
		if err != nil {
			return g, err
		}
	}
	if lastRow == headerWithin {
		return g, errTooManyRows
	}
	if err := rows.Error(); err != nil {
		return g, err
	}
	return g, g.fillMerged(book, name)
}

// fillMerged gives each row of a cell that is merged downwards the value that people see in it.
func (g *grid) fillMerged(book *excelize.File, name string) error {
	merged, err := book.GetMergeCells(name, true)
	if len(merged) > maxRows {
		return errTooManyRows
	}
	for _, cell := range merged {
		column, top, _ := excelize.CellNameToCoordinates(cell.GetStartAxis())
		_, bottom, _ := excelize.CellNameToCoordinates(cell.GetEndAxis())
		first, found := slices.BinarySearchFunc(g.rows, top, func(r row, number int) int { return cmp.Compare(r.number, number) })
		if !found || column < 1 || column > len(g.rows[first].cells) {
			continue
		}
		for i := first + 1; i < len(g.rows) && g.rows[i].number <= bottom; i++ {
			cells := &g.rows[i].cells
			*cells = append(*cells, make([]string, max(column-len(*cells), 0))...)
			(*cells)[column-1] = g.rows[first].cells[column-1]
		}
	}
	return err
}
