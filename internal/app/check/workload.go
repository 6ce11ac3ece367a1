// Package check answers whether some jobs will run together, for Terraform and for the command check.
package check

import (
	"context"
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/session"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/catalog/store"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/manifest"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// Workload is Count copies of some objects, or Count pods of a spec.
type Workload struct {
	Name    string
	Count   int64
	Objects []*manifest.Object
	// Demand is nil for objects. It has its namespaces, of which the tightest is taken.
	Demand *spec.Demand
	// Namespace serves where an object names none.
	Namespace string
}

// Question is some workloads on one cluster.
type Question struct {
	Cluster   string
	Workloads []Workload
	// Offered has the enabled specs of the cluster, by name.
	Offered map[string]spec.Demand
}

// Promises has each enabled offer on a cluster, min_instances times.
func Promises(contents store.Contents, cluster string) (workloads []Workload) {
	for _, id := range contents.OfferIDs() {
		if offer := contents.Offers[id]; id.Cluster == cluster && offer.Accepted.IsEnabled() {
			workloads = append(workloads, Workload{Name: id.Spec, Count: offer.MinInstances, Demand: new(offer.Demand())})
		}
	}
	return workloads
}

// Offered has the demand of each of those offers.
func Offered(contents store.Contents, cluster string) map[string]spec.Demand {
	offered := map[string]spec.Demand{}
	for _, promise := range Promises(contents, cluster) {
		offered[promise.Name] = *promise.Demand
	}
	return offered
}

// mostDryRuns bounds the pod sets of one question that the API server is asked about.
const mostDryRuns = 100

// Simulate is the question's jobs, on its cluster as it would be once the manifests are applied.
func Simulate(ctx context.Context, client *session.Client, question Question) (*fit.Simulation, error) {
	objects, err := client.JobObjects(ctx, question.Cluster)
	if err != nil {
		return nil, err
	}
	if err := apply(question.Workloads, objects); err != nil {
		return nil, err
	}
	cluster, err := client.ClusterWith(ctx, question.Cluster, objects)
	if err != nil {
		return nil, err
	}
	var jobs []*fit.Job
	var pods int64
	for _, workload := range question.Workloads {
		own, err := workload.jobs(
			manifest.Setting{Namespace: workload.Namespace, Objects: objects, Cluster: cluster, Offered: question.Offered},
			&pods,
		)
		if err != nil {
			return nil, err
		}
		jobs = append(jobs, own...)
	}
	manifest.CheckGangs(jobs, objects)
	creditReplaced(jobs, objects.Replaced)
	asked := 0
	for _, job := range jobs {
		for _, set := range job.PodSets {
			asked++
			if asked <= mostDryRuns {
				client.DryRun(ctx, question.Cluster, set)
			}
		}
	}
	return cluster.Simulate(jobs), ctx.Err()
}

// apply adds the manifests' claims and the like, and takes out the running pods of the objects that they replace.
func apply(workloads []Workload, objects *inventory.Inventory) error {
	replaced := map[reason.Ref]bool{}
	for _, workload := range workloads {
		for _, object := range workload.Objects {
			if object.MakesPods() && object.Metadata.Name != "" {
				replaced[object.Ref(workload.Namespace)] = true
			}
			if err := object.ApplyTo(objects, workload.Namespace); err != nil {
				return err
			}
		}
	}
	namespaces := map[string]bool{}
	for ref := range replaced {
		namespaces[ref.Namespace] = true
	}
	objects.Replace(func(pod *inventory.Pod) bool {
		return namespaces[pod.Namespace] &&
			slices.ContainsFunc(manifest.OwnersOf(&pod.RunningPod), func(owner reason.Ref) bool { return replaced[owner] })
	})
	objects.DaemonSets.Items = slices.DeleteFunc(slices.Clone(objects.DaemonSets.Items), func(set *inventory.DaemonSet) bool {
		return replaced[set.Ref(inventory.DaemonSetKind.Name)]
	})
	return nil
}

// jobs adds to the pods of the question so far.
func (w Workload) jobs(setting manifest.Setting, pods *int64) (jobs []*fit.Job, err error) {
	add := func(more ...*fit.Job) error {
		for _, job := range more {
			job.Workload, jobs = w.Name, append(jobs, job)
			// A job with no pods still takes time.
			*pods += int64(max(1-len(job.PodSets), 0))
			for _, set := range job.PodSets {
				*pods += set.Count
			}
		}
		if *pods > fit.MaxPods {
			return manifest.ErrTooManyPods
		}
		return nil
	}
	if w.Demand != nil {
		err = add(w.jobOfSpec(setting.Cluster))
		return jobs, err
	}
	for _, object := range w.Objects {
		for setting.Copy = 0; setting.Copy < w.Count && object.MakesPods(); setting.Copy++ {
			made, err := object.Jobs(setting)
			if err == nil {
				err = add(made...)
			}
			if err != nil {
				return nil, err
			}
		}
	}
	return jobs, nil
}

func (w Workload) jobOfSpec(cluster *fit.Cluster) *fit.Job {
	set := fit.PodSetOf(*w.Demand, w.Count)
	if len(w.Demand.Namespaces) > 1 {
		set.Demand.Namespaces = []string{cluster.Count(set).Pod.Namespace}
	}
	set.Name = w.Name
	job := &fit.Job{PodSets: []*fit.PodSet{set}}
	if !set.IsOneJob {
		job.Units = w.Count
	}
	return job
}

// creditReplaced tells the first job of each object which pods it takes the place of.
func creditReplaced(jobs []*fit.Job, replaced []*inventory.Pod) {
	byObject := map[reason.Ref]*fit.Job{}
	for _, job := range slices.Backward(jobs) {
		byObject[job.Object] = job
	}
	for _, pod := range replaced {
		for _, owner := range manifest.OwnersOf(&pod.RunningPod) {
			if job := byObject[owner]; job != nil {
				if job.Replaces == nil {
					job.Replaces = map[*fit.RunningPod]string{}
				}
				job.Replaces[&pod.RunningPod] = pod.Node
				break
			}
		}
	}
}
