package tfplan

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strconv"

	tfjson "github.com/hashicorp/terraform-json"
	"k8s.io/apimachinery/pkg/util/sets"
)

type gkeCluster struct {
	gkeNodePool
	RemovesDefaultPool bool          `json:"remove_default_node_pool"`
	IsAutopilot        bool          `json:"enable_autopilot"`
	Pools              []gkeNodePool `json:"node_pool"`
}

// readGKECluster is for the pools that the cluster's own block has. Its state also lists those that have a resource of their own.
func readGKECluster(r *resource) (found effects, err error) {
	before, after, err := states[gkeCluster](r)
	if err != nil {
		return found, err
	}
	cluster := cmp.Or(after, before, &gkeCluster{})
	isUpdate := r.has(tfjson.ActionUpdate)
	if r.isChanged() && (cluster.IsAutopilot && !isUpdate || isUpdate && r.differs(nil, "cluster_autoscaling")) {
		return found, errors.New("it changes the nodes that GKE provisions by itself, which this release does not read")
	}
	was, is := r.ownPools(before), r.ownPools(after)
	for _, name := range sets.List(sets.KeySet(was).Union(sets.KeySet(is))) {
		update := r.updateOf(was[name].group(), is[name].group())
		r.addGKEDetails(&update, was[name].path, is[name].path)
		found.groups = append(found.groups, update)
	}
	// The default pool's settings are also the cluster's own, and an update to those shows only there.
	if r.has(tfjson.ActionUpdate) && is[defaultGKEPool].gkeNodePool != nil && r.differs(nil, "node_config", "node_version") {
		return found, errors.New(
			"it changes the default pool through the cluster's node_config or node_version, which this release does not read",
		)
	}
	if slices.ContainsFunc(r.unknownAttributes(), func(path attribute) bool { return path.String() == "node_pool" && !r.leavesOut(path) }) {
		found = effects{}
		found.addUnknown([]string{"node_pool"})
	}
	return found, nil
}

const defaultGKEPool = "default-pool"

type inlinePool struct {
	*gkeNodePool
	path attribute
}

func (r *resource) ownPools(cluster *gkeCluster) map[string]inlinePool {
	pools := map[string]inlinePool{}
	if cluster == nil {
		return pools
	}
	for i, pool := range cluster.Pools {
		pool.Cluster, pool.Location = cluster.Name, cluster.Location
		if len(pool.Zones) == 0 {
			pool.Zones = cluster.Zones
		}
		if !r.plan.hasGKEPool(cluster.Name, pool.Name) {
			pools[pool.Name] = inlinePool{&pool, attribute{"node_pool", strconv.Itoa(i)}}
		}
	}
	if cluster.Pools == nil && !cluster.RemovesDefaultPool && cluster.InitialCount > 0 {
		pool := cluster.gkeNodePool
		pool.Cluster, pool.Name = cluster.Name, defaultGKEPool
		pools[pool.Name] = inlinePool{gkeNodePool: &pool}
	}
	return pools
}

func (p *Plan) hasGKEPool(cluster, name string) bool {
	return slices.ContainsFunc(p.resources, func(other *resource) bool {
		if other.Type != "google_container_node_pool" {
			return false
		}
		before, _, _ := states[gkeNodePool](other) // Its own reader says so if it cannot be read.
		return before != nil && before.Name == name && path.Base(before.Cluster) == cluster
	})
}
