package specpolicy

import "strings"

// workloadKind is a kind of object that holds pod templates.
type workloadKind struct {
	group, kind, plural string
	// templates are paths, with spaces between them. In one, list[key] is each item of a list, known by its field key.
	templates string
	// predatesPolicy is set for the kinds that release 0.1.0 filled. What one of them makes with no stamp
	// is from before the policy, and is left alone. Never set it for another kind.
	predatesPolicy bool
}

var podKind = workloadKind{kind: "Pod", plural: "pods"}

var workloadKinds = []workloadKind{
	{"apps", "Deployment", "deployments", "spec.template", true},
	{"apps", "ReplicaSet", "replicasets", "spec.template", true},
	{"apps", "StatefulSet", "statefulsets", "spec.template", true},
	{"apps", "DaemonSet", "daemonsets", "spec.template", true},
	{"batch", "Job", "jobs", "spec.template", true},
	{"batch", "CronJob", "cronjobs", "spec.jobTemplate.spec.template", true},
	{
		"kubeflow.org",
		"PyTorchJob",
		"pytorchjobs",
		"spec.pytorchReplicaSpecs.Master.template spec.pytorchReplicaSpecs.Worker.template",
		true,
	},
	{"kubeflow.org", "MPIJob", "mpijobs", "spec.mpiReplicaSpecs.Launcher.template spec.mpiReplicaSpecs.Worker.template", false},
	{"ray.io", "RayCluster", "rayclusters", rayTemplates("spec"), false},
	{"ray.io", "RayJob", "rayjobs", rayTemplates("spec.rayClusterSpec") + " spec.submitterPodTemplate", false},
	{"ray.io", "RayService", "rayservices", rayTemplates("spec.rayClusterConfig"), false},
	{"jobset.x-k8s.io", "JobSet", "jobsets", "spec.replicatedJobs[name].template.spec.template", false},
	{
		"leaderworkerset.x-k8s.io",
		"LeaderWorkerSet",
		"leaderworkersets",
		"spec.leaderWorkerTemplate.leaderTemplate spec.leaderWorkerTemplate.workerTemplate",
		false,
	},
	{"batch.volcano.sh", "Job", "jobs", "spec.tasks[name].template", false},
}

func rayTemplates(cluster string) string {
	return cluster + ".headGroupSpec.template " + cluster + ".workerGroupSpecs[groupName].template"
}

// podTemplateLocation is one of a kind's paths. list and key are empty for a template that is in no list.
type podTemplateLocation struct {
	list   []string
	key    string
	fields []string
}

func (k workloadKind) locations() (locations []podTemplateLocation) {
	fields := func(path string) []string { return strings.FieldsFunc(path, func(r rune) bool { return r == '.' }) }
	for path := range strings.SplitSeq(k.templates, " ") {
		location := podTemplateLocation{fields: fields(path)}
		if list, rest, inList := strings.Cut(path, "["); inList {
			key, inItem, _ := strings.Cut(rest, "]")
			location = podTemplateLocation{list: fields(list), key: key, fields: fields(inItem)}
		}
		locations = append(locations, location)
	}
	return locations
}
