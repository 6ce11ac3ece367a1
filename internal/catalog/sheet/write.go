package sheet

import (
	"encoding/csv"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
)

// CSV writes rows so that Read gives them back, and no cell runs as a formula.
func CSV(rows []Row) string {
	records := make([][]string, len(rows)+1)
	for _, f := range fields {
		records[0] = append(records[0], string(f))
	}
	for i, row := range rows {
		cells := cellsOf(row)
		for _, f := range fields {
			records[i+1] = append(records[i+1], guard(cells[f]))
		}
	}
	var text strings.Builder
	_ = csv.NewWriter(&text).WriteAll(records) // A Builder takes every write.
	return text.String()
}

func cellsOf(row Row) map[field]string {
	extras := map[string]string{}
	for key, quantity := range row.ExtraResources {
		extras[key] = spelt(key, quantity)
	}
	cells := map[field]string{
		fieldName:             row.Name,
		fieldDisplayName:      row.DisplayName,
		fieldDescription:      row.Description,
		fieldCPU:              spelt(spec.CPU, row.CPU),
		fieldMemory:           spelt(spec.Memory, row.Memory),
		fieldEphemeralStorage: spelt(spec.EphemeralStorage, row.EphemeralStorage),
		fieldSharedMemory:     spelt(spec.Memory, row.SharedMemory),
		fieldExtraResources:   joinPairs(extras),
		fieldNodeSelector:     joinPairs(row.NodeSelector),
		fieldTolerations:      join(row.Tolerations),
		fieldScenarios:        join(row.Scenarios),
		fieldClusters:         join(row.Clusters),
		fieldEnabled:          strconv.FormatBool(row.IsEnabled()),
		fieldCPULimit:         spelt(spec.CPU, row.CPULimit),
		fieldMemoryLimit:      spelt(spec.Memory, row.MemoryLimit),
		fieldRuntimeClass: named(
			row.RuntimeClass,
		),
		fieldPriorityClass: named(row.PriorityClass),
		fieldSchedulerName: named(row.SchedulerName),
	}
	if row.Accelerator != nil {
		cells[fieldAccelerator], cells[fieldAcceleratorCount] = row.Accelerator.Name, strconv.FormatInt(row.Cards(), 10)
		// A name such as "8xa100" would read back as a count and a model.
		if model, _, _ := cards(row.Accelerator.Name, false); model != row.Accelerator.Name || placeholder.MatchString(model) {
			cells[fieldAccelerator] = cells[fieldAcceleratorCount] + " x " + row.Accelerator.Name
		}
	}
	return cells
}

func spelt(key string, quantity spec.Quantity) string {
	amount, err := quantity.Amount(key)
	if err != nil {
		return string(quantity)
	}
	return spec.Readable(key, amount)
}

func join(values []string) string {
	values = slices.Sorted(slices.Values(values))
	text := strings.Join(values, "; ")
	if !slices.Equal(items(text), values) || placeholder.MatchString(text) {
		array, _ := json.Marshal(values)
		return string(array)
	}
	return text
}

func joinPairs(values map[string]string) string {
	var joined []string
	for _, key := range slices.Sorted(maps.Keys(values)) {
		joined = append(joined, key+"="+values[key])
	}
	return join(joined)
}

func named(name *string) string {
	switch {
	case name == nil:
		return ""
	case placeholder.MatchString(*name):
		return strconv.Quote(*name)
	}
	return *name
}
