// Package wording spells amounts, lists and tables the same way in every message.
package wording

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
)

// MostListed bounds every list in a message.
const MostListed = 8

// Exactly spells what was asked so that it can be compared with Roughly.
func Exactly(key string, amount int64) string {
	switch {
	case key == spec.CPU:
		return decimal(amount, 1000, 3)
	case spec.IsBytes(key) && amount > spec.Gi && amount%spec.Gi != 0:
		return fmt.Sprintf("%s (%sGi)", spec.Readable(key, amount), decimal(amount, spec.Gi, 1))
	}
	return spec.Readable(key, amount)
}

// Roughly rounds down, so that too little never looks like enough.
func Roughly(key string, amount int64) string {
	switch {
	case key == spec.CPU && amount < 10_000:
		return decimal(amount, 1000, 3)
	case key == spec.CPU:
		return decimal(amount, 1000, 1)
	case !spec.IsBytes(key) || amount == 0:
		return strconv.FormatInt(amount, 10)
	case amount >= 100*spec.Gi:
		return decimal(amount, spec.Gi, 0) + "Gi"
	case amount >= spec.Gi:
		return decimal(amount, spec.Gi, 1) + "Gi"
	}
	return decimal(amount, spec.Mi, 0) + "Mi"
}

func decimal(amount, unit int64, places int) string {
	thousandths := fmt.Sprintf("%03d", amount%unit*1000/unit)
	return strings.TrimSuffix(fmt.Sprintf("%d.%s", amount/unit, strings.TrimRight(thousandths[:places], "0")), ".")
}

// Literal spells an amount as HCL.
func Literal(key string, amount int64) string {
	text := spec.Readable(key, amount)
	if _, err := strconv.ParseInt(text, 10, 64); err == nil {
		return text
	}
	return strconv.Quote(text)
}

// Aligned indents its rows, which keeps Terraform from wrapping them.
func Aligned(rows [][]string) string { return Indented(Columns(rows)) }

// Columns gives a line for each row.
func Columns(rows [][]string) (lines []string) {
	var table strings.Builder
	writer := tabwriter.NewWriter(&table, 0, 0, 3, ' ', 0)
	for _, row := range rows {
		_, _ = fmt.Fprintln(writer, strings.Join(row, "\t"))
	}
	_ = writer.Flush()
	for line := range strings.Lines(table.String()) {
		lines = append(lines, strings.TrimSuffix(line, "\n"))
	}
	return lines
}

// Indented gives each item a line, and cuts a long list short.
func Indented(lines []string) string {
	if more := len(lines) - MostListed; more > 1 {
		lines = append(lines[:MostListed:MostListed], fmt.Sprintf("and %d more", more))
	}
	return "  " + strings.Join(lines, "\n  ") + "\n"
}

// Listed is "a, b and c".
func Listed(items []string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " and " + items[len(items)-1]
}

// QuotedList spells a list as HCL.
func QuotedList(items []string) string {
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = strconv.Quote(item)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

// Counted is "1 node" or "2 nodes".
func Counted[N int | int64](count N, noun string) string {
	return fmt.Sprintf("%d %s", count, Agree(count, noun, noun+"s"))
}

// Agree picks the word that goes with a count.
func Agree[N int | int64](count N, one, many string) string {
	if count == 1 {
		return one
	}
	return many
}

// Nearest is the sentence that follows a name which does not exist.
func Nearest(name string, existing []string) string {
	if len(existing) == 0 {
		return "There are none."
	}
	nearest := spec.Nearest(name, existing)
	nearest = nearest[:min(len(nearest), 3)]
	return Agree(len(nearest), "The nearest is ", "The nearest are ") + Listed(nearest) + "."
}

// Amounts is "2 of cpu and 1Gi of memory".
func Amounts(amounts spec.Amounts) string {
	var parts []string
	for _, key := range amounts.Keys() {
		parts = append(parts, Exactly(key, amounts[key])+" of "+key)
	}
	return Listed(parts)
}

// Few is Listed, cut short.
func Few(items []string) string {
	const most = 3
	if len(items) > most+1 {
		items = append(items[:most:most], fmt.Sprint(len(items)-most, " more"))
	}
	return Listed(items)
}

// Apart spells what was asked exactly and the others roughly, unless two that differ would then look the same.
func Apart(key string, asked int64, others ...int64) []string {
	amounts := append([]int64{asked}, others...)
	texts := []string{Exactly(key, asked)}
	for _, other := range others {
		texts = append(texts, Roughly(key, other))
	}
	for i, a := range amounts {
		for j, b := range amounts[:i] {
			if a != b && (texts[i] == texts[j] || strings.HasSuffix(texts[j], "("+texts[i]+")")) {
				for k, amount := range amounts {
					texts[k] = inOneUnit(key, amount, amounts)
				}
				return texts
			}
		}
	}
	return texts
}

// inOneUnit uses Mi where that tells all the amounts apart, and else the least unit.
func inOneUnit(key string, amount int64, all []int64) string {
	if !spec.IsBytes(key) {
		return Exactly(key, amount)
	}
	for _, a := range all {
		if slices.ContainsFunc(all, func(b int64) bool { return a != b && a/spec.Mi == b/spec.Mi }) {
			return fmt.Sprint(amount, " bytes")
		}
	}
	return fmt.Sprint(amount/spec.Mi, "Mi")
}

// Sentences joins texts, of which one may be empty or end a table.
func Sentences(texts ...string) (joined string) {
	for _, text := range texts {
		text = strings.TrimLeft(text, " ")
		if text != "" && joined != "" && !strings.HasSuffix(joined, "\n") {
			joined += " "
		}
		joined += text
	}
	return joined
}
