package tfplan

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/nodegroup"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
)

type gkeNodePool struct {
	Cluster        string   `json:"cluster"`
	Project        string   `json:"project"`
	Location       string   `json:"location"`
	Name           string   `json:"name"`
	Count          *int64   `json:"node_count"`
	InitialCount   int64    `json:"initial_node_count"`
	Zones          []string `json:"node_locations"`
	MaxPods        int64    `json:"max_pods_per_node"`
	DeletionPolicy string   `json:"deletion_policy"`
	Autoscaling    block[struct {
		Min      int64 `json:"min_node_count"`
		Max      int64 `json:"max_node_count"`
		TotalMin int64 `json:"total_min_node_count"`
		TotalMax int64 `json:"total_max_node_count"`
	}] `json:"autoscaling"`
	Config block[gkeNodeConfig] `json:"node_config"`
}

type gkeNodeConfig struct {
	MachineType string            `json:"machine_type"`
	DiskSize    int64             `json:"disk_size_gb"`
	ImageType   string            `json:"image_type"`
	Labels      map[string]string `json:"labels"`
	Taints      cloudTaints       `json:"taint"`
	Spot        bool              `json:"spot"`
	Preemptible bool              `json:"preemptible"`
	Sandbox     block[struct {
		Type    string `json:"type"`
		OldType string `json:"sandbox_type"`
	}] `json:"sandbox_config"`
	Accelerators block[struct {
		Type      string `json:"type"`
		Count     int64  `json:"count"`
		Partition string `json:"gpu_partition_size"`
		Sharing   block[struct {
			Strategy string `json:"gpu_sharing_strategy"`
			Clients  int64  `json:"max_shared_clients_per_gpu"`
		}] `json:"gpu_sharing_config"`
		Driver block[struct {
			Version string `json:"gpu_driver_version"`
		}] `json:"gpu_driver_installation_config"`
	}] `json:"guest_accelerator"`
}

var gkeZone = regexp.MustCompile(`\d-[a-z]$`)

func (p *gkeNodePool) group() *nodegroup.Group {
	if p == nil {
		return nil
	}
	config, scaling := p.Config.get(), p.Autoscaling.get()
	group := &nodegroup.Group{Platform: inventory.GKE, Name: p.Name, IsPerZone: true, Taints: config.Taints.typed()}
	if p.Cluster != "" {
		group.Cluster = path.Base(p.Cluster)
	}
	group.Zones = slices.Sorted(slices.Values(p.Zones))
	if group.Zones == nil && gkeZone.MatchString(p.Location) {
		group.Zones = []string{p.Location}
	}
	group.Size, group.Min, group.Max = ptr.Deref(p.Count, p.InitialCount), scaling.Min, scaling.Max
	if scaling.TotalMax > 0 {
		group.Min, group.Max, group.HasTotalBounds = scaling.TotalMin, scaling.TotalMax, true
	}
	group.Autoscales = group.Max > 0
	if config.MachineType != "" {
		group.MachineTypes = []string{config.MachineType}
	}
	const defaultPods = 110
	group.Stated = spec.Amounts{spec.EphemeralStorage: config.DiskSize * spec.Gi}
	if p.MaxPods != defaultPods {
		group.Stated[spec.Pods] = p.MaxPods
	}
	cards := config.Accelerators.get()
	group.Cards = nodegroup.Cards{Model: cards.Type, Count: cards.Count, Sharing: cards.Partition}
	if sharing := cards.Sharing.get(); sharing.Clients > 1 {
		group.Cards.Sharing = strings.TrimSpace(fmt.Sprint(cards.Partition, " ", sharing.Strategy, " by ", sharing.Clients))
	}
	if cards.Driver.get().Version == "INSTALLATION_DISABLED" {
		group.Image = nodegroup.Image{Setting: "gpu_driver_version", NoDriverFor: []string{fit.NVIDIACard}}
	}
	group.Labels = labels.Merge(config.Labels, config.addedLabels())
	if runtime := group.Labels[gkeSandbox]; runtime != "" {
		group.Taints = append(group.Taints, corev1.Taint{Key: gkeSandbox, Value: runtime, Effect: corev1.TaintEffectNoSchedule})
	}
	return group
}

const gkeSandbox = "sandbox.gke.io/runtime"

// addedLabels are those that GKE derives from the settings.
func (c gkeNodeConfig) addedLabels() labels.Set {
	const provisioning = "cloud.google.com/gke-provisioning"
	added := labels.Set{provisioning: "standard"}
	if c.Spot {
		added["cloud.google.com/gke-spot"], added[provisioning] = "true", "spot"
	}
	if c.Preemptible {
		added["cloud.google.com/gke-preemptible"], added[provisioning] = "true", "preemptible"
	}
	switch system, _, _ := strings.Cut(strings.ToLower(c.ImageType), "_"); system {
	case "cos", "ubuntu":
		added["cloud.google.com/gke-os-distribution"] = system
	case "windows":
		added[corev1.LabelOSStable] = system
	}
	if sandbox := c.Sandbox.get(); strings.EqualFold(cmp.Or(sandbox.Type, sandbox.OldType), "gvisor") {
		added[gkeSandbox] = "gvisor"
	}
	return added
}

func readGKENodePool(r *resource) (effects, error) {
	before, after, err := states[gkeNodePool](r)
	if before != nil && before.DeletionPolicy == "ABANDON" && after == nil {
		after = before
	}
	update := r.updateOf(before.group(), after.group())
	r.addGKEDetails(&update, nil, nil)
	return effects{groups: []nodegroup.Update{update}}, err
}

// gkeRollsOn are the settings whose update replaces every node. A disruption budget holds one for an hour at most, so it blocks nothing.
var gkeRollsOn = []string{
	"version",
	"node_config.machine_type",
	"node_config.disk_size_gb",
	"node_config.disk_type",
	"node_config.boot_disk",
	"node_config.image_type",
	"node_config.kubelet_config",
	"node_config.linux_node_config",
	"node_config.gvnic",
	"node_config.gcfs_config",
	"node_config.guest_accelerator",
	"node_config.workload_metadata_config",
	"node_config.containerd_config",
	"node_config.fast_socket",
	"node_config.confidential_nodes",
}

// addGKEDetails takes where the pool is in the resource, before and afterwards.
func (r *resource) addGKEDetails(update *nodegroup.Update, was, is attribute) {
	if update.After == nil || !r.isChanged() {
		return
	}
	optional := []string{
		"node_count",
		"initial_node_count",
		"node_locations",
		"node_config.machine_type",
		"node_config.labels",
		"node_config.spot",
	}
	optional = append(optional, "node_config.guest_accelerator.count", "node_config.guest_accelerator.type")
	bounds := []string{"autoscaling.min_node_count", "autoscaling.max_node_count", "autoscaling.total_max_node_count"}
	update.Unknown = r.unknownAmong(is, bounds, optional)
	update.Unknown = append(update.Unknown, r.unknownAmong(is, nil, []string{"node_config.taint"})...)
	if r.has(tfjson.ActionUpdate) && update.Before != nil {
		update.ReplacesNodes = r.differsBetween(was, is, gkeRollsOn...)
	}
}
