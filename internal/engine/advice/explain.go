// Package advice puts the result of a check into words: each cause, with a fix that it has checked again.
package advice

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/suggest"
)

// explainer words one result. A value that it says fits has been checked again, through retry.
type explainer struct {
	*fit.Result
	reason.Voice
	// asked is the demand that the reader wrote. A fix lists all that differs from it.
	asked spec.Demand
	// promisesNothing is set for a demand that no edit of the reader's leads to.
	promisesNothing bool
}

func newExplainer(result *fit.Result) explainer {
	return explainer{Result: result, Voice: result.Pod.Set.Voice(), asked: result.Demand}
}

func (r explainer) of(result *fit.Result) explainer {
	r.Result = result
	return r
}

func (r explainer) retry(change func(*spec.Demand)) explainer { return r.of(r.Retry(change)) }

func (r explainer) word(cause reason.Cause) Paragraph { return worded(cause, r.Voice, Paragraph{}) }

// Summary is one line that names the spec and the cluster, since Terraform folds equal summaries.
func Summary(r *fit.Result, specName string) string {
	subject := fmt.Sprintf("Spec %q", specName)
	cluster := fmt.Sprintf("cluster %q", r.Cluster.Name)
	if r.Pod.Namespace != "" && !r.Status.Passes() {
		cluster += fmt.Sprintf(" in namespace %q", r.Pod.Namespace)
	}
	switch step := StoppedBy(r); {
	case r.Status == fit.NoFit && step != fit.StepNodes && (r.MaxInstances == 0 || r.MaxInstances >= r.Wanted):
		return fmt.Sprintf("%s is stopped by %s on %s", subject, DescribeStep(step), cluster)
	case r.Status == fit.NoFit && r.ScaledInstances > r.MaxInstances && r.ScaledInstances < r.Wanted:
		return fmt.Sprintf("%s fits only %d of %d instances on %s, even with new nodes", subject, r.ScaledInstances, r.Wanted, cluster)
	case r.Status == fit.NoFit && r.MaxInstances == 0:
		return fmt.Sprintf("%s fits no node of %s", subject, cluster)
	case r.Status == fit.NoFit && r.Counts[fit.Empty] < r.MaxInstances:
		return fmt.Sprintf("%s fits at most %d of %d instances on %s", subject, r.MaxInstances, r.Wanted, cluster)
	case r.Status == fit.NoFit:
		return fmt.Sprintf("%s fits only %d of %d instances on %s", subject, r.MaxInstances, r.Wanted, cluster)
	case r.Status == fit.Degraded && step == fit.StepQueue:
		return fmt.Sprintf("%s fits %s only once its queue admits jobs", subject, cluster)
	case r.Status == fit.Degraded:
		return fmt.Sprintf("%s fits %s only if its nodes recover", subject, cluster)
	case r.Status == fit.Unverified:
		return fmt.Sprintf("%s could not be fully checked on %s", subject, cluster)
	case r.Status == fit.Declared:
		return fmt.Sprintf("%s fits %s only with nodes that are not there yet", subject, cluster)
	case r.StrandedCards > 0:
		return fmt.Sprintf("%s strands %s on %s", subject, wording.Counted(r.StrandedCards, "card"), cluster)

	case DeservesWarning(r):
		return fmt.Sprintf("%s fits %s, with a caveat", subject, cluster)
	}
	return fmt.Sprintf("%s fits %s", subject, cluster)
}

// StoppedBy is the first step that lets too few pods through, or else the nodes.
func StoppedBy(r *fit.Result) fit.Step {
	for _, limit := range r.Pod.Limits {
		if limit.Cause != nil && limit.Step != fit.StepNodes && (limit.Refuses(r.Wanted) || r.Status == fit.Degraded && limit.IsHold()) {
			return limit.Step
		}
	}
	return fit.StepNodes
}

// DescribeStep is "a quota" or "the nodes".
func DescribeStep(step fit.Step) string {
	return map[fit.Step]string{
		fit.StepNodes: "the nodes", fit.StepNamespace: "its namespace", fit.StepLimitRange: "a limit range", fit.StepPriorityClass: "its priority class",
		fit.StepRuntimeClass: "its runtime class", fit.StepQuota: "a quota", fit.StepQueue: "its queue", fit.StepTopology: "its topology key",
		fit.StepVolume: "a claim",
	}[step]
}

// DeservesWarning reports whether a spec that fits still has something that its author should know.
func DeservesWarning(r *fit.Result) bool {
	return r.StrandedCards > 0 || r.Status == fit.Declared || len(newExplainer(r).warnings()) > 0
}

// Explain gives a paragraph for each cause with its fix, then what the source left out.
func Explain(result *fit.Result) Paragraphs {
	r := newExplainer(result)
	causes := r.causes()
	return slices.Concat(causes, r.otherNamespaces(causes), r.caveats()).Distinct()
}

// Reasons is the text of Explain.
func Reasons(result *fit.Result) []string { return Explain(result).Texts() }

// Caveats is the end of Reasons: warnings, and what the check left out.
func Caveats(result *fit.Result) []string { return newExplainer(result).caveats().Distinct().Texts() }

// NeedsChange reports whether a result has a fix to give.
func NeedsChange(result *fit.Result) bool {
	return !result.Status.Schedules() || result.StrandedCards > 0
}

func (r explainer) caveats() Paragraphs {
	return slices.Concat(r.warnings(), r.notes(fit.Always), plainAll(r.Cluster.Caveats))
}

func (r explainer) causes() Paragraphs {
	switch r.Status {
	case fit.Fits:
		return slices.Concat(r.explainStranded(), r.explainLimit(), r.explainBusy(), r.leftOut())
	case fit.Declared:
		return slices.Concat(Paragraphs{r.explainDeclared()}, r.explainLimit(), r.sizing())
	case fit.Unverified:
		return slices.Concat(r.explainUnverified(), r.explainStranded())
	case fit.Degraded:
		return r.explainDegraded()
	}
	return slices.Concat(r.explainNoFit(), r.notes(fit.WithRefusal), r.unchecked(), r.sizing())
}

// mostNamespaces is how many further namespaces are explained. The rest are named.
const mostNamespaces = 3

// otherNamespaces gives the first cause in further namespaces where the spec does not simply fit.
func (r explainer) otherNamespaces(known Paragraphs) (reasons Paragraphs) {
	var rest []string
	explained := 0
	for _, other := range r.OtherNamespaces {
		switch name := other.Pod.Namespace; {
		case other.Status.Schedules(), r.hasSameCauses(other):
		case explained == mostNamespaces:
			rest = append(rest, name)
		default:
			explained++
			if cause := r.of(other).causes()[0]; !slices.Contains(known.Texts(), cause.Text) {
				reasons = append(reasons, plain("In the namespace "+name+":").and(cause))
			}
		}
	}
	if rest != nil {
		reasons = append(reasons, plain("It also fails or is unverified in "+wording.Few(rest)+"."))
	}
	return reasons
}

// hasSameCauses reports whether another namespace leaves the pod as this one does, and stops it no more.
func (r explainer) hasSameCauses(other *fit.Result) bool {
	stopping := func(result *fit.Result) (causes []reason.Cause) {
		for _, limit := range result.Pod.Limits {
			if limit.Allows[fit.Scaled] < result.Wanted {
				causes = append(causes, limit.Cause)
			}
		}
		return append(causes, result.Pod.Unchecked...)
	}
	return other.OnEachNode == r.OnEachNode && other.Status == r.Status && reflect.DeepEqual(stopping(other), stopping(r.Result))
}

func (r explainer) explainBusy() (reasons Paragraphs) {
	if r.AvailableInstances < r.Wanted {
		reasons = append(reasons, plain(fmt.Sprintf("Running jobs leave room for %s now, of %d when they end. New jobs will queue.",
			r.Pods(r.AvailableInstances), r.MaxInstances)+r.explainTaken()))
	}
	if unplaced := r.Cluster.UnplacedCards; unplaced > 0 && r.Demand.CardKey != "" {
		reasons = append(reasons, plain(fmt.Sprintf("The pool has %s in use on nodes that it does not name, "+
			"so what is available now is a lower bound.", wording.Counted(unplaced, "card"))))
	}
	return reasons
}

func (r explainer) explainStranded() Paragraphs {
	if r.StrandedCards == 0 {
		return nil
	}
	cards := r.Cards()
	used := r.MaxInstances * cards.Amount
	stranding := r.Cluster.Where(func(node int) bool {
		return r.Filters[node].Usable() && r.Cluster.Nodes[node].Pool == nil && r.Strands(node)
	})
	if len(stranding) == 0 {
		return nil
	}
	node := stranding[0]
	short := r.shortOn(node)
	finding := plain(fmt.Sprintf("Only %d of %d cards can be used: %s. %s has cards for %s, and room for %d:\n%s",
		used, used+r.StrandedCards, r.describeShort(stranding),
		r.nodeName(node), r.Pods(cards.PodsThatFit(node, fit.Empty)), r.Resources.PodsThatFit(node, fit.Empty), r.table(node, short)))
	size, _ := suggest.EvenShare(r.Result)
	resized := r.retry(func(d *spec.Demand) { suggest.Shrink(d, size) })
	otherwise := advice("Ask for more cards in each pod, or give the nodes more " + keysOf(short) + ".")
	fix := plain("Less CPU or memory would not help.").and(otherwise)
	switch {
	case resized.edits() == nil || !resized.Status.Passes():
	case resized.StrandedCards == 0:
		fix = resized.settingsThat("uses", "use", fmt.Sprintf(" all %d.", used+r.StrandedCards))
	case resized.StrandedCards < r.StrandedCards:
		fix = resized.settingsThat(
			"uses",
			"use",
			fmt.Sprintf(" %d; then %s runs out.", resized.MaxInstances*cards.Amount, describeKey(resized.LimitingResource())),
		)
	}
	return append(Paragraphs{finding.and(fix)}, r.notes(fit.WithRefusal)...)
}

// shortOn lists the resources that run out first on a node.
func (r explainer) shortOn(node int) fit.ResourceRequests {
	return r.Resources.Where(func(resource *fit.ResourceRequest) bool { return r.RunsOut(resource, node) })
}

// describeShort is "cpu runs out first on 3 nodes, and memory on 1".
func (r explainer) describeShort(nodes fit.Nodes) string {
	var kinds []fit.ResourceRequests
	counts := map[string]int{}
	for _, node := range nodes {
		short := r.shortOn(node)
		counts[keysOf(short)]++
		if counts[keysOf(short)] == 1 {
			kinds = append(kinds, short)
		}
	}
	slices.SortStableFunc(kinds, func(a, b fit.ResourceRequests) int { return cmp.Compare(counts[keysOf(b)], counts[keysOf(a)]) })
	first := keysOf(kinds[0])
	text := fmt.Sprintf("%s %s out first on %s", first, wording.Agree(len(kinds[0]), "runs", "run"), wording.Counted(counts[first], "node"))
	for _, short := range kinds[1:] {
		text += fmt.Sprintf(", and %s on %d", keysOf(short), counts[keysOf(short)])
	}
	return text
}

func (r explainer) explainUnverified() Paragraphs {
	if r.Verdict.Status == fit.OrderDependent {
		if failing := r.failingNodes(); failing != nil {
			return failing
		}
		return r.asJob()
	}
	reasons := slices.Concat(r.unchecked(), r.asJob(), r.sizing())
	if r.UnlistedBound() > 0 {
		reasons = append(reasons, plain(r.Say("The pool gives only totals for %s. They do not rule the {spec} out, "+
			"but one pod must fit on one node.", wording.Counted(r.Cluster.Unlisted.Nodes, "node"))))
	}
	conclusion := "Nothing that could be checked rules it out."
	if r.Counted && r.MaxInstances > 0 {
		conclusion = "What could be checked allows at most " + r.Pods(r.MaxInstances) + "."
	}
	return append(reasons, plain(conclusion).and(advice("Run a job of this spec to be sure.")))
}

func (r explainer) explainDegraded() (reasons Paragraphs) {
	hasNodes := r.OnNodes()[fit.ScaledAtMost] >= r.Wanted
	for _, limit := range r.Pod.Limits {
		if limit.Cause != nil && (limit.IsHold() || limit.Delays(r.Wanted) && hasNodes) {
			reasons = append(reasons, r.word(limit.Cause))
		}
	}
	if step := StoppedBy(r.Result); hasNodes && (step == fit.StepQueue || step == fit.StepVolume) {
		return reasons
	}
	lines := unhealthyNodes(r.OnEachNode)
	return append(
		reasons,
		plain(r.Say("Usable nodes hold %s, and {min_instances} is %d. These would make up the rest:\n%sThe {spec} is not at fault.",
			r.instancesHeld(), r.Wanted, wording.Indented(lines))).
			and(advice("Repair or uncordon "+wording.Agree(len(lines), "the node", "the nodes")+"; until then jobs will wait.")),
	)
}

// unhealthyNodes has a line for each node that a repair would let hold more of a pod.
func unhealthyNodes(on *fit.OnEachNode) (lines []string) {
	for node, filter := range on.Filters {
		ifHealthy := on.Resources.PodsThatFit(node, fit.IfHealthy)
		pool := on.Cluster.Nodes[node].Pool
		if !filter.Eligible() || ifHealthy == 0 ||
			filter.Usable() && (pool != nil || ifHealthy == on.Resources.PodsThatFit(node, fit.Empty)) {
			continue
		}
		var faults []string
		if filter.UnhealthyReason != "" {
			faults = append(faults, filter.UnhealthyReason)
		}
		for _, resource := range on.Resources {
			if supply := resource.Supply[node]; resource.Unhealthy(node) > 0 {
				faults = append(faults, fmt.Sprintf("has only %d of its %d %s healthy", supply.Allocatable, supply.Capacity, resource.Key))
			}
		}
		line := on.Cluster.Nodes[node].Title() + " " + cmp.Or(wording.Listed(faults), "has cards that are unhealthy or cordoned")
		if pool != nil && pool.Bound != nil {
			line += ". " + pool.Bound.Words(reason.Voice{}).String()
		}
		lines = append(lines, line)
	}
	return lines
}

// asJob gives what only a search of the runs has found.
func (r explainer) asJob() Paragraphs {
	return newJobsExplainer(r.AsJob, r.Verdict).together(fit.Empty)
}
