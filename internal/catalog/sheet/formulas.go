package sheet

import (
	"encoding/xml"
	"errors"
	"path"
	"regexp"
	"strings"

	"github.com/xuri/excelize/v2"
)

// unsavedFormula stands in a grid for a formula that has no value. No file's text has a NUL.
const unsavedFormula = "\x00"

// unsavedFormulas lists their columns, by row. It reads the sheet's XML, because the library gives
// such a cell as empty, just as it gives a formula whose saved value is empty text.
func unsavedFormulas(book *excelize.File, content []byte) (map[int][]int, error) {
	var sheet struct {
		Cells []struct {
			Place   string    `xml:"r,attr"`
			Type    string    `xml:"t,attr"`
			Formula *struct{} `xml:"f"`
			Value   *string   `xml:"v"`
		} `xml:"sheetData>row>c"`
	}
	if !formulaTag.Match(content) {
		return nil, nil
	}
	if err := xml.Unmarshal(content, &sheet); err != nil {
		return nil, err
	}
	// A program that cannot calculate may write 0, and ask the spreadsheet to calculate when it opens the file.
	calculation, _ := book.GetCalcProps()
	zeroIsUnsaved := calculation.FullCalcOnLoad != nil && *calculation.FullCalcOnLoad
	columns := map[int][]int{}
	for _, cell := range sheet.Cells {
		if cell.Formula != nil && (cell.Value == nil || *cell.Value == "" && cell.Type != "str" || *cell.Value == "0" && zeroIsUnsaved) {
			column, row, err := excelize.CellNameToCoordinates(cell.Place)
			if err != nil {
				return nil, errors.New("it has a formula with no saved value; open it in a spreadsheet and save it again")
			}
			columns[row] = append(columns[row], column)
		}
	}
	return columns, nil
}

var formulaTag = regexp.MustCompile(`<(?:\w+:)?f[\s/>]`)

func sheetXML(book *excelize.File, name string) []byte {
	part := func(name string) []byte {
		stored, _ := book.Pkg.Load(name)
		content, _ := stored.([]byte)
		return content
	}
	var links struct {
		Relationship []struct {
			ID     string `xml:"Id,attr"`
			Target string `xml:"Target,attr"`
		}
	}
	_ = xml.Unmarshal(part("xl/_rels/workbook.xml.rels"), &links) // The library has read it already.
	for _, sheet := range book.WorkBook.Sheets.Sheet {
		for _, link := range links.Relationship {
			if strings.EqualFold(sheet.Name, name) && link.ID == sheet.ID {
				return part(path.Join("xl", strings.TrimPrefix(link.Target, "/xl/")))
			}
		}
	}
	return nil
}
