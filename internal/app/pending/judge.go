package pending

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/manifest"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/advice"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/search"
)

// judge gives the verdict on pods that are to be placed now. own has the jobs that they belong to.
func (s *Explainer) judge(ctx context.Context, d *Diagnosis, simulation *fit.Simulation, own map[reason.Ref]bool) error {
	now := simulation.Answer(true)
	defer func() { d.add(advice.Unchecked(simulation, now.Status).Texts()...) }()
	if len(simulation.Jobs) > 0 && len(simulation.Jobs[0].PodSets) > 0 && now.Status != fit.Fits {
		d.Filters = filtersOf(simulation)
	}
	switch {
	case now.Status == fit.Fits && len(d.ClusterSays) > 0:
		d.conclude(Unconfirmed, "is stopped, the cluster says. The check sees nothing in its way, so it could not confirm that.")
		return nil
	case now.Status == fit.Fits:
		d.conclude(HasRoom, "has room now. Nothing that was checked stops it.")
		return nil
	case now.Status == fit.Unverified && len(d.ClusterSays) > 0:
		d.conclude(Unconfirmed, "is stopped, the cluster says. A part could not be checked, so the check could not confirm that.")
	case now.Status == fit.Unverified:
		d.conclude(Unconfirmed, "could not be fully checked. Nothing that could be checked stops it.")
	case now.Status == fit.OrderDependent:
		d.conclude(Unconfirmed, "may be stopped, depending on the nodes that the scheduler picks.")
	default:
		return s.judgeStopped(ctx, d, simulation, now, own)
	}
	d.add(advice.Now(simulation, now).Texts()...)
	return nil
}

func (s *Explainer) judgeStopped(ctx context.Context, d *Diagnosis, simulation *fit.Simulation, now fit.Answer, own map[reason.Ref]bool) error {
	empty := simulation.Answer(false)
	stopped := "is stopped by " + advice.DescribeStep(stepOf(simulation)) + ". "
	follows := false
	for pod := range simulation.Pods() {
		follows = follows || slices.ContainsFunc(pod.Constraints, func(constraint fit.Constraint) bool { return constraint.Rule == search.Follow })
	}
	switch empty.Status {
	case fit.Degraded:
		d.conclude(Stopped, stopped+"Waiting will help only once that is repaired or opened.")
		d.add(advice.Causes(simulation, empty).Texts()...)
	case fit.NoFit:
		ending := "Waiting will not help."
		if stepOf(simulation) == fit.StepNodes && s.whole.NodePools.Len() > 0 {
			ending = "Waiting will help only if Karpenter can add a node that holds it, which was not checked."
		}
		// With no jobs running, the pods that it must follow would be gone too.
		if follows && now.Stuck != nil && len(now.Stuck.Obstacles) > 0 {
			ending = "Waiting will help only if the pods that it must be near get room beside them."
			d.add(advice.Now(simulation, now).Texts()...)
		} else {
			d.add(advice.Causes(simulation, empty).Texts()...)
		}
		d.conclude(Stopped, stopped+ending)
	default:
		// For one pod, the nodes' part is in its filters.
		if simulation.Size().Pods == 1 && stepOf(simulation) == fit.StepNodes {
			now.Stuck, now.Causes = nil, nil
		}
		d.add(advice.Now(simulation, now).Texts()...)
		if err := s.judgeWaiting(ctx, d, simulation, stopped, own); err != nil {
			return err
		}
	}
	d.add(describeFilters(d.Filters, len(s.whole.Nodes.Items)))
	return nil
}

// stepOf is the first step that lets too few pods through now.
func stepOf(simulation *fit.Simulation) fit.Step {
	for _, job := range simulation.Jobs {
		for _, limit := range job.Limits {
			return limit.Step
		}
	}
	for pod := range simulation.Pods() {
		for _, limit := range pod.AllLimits() {
			if limit.Allows[fit.NowAtMost] < pod.Set.Count {
				return limit.Step
			}
		}
	}
	for pod, on := range simulation.Pods() {
		if pod.Queue != nil && on.OnNodes[fit.NowAtMost] >= pod.Set.Count && pod.Constraints == nil {
			return fit.StepQueue
		}
	}
	return fit.StepNodes
}

// ends reports whether a running pod gives its room back on its own.
func ends(pod *fit.RunningPod) bool {
	isService := slices.Contains([]string{"ReplicaSet", "StatefulSet", "ReplicationController"}, pod.OwnerKind)
	return pod.Terminating || !pod.Restarts && !isService
}

// readLasting is the cluster with those pods as permanent that do not end, or that belong to some jobs.
func (s *Explainer) readLasting(ctx context.Context, jobs map[reason.Ref]bool) (_ *fit.Cluster, err error) {
	if s.lasting != nil {
		return s.lasting, nil
	}
	namespaces := map[string]bool{}
	for job := range jobs {
		namespaces[job.Namespace] = true
	}
	objects := s.whole.Copy()
	objects.Pods.Items = slices.Clone(objects.Pods.Items)
	for i, pod := range objects.Pods.Items {
		if !pod.Permanent &&
			(!ends(&pod.RunningPod) || !pod.Terminating && namespaces[pod.Namespace] && jobs[manifest.JobOf(&pod.RunningPod)]) {
			objects.Pods.Items[i] = new(*pod)
			objects.Pods.Items[i].Permanent = true
		}
	}
	s.lasting, err = s.Client.ClusterWith(ctx, s.Cluster, objects)
	return s.lasting, err
}

// judgeWaiting is for pods that would fit were no other pods running.
func (s *Explainer) judgeWaiting(ctx context.Context, d *Diagnosis, simulation *fit.Simulation, stopped string, own map[reason.Ref]bool) error {
	lasting, err := s.readLasting(ctx, own)
	if err != nil {
		return err
	}
	switch lasting.Simulate(simulation.Jobs).Answer(false).Status {
	case fit.Fits, fit.OrderDependent:
		d.conclude(Waiting, stopped+"Waiting will help: it fits once running jobs end.")
	case fit.Unverified:
		d.conclude(Waiting, stopped+"Waiting may help: running jobs leave too little, and a part could not be checked.")
	default:
		d.conclude(Stopped, stopped+"Waiting will not help: the room is held by pods that do not end, or by those of its own job.")
		d.add(describeHolders(simulation.Obstacles().Running, own)...)
	}
	if sets := simulation.Jobs[0].PodSets; len(sets) == 1 {
		d.add(advice.SizeThatStartsNow(simulation.Cluster.Count(sets[0])))
	}
	return nil
}

// describeHolders says why some pods that are in the way will stay there.
func describeHolders(pods []*fit.RunningPod, own map[reason.Ref]bool) (texts []string) {
	var jobs []reason.Ref
	names := map[reason.Ref][]string{}
	for _, pod := range pods {
		if job := manifest.JobOf(pod); own[job] || !ends(pod) {
			if names[job] == nil {
				jobs = append(jobs, job)
			}
			names[job] = append(names[job], pod.Title())
		}
	}
	for _, job := range jobs[:min(len(jobs), mostNodes)] {
		subject := wording.Few(names[job]) + " " + wording.Agree(len(names[job]), "belongs", "belong")
		switch {
		case own[job] && job.Kind == "Deployment":
			texts = append(texts, fmt.Sprintf("%s to the same %s. %s", subject, job, reason.NoRoomToRoll{Object: job}.Words(voice)))
		case own[job]:
			texts = append(
				texts,
				fmt.Sprintf("%s to the same %s, which the cluster cannot hold whole. Make the job smaller, or add nodes.", subject, job),
			)
		case job.Kind == podKind:
			texts = append(
				texts,
				fmt.Sprintf("The pod %s restarts whenever it exits, so it does not end. Delete it, or add nodes.", job.ID()),
			)
		default:
			texts = append(texts, fmt.Sprintf("%s to the %s, whose pods do not end. Scale it down, or add nodes.", subject, job))
		}
	}
	return texts
}

// Runnable lists the offered specs that could start now in a namespace.
func (s *Explainer) Runnable(ctx context.Context, namespace string) (names []string, err error) {
	cluster, err := s.clusterFor(ctx, nil)
	if err != nil {
		return nil, err
	}
	offered := s.Offered()
	for _, name := range slices.Sorted(maps.Keys(offered)) {
		demand := offered[name]
		demand.Namespaces, demand.TopologyKey = []string{namespace}, ""
		switch result := cluster.Check(demand, 1); {
		case !result.Status.Passes() || result.AvailableInstances == 0:
		case result.Status == fit.Unverified:
			names = append(names, name+" (unverified)")
		default:
			names = append(names, name)
		}
	}
	return names, nil
}
