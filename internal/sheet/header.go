package sheet

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"
	"golang.org/x/text/width"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

// field is a column that the reader knows, under the name of the spec's argument.
type field string

const (
	fieldName             field = "name"
	fieldDisplayName      field = "display_name"
	fieldCPU              field = "cpu"
	fieldMemory           field = "memory"
	fieldAccelerator      field = "accelerator"
	fieldAcceleratorCount field = "accelerator_count"
	fieldEphemeralStorage field = "ephemeral_storage"
	fieldSharedMemory     field = "shared_memory"
	fieldExtraResources   field = "extra_resources"
	fieldNodeSelector     field = "node_selector"
	fieldTolerations      field = "tolerations"
	fieldScenarios        field = "scenarios"
	fieldEnabled          field = "enabled"
	fieldClusters         field = "clusters"
	fieldDescription      field = "description"
	fieldCPULimit         field = "cpu_limit"
	fieldMemoryLimit      field = "memory_limit"
	fieldRuntimeClass     field = "runtime_class"
	fieldPriorityClass    field = "priority_class"
	fieldSchedulerName    field = "scheduler_name"
)

// fields is in the order of an export.
var fields = []field{
	fieldName, fieldDisplayName, fieldCPU, fieldMemory, fieldAccelerator, fieldAcceleratorCount, fieldEphemeralStorage, fieldSharedMemory,
	fieldExtraResources, fieldNodeSelector, fieldTolerations, fieldScenarios, fieldEnabled, fieldClusters, fieldDescription,
	fieldCPULimit, fieldMemoryLimit, fieldRuntimeClass, fieldPriorityClass, fieldSchedulerName,
}

// titles maps each accepted heading, folded, to its field.
var titles = func() map[string]field {
	titles := map[string]field{
		"specificationid": fieldName, "acceleratorquantity": fieldAcceleratorCount, "enabledstatus": fieldEnabled,
		"associatedcluster": fieldClusters, "associatedclusters": fieldClusters, "cluster": fieldClusters,
		"applicablescenario": fieldScenarios, "applicablescenarios": fieldScenarios, "scenario": fieldScenarios,
		"runtimeclassname": fieldRuntimeClass, "priorityclassname": fieldPriorityClass, "scheduler": fieldSchedulerName,
	}
	for _, f := range fields {
		titles[fold(string(f))] = f
	}
	return titles
}()

var (
	notLetterOrDigit = regexp.MustCompile(`[^\pL\pN]+`)
	bracketedUnit    = regexp.MustCompile(`^(.+?)\s*[(\[]\s*(.*?)\s*[)\]][\s*:]*$`)
	trailingUnit     = regexp.MustCompile(`(?i)^(.+?)[\s_/,]+(?:in\s+)?([kmgt]i?b|[kmgt]i|v?cpus?|cores?|millicores?)$`)
)

func fold(title string) string { return notLetterOrDigit.ReplaceAllString(strings.ToLower(title), "") }

// column is one heading. Its field is empty where the reader does not know it.
type column struct {
	index int
	title string
	field field
	// unit applies to the column's bare numbers, as in "Memory (GiB)".
	unit string
}

func (c column) String() string {
	letters, _ := excelize.ColumnNumberToName(c.index + 1)
	if c.title == "" {
		return "column " + letters
	}
	return fmt.Sprintf("column %s (%s)", letters, c.title)
}

func parseColumn(index int, title string) column {
	parsed := column{index: index, title: strings.Join(strings.Fields(title), " ")}
	narrow := width.Fold.String(parsed.title)
	if parsed.field = titles[fold(narrow)]; parsed.field != "" {
		return parsed
	}
	for _, pattern := range []*regexp.Regexp{bracketedUnit, trailingUnit} {
		if parts := pattern.FindStringSubmatch(narrow); parts != nil && titles[fold(parts[1])] != "" {
			parsed.field, parsed.unit = titles[fold(parts[1])], strings.ReplaceAll(strings.TrimPrefix(parts[2], "in "), " ", "")
		}
	}
	return parsed
}

func parseColumns(r row) []column {
	columns := make([]column, len(r.cells))
	for i, title := range r.cells {
		columns[i] = parseColumn(i, title)
	}
	return columns
}

// findHeader picks the first row with the most known headings, among those that have one for the name.
func (g *grid) findHeader() (index, known int) {
	for i, r := range g.rows[:min(len(g.rows), headerWithin)] {
		found := map[field]bool{}
		for _, c := range parseColumns(r) {
			if c.field != "" {
				found[c.field] = true
			}
		}
		if found[fieldName] && len(found) > known {
			index, known = i, len(found)
		}
	}
	return index, known
}

// hints are other words for the columns whose loss would change a spec most.
var hints = []struct {
	pattern *regexp.Regexp
	meant   field
}{
	{regexp.MustCompile(`^(gpus|cards|(gpu|card)(count|qty|quantity|num|number)|卡数)$`), fieldAcceleratorCount},
	{regexp.MustCompile(`^(gpu|card|accelerator)(type|model|name)?$`), fieldAccelerator},
	{regexp.MustCompile(`^(ram|mem|memory|内存)(size|capacity)?$`), fieldMemory},
	{regexp.MustCompile(`^(v?cpus?|cores)(count|cores)?$`), fieldCPU},
	{regexp.MustCompile(`^(storage|disk)(size)?$`), fieldEphemeralStorage},
	{regexp.MustCompile(`^status$`), fieldEnabled},
}

// nearMiss returns the known heading that an unknown one was probably meant as.
func (c column) nearMiss() (field, bool) {
	title := c.title
	if parts := bracketedUnit.FindStringSubmatch(title); parts != nil {
		title = parts[1]
	}
	for _, hint := range hints {
		if hint.pattern.MatchString(fold(title)) {
			return hint.meant, true
		}
	}
	nearest, ok := spec.Misspelt(fold(title), slices.Collect(maps.Keys(titles)))
	return titles[nearest], ok
}
