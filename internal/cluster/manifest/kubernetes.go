package manifest

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

func readPod(b *builder) error {
	pod, err := parse[corev1.PodSpec](b)
	if err == nil {
		meta := metav1.ObjectMeta{Labels: b.meta.Labels, Annotations: b.meta.Annotations}
		b.add(pods{name: fit.MainSet, count: 1, at: "/spec", template: corev1.PodTemplateSpec{ObjectMeta: meta, Spec: *pod}})
	}
	return err
}

// checkSelector is for a kind that finds its pods by one.
func (b *builder) checkSelector() {
	var stated struct {
		Spec struct {
			Selector *metav1.LabelSelector `json:"selector"`
			Template struct {
				Metadata metadata `json:"metadata"`
			} `json:"template"`
		} `json:"spec"`
	}
	if b.decode(&stated) != nil || stated.Spec.Selector == nil {
		return
	}
	selector, err := metav1.LabelSelectorAsSelector(stated.Spec.Selector)
	if err != nil || !selector.Matches(labels.Set(stated.Spec.Template.Metadata.Labels)) {
		b.refuse("its selector does not match the labels of its template")
	}
}

// rollingUpdate is the settings of one.
type rollingUpdate struct {
	MaxSurge       *intstr.IntOrString `json:"maxSurge"`
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable"`
}

// rollout takes the defaults. An update that could neither surge nor stop a pod stops one.
func (r rollingUpdate) rollout(replicas int64, surge, unavailable intstr.IntOrString) *fit.Rollout {
	more, _ := intstr.GetScaledValueFromIntOrPercent(cmp.Or(r.MaxSurge, &surge), int(replicas), true)
	fewer, _ := intstr.GetScaledValueFromIntOrPercent(cmp.Or(r.MaxUnavailable, &unavailable), int(replicas), false)
	if more == 0 && fewer == 0 {
		fewer = 1
	}
	return &fit.Rollout{Replicas: replicas, MaxSurge: int64(more), MaxUnavailable: int64(fewer)}
}

type updateStrategy struct {
	Type          string        `json:"type"`
	RollingUpdate rollingUpdate `json:"rollingUpdate"`
}

func readStatefulSet(b *builder) error {
	set, err := parse[struct {
		Replicas *int32                         `json:"replicas"`
		Template corev1.PodTemplateSpec         `json:"template"`
		Claims   []corev1.PersistentVolumeClaim `json:"volumeClaimTemplates"`
		Strategy updateStrategy                 `json:"updateStrategy"`
		Ordinals struct {
			Start int32 `json:"start"`
		} `json:"ordinals"`
	}](b)
	if err == nil {
		p := pods{name: fit.MainSet, count: countOr(set.Replicas, 1), at: "/spec/template", template: set.Template}
		b.addStateful(p, set.Claims, func(i int64) string { return fmt.Sprint(b.name, "-", int64(set.Ordinals.Start)+i) })
		b.job.OrdinalLabel = appsv1.PodIndexLabel
		if set.Strategy.Type != "OnDelete" {
			b.job.Rollout = &fit.Rollout{Replicas: p.count, MaxUnavailable: 1}
		}
	}
	return err
}

// addStateful gives each pod the claims of its name. A pod that has some already is a set of its own, since those can pin it.
func (b *builder) addStateful(p pods, claims []corev1.PersistentVolumeClaim, nameOf func(pod int64) string) {
	p.varying = append(p.varying, "statefulset.kubernetes.io/pod-name", "apps.kubernetes.io/pod-index")
	existing := b.Objects.VolumeClaims.ByID()
	withClaims := func(p pods, podName string) (_ pods, hasAny bool) {
		volumes := slices.Clone(p.template.Spec.Volumes)
		for _, claim := range claims {
			source := corev1.VolumeSource{
				Ephemeral: &corev1.EphemeralVolumeSource{VolumeClaimTemplate: &corev1.PersistentVolumeClaimTemplate{Spec: claim.Spec}},
			}
			if name := claim.Name + "-" + podName; existing[b.job.Object.Namespace+"/"+name] != nil {
				source = corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: name}}
				hasAny = true
			}
			volumes = slices.DeleteFunc(volumes, func(volume corev1.Volume) bool { return volume.Name == claim.Name })
			volumes = append(volumes, corev1.Volume{Name: claim.Name, VolumeSource: source})
		}
		p.template.Spec.Volumes = volumes
		return p, hasAny
	}
	rest, _ := withClaims(p, "")
	for i := int64(0); i < min(p.count, fit.MaxPods) && len(claims) > 0; i++ {
		if own, hasAny := withClaims(p, nameOf(i)); hasAny {
			own.name, own.count = nameOf(i), 1
			own.ordinal = cmp.Or(p.ordinal, new(i))
			rest.count--
			b.add(own)
		}
	}
	b.add(rest)
}

func readDaemonSet(b *builder) error {
	daemonSet, err := parse[struct {
		Strategy updateStrategy         `json:"updateStrategy"`
		Template corev1.PodTemplateSpec `json:"template"`
	}](b)
	if err != nil {
		return err
	}
	b.isPodByPod, b.meta.Labels = true, nil
	set := b.add(pods{name: fit.MainSet, count: 1, at: "/spec/template", template: inventory.DaemonTemplate(daemonSet.Template)})
	set.OnePerNode = inventory.Names(b.Objects.NodesOfDaemon(set.Template))
	set.Count = int64(len(set.OnePerNode))
	if set.Count == 0 {
		b.job.PodSets = nil
		b.job.Note(fit.Always, reason.ReachesNoNode{Object: b.job.Object, Needs: reason.DescribeSelection(set.Demand.Selection)})
	}
	// Its pods are replaced node by node, so only a surge makes the old and the new meet.
	if rollout := daemonSet.Strategy.RollingUpdate.rollout(max(set.Count, 1), intstr.FromInt(0), intstr.FromInt(1)); rollout.MaxSurge > 0 {
		b.job.Rollout = fit.AllAtOnce()
	}
	return nil
}

type jobSpec struct {
	Parallelism    *int32                 `json:"parallelism"`
	Completions    *int32                 `json:"completions"`
	CompletionMode string                 `json:"completionMode"`
	Template       corev1.PodTemplateSpec `json:"template"`
}

type jobTemplate struct {
	Metadata metadata `json:"metadata"`
	Spec     jobSpec  `json:"spec"`
}

// podsOf is for a Job of that name, whose spec is at a pointer.
func (b *builder) podsOf(job jobSpec, name, at string) pods {
	parallelism := countOr(job.Parallelism, 1)
	p := pods{
		name:     fit.MainSet,
		count:    min(parallelism, countOr(job.Completions, parallelism)),
		at:       at + "/template",
		template: job.Template,
	}
	p.labels = labels.Merge(
		prefixed("", "job-name", name, "controller-uid", name),
		prefixed("batch.kubernetes.io/", "job-name", name, "controller-uid", name),
	)
	if job.Template.Spec.RestartPolicy == corev1.RestartPolicyAlways {
		b.refuse("a Job's restartPolicy must be Never or OnFailure")
	}
	if job.CompletionMode == "Indexed" {
		p.varying = []string{"batch.kubernetes.io/job-completion-index"}
		if job.Completions == nil && job.Parallelism != nil {
			b.refuse("an Indexed Job that sets parallelism must set completions too")
		}
	}
	return p
}

func readJob(b *builder) error {
	job, err := parse[jobSpec](b)
	if err != nil {
		return err
	}
	if len(b.meta.Labels) == 0 {
		b.meta.Labels = job.Template.Labels
	}
	p := b.podsOf(*job, b.name, "/spec")
	p.countField = "parallelism"
	if b.file == "" && job.Completions != nil {
		p.count = max(min(p.count, int64(*job.Completions)-b.Status().Succeeded), 0)
	}
	set := b.add(p)
	if b.isQueued() {
		set.MinCount, _ = strconv.ParseInt(b.meta.Annotations["kueue.x-k8s.io/job-min-parallelism"], 10, 32)
	}
	return nil
}

func readCronJob(b *builder) error {
	cron, err := parse[struct {
		ConcurrencyPolicy string      `json:"concurrencyPolicy"`
		JobTemplate       jobTemplate `json:"jobTemplate"`
	}](b)
	if err != nil {
		return err
	}
	b.meta = cron.JobTemplate.Metadata
	b.add(b.podsOf(cron.JobTemplate.Spec, b.name, "/spec/jobTemplate/spec"))
	if cmp.Or(cron.ConcurrencyPolicy, "Allow") == "Allow" {
		b.job.Note(fit.Always, reason.MayGrow{Object: b.job.Object, Setting: "the concurrencyPolicy Allow"})
	}
	return nil
}

// rollout is that of a Deployment.
func (s *updateStrategy) rollout(replicas int64) *fit.Rollout {
	if s.Type == "Recreate" {
		return nil
	}
	return s.RollingUpdate.rollout(replicas, intstr.FromString("25%"), intstr.FromString("25%"))
}
