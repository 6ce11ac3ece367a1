package tfplan

import (
	"cmp"
	"path"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/nodegroup"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
)

type aksNodePool struct {
	ClusterID  string            `json:"kubernetes_cluster_id"`
	Name       string            `json:"name"`
	VMSize     string            `json:"vm_size"`
	Count      int64             `json:"node_count"`
	Min        int64             `json:"min_count"`
	Max        int64             `json:"max_count"`
	Autoscales bool              `json:"auto_scaling_enabled"`
	Zones      []string          `json:"zones"`
	Labels     map[string]string `json:"node_labels"`
	Taints     []string          `json:"node_taints"`
	MaxPods    int64             `json:"max_pods"`
	DiskSize   int64             `json:"os_disk_size_gb"`
	MIG        string            `json:"gpu_instance"`
	Driver     string            `json:"gpu_driver"`
	Priority   string            `json:"priority"`
	OS         string            `json:"os_type"`
	OSSKU      string            `json:"os_sku"`
	Mode       string            `json:"mode"`
	// AutoscalesBefore4 is the name that the provider had before its version 4.
	AutoscalesBefore4 bool   `json:"enable_auto_scaling"`
	IsForAddOns       bool   `json:"only_critical_addons_enabled"`
	TemporaryName     string `json:"temporary_name_for_rotation"`
}

func (p *aksNodePool) group() *nodegroup.Group {
	if p == nil {
		return nil
	}
	group := &nodegroup.Group{Platform: inventory.AKS, Name: p.Name, Cards: nodegroup.Cards{Sharing: p.MIG}}
	if p.ClusterID != "" {
		group.Cluster = strings.ToLower(path.Base(p.ClusterID))
	}
	group.Size, group.Min, group.Max, group.Autoscales = p.Count, p.Min, p.Max, p.Autoscales || p.AutoscalesBefore4
	group.MachineTypes, group.Zones = []string{p.VMSize}, slices.Sorted(slices.Values(p.Zones))
	group.Stated = spec.Amounts{spec.Pods: p.MaxPods, spec.EphemeralStorage: p.DiskSize * spec.Gi}
	mode := strings.ToLower(cmp.Or(p.Mode, "system"))
	group.Labels = labels.Merge(p.Labels, labels.Set{"agentpool": p.Name, "kubernetes.azure.com/mode": mode})
	taints := slices.Clone(p.Taints)
	if p.Priority == "Spot" {
		const spot = "kubernetes.azure.com/scalesetpriority"
		group.Labels[spot], taints = "spot", append(taints, spot+"=spot:NoSchedule")
	}
	if p.IsForAddOns {
		taints = append(taints, "CriticalAddonsOnly=true:NoSchedule")
	}
	if system := strings.TrimRight(p.OSSKU, "0123456789"); system == "Ubuntu" || system == "AzureLinux" {
		group.Labels["kubernetes.azure.com/os-sku"] = system
	}
	if p.Driver == "None" {
		group.Image = nodegroup.Image{Setting: "gpu_driver", NoDriverFor: []string{fit.NVIDIACard}}
	}
	if p.OS == "Windows" {
		group.Labels[corev1.LabelOSStable] = string(corev1.Windows)
	}
	for _, text := range slices.Compact(slices.Sorted(slices.Values(taints))) {
		pair, effect, _ := strings.Cut(text, ":")
		key, value, _ := strings.Cut(pair, "=")
		group.Taints = append(group.Taints, corev1.Taint{Key: key, Value: value, Effect: corev1.TaintEffect(effect)})
	}
	return group
}

// aksRotatesOn are the settings for which the provider deletes the pool and makes it again, by way of a temporary one.
var aksRotatesOn = []string{
	"vm_size",
	"zones",
	"max_pods",
	"os_disk_size_gb",
	"os_disk_type",
	"kubelet_config",
	"kubelet_disk_type",
	"linux_os_config",
	"vnet_subnet_id",
	"pod_subnet_id",
	"fips_enabled",
	"host_encryption_enabled",
	"node_public_ip_enabled",
	"ultra_ssd_enabled",
	"snapshot_id",
	"only_critical_addons_enabled",
	"name",
}

func readAKSNodePool(r *resource) (effects, error) {
	before, after, err := states[aksNodePool](r)
	return effects{groups: []nodegroup.Update{r.aksUpdate(before, after, nil)}}, err
}

// aksUpdate takes where the pool is in the resource.
func (r *resource) aksUpdate(before, after *aksNodePool, at attribute) nodegroup.Update {
	update := r.updateOf(before.group(), after.group())
	if after == nil || !r.isChanged() {
		return update
	}
	bearing := []string{"min_count", "max_count", "auto_scaling_enabled", "node_taints", "zones", "gpu_instance", "priority"}
	update.Unknown = r.unknownAmong(at, bearing, []string{"vm_size", "node_count", "node_labels"})
	update.MovesZones = r.differs(at, "zones")
	drains := after.Priority != "Spot"
	update.ShrinkWaits = drains
	switch {
	case !r.has(tfjson.ActionUpdate):
	case r.differs(at, aksRotatesOn...):
		update.ReplacesNodes = true
		if after.TemporaryName == "" && update.Unknown == nil {
			update.Refusal = "it has to make the pool again, and that needs temporary_name_for_rotation"
		}
	case r.differs(at, "orchestrator_version", "os_sku"):
		update.ReplacesNodes, update.RollWaits = true, drains
	}
	return update
}

type aksCluster struct {
	Name string             `json:"name"`
	Pool block[aksNodePool] `json:"default_node_pool"`
}

func (c *aksCluster) pool() *aksNodePool {
	if c == nil || len(c.Pool) == 0 {
		return nil
	}
	pool := c.Pool.get()
	pool.ClusterID = c.Name
	return &pool
}

func readAKSCluster(r *resource) (effects, error) {
	before, after, err := states[aksCluster](r)
	return effects{groups: []nodegroup.Update{r.aksUpdate(before.pool(), after.pool(), attribute{"default_node_pool", "0"})}}, err
}
