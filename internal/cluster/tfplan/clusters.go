package tfplan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/manifest"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/nodegroup"
)

// identity tells clusters apart: among pools by the cluster that they name, and among objects by their provider's block.
type identity struct{ family, name string }

const ofPools = "pools"

// identity is zero for a resource that could belong to any.
func (r read) identity() identity {
	for _, update := range r.groups {
		if group := cmp.Or(update.After, update.Before); group != nil && group.Cluster != "" {
			return identity{ofPools, group.Platform + " " + group.Cluster}
		}
	}
	provider, _, _ := strings.Cut(r.Type, "_")
	if r.config == nil || !slices.Contains([]string{"kubernetes", "kubectl", "helm"}, provider) {
		return identity{}
	}
	return identity{provider, r.config.ProviderConfigKey}
}

func (r read) hasEffects() bool {
	bears := func(object *manifest.Object) bool { return !object.IsPassedOver() }
	return slices.ContainsFunc(r.groups, func(update nodegroup.Update) bool { return !update.IsNoOp() }) ||
		slices.ContainsFunc(slices.Concat(r.applied, r.deleted), bears) || r.patches != nil || r.unchecked != nil
}

// ofOneCluster also lists the changed resources that it has left out.
func ofOneCluster(all []read, target string, objects *inventory.Inventory) (own []read, others []string, err error) {
	isTarget := func(r read) bool { return target != "" && isUnder(r.Address, target) }
	if target != "" && !slices.ContainsFunc(all, isTarget) {
		return nil, nil, fmt.Errorf("--target: the plan has no pool, object or release under %s", target)
	}
	chosen := map[string]string{}
	for _, family := range []string{ofPools, "kubernetes", "kubectl", "helm"} {
		ofFamily := func(pick func(read) bool) map[string]string { return clustersAmong(all, family, pick) }
		found := ofFamily(isTarget)
		if len(found) == 0 && (target == "" || len(ofFamily(func(read) bool { return true })) == 1) {
			found = ofFamily(read.hasEffects)
		}
		if len(found) > 1 {
			addresses := slices.Sorted(maps.Values(found))
			some := wording.Few(addresses)
			return nil, nil, fmt.Errorf("the plan changes several clusters, as in %s. Pick one with --target ADDRESS", some)
		}
		if len(found) == 0 && family == ofPools {
			found = clustersThatMatch(all, objects)
		}
		if len(found) == 1 {
			chosen[family] = slices.Collect(maps.Keys(found))[0]
		}
	}
	for _, r := range all {
		id := r.identity()
		// With no block of its own, a resource can only be told by its address.
		isElsewhere := id == identity{} && strings.HasPrefix(target, "module.") && r.ModuleAddress != "" && !isTarget(r)
		if chosen[id.family] == id.name && !isElsewhere {
			own = append(own, r)
		} else if r.hasEffects() {
			others = append(others, r.Address)
		}
	}
	return own, others, nil
}

// clustersAmong has an address for each.
func clustersAmong(all []read, family string, pick func(read) bool) map[string]string {
	found := map[string]string{}
	for _, r := range all {
		if id := r.identity(); id.family == family && pick(r) {
			found[id.name] = cmp.Or(found[id.name], r.Address)
		}
	}
	return found
}

// clustersThatMatch is for a plan that changes no pool. Of several clusters, it keeps those whose pools have the nodes that they should.
func clustersThatMatch(all []read, objects *inventory.Inventory) map[string]string {
	found := clustersAmong(all, ofPools, func(read) bool { return true })
	if len(found) == 1 {
		return found
	}
	for _, r := range all {
		if slices.ContainsFunc(r.groups, func(update nodegroup.Update) bool { return update.IsOfAnotherCluster(objects) }) {
			delete(found, r.identity().name)
		}
	}
	return found
}
