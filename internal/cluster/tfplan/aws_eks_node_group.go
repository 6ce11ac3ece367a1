package tfplan

import (
	"cmp"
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

type eksNodeGroup struct {
	Cluster       string            `json:"cluster_name"`
	Name          string            `json:"node_group_name"`
	InstanceTypes []string          `json:"instance_types"`
	CapacityType  string            `json:"capacity_type"`
	AMIType       string            `json:"ami_type"`
	DiskSize      int64             `json:"disk_size"`
	Labels        map[string]string `json:"labels"`
	Taints        cloudTaints       `json:"taint"`
	IsForced      bool              `json:"force_update_version"`
	Scaling       block[struct {
		Desired int64 `json:"desired_size"`
		Min     int64 `json:"min_size"`
		Max     int64 `json:"max_size"`
	}] `json:"scaling_config"`
	Template block[templateReference] `json:"launch_template"`
}

// cloudTaints are as AWS and Google spell them.
type cloudTaints []struct{ Key, Value, Effect string }

func (all cloudTaints) typed() (taints []corev1.Taint) {
	effects := map[string]corev1.TaintEffect{
		"NO_SCHEDULE":        corev1.TaintEffectNoSchedule,
		"NO_EXECUTE":         corev1.TaintEffectNoExecute,
		"PREFER_NO_SCHEDULE": corev1.TaintEffectPreferNoSchedule,
	}
	for _, taint := range all {
		effect := cmp.Or(effects[taint.Effect], corev1.TaintEffect(taint.Effect))
		taints = append(taints, corev1.Taint{Key: taint.Key, Value: taint.Value, Effect: effect})
	}
	return taints
}

func (g *eksNodeGroup) group(typeOfTemplate string) *nodegroup.Group {
	if g == nil {
		return nil
	}
	scaling := g.Scaling.get()
	group := &nodegroup.Group{Platform: inventory.EKS, Cluster: g.Cluster, Name: g.Name, Taints: g.Taints.typed(), Autoscales: true}
	group.Size, group.Min, group.Max = scaling.Desired, scaling.Min, scaling.Max
	group.Stated = spec.Amounts{spec.EphemeralStorage: g.DiskSize * spec.Gi}
	group.Labels = labels.Merge(g.Labels, labels.Set{"eks.amazonaws.com/capacityType": cmp.Or(g.CapacityType, "ON_DEMAND")})
	if strings.HasPrefix(g.AMIType, "WINDOWS") {
		group.Labels[corev1.LabelOSStable] = string(corev1.Windows)
	}
	group.Image = imageOf(g.AMIType)
	if len(g.InstanceTypes) > 0 {
		group.MachineTypes = g.InstanceTypes
	} else if typeOfTemplate != "" {
		group.MachineTypes = []string{typeOfTemplate}
	}
	return group
}

// imageOf goes by the words of an ami_type, such as AL2023_x86_64_NVIDIA. A custom image is taken to suit its machines.
func imageOf(amiType string) nodegroup.Image {
	words := strings.Split(amiType, "_")
	has := func(wanted ...string) bool {
		return slices.ContainsFunc(wanted, func(word string) bool { return slices.Contains(words, word) })
	}
	image := nodegroup.Image{Setting: "ami_type"}
	switch {
	case has("ARM"):
		image.Arch = "arm64"
	case has("x86"):
		image.Arch = "amd64"
	default:
		return nodegroup.Image{}
	}
	if !has("NVIDIA", "GPU") {
		image.NoDriverFor = append(image.NoDriverFor, fit.NVIDIACard)
	}
	if !has("NEURON", "GPU", "BOTTLEROCKET") {
		image.NoDriverFor = append(image.NoDriverFor, "aws.amazon.com/neuron")
	}
	return image
}

func readEKSNodeGroup(r *resource) (effects, error) {
	before, after, err := states[eksNodeGroup](r)
	if err != nil {
		return effects{}, err
	}
	was, is := r.launchTemplates(before, after)
	update := r.updateOf(before.group(was.instanceType), after.group(is.instanceType))
	if after != nil && r.isChanged() {
		update.Unknown = r.unknownAmong(nil, []string{"scaling_config", "labels", "taint"}, []string{"instance_types", "capacity_type"})
		update.MovesZones = r.differs(nil, "subnet_ids")
		if r.has(tfjson.ActionUpdate) && (was.version != is.version || r.differs(nil, "version", "release_version")) {
			update.ReplacesNodes, update.RollWaits = true, !after.IsForced
		}
		if update.After.MachineTypes == nil && (update.ReplacesNodes || before == nil) && !is.isSameType && update.Unknown == nil {
			update.Unknown = []string{"the instance type of its launch_template"}
		}
		if scaling := after.Scaling.get(); update.Unknown == nil && (scaling.Desired > scaling.Max || scaling.Desired < scaling.Min) {
			update.Refusal = "its desired_size is not between min_size and max_size"
		}
	}
	return effects{groups: []nodegroup.Update{update}}, nil
}

// updateOf has what follows from the resource's actions alone.
func (r *resource) updateOf(before, after *nodegroup.Group) nodegroup.Update {
	actions := r.Change.Actions
	return nodegroup.Update{
		Before:        before,
		After:         after,
		ReplacesNodes: actions.Replace(),
		IsRecreated:   actions.Replace(),
		IsOutage:      actions.DestroyBeforeCreate(),
	}
}
