package provider

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/rules"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

func readNodePools(in input) (pools []rules.NodePool) {
	for _, block := range in.blocks() {
		pool := rules.NodePool{
			Name: block.get("name").checked(notEmpty), Labels: textMap[string](block.get("labels")),
			Allocatable: readNodeAmounts(block.get("allocatable")), Capacity: readNodeAmounts(block.get("capacity")), MaxNodes: fit.Unbounded,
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
		pools = append(pools, pool)
	}
	return pools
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
			if amounts[key], err = quantities[key].Amount(key); err != nil {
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
