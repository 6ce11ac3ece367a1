package pending

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/diagnostic"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/live"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/manifest"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/rules"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// Group is waiting pods that have one cause.
type Group struct {
	// Pods has each as namespace/name.
	Pods []string `json:"pods"`
	// Example is the answer for the first of them.
	Example *Diagnosis `json:"example"`
}

// mostGroups bounds the causes that are explained. The largest groups come first.
const mostGroups = 50

// Overview is the waiting pods of a namespace, or of the cluster.
type Overview struct {
	Groups []Group `json:"groups"`
	// Others has the pods of the groups that are past the limit.
	Others []string `json:"others"`
}

// Groups is for a namespace, or for the cluster where that is empty.
func (s *Explainer) Groups(ctx context.Context, namespace string) (*Overview, error) {
	overview := &Overview{Groups: []Group{}, Others: []string{}}
	var local *inventory.Inventory
	var err error
	if namespace == "" {
		local, err = s.readWhole(ctx)
	} else {
		local, err = s.readSome(ctx, inventory.PodKind, live.Filter{Namespace: namespace, Fields: "spec.nodeName="})
	}
	if err != nil {
		return nil, err
	}
	if gap := local.Missing(inventory.PodKind); gap != nil {
		return nil, errors.New(gap.String())
	}
	pods := slices.DeleteFunc(slices.Clone(local.Pods.Waiting.Items), func(pod *inventory.StoppedPod) bool {
		return namespace != "" && pod.Namespace != namespace
	})
	if len(pods) == 0 {
		return overview, s.checkNamespace(ctx, namespace, local)
	}
	slices.SortFunc(pods, func(a, b *inventory.StoppedPod) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	groups, err := s.byCause(ctx, pods)
	if err != nil {
		return nil, err
	}
	for i, group := range groups {
		ids := make([]string, len(group))
		for j, pod := range group {
			ids[j] = pod.ID()
		}
		if i >= mostGroups {
			overview.Others = append(overview.Others, ids...)
			continue
		}
		example := newDiagnosis(group[0].Ref(podKind))
		if err := s.explainWaiting(ctx, example, group[:1]); err != nil {
			example.conclude(Unconfirmed, "could not be checked. "+diagnostic.Sentence(err))
		}
		overview.Groups = append(overview.Groups, Group{ids, example})
	}
	return overview, ctx.Err()
}

// checkNamespace keeps a misspelt name from passing as a namespace where nothing waits.
func (s *Explainer) checkNamespace(ctx context.Context, name string, local *inventory.Inventory) error {
	if name == "" || slices.ContainsFunc(local.Pods.Items, func(pod *inventory.Pod) bool { return pod.Namespace == name }) {
		return nil
	}
	objects, err := s.readSome(ctx, inventory.NamespaceKind, live.Filter{})
	if err != nil || objects.Missing(inventory.NamespaceKind) != nil || objects.Namespaces.ByID()[name] != nil {
		return err
	}
	return errors.New(
		wording.Sentences("there is no namespace "+name+".", wording.Nearest(name, inventory.Names(objects.Namespaces.Items))),
	)
}

// byCause takes each pod through the rules, which is quick, and leaves the search and the words to one pod of each group.
func (s *Explainer) byCause(ctx context.Context, pods []*inventory.StoppedPod) (groups [][]*inventory.StoppedPod, err error) {
	cluster, err := s.clusterFor(ctx, pods)
	if err != nil {
		return nil, err
	}
	job := &fit.Job{}
	gates := make([]string, len(pods))
	waitingJobs := map[reason.Ref]bool{}
	for i, pod := range pods {
		var set *fit.PodSet
		set, gates[i] = setOf(pod)
		job.PodSets = append(job.PodSets, set)
		waitingJobs[manifest.JobOf(pod.AsPod())] = true
	}
	lasting, err := s.readLasting(ctx, waitingJobs)
	if err != nil {
		return nil, err
	}
	onNodes := map[*fit.OnEachNode]string{}
	index := map[string]int{}
	i := 0
	for pod, on := range cluster.Simulate([]*fit.Job{job}).Pods() {
		if _, known := onNodes[on]; !known {
			onNodes[on] = causeOnNodes(on, lasting)
		}
		said := pods[i].Status.Conditions.Find(string(corev1.PodScheduled), corev1.ConditionFalse)
		cause := fmt.Sprint(
			onNodes[on],
			causeOnPath(pod),
			gates[i],
			pods[i].Annotations[rules.GangAnnotation],
			said != nil,
			pods[i].Unreadable,
		)
		if _, known := index[cause]; !known {
			index[cause] = len(groups)
			groups = append(groups, nil)
		}
		groups[index[cause]] = append(groups[index[cause]], pods[i])
		i++
	}
	slices.SortStableFunc(groups, func(a, b []*inventory.StoppedPod) int { return cmp.Compare(len(b), len(a)) })
	return groups, nil
}

// causeOnNodes is equal for pods that the same filters and the same resources stop, whatever the amounts.
func causeOnNodes(on *fit.OnEachNode, lasting *fit.Cluster) string {
	var usable int
	short := make([]bool, len(on.Resources))
	scenario := fit.Now
	if on.OnNodes[fit.IfHealthy] == 0 {
		scenario = fit.IfHealthy
	}
	fitsLater := false
	for node, filter := range on.Filters {
		if !filter.Usable() {
			continue
		}
		usable++
		fitsHere := true
		for r, resource := range on.Resources {
			short[r] = short[r] || on.Resources.Exist(node) && resource.PodsThatFit(node, scenario) == 0
			fitsHere = fitsHere && lasting.Supply(resource.Key)[node].Room >= resource.Amount
		}
		fitsLater = fitsLater || fitsHere
	}
	cause := fmt.Sprint(usable, scenario, fitsLater, on.OnNodes[fit.EmptyAtMost] > 0, on.OnNodes[fit.NowAtMost] > 0)
	for r, resource := range on.Resources {
		if short[r] && on.OnNodes[fit.NowAtMost] == 0 || spec.IsExtended(resource.Key) {
			cause += " " + resource.Key
		}
	}
	return cause
}

func causeOnPath(pod *fit.Pod) string {
	cause := pod.Spec.SchedulerName + fmt.Sprint(pod.Spec.NodeSelector, fit.RequirementsOf(pod.Selection()), pod.Set.IsDequeued)
	for _, limit := range pod.AllLimits() {
		if limit.Allows[fit.NowAtMost] == 0 {
			cause += limit.Cause.Words(voice).Finding
		}
	}
	for _, constraint := range pod.Constraints {
		cause += fmt.Sprint(constraint.About)
	}
	for _, restriction := range pod.Restrictions {
		cause += restriction.ID
	}
	if pod.Queue != nil {
		cause += pod.Queue.Object.Name
	}
	return cause
}
