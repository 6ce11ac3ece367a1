package rules

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// ObjectQuotas is the lines of quotas that count objects and storage, and not pods. It adds up what it is charged.
type ObjectQuotas struct {
	objects     *inventory.Inventory
	byNamespace map[string][]*inventory.ResourceQuota
	limitRanges map[string][]*inventory.LimitRange
	charged     map[quotaLine]int64
}

// NewObjectQuotas has been charged nothing.
func NewObjectQuotas(objects *inventory.Inventory) *ObjectQuotas {
	return &ObjectQuotas{
		objects:     objects,
		byNamespace: objects.Quotas.ByNamespace(),
		limitRanges: objects.LimitRanges.ByNamespace(),
		charged:     map[quotaLine]int64{},
	}
}

// ChargeObject is for a job's own object, and for one of each kind that stands between it and its pods.
func (q *ObjectQuotas) ChargeObject(job *fit.Job) {
	kind := q.objects.Registry.Titled(job.Object.Kind)
	if kind == nil || kind.Title == inventory.PodKind.Name {
		return
	}
	for _, title := range append([]string{kind.Title}, kind.Makes...) {
		q.ChargeMade(job, title)
	}
}

// ChargeMade is for one more object of a kind, in a job's namespace.
func (q *ObjectQuotas) ChargeMade(job *fit.Job, title string) {
	if made := q.objects.Registry.Titled(title); made != nil {
		q.charge(&job.Findings, job.Object, "count/"+made.Plural+"."+made.Group(), "", 1)
	}
}

// ChargeClaim is for a claim that the cluster does not have yet.
func (q *ObjectQuotas) ChargeClaim(findings *fit.Findings, claim *inventory.VolumeClaim) {
	q.chargeClaims(findings, claim.Ref(inventory.VolumeClaimKind.Name), claim.Spec, 1)
}

// ChargeClaimsOf is for the claims that are made for each pod.
func (q *ObjectQuotas) ChargeClaimsOf(jobs []*fit.Job) {
	for _, job := range jobs {
		for _, set := range job.PodSets {
			for _, volume := range set.Template.Spec.Volumes {
				if volume.Ephemeral != nil && volume.Ephemeral.VolumeClaimTemplate != nil {
					q.chargeClaims(&job.Findings, job.Object, volume.Ephemeral.VolumeClaimTemplate.Spec, set.Count)
				}
			}
		}
	}
}

func (q *ObjectQuotas) chargeClaims(findings *fit.Findings, asker reason.Ref, claim corev1.PersistentVolumeClaimSpec, count int64) {
	checkClaimBounds(findings, q.limitRanges[asker.Namespace], asker, claim)
	bytes := spec.Times(spec.AmountOf(spec.EphemeralStorage, claim.Resources.Requests[corev1.ResourceStorage]), count)
	ofClass := ptr.Deref(claim.StorageClassName, q.objects.DefaultStorageClass()) + ".storageclass.storage.k8s.io/"
	for _, prefix := range []string{"", "count/", ofClass} {
		q.charge(findings, asker, prefix+"persistentvolumeclaims", "", count)
		q.charge(findings, asker, prefix+"requests.storage", spec.EphemeralStorage, bytes)
	}
}

// charge takes the key by which the amounts of the line are spelled.
func (q *ObjectQuotas) charge(findings *fit.Findings, asker reason.Ref, name, key string, amount int64) {
	for _, quota := range q.byNamespace[asker.Namespace] {
		hard, isLimited := hardOf(quota)[corev1.ResourceName(name)]
		if !isLimited || scopesOf(quota) != nil {
			continue
		}
		line := quotaLine{quota, name}
		used := spec.AmountOf(key, quota.Status.Used[corev1.ResourceName(name)])
		room := spec.AmountOf(key, hard) - used - q.charged[line]
		if amount <= room {
			q.charged[line] += amount
			continue
		}
		short := reason.Line{Name: name, Key: key, Setting: fmt.Sprintf("spec.hard[%q]", name), Asked: amount, Room: max(room, 0)}
		findings.Refuse(fit.StepQuota, reason.NoRoomForObject{Object: asker, Quota: quota.Ref(quotaKind), Line: short})
	}
}
