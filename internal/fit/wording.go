package fit

import (
	"fmt"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

// mostListed bounds every list in a message.
const mostListed = 8

func (r *Result) nodeName(node int) string {
	if r.cluster.nodes[node].template {
		return "the template " + r.cluster.nodes[node].Name
	}
	return r.cluster.nodes[node].Name
}

// table sets some of what a pod asks beside what one node has.
func (r *Result) table(node int, asks []ask) string {
	rows := [][]string{{"", "asked", "room", "capacity"}}
	for _, a := range asks {
		asked := exactly(a.key, r.demand.Requests[a.key])
		if overhead := r.cluster.options.PodOverhead[a.key]; overhead > 0 {
			asked += " + " + exactly(a.key, overhead) + " overhead"
		} else if a.key == spec.Pods {
			asked = "1"
		}
		rows = append(rows, []string{a.key, asked, roughly(a.key, max(a.room(node), 0)), roughly(a.key, a.supply[node].Capacity)})
	}
	return aligned(rows)
}

// exactly spells what was asked so that it can be compared with roughly.
func exactly(key string, amount int64) string {
	switch {
	case key == spec.CPU:
		return decimal(amount, 1000, 3)
	case spec.IsBytes(key) && amount > spec.Gi && amount%spec.Gi != 0:
		return fmt.Sprintf("%s (%sGi)", spec.Readable(key, amount), decimal(amount, spec.Gi, 1))
	}
	return spec.Readable(key, amount)
}

// roughly rounds down, so that too little never looks like enough.
func roughly(key string, amount int64) string {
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

// literal spells an amount as HCL.
func literal(key string, amount int64) string {
	text := spec.Readable(key, amount)
	if _, err := strconv.ParseInt(text, 10, 64); err == nil {
		return text
	}
	return strconv.Quote(text)
}

// aligned indents its rows, which keeps Terraform from wrapping them.
func aligned(rows [][]string) string {
	var table strings.Builder
	writer := tabwriter.NewWriter(&table, 0, 0, 3, ' ', 0)
	for _, row := range rows {
		_, _ = fmt.Fprintln(writer, strings.Join(row, "\t"))
	}
	_ = writer.Flush()
	return indented(strings.Split(strings.TrimSuffix(table.String(), "\n"), "\n"))
}

func indented(lines []string) string {
	if more := len(lines) - mostListed; more > 1 {
		lines = append(lines[:mostListed:mostListed], fmt.Sprintf("and %d more", more))
	}
	return "  " + strings.Join(lines, "\n  ") + "\n"
}

func describeKey(key string) string {
	if key == spec.Pods {
		return "room for pods"
	}
	return key
}

func keysOf(asks []ask) string {
	keys := make([]string, len(asks))
	for i, a := range asks {
		keys[i] = describeKey(a.key)
	}
	return listed(keys)
}

func listed(items []string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " and " + items[len(items)-1]
}

func quotedList(items []string) string {
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = strconv.Quote(item)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

func counted[N int | int64](count N, noun string) string {
	return fmt.Sprintf("%d %s", count, agree(count, noun, noun+"s"))
}

func agree[N int | int64](count N, one, many string) string {
	if count == 1 {
		return one
	}
	return many
}
