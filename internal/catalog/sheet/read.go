package sheet

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/textfile"
)

// Options settles what a file cannot say about itself.
type Options struct {
	Sheet    string
	Encoding string
	// GBMeans is "Gi", "G", or empty to refuse GB.
	GBMeans string
}

// Row is one spec. Of its accelerator, a sheet knows only the name.
type Row struct {
	spec.Spec
	Clusters []string
	// Other holds, by heading, the cells of columns that are unknown or are known only by a synonym.
	Other map[string]string
}

// File is what a sheet holds.
type File struct {
	Rows     []Row
	Warnings []string
}

// CellErrors has a line for each bad cell, by row and column.
type CellErrors []string

func (e CellErrors) Error() string {
	const mostListed = 200
	text := "  " + strings.Join(e[:min(len(e), mostListed)], "\n  ")
	if len(e) > mostListed {
		text += fmt.Sprintf("\n  and %d more", len(e)-mostListed)
	}
	return text
}

// Read reads the specs in the file at path.
func Read(path string, options Options) (*File, error) {
	content, err := readBytes(path)
	if err != nil {
		return nil, err
	}
	return parse(content, options)
}

func readBytes(path string) (content []byte, err error) {
	err = textfile.WithBytes(path, maxFileSize, func(r io.Reader) (err error) {
		content, err = io.ReadAll(r)
		return err
	})
	return content, err
}

type reader struct {
	ambiguousCells int
	options        Options
	decimalComma   bool
	columns        []column
	file           File
	bad            CellErrors
	rowOfName      map[string]int
}

// newReader has read the header, and gives the rows below it. It is nil where there is no header.
func newReader(content []byte, options Options, l layout) (r *reader, body []row, err error) {
	g, err := readGrid(content, options, l)
	if err != nil {
		return nil, nil, err
	}
	at, known := g.findHeader(l)
	if known == 0 {
		return nil, nil, nil
	}
	header, body := g.rows[at], g.rows[at+1:]
	if len(body) > maxRows {
		return nil, nil, errTooManyRows
	}
	r = &reader{options: options, columns: l.columns(header), rowOfName: map[string]int{}}
	r.decimalComma = g.decimalComma || slices.ContainsFunc(body, r.hasDecimalComma)
	r.checkHeader(header, l)
	// Printing, or pasting two exports together, repeats the header.
	return r, slices.DeleteFunc(body, func(row row) bool { return slices.Equal(row.cells, header.cells) }), nil
}

// cellsOf gives one for each column, and then any that are beyond the last.
func (r *reader) cellsOf(row row) iter.Seq2[column, string] {
	return func(yield func(column, string) bool) {
		for i := range max(len(row.cells), len(r.columns)) {
			c, text := column{index: i}, ""
			if i < len(r.columns) {
				c = r.columns[i]
			}
			if i < len(row.cells) {
				text = row.cells[i]
			}
			if !yield(c, text) {
				return
			}
		}
	}
}

func parse(content []byte, options Options) (*File, error) {
	r, body, err := newReader(content, options, specLayout)
	if err != nil {
		return nil, err
	}
	if r == nil {
		const needed = `One column must be headed "name" or "Specification ID", or a word such as "InstanceType"`
		return nil, fmt.Errorf("it has no header in its first %d rows. %s", headerWithin, needed)
	}
	for _, row := range body {
		r.readRow(row)
	}
	if r.bad != nil {
		// A column that went unread is often why a row is bad.
		return nil, append(r.bad, r.file.Warnings...)
	}
	if r.file.Rows == nil {
		r.file.Warnings = append(r.file.Warnings, "There is a header, but no spec below it.")
	}
	return &r.file, nil
}

func (r *reader) reject(row row, c column, err error) {
	// One setting mends every such cell.
	if errors.Is(err, errAmbiguousGB) {
		r.ambiguousCells++
		if r.ambiguousCells > 1 {
			return
		}
	}
	r.bad = append(r.bad, fmt.Sprintf("row %d, %s: %v", row.number, c, err))
}

func (r *reader) checkHeader(header row, l layout) {
	for _, c := range r.columns {
		first := slices.IndexFunc(r.columns, func(other column) bool {
			return other.field == c.field && (c.field != "" || other.title == c.title)
		})
		if first < c.index && c.title != "" {
			r.reject(header, c, fmt.Errorf("it repeats %s; delete or rename one", r.columns[first]))
		}
		if err := checkComputed(column{field: fieldName}, c.title); err != nil {
			r.reject(header, column{index: c.index}, err)
		}
		if meant, near := c.nearMiss(); near && c.field == "" && slices.Contains(l.fields, meant) {
			r.file.Warnings = append(r.file.Warnings, fmt.Sprintf("The %s is not read. If you meant %q, rename it.", c, meant))
		}
	}
}

// draft is a row being read, with what only the whole row can settle.
type draft struct {
	Row
	id    string
	model string
	count int64
}

func (r *reader) readRow(row row) {
	d := draft{Row: Row{Other: map[string]string{}}, count: -1}
	cellsAreGood := true
	for c, text := range r.cellsOf(row) {
		err := checkComputed(c, text)
		if err == nil {
			err = r.readCell(&d, c, unguard(strings.TrimPrefix(text, unsavedFormula)))
		} else if c.field == fieldName {
			d.id = fmt.Sprint("row-", row.number) // That it has no name would be a second error.
		}
		if err != nil {
			r.reject(row, c, err)
			cellsAreGood = false
		}
	}
	for _, problem := range r.complete(&d, row.number) {
		// A rule over several cells proves nothing while one of them is bad.
		if cellsAreGood || len(problem.Reads) == 0 {
			r.reject(row, r.columnOf(field(problem.Field)), problem.Err)
		}
	}
	r.file.Rows = append(r.file.Rows, d.Row)
}

func (r *reader) columnOf(f field) column {
	for _, wanted := range []field{cmp.Or(f, fieldName), fieldAccelerator, fieldName} {
		if i := slices.IndexFunc(r.columns, func(c column) bool { return c.field == wanted }); i >= 0 {
			return r.columns[i]
		}
	}
	return column{}
}

func (r *reader) readCell(d *draft, c column, text string) error {
	if c.title != "" && (c.field == "" || c.bySynonym) {
		d.Other[c.title] = text
	}
	switch {
	case c.index >= len(r.columns) && text != "":
		return fmt.Errorf(
			"%q is beyond the last heading; put quotes round a cell that holds the separator, or give the column a heading",
			text,
		)
	case c.field == fieldName:
		d.id = text
	case c.field == fieldDisplayName:
		d.DisplayName = text
	case c.field == fieldDescription:
		d.Description = text
	case c.field == fieldCPULimit && noLimit.MatchString(text):
		d.CPULimit = spec.NoLimit
	case c.field == fieldMemoryLimit && noLimit.MatchString(text):
		d.MemoryLimit = spec.NoLimit
	case text != "" && !placeholder.MatchString(text):
		return r.readValue(d, c, text)
	}
	return nil
}

func (r *reader) readValue(d *draft, c column, text string) (err error) {
	switch c.field {
	case fieldCPU:
		d.CPU, err = r.quantity(spec.CPU, text, c.unit)
	case fieldMemory:
		d.Memory, err = r.quantity(spec.Memory, text, c.unit)
	case fieldCPULimit:
		d.CPULimit, err = r.quantity(spec.CPU, text, c.unit)
	case fieldMemoryLimit:
		d.MemoryLimit, err = r.quantity(spec.Memory, text, c.unit)
	case fieldRuntimeClass:
		d.RuntimeClass = objectName(text)
	case fieldPriorityClass:
		d.PriorityClass = objectName(text)
	case fieldSchedulerName:
		d.SchedulerName = objectName(text)
	case fieldEphemeralStorage:
		d.EphemeralStorage, err = r.quantity(spec.EphemeralStorage, text, c.unit)
	case fieldSharedMemory:
		d.SharedMemory, err = r.quantity(spec.Memory, text, c.unit)
	case fieldAccelerator, fieldAcceleratorCount:
		if parts := bracketedNumber.FindStringSubmatch(text); parts != nil && !countInBrackets.MatchString(text) {
			r.file.Warnings = append(
				r.file.Warnings,
				fmt.Sprintf(
					`In %q, %s could be the card's memory, and is taken as part of its name. For a count, write "%[2]s x NAME".`,
					text,
					parts[1],
				),
			)
		}
		err = d.readCards(text, c.field == fieldAcceleratorCount || c.bySynonym && smallNumber.MatchString(text))
	case fieldExtraResources:
		d.ExtraResources, err = r.extraResources(text)
	case fieldNodeSelector:
		d.NodeSelector, err = pairs(text)
	case fieldTolerations:
		d.Tolerations = items(text)
	case fieldScenarios:
		d.Scenarios = items(
			strings.NewReplacer("model service", "model-service", "model_service", "model-service", "/", ";").
				Replace(strings.ToLower(text)),
		)
	case fieldEnabled:
		d.Enabled = new(false)
		*d.Enabled, err = enabled(text)
	case fieldClusters:
		d.Clusters = items(text)
		for _, cluster := range d.Clusters {
			err = cmp.Or(err, spec.CheckClusterName(cluster))
		}
	default:
	}
	return err
}

func (r *reader) extraResources(text string) (map[string]spec.Quantity, error) {
	written, err := pairs(text)
	extras := map[string]spec.Quantity{}
	for _, key := range slices.Sorted(maps.Keys(written)) {
		quantity, err := r.quantity(key, written[key], "")
		if err != nil {
			return nil, fmt.Errorf("%s: %w", key, err)
		}
		if quantity != "" {
			extras[key] = quantity
		}
	}
	return extras, err
}

// readCards joins the two accelerator columns, since the console writes "1 x A100" in both.
func (d *draft) readCards(text string, bareIsCount bool) error {
	model, count, err := cards(text, bareIsCount)
	if err != nil {
		return err
	}
	if model != "" && d.model != "" && model != d.model || count >= 0 && d.count >= 0 && count != d.count {
		return fmt.Errorf("%q disagrees with the row's other accelerator column; correct one", text)
	}
	d.model, d.count = cmp.Or(model, d.model), max(count, d.count)
	return nil
}

// sumLabel spares "total", which is a valid name as it stands, so that any export reads back.
var sumLabel = regexp.MustCompile(`^(?:Totals?|TOTALS?|Sum|SUM|Subtotal|Grand [Tt]otal|合计|总计):?$`)

// complete names the spec, gives it its accelerator and validates it.
func (r *reader) complete(d *draft, rowNumber int) spec.Problems {
	var problems spec.Problems
	d.Name = spec.Slug(d.id)
	if d.Name != d.id {
		d.DisplayName = cmp.Or(d.DisplayName, d.id)
	}
	switch first, repeated := r.rowOfName[d.Name]; {
	case d.id == "":
		problems = append(problems, spec.Problem{Err: errors.New("the spec has no name; give it one, or delete the row")})
	case sumLabel.MatchString(d.id):
		problems = append(
			problems,
			spec.Problem{Err: fmt.Errorf("%q looks like a row of sums; delete the row, or give the spec another name", d.id)},
		)
	case d.Name == "":
		problems = append(problems, spec.Problem{Err: fmt.Errorf("%q gives no name, which needs a Latin letter or a digit", d.id)})
	case repeated:
		problems = append(
			problems,
			spec.Problem{Err: fmt.Errorf("the name %q is also in row %d; rename one, or list both clusters in one row", d.Name, first)},
		)
	default:
		r.rowOfName[d.Name] = rowNumber
	}

	switch {
	case d.model != "" && d.count == 0:
		problems = append(problems, spec.Problem{
			Field: string(fieldAcceleratorCount), Err: fmt.Errorf("it asks for 0 of %s; give a count, or empty the accelerator", d.model),
		})
	case d.model != "":
		d.Accelerator = &spec.Metric{Name: d.model}
		d.AcceleratorCount = max(d.count, 1)
	default:
		d.AcceleratorCount = max(d.count, 0)
	}
	// The metric's key comes from the configuration, not from the sheet.
	return append(problems, slices.DeleteFunc(d.Validate(), func(p spec.Problem) bool { return p.Field == "accelerator.k8s_key" })...)
}
