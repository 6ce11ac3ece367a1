package manifest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

const kubeflowPrefix = "training.kubeflow.org/"

type replicaSpec struct {
	Replicas *int32                 `json:"replicas"`
	Template corev1.PodTemplateSpec `json:"template"`
}

// kubeflowJobSpec is that of a PyTorchJob, a TFJob or an MPIJob.
type kubeflowJobSpec struct {
	PyTorch    map[string]replicaSpec `json:"pytorchReplicaSpecs"`
	TensorFlow map[string]replicaSpec `json:"tfReplicaSpecs"`
	MPI        map[string]replicaSpec `json:"mpiReplicaSpecs"`
	RunPolicy  struct {
		SchedulingPolicy struct {
			Queue string `json:"queue"`
		} `json:"schedulingPolicy"`
	} `json:"runPolicy"`
	ElasticPolicy struct {
		Metrics []struct{} `json:"metrics"`
	} `json:"elasticPolicy"`
}

func readKubeflowJob(b *builder) error {
	job, err := parse[kubeflowJobSpec](b)
	if err != nil {
		return err
	}
	queue, needs := job.RunPolicy.SchedulingPolicy.Queue, "the operator's --gang-scheduler-name=volcano"
	field := "pytorchReplicaSpecs"
	replicas := job.PyTorch
	roles := []string{"Master", "Worker"}
	switch b.Kind {
	case "TFJob":
		field = "tfReplicaSpecs"
		replicas = job.TensorFlow
		roles = []string{"Chief", "Master", "PS", "Worker", "Evaluator"}
	case "MPIJob":
		field = "mpiReplicaSpecs"
		replicas = job.MPI
		roles = []string{"Launcher", "Worker"}
		queue = cmp.Or(queue, b.meta.Annotations[spec.VolcanoQueueAnnotation])
		needs = "the operator's --gang-scheduling=volcano"
	}
	b.takeVolcanoQueue(queue, needs)
	if b.isQueued() && b.Kind != "MPIJob" {
		b.job.Note(fit.Always, reason.OperatorSetting{
			Object: b.job.Object,
			Queue:  b.meta.Labels[spec.KueueQueueLabel],
			Needs:  "its kind in Kueue's integrations.frameworks, which v0.19 leaves out",
		})
	}
	if len(job.ElasticPolicy.Metrics) > 0 {
		b.job.Note(fit.Always, reason.MayGrow{Object: b.job.Object, Setting: "its elasticPolicy"})
	}
	if len(replicas) == 0 {
		b.refuse("it has no " + field)
	}
	hasMaster := slices.ContainsFunc(slices.Collect(maps.Keys(replicas)), isLeading)
	for _, role := range slices.Sorted(maps.Keys(replicas)) {
		if !slices.ContainsFunc(roles, func(known string) bool { return strings.EqualFold(known, role) }) {
			b.refuse(fmt.Sprintf("%s has %s, which is none of %s", field, role, wording.Listed(roles)))
		}
		b.addRole(strings.ToLower(role), replicas[role], hasMaster, "/spec/"+field+"/"+role+"/template")
	}
	return nil
}

func isLeading(role string) bool {
	return strings.EqualFold(role, "master") || strings.EqualFold(role, "chief")
}

func (b *builder) addRole(role string, replica replicaSpec, hasMaster bool, at string) {
	p := pods{name: role, count: countOr(replica.Replicas, 1), countField: "replicas", at: at, template: b.withVolcano(replica.Template)}
	p.labels = prefixed(kubeflowPrefix, "job-name", b.name, "operator-name", strings.ToLower(b.Kind)+"-controller", "replica-type", role)
	p.varying = []string{kubeflowPrefix + "replica-index"}
	switch {
	case b.Kind == "MPIJob":
		p.labels = prefixed(kubeflowPrefix, "job-name", b.name, "operator-name", "mpi-operator", "job-role", role)
		if role == "launcher" {
			p.count, p.varying = 1, nil
		} else if replica.Replicas == nil {
			b.refuse("its Worker has no replicas")
		}
	case isLeading(role):
		p.labels[kubeflowPrefix+"job-role"] = "master"
		if p.count != 1 {
			b.refuse("its " + role + " must have 1 replica")
		}
	case b.Kind == "PyTorchJob" && hasMaster:
		waiter := sized(
			"init-pytorch",
			spec.Amounts{spec.CPU: 50, spec.Memory: 10 * spec.Mi},
			spec.Amounts{spec.CPU: 100, spec.Memory: 20 * spec.Mi},
		)
		p.template.Spec.InitContainers = append(slices.Clip(p.template.Spec.InitContainers), waiter)
	}
	b.add(p)
}

func readNotebook(b *builder) error {
	notebook, err := parse[struct {
		Template corev1.PodTemplateSpec `json:"template"`
	}](b)
	if _, isStopped := b.meta.Annotations["kubeflow-resource-stopped"]; err != nil || isStopped {
		return err
	}
	// The pod has the Notebook's metadata, and none of its template's.
	if name := notebook.Template.Labels[spec.NameLabel]; name != "" && b.meta.Labels[spec.NameLabel] == "" {
		b.job.CannotCheck(
			reason.UnknownField{Path: "spec.template.metadata.labels", Meant: "to put " + spec.NameLabel + " in the Notebook's own labels"},
		)
	}
	notebook.Template.ObjectMeta = metav1.ObjectMeta{Labels: b.meta.Labels, Annotations: maps.Clone(b.meta.Annotations)}
	maps.DeleteFunc(notebook.Template.Annotations, func(key, _ string) bool {
		return strings.Contains(key, "kubectl") || strings.Contains(key, "notebook")
	})
	b.add(
		pods{
			name:     fit.MainSet,
			count:    1,
			at:       "/spec/template",
			template: notebook.Template,
			labels:   prefixed("", "statefulset", b.name, "notebook-name", b.name),
		},
	)
	return nil
}
