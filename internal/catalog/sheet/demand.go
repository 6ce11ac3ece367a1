package sheet

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/width"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
)

// Jobs is one row of a demand: Count jobs of one size. An amount of 0 asks for none.
type Jobs struct {
	CPU, Memory, Cards, Count int64
	// Accelerator is the name of a metric, or empty for any card.
	Accelerator string
}

// Demand is what a sheet of jobs holds.
type Demand struct {
	Rows     []Jobs
	Warnings []string
}

const fieldCount field = "count"

var countTitle = regexp.MustCompile(`^(count|qty|quantity|数量|任务数|(num|numberof|noof)?(jobs|pods)|(job|pod)s?count)$`)

var (
	sizeFields   = []field{fieldCPU, fieldMemory, fieldAccelerator, fieldAcceleratorCount}
	demandLayout = layout{columns: demandColumns, fields: sizeFields, needs: sizeFields}
)

// demandColumns reads only the size and the count, since a list of jobs has many other columns.
func demandColumns(header row) []column {
	columns := parseColumns(header)
	for i, c := range columns {
		if countTitle.MatchString(fold(c.title)) {
			columns[i].field = fieldCount
		} else if !slices.Contains(sizeFields, c.field) {
			columns[i].field = ""
		}
	}
	return columns
}

// ReadDemand reads the jobs in the file at path, as Read does specs.
func ReadDemand(path string, options Options) (*Demand, error) {
	content, err := readBytes(path)
	if err != nil {
		return nil, err
	}
	r, body, err := newReader(content, options, demandLayout)
	if err != nil {
		return nil, err
	}
	if r == nil {
		return nil, fmt.Errorf(`it has no header in its first %d rows. One column must be headed "cpu", "memory" or "gpus"`, headerWithin)
	}
	demand := &Demand{}
	for _, row := range body {
		demand.Rows = append(demand.Rows, r.readJobs(row))
	}
	switch {
	case r.bad != nil:
		return nil, append(r.bad, r.file.Warnings...)
	case len(body) == 0:
		return nil, errors.New("it has a header, but no job below it")
	}
	demand.Warnings = r.file.Warnings
	return demand, nil
}

func (r *reader) readJobs(row row) Jobs {
	d, jobs := draft{Row: Row{Other: map[string]string{}}, count: -1}, Jobs{Count: 1}
	for c, text := range r.cellsOf(row) {
		err := checkComputed(c, text)
		switch {
		case err != nil:
		case sumLabel.MatchString(text):
			err = fmt.Errorf("%q looks like a row of sums; delete the row", text)
		case c.field == fieldCount && text != "":
			jobs.Count, err = wholeNumber(text)
		default:
			err = r.readCell(&d, c, text)
		}
		if err != nil {
			r.reject(row, c, err)
		}
	}
	// Each has been read already, unless it is empty.
	jobs.CPU, _ = d.CPU.Amount(spec.CPU)
	jobs.Memory, _ = d.Memory.Amount(spec.Memory)
	jobs.Cards, jobs.Accelerator = max(d.count, 0), d.model
	if d.model != "" && d.count < 0 {
		jobs.Cards = 1
	}
	return jobs
}

// wholeNumber takes three digits after a separator for thousands, since a count has no decimals.
func wholeNumber(text string) (int64, error) {
	digits := width.Fold.String(text)
	if groupedInThree.MatchString(digits) {
		digits = notLetterOrDigit.ReplaceAllString(digits, "")
	}
	number, err := strconv.ParseFloat(strings.Replace(digits, ",", ".", 1), 64)
	if err != nil || number != math.Trunc(number) || number < 0 || number > math.MaxInt32 || text[0] == '-' {
		return 0, fmt.Errorf("%q is not a whole number of 0 or more", text)
	}
	return int64(number), nil
}
