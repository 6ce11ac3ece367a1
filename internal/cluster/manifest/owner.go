package manifest

import (
	"regexp"
	"strings"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// These are what a CronJob and KubeRay add to the name of what they make.
var (
	cronSuffix = regexp.MustCompile(`-\d{8,}$`)
	raySuffix  = regexp.MustCompile(`(-raycluster)?-[a-z0-9]{5}$`)
)

// JobOf is the object that a user made, and that made the pod. It goes by the pod's owner and labels, and reads no other object.
func JobOf(pod *fit.RunningPod) reason.Ref {
	named := func(kind, name string) reason.Ref {
		return reason.Ref{Kind: kind, Namespace: pod.Namespace, Name: name}
	}
	label := pod.Labels.Get
	switch {
	case pod.OwnerKind == "":
		return named("Pod", pod.Name)
	case label(jobSetPrefix+"jobset-name") != "":
		return named("JobSet", label(jobSetPrefix+"jobset-name"))
	case label(lwsPrefix+"name") != "":
		return named("LeaderWorkerSet", label(lwsPrefix+"name"))
	case label("notebook-name") != "":
		return named("Notebook", label("notebook-name"))
	case label(kubeflowPrefix+"job-role") == "launcher":
		return named("MPIJob", label(kubeflowPrefix+"job-name"))
	case pod.OwnerKind == "Job" && label(volcanoPrefix+"job-name") != "":
		return named("VolcanoJob", pod.OwnerName)
	case pod.OwnerKind == "ReplicaSet" && label("pod-template-hash") != "":
		return named("Deployment", strings.TrimSuffix(pod.OwnerName, "-"+label("pod-template-hash")))
	}
	return named(pod.OwnerKind, pod.OwnerName)
}

// OwnersOf lists every object that a pod may belong to. Some operators give what they make a name of their own, with a suffix.
func OwnersOf(pod *fit.RunningPod) []reason.Ref {
	job := JobOf(pod)
	owners := []reason.Ref{job}
	also := func(kind, name string) {
		owners = append(owners, reason.Ref{Kind: kind, Namespace: job.Namespace, Name: name})
	}
	also(pod.OwnerKind, pod.OwnerName)
	switch job.Kind {
	case "JobSet":
		also("TrainJob", job.Name)
	case "Job":
		also("RayJob", job.Name)
		if cronSuffix.MatchString(job.Name) {
			also("CronJob", cronSuffix.ReplaceAllString(job.Name, ""))
		}
	case "RayCluster":
		if raySuffix.MatchString(job.Name) {
			also("RayJob", raySuffix.ReplaceAllString(job.Name, ""))
			also("RayService", raySuffix.ReplaceAllString(job.Name, ""))
		}
	}
	return owners
}

// Status is what an object's controller has said of it.
type Status struct {
	Succeeded  int64                `json:"succeeded"`
	Conditions inventory.Conditions `json:"conditions"`
	// IsSuspended is from its spec.
	IsSuspended bool `json:"-"`
}

// Status is zero for a kind whose status has another shape.
func (o *Object) Status() Status {
	var state struct {
		Status Status `json:"status"`
	}
	var wanted struct {
		Spec struct {
			Suspend   bool `json:"suspend"`
			RunPolicy struct {
				Suspend bool `json:"suspend"`
			} `json:"runPolicy"`
		} `json:"spec"`
	}
	_, _ = o.decode(&state), o.decode(&wanted)
	state.Status.IsSuspended = wanted.Spec.Suspend || wanted.Spec.RunPolicy.Suspend
	return state.Status
}
