// Package sheet reads specs from CSV, TSV and xlsx files, and writes them as CSV.
package sheet

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Past these a file is refused.
const (
	maxFileSize     = 10 << 20
	maxUnpackedSize = 64 << 20
	maxRows         = 10_000
	maxColumns      = 256
	// headerWithin is how far down the header may be, below titles and notes.
	headerWithin = 50
)

var errTooManyRows = fmt.Errorf("it has more than the limit of %d rows or %d columns. Split it, or delete what is not specs", maxRows, maxColumns)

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
		g.rows = append(g.rows, row{number, cells})
	}
	if len(g.rows) > maxRows+headerWithin || len(cells) > maxColumns {
		return errTooManyRows
	}
	return nil
}

func readGrid(content []byte, options Options) (*grid, error) {
	switch {
	case bytes.HasPrefix(content, []byte("PK\x03\x04")):
		return readWorkbook(content, options.Sheet)
	case bytes.HasPrefix(content, []byte("\xd0\xcf\x11\xe0")):
		return nil, errors.New("it is an old .xls workbook, or has a password. Save it as .xlsx with no password, or as CSV")
	case options.Sheet != "":
		return nil, errors.New("it is not an xlsx workbook, so it has no sheets. Leave sheet out")
	}
	text, err := decode(content, options.Encoding)
	if err != nil {
		return nil, err
	}
	return readDelimited(text)
}

// CheckEncoding accepts the names of the WHATWG Encoding Standard.
func CheckEncoding(name string) error {
	if _, err := htmlindex.Get(name); err != nil {
		return fmt.Errorf(`%q is not an encoding; use a name such as "gb18030", "shift_jis" or "windows-1252"`, name)
	}
	return nil
}

func decode(content []byte, encodingName string) (string, error) {
	encoding, err := htmlindex.Get(cmp.Or(encodingName, "utf-8"))
	if err != nil {
		return "", CheckEncoding(encodingName)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(encoding.NewDecoder()), content)
	if err != nil || bytes.ContainsRune(text, utf8.RuneError) || bytes.ContainsRune(text, 0) {
		return "", fmt.Errorf(`it is not %s text. Set encoding to what it was saved in, such as "gb18030", "windows-1252" or "utf-16le", `+
			`or save it as "CSV UTF-8"`, cmp.Or(encodingName, "UTF-8"))
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)), nil
}

// readDelimited takes the separator under which the header has the most known columns.
func readDelimited(text string) (*grid, error) {
	best, most := ',', 0
	for _, separator := range []rune{',', ';', '\t', '|'} {
		start, _ := splitRows(text, separator, headerWithin)
		if _, known := start.findHeader(); known > most {
			best, most = separator, known
		}
	}
	return splitRows(text, best, maxRows+headerWithin+1)
}

func splitRows(text string, separator rune, most int) (*grid, error) {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes, reader.TrimLeadingSpace = separator, -1, true, separator != '\t'
	g := &grid{decimalComma: separator == ';'}
	// A cell with line breaks is still one row in a spreadsheet.
	for breaks := 0; len(g.rows) < most; {
		start := reader.InputOffset()
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return g, err
		}
		line, _ := reader.FieldPos(0)
		number, inside := line-breaks, strings.Count(strings.Join(cells, ""), "\n")
		// Lazy quotes let 19" stand in a cell, but would let an unclosed quote swallow the rows below it.
		if inside > 0 && !wellQuoted(text[start:reader.InputOffset()], separator) {
			return g, fmt.Errorf(`row %d opens a quote that does not close at the end of its cell. Close it, and write a quote inside a cell as ""`, number)
		}
		breaks += inside
		if err := g.add(number, cells); err != nil {
			return g, err
		}
	}
	return g, nil
}

func wellQuoted(record string, separator rune) bool {
	reader := csv.NewReader(strings.NewReader(record))
	reader.Comma, reader.TrimLeadingSpace = separator, separator != '\t'
	_, err := reader.Read()
	return err == nil
}

func readWorkbook(content []byte, name string) (*grid, error) {
	// Equal limits keep the library from unpacking into temporary files. Raw values keep a format from rounding 0.5 to 1.
	book, err := excelize.OpenReader(bytes.NewReader(content), excelize.Options{UnzipSizeLimit: maxUnpackedSize, UnzipXMLSizeLimit: maxUnpackedSize, RawCellValue: true})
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

	found, withSpecs := &grid{}, []string{}
	for _, name := range names {
		if visible, _ := book.GetSheetVisible(name); !visible {
			continue
		}
		g, err := readSheet(book, name)
		if _, known := g.findHeader(); known == 0 && len(names) > 1 {
			continue
		} else if err != nil {
			return nil, err
		}
		found, withSpecs = g, append(withSpecs, name)
	}
	if len(withSpecs) > 1 {
		return nil, fmt.Errorf("more than one of its sheets has specs. Set sheet to one of %q", withSpecs)
	}
	return found, nil
}

func readSheet(book *excelize.File, name string) (*grid, error) {
	g := &grid{}
	rows, err := book.Rows(name)
	if err != nil {
		return g, err
	}
	defer func() { _ = rows.Close() }()
	for number := 1; rows.Next(); number++ {
		cells, err := rows.Columns(excelize.Options{RawCellValue: true})
		if err == nil && number > excelize.TotalRows {
			err = errTooManyRows
		}
		if err == nil {
			err = g.add(number, cells)
		}
		if err != nil {
			return g, err
		}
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
