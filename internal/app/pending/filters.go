package pending

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// Filter is one thing that keeps a pod off some nodes. A node can fail several.
type Filter struct {
	// Name is one of unhealthy, taint, selector, restriction, resource, ports, affinity, anti_affinity, spread and volume.
	Name string `json:"filter"`
	// Subject is the taint, the resource's key, the port or the topology key.
	Subject string `json:"subject"`
	Nodes   int    `json:"nodes"`
	text    string
}

var filterByConstraint = map[reason.ConstraintKind]string{
	reason.HostPort: "ports", reason.Affinity: "affinity", reason.AntiAffinity: "anti_affinity", reason.OthersAntiAffinity: "anti_affinity",
	reason.Spread: "spread", reason.OneNodeClaim: "volume", reason.OnePodClaim: "volume",
}

// filtersOf is for the first pod of a simulation.
func filtersOf(simulation *fit.Simulation) []Filter {
	filters := []Filter{}
	for _, on := range simulation.Pods() {
		filters = append(filters, fixedFilters(on)...)
		break
	}
	for _, obstacle := range simulation.Obstacles().Obstacles {
		filter := Filter{Name: "resource", Subject: obstacle.Key, Nodes: len(obstacle.Nodes), text: obstacle.Describe(voice)}
		if obstacle.Constraint != nil {
			filter.Name = cmp.Or(filterByConstraint[obstacle.Constraint.Kind], "affinity")
			filter.Subject = cmp.Or(obstacle.Constraint.TopologyKey, obstacle.Constraint.Subject)
		} else if obstacle.Cause != nil {
			filter.Name = "restriction"
		}
		filters = append(filters, filter)
	}
	return filters
}

// fixedFilters are those that do not depend on what else runs.
func fixedFilters(on *fit.OnEachNode) (filters []Filter) {
	// The text leaves out the nodes that the pod never selected.
	names, counts := map[Filter][]string{}, map[Filter]int{}
	for i, node := range on.Cluster.Nodes {
		found := &on.Filters[i]
		add := func(filter Filter) {
			if counts[filter] == 0 {
				filters = append(filters, filter)
			}
			counts[filter]++
			if !found.Unselected {
				names[filter] = append(names[filter], node.Title())
			}
		}
		if found.UnhealthyReason != "" {
			add(Filter{Name: "unhealthy", text: "the node " + found.UnhealthyReason})
		}
		for _, taint := range found.Taints {
			add(Filter{Name: "taint", Subject: taint.ToString(), text: "it does not tolerate the taint " + taint.ToString()})
		}
		if found.Unselected {
			add(Filter{Name: "selector"})
		}
		if found.Restriction != nil && !found.Misleads() {
			cause := found.Restriction.Cause([]string{"these"})
			if _, isClaim := cause.(reason.OutOfReach); isClaim {
				add(Filter{Name: "volume", text: "one of its claims is out of reach"})
			} else {
				add(Filter{Name: "restriction", text: strings.TrimSuffix(cause.Words(voice).Finding, ".")})
			}
		}
	}
	for i, filter := range filters {
		filters[i].Nodes, filters[i].text = counts[filter], ""
		if names[filter] != nil {
			filters[i].text = "on " + wording.Few(names[filter]) + ", " + filter.text
		}
	}
	return filters
}

func describeFilters(filters []Filter, nodes int) string {
	var lines []string
	of := fmt.Sprint("of ", nodes)
	for _, filter := range filters {
		if filter.Name == "selector" {
			of = fmt.Sprintf("of the %d that it selects", max(nodes-filter.Nodes, 0))
		} else if filter.text != "" {
			lines = append(lines, filter.text)
		}
	}
	if lines == nil {
		return ""
	}
	return fmt.Sprintf("Node by node, %s:\n%s", of, wording.Indented(lines))
}
