package manifest

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/rules"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

const volcanoPrefix = "volcano.sh/"

func readVolcanoJob(b *builder) error {
	job, err := parse[struct {
		Queue         string `json:"queue"`
		SchedulerName string `json:"schedulerName"`
		PriorityClass string `json:"priorityClassName"`
		MinAvailable  int32  `json:"minAvailable"`
		Volumes       []struct {
			Name  string                            `json:"volumeClaimName"`
			Claim *corev1.PersistentVolumeClaimSpec `json:"volumeClaim"`
		} `json:"volumes"`
		Tasks []struct {
			Name     string                 `json:"name"`
			Replicas int32                  `json:"replicas"`
			Template corev1.PodTemplateSpec `json:"template"`
		} `json:"tasks"`
	}](b)
	if err != nil {
		return err
	}
	if job.Queue != "default" {
		b.volcanoQueue = job.Queue
	}
	for i, task := range job.Tasks {
		name := cmp.Or(task.Name, fmt.Sprint("default", i))
		pod := &task.Template.Spec
		pod.SchedulerName = cmp.Or(pod.SchedulerName, job.SchedulerName, spec.VolcanoScheduler)
		pod.PriorityClassName = cmp.Or(pod.PriorityClassName, job.PriorityClass)
		for _, volume := range job.Volumes {
			if volume.Name != "" {
				claim := &corev1.PersistentVolumeClaimVolumeSource{ClaimName: volume.Name}
				pod.Volumes = append(
					pod.Volumes,
					corev1.Volume{Name: volume.Name, VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: claim}},
				)
			} else if i == 0 {
				b.job.CannotCheck(reason.Unsupported{Object: b.job.Object, Setting: "a volumeClaim that its controller makes"})
			}
		}
		set := b.add(pods{
			name: name, count: int64(task.Replicas), at: fmt.Sprint("/spec/tasks/", i, "/template"), template: task.Template,
			labels: prefixed(volcanoPrefix, "job-name", b.name, "task-spec", name), varying: []string{volcanoPrefix + "task-index"},
		})
		set.Demand.KueueQueue = "" // Kueue has no integration for this kind.
	}
	if int64(job.MinAvailable) > b.pods {
		b.refuse(fmt.Sprintf("its minAvailable is %d, and its tasks have %s", job.MinAvailable, wording.Counted(b.pods, "pod")))
	}
	return nil
}

// CheckGangs refuses the jobs whose pods name a PodGroup that waits for more pods than they are.
func CheckGangs(jobs []*fit.Job, objects *inventory.Inventory) {
	gangs := objects.PodGroups.ByID()
	members := map[*inventory.PodGroup]int64{}
	first := map[*inventory.PodGroup]*fit.Job{}
	for _, job := range jobs {
		for _, set := range job.PodSets {
			if gang := gangs[job.Object.Namespace+"/"+set.Template.Annotations[rules.GangAnnotation]]; gang != nil {
				members[gang] += set.Count
				first[gang] = cmp.Or(first[gang], job)
			}
		}
	}
	for _, gang := range objects.PodGroups.Items {
		if job := first[gang]; job != nil && members[gang] < gang.Spec.MinMember {
			job.Refuse(
				fit.StepQueue,
				reason.GangTooSmall{Object: gang.Ref("PodGroup"), MinMember: gang.Spec.MinMember, Pods: members[gang]},
			)
		}
	}
}
