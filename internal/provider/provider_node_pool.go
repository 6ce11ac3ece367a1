package provider

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/rules"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/rules/machine"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
)

// readNodePools gives apart the size of each pool that is not known until apply. It is nil where not even that is.
func readNodePools(in input) (pools []rules.NodePool, unknown []spec.Amounts) {
	for _, block := range in.blocks() {
		pool := rules.NodePool{
			Name:   block.get("name").checked(notEmpty),
			Labels: textMap[string](block.get("labels")),
			Allocatable: readNodeAmounts(
				block.get("allocatable"),
			),
			Capacity: readNodeAmounts(block.get("capacity")),
			MaxNodes: fit.Unbounded,
		}
		block.get("labels").reject(spec.CheckLabels(pool.Labels))
		block.get("taints").each(func(text input) { pool.Taints = append(pool.Taints, parsed(text, spec.ParseTaint)) })
		if most := block.get("max_nodes"); most.text() == "0" {
			pool.MaxNodes = 0
		} else if most.present() {
			pool.MaxNodes = most.count()
		}
		if pool.Name != "" && slices.ContainsFunc(pools, func(other rules.NodePool) bool { return other.Name == pool.Name }) {
			block.get("name").reject(fmt.Errorf("another node_pool of the cluster is also named %q; rename one", pool.Name))
		}
		pool.Platform = block.get("platform").checked(oneOf(machine.Platforms...))
		switch {
		case block.value.IsFullyKnown():
			checkPoolSize(block, pool)
			pools = append(pools, pool)
		case block.get("allocatable").value.IsFullyKnown() && block.get("capacity").value.IsFullyKnown() && block.value.IsKnown():
			unknown = append(unknown, pool.Allocatable.Max(pool.Capacity))
		default:
			unknown = append(unknown, nil)
		}
	}
	return pools, unknown
}

func checkPoolSize(block input, pool rules.NodePool) {
	switch _, hasCPU := pool.Capacity[spec.CPU]; {
	case block.get("allocatable").present():
	case !block.get("platform").present():
		block.reject(errors.New("it needs allocatable, or else platform and capacity"))
	case !hasCPU || pool.Capacity[spec.Memory] == 0:
		block.get("capacity").reject(errors.New("with platform and no allocatable, it needs the machine's cpu and memory"))
	}
}

// readNodeAmounts takes what a node can report, which includes pod slots and amounts of 0.
func readNodeAmounts(in input) spec.Amounts {
	amounts, quantities := spec.Amounts{}, textMap[spec.Quantity](in)
	for _, key := range slices.Sorted(maps.Keys(quantities)) {
		var err error
		if key != spec.Pods {
			err = spec.CheckResourceKey(key)
		}
		if err == nil && quantities[key] != "0" {
			amounts[key], err = quantities[key].Amount(key)
			if err != nil {
				err = fmt.Errorf("%s: %w", key, err)
			}
		} else {
			amounts[key] = 0
		}
		in.reject(err)
	}
	return amounts
}

func parseSelector(text string) (labels.Selector, error) {
	selector, err := labels.Parse(text)
	if err != nil || selector.Empty() {
		return nil, fmt.Errorf(`%q is not a label selector; write it as for kubectl -l, like "pool=old" or "pool in (a, b)"`, text)
	}
	return selector, nil
}
