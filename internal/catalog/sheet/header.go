package sheet

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"
	"golang.org/x/text/width"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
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
	trailingUnit     = regexp.MustCompile(`(?i)^(.+?)[\s_/,]+(?:in\s+)?([kmgt]i?b|[kmgt]i|v?cpus?|cores?|milli(?:cores?)?)$`)
	joinedUnit       = regexp.MustCompile(`(?i)^(.+?)(?:in)?([kmgt]i?b|[kmgt]i)$`)
)

func fold(title string) string { return notLetterOrDigit.ReplaceAllString(strings.ToLower(title), "") }

// column is one heading. Its field is empty where the reader does not know it.
type column struct {
	index int
	title string
	field field
	// unit applies to the column's bare numbers, as in "Memory (GiB)".
	unit string
	// bySynonym is set where the heading is one of synonyms.
	bySynonym bool
}

func (c column) String() string {
	letters, _ := excelize.ColumnNumberToName(c.index + 1)
	if c.title == "" {
		return "column " + letters
	}
	return fmt.Sprintf("column %s (%s)", letters, c.title)
}

// readings are the ways to take a heading as a folded name and a unit, the whole of it first.
func (c column) readings(units ...*regexp.Regexp) [][2]string {
	narrow := width.Fold.String(c.title)
	readings := [][2]string{{fold(narrow), ""}}
	for _, pattern := range units {
		if parts := pattern.FindStringSubmatch(narrow); parts != nil {
			readings = append(readings, [2]string{fold(parts[1]), strings.ReplaceAll(strings.TrimPrefix(parts[2], "in "), " ", "")})
		}
	}
	return readings
}

// synonyms are the words of clouds and of people. Each stands for its field only where no earlier one, and no title, does.
var synonyms = []synonym{
	{regexp.MustCompile(`^((spec|specification)(name|id)?|规格名称|规格)$`), fieldName},
	{regexp.MustCompile(`^((instance|machine|vm)(type|size|name)|flavou?r|sku)$`), fieldName},
	{regexp.MustCompile(`^vcpus?(count)?$`), fieldCPU},
	{regexp.MustCompile(`^(cpus|cpu(count|cores)|cores)$`), fieldCPU},
	{regexp.MustCompile(`^(ram|mem|memory|内存)(size|capacity)?$`), fieldMemory},
	{regexp.MustCompile(`^(sharedmemory|shm(size)?)$`), fieldSharedMemory},
	{regexp.MustCompile(`^ephemeralstorage$`), fieldEphemeralStorage},
	{regexp.MustCompile(`^(gpu|card|accelerator)(type|model|name)$`), fieldAccelerator},
	{
		regexp.MustCompile(`^(gpus|cards|accelerators|(gpu|card|accelerator)(count|qty|quantity|num|number)|(num|numberof)gpus?|卡数)$`),
		fieldAcceleratorCount,
	},
	{regexp.MustCompile(`^gpu$`), fieldAccelerator},
	{regexp.MustCompile(`^gpu$`), fieldAcceleratorCount},
}

type synonym struct {
	pattern *regexp.Regexp
	meant   field
}

func parseColumns(r row) []column {
	columns := make([]column, len(r.cells))
	readings := make([][][2]string, len(r.cells))
	taken := map[field]bool{}
	for i, title := range r.cells {
		c := &columns[i]
		c.index, c.title = i, strings.Join(strings.Fields(title), " ")
		readings[i] = slices.Concat(c.readings(trailingUnit, bracketedUnit), column{title: fold(title)}.readings(joinedUnit))
		for _, reading := range c.readings(trailingUnit, bracketedUnit) {
			if f := titles[reading[0]]; f != "" && c.field == "" {
				c.field, c.unit, taken[f] = f, reading[1], true
			}
		}
	}
	for _, word := range synonyms {
		for i := range columns {
			for _, reading := range readings[i] {
				if c := &columns[i]; c.field == "" && !taken[word.meant] && word.pattern.MatchString(reading[0]) &&
					takesUnit(word.meant, reading[1]) {
					c.field, c.unit, c.bySynonym, taken[word.meant] = word.meant, reading[1], true, true
				}
			}
		}
	}
	return columns
}

// takesUnit keeps "GPU (GB)" from being read as a card.
func takesUnit(f field, unit string) bool {
	return unit == "" || f != fieldName && f != fieldAccelerator && f != fieldAcceleratorCount
}

// layout is a kind of sheet.
type layout struct {
	columns func(header row) []column
	// fields are those that it reads. A header has at least one of needs.
	fields, needs []field
}

var specLayout = layout{columns: parseColumns, fields: fields, needs: []field{fieldName}}

// findHeader picks the first row with the most known headings, among those that have one that is needed.
func (g *grid) findHeader(l layout) (index, known int) {
	for i, r := range g.rows[:min(len(g.rows), headerWithin)] {
		found := sets.New[field]()
		for _, c := range l.columns(r) {
			found.Insert(c.field)
		}
		if found.Delete(""); found.HasAny(l.needs...) && len(found) > known {
			index, known = i, len(found)
		}
	}
	return index, known
}

// hints are words that may mean something else, such as a node's disk. They are only warned of.
var hints = []synonym{
	{regexp.MustCompile(`^card$`), fieldAccelerator},
	{regexp.MustCompile(`^(storage|disk)(size)?$`), fieldEphemeralStorage},
	{regexp.MustCompile(`^status$`), fieldEnabled},
}

// nearMiss returns the known heading that an unknown one was probably meant as.
func (c column) nearMiss() (field, bool) {
	title := c.title
	if parts := bracketedUnit.FindStringSubmatch(title); parts != nil {
		title = parts[1]
	}
	for _, hint := range slices.Concat(synonyms, hints) {
		if hint.meant != fieldName && hint.pattern.MatchString(fold(title)) {
			return hint.meant, true
		}
	}
	nearest, ok := spec.Misspelt(fold(title), slices.Collect(maps.Keys(titles)))
	return titles[nearest], ok
}
