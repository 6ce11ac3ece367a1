package pending

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/diagnostic"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/change"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/rules"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// Group is waiting pods that have one cause, or a job that has made none.
type Group struct {
	// Cause is a few words.
	Cause string `json:"cause"`
	// Pods has each as namespace/name, and Owners as namespace/Kind/name.
	Pods   []string `json:"pods"`
	Owners []string `json:"owners"`
	Cards  int64    `json:"cards"`
	// LongestWait is in seconds. It is nil where the source has no date.
	LongestWait *int64 `json:"longest_wait_seconds"`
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
	// Unread says which kinds of job could not be looked at. It may be empty.
	Unread string `json:"unread,omitempty"`
}

// Groups is for a namespace, or for the cluster where that is empty.
func (s *Explainer) Groups(ctx context.Context, namespace string) (*Overview, error) {
	objects, err := s.readWhole(ctx)
	if err != nil {
		return nil, err
	}
	if gap := objects.Missing(inventory.PodKind); gap != nil {
		return nil, errors.New(gap.String())
	}
	if err := checkNamespace(namespace, objects); err != nil {
		return nil, err
	}
	isAsked := func(pod *inventory.Pod) bool { return namespace == "" || pod.Namespace == namespace }
	pods := membersOf(&objects.Pods, func(pod *inventory.Pod) bool { return pod.Status != nil && isAsked(pod) }).waiting
	slices.SortStableFunc(pods, func(a, b *inventory.Pod) int { return cmp.Compare(a.Namespace, b.Namespace) })
	overview := &Overview{Groups: []Group{}, Others: []string{}}
	unmade := s.findUnmade(ctx, namespace, overview)
	if len(pods)+len(unmade) == 0 {
		return overview, ctx.Err()
	}
	own := map[reason.Ref]bool{}
	for _, pod := range pods {
		own[pod.Owner()] = true
	}
	for _, job := range unmade {
		own[job] = true
	}
	s.isSurvey = true
	if err := s.prepare(ctx, pods, own); err != nil {
		return nil, err
	}
	for i, alike := range s.byCause(pods) {
		group := s.groupOf(alike)
		if i >= mostGroups {
			overview.Others = append(overview.Others, group.Pods...)
			continue
		}
		group.Example = newDiagnosis(alike[0].Ref())
		overview.add(group, s.explainWaiting(ctx, group.Example, alike[:1]))
	}
	s.addUnmade(ctx, overview, unmade)
	return overview, ctx.Err()
}

func (o *Overview) add(group Group, err error) {
	if err != nil {
		group.Example.conclude(Unconfirmed, "could not be checked. "+diagnostic.Sentence(err))
	}
	group.Cause = cmp.Or(group.Example.cause, string(group.Example.Verdict))
	o.Groups = append(o.Groups, group)
}

func (s *Explainer) groupOf(pods []*inventory.Pod) (group Group) {
	objects, owners := s.whole.Objects, sets.New[string]()
	now := objects.TakenAt
	if !objects.Saved {
		now = time.Now()
	}
	for _, pod := range pods {
		group.Pods = append(group.Pods, pod.Title())
		for _, request := range pod.Requests {
			if fit.IsCardKey(request.Key) && !fit.IsPartOfCard(request.Key) {
				group.Cards = spec.Add(group.Cards, request.Amount)
			}
		}
		owners.Insert(change.Title(pod.Owner()))
		if created := pod.Status.Created; !created.IsZero() && !now.IsZero() {
			group.LongestWait = new(max(ptr.Deref(group.LongestWait, 0), int64(now.Sub(created).Seconds())))
		}
	}
	group.Owners = sets.List(owners)
	return group
}

// checkNamespace keeps a misspelt name from passing as a namespace where nothing waits.
func checkNamespace(name string, objects *inventory.Inventory) error {
	hasPods := membersOf(&objects.Pods, func(pod *inventory.Pod) bool { return pod.Namespace == name }).count() > 0
	if name == "" || hasPods || objects.Missing(inventory.NamespaceKind) != nil || objects.Namespaces.ByID()[name] != nil {
		return nil
	}
	return fmt.Errorf("there is no namespace %s. %s", name, wording.Nearest(name, inventory.Names(objects.Namespaces.Items)))
}

// byCause takes each pod through the rules, which is quick, and leaves the search and the words to one pod of each group.
func (s *Explainer) byCause(pods []*inventory.Pod) (groups [][]*inventory.Pod) {
	job := &fit.Job{}
	for _, pod := range pods {
		job.PodSets = append(job.PodSets, setOf(s.views.objects, pod))
	}
	onNodes := map[*fit.OnEachNode]string{}
	index := map[string]int{}
	for pod, on := range s.views.lasting.Of([]*fit.Job{job}).Pods() {
		if _, isKnown := onNodes[on]; !isKnown {
			onNodes[on] = causeOnNodes(on)
		}
		isSaid := pods[0].Status.Conditions.Find(string(corev1.PodScheduled), corev1.ConditionFalse) != nil
		cause := fmt.Sprint(onNodes[on], causeOnPath(pod), gateOf(pod.Set), pod.Annotations[rules.GangAnnotation], isSaid)
		if _, isKnown := index[cause]; !isKnown {
			index[cause] = len(groups)
			groups = append(groups, nil)
		}
		groups[index[cause]] = append(groups[index[cause]], pods[0])
		pods = pods[1:]
	}
	slices.SortStableFunc(groups, func(a, b []*inventory.Pod) int { return cmp.Compare(len(b), len(a)) })
	return groups
}

// causeOnNodes is equal for pods that the same filters and the same resources stop, whatever the amounts.
func causeOnNodes(on *fit.OnEachNode) string {
	var usable int
	var fitsIdle, fitsLater, fitsNow bool
	shortIdle, shortNow := make([]bool, len(on.Resources)), make([]bool, len(on.Resources))
	for node := range on.Filters {
		if !on.Filters[node].Usable() {
			continue
		}
		usable++
		if !on.Resources.Exist(node) {
			continue
		}
		idle, later, now := true, true, true
		for r := range on.Resources {
			resource := &on.Resources[r]
			holdsIdle := resource.Owner(node) != nil || resource.Supply[node].Allocatable >= resource.Amount
			holdsNow := resource.Holds(node, fit.Now)
			shortIdle[r], shortNow[r] = shortIdle[r] || !holdsIdle, shortNow[r] || !holdsNow
			idle, later, now = idle && holdsIdle, later && resource.Holds(node, fit.Empty), now && holdsNow
		}
		fitsIdle, fitsLater, fitsNow = fitsIdle || idle, fitsLater || later, fitsNow || now
	}
	short := shortNow
	if !fitsIdle {
		short = shortIdle
	}
	cause := fmt.Sprint(usable, fitsIdle, fitsLater, fitsNow)
	for r, resource := range on.Resources {
		if short[r] && !fitsNow || spec.IsExtended(resource.Key) {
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
