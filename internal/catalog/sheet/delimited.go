package sheet

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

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
func readDelimited(text string, l layout) (*grid, error) {
	best, most := ',', 0
	for _, separator := range []rune{',', ';', '\t', '|'} {
		start, _ := splitRows(text, separator, headerWithin)
		if _, known := start.findHeader(l); known > most {
			best, most = separator, known
		}
	}
	return splitRows(text, best, maxRows+headerWithin+1)
}

func splitRows(text string, separator rune, most int) (*grid, error) {
	// The library holds a row at many times its size before it can be refused.
	window := &io.LimitedReader{R: strings.NewReader(text)}
	reader := csv.NewReader(window)
	reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes, reader.TrimLeadingSpace = separator, -1, true, separator != '\t'
	reader.ReuseRecord = true
	g := &grid{decimalComma: separator == ';'}
	// A cell with line breaks is still one row in a spreadsheet.
	for breaks := 0; len(g.rows) < most; {
		start := reader.InputOffset()
		window.N = maxRowSize
		cells, err := reader.Read()
		if window.N == 0 {
			return g, fmt.Errorf(
				"one of its rows is larger than the limit of %d MiB. Delete its empty columns, or close the quote that it opens",
				maxRowSize>>20,
			)
		}
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return g, err
		}
		line, _ := reader.FieldPos(0)
		number := line - breaks
		inside := strings.Count(strings.Join(cells, ""), "\n")
		// Lazy quotes let 19" stand in a cell, but would let an unclosed quote swallow the rows below it.
		if inside > 0 && !wellQuoted(text[start:reader.InputOffset()], separator) {
			return g, fmt.Errorf(
				`row %d opens a quote that does not close at the end of its cell. Close it, and write a quote inside a cell as ""`,
				number,
			)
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
