package manifest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

const (
	jobSetPrefix      = "jobset.sigs.k8s.io/"
	jobSetAlphaPrefix = "alpha.jobset.sigs.k8s.io/"
)

type jobSetSpec struct {
	ReplicatedJobs []replicatedJob `json:"replicatedJobs"`
	Claims         []struct {
		Templates []corev1.PersistentVolumeClaim `json:"templates"`
	} `json:"volumeClaimPolicies"`
}

type replicatedJob struct {
	Name      string `json:"name"`
	GroupName string `json:"groupName"`
	Replicas  *int32 `json:"replicas"`
	DependsOn []struct {
		Name   string `json:"name"`
		Status string `json:"status"`
	} `json:"dependsOn"`
	Template jobTemplate `json:"template"`
}

func readJobSet(b *builder) error {
	set, err := parse[jobSetSpec](b)
	if err == nil {
		b.addJobSet(*set, b.meta.Annotations, "/spec")
	}
	return err
}

// mostSeparateSets bounds the Jobs or groups of one object that are told apart.
const mostSeparateSets = 2000

func (b *builder) addJobSet(set jobSetSpec, annotations map[string]string, at string) {
	b.checkQueuedSets(len(set.ReplicatedJobs))
	if len(set.Claims) > 0 {
		b.job.CannotCheck(reason.Unsupported{Object: b.job.Object, Setting: "volumeClaimPolicies"})
	}
	setsOf := make([][]int, len(set.ReplicatedJobs))
	globalIndex := int64(0)
	for i, entry := range set.ReplicatedJobs {
		first := len(b.job.PodSets)
		b.addReplicatedJob(
			entry,
			labels.Merge(annotations, entry.Template.Metadata.Annotations),
			globalIndex,
			fmt.Sprint(at, "/replicatedJobs/", i, "/template/spec"),
		)
		for index := first; index < len(b.job.PodSets); index++ {
			setsOf[i] = append(setsOf[i], index)
		}
		globalIndex += countOr(entry.Replicas, 1)
	}
	if phases := overlapping(set.ReplicatedJobs); len(phases) > 1 {
		for _, entries := range phases {
			var phase []int
			for _, entry := range entries {
				phase = append(phase, setsOf[entry]...)
			}
			b.job.Phases = append(b.job.Phases, phase)
		}
	}
}

// addReplicatedJob makes one set of all an entry's Jobs, unless a rule between pods may tell them apart.
func (b *builder) addReplicatedJob(entry replicatedJob, annotations map[string]string, globalIndex int64, at string) {
	job := entry.Template.Spec
	replicas := countOr(entry.Replicas, 1)
	topology := annotations[jobSetAlphaPrefix+"exclusive-topology"]
	job.CompletionMode = cmp.Or(job.CompletionMode, "Indexed")
	podsOf := func(index int64) pods {
		name := fmt.Sprint(b.name, "-", entry.Name, "-", index)
		p := b.podsOf(job, name, at)
		p.name = entry.Name
		maps.Copy(p.labels, prefixed(jobSetPrefix,
			"jobset-name", b.name, "replicatedjob-name", entry.Name, "group-name", cmp.Or(entry.GroupName, "default"),
			"job-index", fmt.Sprint(index), "job-global-index", fmt.Sprint(globalIndex+index), "job-key", b.job.Object.Namespace+"."+name,
		))
		return p
	}
	if topology == "" && !hasConstraints(&job.Template.Spec) || replicas > mostSeparateSets {
		p := podsOf(0)
		p.count *= replicas
		if replicas > 1 {
			p.varying = append(
				p.varying,
				"job-name",
				"batch.kubernetes.io/job-name",
				jobSetPrefix+"job-index",
				jobSetPrefix+"job-global-index",
				jobSetPrefix+"job-key",
			)
		}
		if topology != "" {
			b.job.CannotCheck(
				reason.Unsupported{
					Object:  b.job.Object,
					Setting: fmt.Sprintf("an exclusive topology for more than %d Jobs", mostSeparateSets),
				},
			)
		}
		b.add(p)
		return
	}
	for index := range replicas {
		p := podsOf(index)
		if replicas > 1 {
			p.name += fmt.Sprint("-", index)
		}
		p.template = *p.template.DeepCopy()
		pod := &p.template.Spec
		if _, bySelector := annotations[jobSetAlphaPrefix+"node-selector"]; bySelector && topology != "" {
			pod.NodeSelector = labels.Merge(
				pod.NodeSelector,
				labels.Set{jobSetAlphaPrefix + "namespaced-job": b.job.Object.Namespace + "_" + p.labels["job-name"]},
			)
			pod.Tolerations = append(
				pod.Tolerations,
				corev1.Toleration{Key: jobSetAlphaPrefix + "no-schedule", Operator: corev1.TolerationOpExists},
			)
		} else if topology != "" {
			key := jobSetPrefix + "job-key"
			p.affinityFor = jobSetAlphaPrefix + "exclusive-topology"
			keepWith(pod, topology, map[string]string{key: p.labels[key]})
			keepFromOthers(pod, topology, key, p.labels[key], &metav1.LabelSelector{})
		}
		b.add(p)
	}
}

func hasConstraints(pod *corev1.PodSpec) bool {
	return pod.TopologySpreadConstraints != nil ||
		pod.Affinity != nil && (pod.Affinity.PodAffinity != nil || pod.Affinity.PodAntiAffinity != nil)
}

// keepWith holds a pod to the domain of those that have some labels.
func keepWith(pod *corev1.PodSpec, topology string, selector map[string]string) {
	pod.Affinity = cmp.Or(pod.Affinity, &corev1.Affinity{})
	pod.Affinity.PodAffinity = cmp.Or(pod.Affinity.PodAffinity, &corev1.PodAffinity{})
	terms := &pod.Affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	*terms = append(*terms, corev1.PodAffinityTerm{TopologyKey: topology, LabelSelector: &metav1.LabelSelector{MatchLabels: selector}})
}

// keepFromOthers keeps a pod out of the domains of those that have another value of a label.
func keepFromOthers(pod *corev1.PodSpec, topology, key, own string, namespaces *metav1.LabelSelector) {
	pod.Affinity = cmp.Or(pod.Affinity, &corev1.Affinity{})
	pod.Affinity.PodAntiAffinity = cmp.Or(pod.Affinity.PodAntiAffinity, &corev1.PodAntiAffinity{})
	terms := &pod.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	*terms = append(
		*terms,
		corev1.PodAffinityTerm{TopologyKey: topology, NamespaceSelector: namespaces, LabelSelector: &metav1.LabelSelector{
			MatchExpressions: []metav1.LabelSelectorRequirement{
				{Key: key, Operator: metav1.LabelSelectorOpExists},
				{Key: key, Operator: metav1.LabelSelectorOpNotIn, Values: []string{own}},
			},
		}},
	)
}

// mostPhases is more than the engine tries, so that it knows when it has not seen them all.
const mostPhases = 64

// overlapping lists each largest group of entries that can run at once. An entry depends only on earlier ones.
func overlapping(entries []replicatedJob) [][]int {
	ended, phases := make([]sets.Set[string], len(entries)), [][]int{nil}
	for i, entry := range entries {
		ended[i] = sets.New[string]()
		for _, dependency := range entry.DependsOn {
			if j := slices.IndexFunc(entries[:i], func(other replicatedJob) bool { return other.Name == dependency.Name }); j >= 0 {
				ended[i] = ended[i].Union(ended[j])
			}
			if dependency.Status == "Complete" {
				ended[i].Insert(dependency.Name)
			}
		}
		var grown [][]int
		for _, phase := range phases {
			beside := slices.DeleteFunc(slices.Clone(phase), func(j int) bool { return ended[i].Has(entries[j].Name) })
			if len(beside) < len(phase) {
				grown = append(grown, phase)
			}
			grown = append(grown, append(beside, i))
		}
		slices.SortStableFunc(grown, func(a, b []int) int { return cmp.Compare(len(b), len(a)) })
		phases = nil
		for _, phase := range grown {
			holds := func(larger []int) bool { return sets.New(larger...).HasAll(phase...) }
			if len(phases) < mostPhases && !slices.ContainsFunc(phases, holds) {
				phases = append(phases, phase)
			}
		}
	}
	return phases
}
