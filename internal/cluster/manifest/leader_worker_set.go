package manifest

import (
	"cmp"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

const lwsPrefix = "leaderworkerset.sigs.k8s.io/"

// GroupIndexLabel numbers the replicas of a LeaderWorkerSet.
const GroupIndexLabel = lwsPrefix + "group-index"

type leaderWorkerSetSpec struct {
	Replicas *int32 `json:"replicas"`
	Group    struct {
		Size           *int32                         `json:"size"`
		Leader         *corev1.PodTemplateSpec        `json:"leaderTemplate"`
		Worker         corev1.PodTemplateSpec         `json:"workerTemplate"`
		Claims         []corev1.PersistentVolumeClaim `json:"volumeClaimTemplates"`
		SubGroupPolicy struct {
			Type string `json:"subGroupPolicyType"`
			Size *int32 `json:"subGroupSize"`
		} `json:"subGroupPolicy"`
	} `json:"leaderWorkerTemplate"`
	RolloutStrategy struct {
		RollingUpdate rollingUpdate `json:"rollingUpdateConfiguration"`
	} `json:"rolloutStrategy"`
}

func readLeaderWorkerSet(b *builder) error {
	set, err := parse[leaderWorkerSetSpec](b)
	if err != nil {
		return err
	}
	b.takeVolcanoQueue(b.meta.Annotations[spec.VolcanoQueueAnnotation], "gangSchedulingManagement in the operator's configuration")
	groups, size := countOr(set.Replicas, 1), countOr(set.Group.Size, 1)
	isExclusive := b.meta.Annotations[lwsPrefix+"exclusive-topology"]+b.meta.Annotations[lwsPrefix+"subgroup-exclusive-topology"] != ""
	leader := cmp.Or(set.Group.Leader, &set.Group.Worker)
	switch {
	case groups*size > fit.MaxPods:
		b.pods = groups * size
		return nil
	case !isExclusive && !hasConstraints(&leader.Spec) && !hasConstraints(&set.Group.Worker.Spec) && set.Group.Claims == nil:
		for _, p := range b.podsOfGroup(set, 0) {
			p.count *= groups
			p.varying = append(p.varying, lwsPrefix+"group-index", lwsPrefix+"group-key")
			b.add(p)
		}
		b.job.Units = groups
	default:
		for group := range groups {
			b.addGroup(set, group)
		}
	}
	b.job.Rollout = set.RolloutStrategy.RollingUpdate.rollout(groups, intstr.FromInt(0), intstr.FromInt(1))
	b.job.OrdinalLabel = GroupIndexLabel
	return nil
}

func (b *builder) addGroup(set *leaderWorkerSetSpec, group int64) {
	first, worker := len(b.job.PodSets), int64(0)
	for _, p := range b.podsOfGroup(set, group) {
		p.name += fmt.Sprint("-", group)
		p.ordinal = &group
		b.addStateful(p, set.Group.Claims, func(i int64) string {
			if worker == 0 {
				return fmt.Sprint(b.name, "-", group)
			}
			return fmt.Sprint(b.name, "-", group, "-", worker+i)
		})
		worker += p.count
	}
	var part []int
	for index := first; index < len(b.job.PodSets); index++ {
		part = append(part, index)
	}
	b.parts = append(b.parts, part)
}

// podsOfGroup gives the leader, and then the workers of each subgroup.
func (b *builder) podsOfGroup(set *leaderWorkerSetSpec, group int64) (all []pods) {
	const at = "/spec/leaderWorkerTemplate/"
	key := fmt.Sprint(b.name, "-", group)
	size := countOr(set.Group.Size, 1)
	topology, subTopology := b.meta.Annotations[lwsPrefix+"exclusive-topology"], b.meta.Annotations[lwsPrefix+"subgroup-exclusive-topology"]
	for worker := range size {
		subgroup := set.subgroupOf(worker)
		if subTopology == "" {
			subgroup = ""
		}
		if worker > 1 && all[len(all)-1].labels[lwsPrefix+"subgroup-index"] == subgroup {
			all[len(all)-1].count++
			all[len(all)-1].varying = []string{lwsPrefix + "worker-index"}
			continue
		}
		p := pods{name: "worker" + subgroup, count: 1, at: at + "workerTemplate", template: *set.Group.Worker.DeepCopy()}
		p.labels = prefixed(
			lwsPrefix,
			"name",
			b.name,
			"group-index",
			fmt.Sprint(group),
			"group-key",
			key,
			"worker-index",
			fmt.Sprint(worker),
		)
		if worker == 0 {
			p.name = "leader"
		}
		if worker == 0 && set.Group.Leader != nil {
			p.at = at + "leaderTemplate"
			p.template = *set.Group.Leader.DeepCopy()
		}
		pod := &p.template.Spec
		switch {
		case topology == "":
		case worker == 0:
			p.labels[lwsPrefix+leaderMark] = "true"
			keepWith(pod, topology, prefixed(lwsPrefix, "group-key", key))
			keepFromOthers(pod, topology, lwsPrefix+"group-key", key, nil)
		case subgroup == "":
			// The workers are made once the leader has its node.
			keepWith(pod, topology, prefixed(lwsPrefix, "group-key", key, leaderMark, "true"))
		default:
			b.job.CannotCheck(reason.Unsupported{Object: b.job.Object, Setting: "an exclusive topology for both groups and subgroups"})
		}
		if topology != "" {
			p.affinityFor = lwsPrefix + "exclusive-topology"
		}
		if subgroup != "" {
			p.affinityFor = lwsPrefix + "subgroup-exclusive-topology"
			maps.Copy(p.labels, prefixed(lwsPrefix, "subgroup-index", subgroup, "subgroup-key", key+"-"+subgroup))
			keepWith(pod, subTopology, prefixed(lwsPrefix, "subgroup-key", key+"-"+subgroup))
			keepFromOthers(pod, subTopology, lwsPrefix+"subgroup-key", key+"-"+subgroup, nil)
		}
		all = append(all, p)
	}
	return all
}

// leaderMark stands for worker-index=0, since the workers' own index varies within their set.
const leaderMark = "leader"

// subgroupOf is empty for a pod that is in none.
func (s *leaderWorkerSetSpec) subgroupOf(worker int64) string {
	policy := s.Group.SubGroupPolicy
	each := countOr(policy.Size, 0)
	switch {
	case each <= 0 || worker == 0 && policy.Type == "LeaderExcluded":
		return ""
	case countOr(s.Group.Size, 1)%each != 0:
		return fmt.Sprint(max(worker-1, 0) / each)
	}
	return fmt.Sprint(worker / each)
}
