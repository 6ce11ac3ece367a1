// Package explain puts the result of a check into words: each cause, with its fix.
package explain

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/suggest"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/wording"
)

// explainer words one result. A value that it says fits has been checked again, through retry.
type explainer struct{ *fit.Result }

func (r explainer) retry(change func(*spec.Demand)) explainer { return explainer{r.Retry(change)} }

// Summary is one line that names the spec and the cluster, since Terraform folds equal summaries.
func Summary(r *fit.Result, specName string) string {
	subject, cluster := fmt.Sprintf("Spec %q", specName), fmt.Sprintf("cluster %q", r.Cluster.Name)
	if r.Request.Namespace != "" && !r.Status.Passes() {
		cluster += fmt.Sprintf(" in namespace %q", r.Request.Namespace)
	}
	switch step := StoppedBy(r); {
	case r.Status == fit.NoFit && step != fit.StepNodes && (r.MaxInstances == 0 || r.MaxInstances >= r.Request.MinInstances):
		return fmt.Sprintf("%s is stopped by %s on %s", subject, DescribeStep(step), cluster)
	case r.Status == fit.NoFit && r.ScaledInstances > r.MaxInstances && r.ScaledInstances < r.Request.MinInstances:
		return fmt.Sprintf("%s fits only %d of %d instances on %s, even with new nodes", subject, r.ScaledInstances, r.Request.MinInstances, cluster)
	case r.Status == fit.NoFit && r.MaxInstances == 0:
		return fmt.Sprintf("%s fits no node of %s", subject, cluster)
	case r.Status == fit.NoFit && r.Counts[fit.Empty] < r.MaxInstances:
		return fmt.Sprintf("%s fits at most %d of %d instances on %s", subject, r.MaxInstances, r.Request.MinInstances, cluster)
	case r.Status == fit.NoFit:
		return fmt.Sprintf("%s fits only %d of %d instances on %s", subject, r.MaxInstances, r.Request.MinInstances, cluster)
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
	case r.Cluster.Incomplete:
		return fmt.Sprintf("%s was checked on %s without its pods", subject, cluster)
	case DeservesWarning(r):
		return fmt.Sprintf("%s fits %s, with a caveat", subject, cluster)
	}
	return fmt.Sprintf("%s fits %s", subject, cluster)
}

// StoppedBy is the first step that keeps the cluster below min_instances, or else the nodes.
func StoppedBy(r *fit.Result) fit.Step {
	for _, verdict := range r.Verdicts {
		stops := verdict.Refuses(r.Request.MinInstances) || r.Status == fit.Degraded && verdict.Delays(r.Request.MinInstances) && verdict.Allows[fit.IfHealthy] == fit.Unbounded
		if stops && !verdict.Redundant && verdict.Step != "" {
			return verdict.Step
		}
	}
	return fit.StepNodes
}

// DescribeStep is "a quota" or "the nodes".
func DescribeStep(step fit.Step) string {
	return map[fit.Step]string{
		fit.StepNodes: "the nodes", fit.StepNamespace: "its namespace", fit.StepLimitRange: "a limit range", fit.StepPriorityClass: "its priority class",
		fit.StepRuntimeClass: "its runtime class", fit.StepQuota: "a quota", fit.StepQueue: "its queue", fit.StepTopology: "its topology key",
	}[step]
}

// DeservesWarning reports whether a spec that fits still has something that its author should know.
func DeservesWarning(r *fit.Result) bool {
	return r.StrandedCards > 0 || r.Cluster.Incomplete || r.Status == fit.Declared || len(explainer{r}.warnings()) > 0
}

// Reasons gives a paragraph for each cause with its fix, then what the source left out.
func Reasons(result *fit.Result) []string {
	r := explainer{result}
	return distinct(slices.Concat(r.causes(), r.otherNamespaces(), Caveats(result)))
}

// Caveats is the end of Reasons: warnings, and what the check left out.
func Caveats(result *fit.Result) []string {
	r := explainer{result}
	return slices.Concat(r.warnings(), r.remarks(fit.Always), r.Cluster.Caveats)
}

func (r explainer) causes() []string {
	switch r.Status {
	case fit.Fits:
		return slices.Concat(r.explainStranded(), r.explainLimit(), r.explainBusy(), r.leftOut())
	case fit.Declared:
		return slices.Concat([]string{r.explainDeclared()}, r.explainLimit())
	case fit.Unverified:
		return slices.Concat(r.explainUnverified(), r.explainStranded())
	case fit.Degraded:
		return r.explainDegraded()
	}
	return slices.Concat(r.explainNoFit(), r.remarks(fit.WithRefusal), r.unchecked())
}

// otherNamespaces gives the first cause in each further namespace where the spec does not simply fit.
func (r explainer) otherNamespaces() []string {
	var reasons, rest []string
	known := r.causes
	if len(r.OtherNamespaces) > 0 {
		known = sync.OnceValue(r.causes)
	}
	for _, other := range r.OtherNamespaces {
		name := other.Request.Namespace
		switch {
		case other.Status.Schedules():
		case len(reasons) == 3:
			rest = append(rest, name)
		case other.OnEachNode == r.OnEachNode && other.Status == r.Status && reflect.DeepEqual(other.Verdicts, r.Verdicts):
		default:
			if cause := (explainer{other}).causes()[0]; !slices.Contains(known(), cause) {
				reasons = append(reasons, "In the namespace "+name+": "+cause)
			}
		}
	}
	if rest != nil {
		reasons = append(reasons, "It also fails or is unverified in "+wording.Few(rest)+".")
	}
	return reasons
}

func distinct(reasons []string) (kept []string) {
	for _, reason := range reasons {
		if reason = strings.TrimSpace(reason); reason != "" && !slices.Contains(kept, reason) {
			kept = append(kept, reason)
		}
	}
	return kept
}

func (r explainer) explainBusy() []string {
	var reasons []string
	if r.AvailableInstances < r.Request.MinInstances {
		reasons = append(reasons, fmt.Sprintf("Running jobs leave room for %s now, of %d when they end. New jobs will queue.",
			wording.Counted(r.AvailableInstances, "instance"), r.MaxInstances)+r.explainTaken())
	}
	if unplaced := r.Cluster.UnplacedCards; unplaced > 0 && r.Demand.CardKey != "" {
		reasons = append(reasons, fmt.Sprintf("The pool has %s in use on nodes that it does not name, "+
			"so what is available now is a lower bound.", wording.Counted(unplaced, "card")))
	}
	return reasons
}

func (r explainer) explainStranded() []string {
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
	short := r.Resources.Where(func(resource *fit.ResourceRequest) bool { return r.RunsOut(resource, node) })
	text := fmt.Sprintf("Only %d of %d cards can be used: %s out first on %s. %s has cards for %s, and room for %d:\n%s",
		used, used+r.StrandedCards, keysOf(short)+wording.Agree(len(short), " runs", " run"), wording.Counted(len(stranding), "node"),
		r.nodeName(node), wording.Counted(cards.PodsThatFit(node, fit.Empty), "instance"), r.Resources.PodsThatFit(node, fit.Empty), r.table(node, short))

	size, _ := suggest.EvenShare(r.Result)
	resized := r.retry(func(d *spec.Demand) { suggest.Shrink(d, size) })
	changes := r.changesTo(resized.Demand)
	switch {
	case len(changes) > 0 && resized.Status.Passes() && resized.StrandedCards == 0:
		text += fmt.Sprintf("%s %s all %d.", wording.Listed(changes), wording.Agree(len(changes), "uses", "use"), used+r.StrandedCards)
	case len(changes) > 0 && resized.Status.Passes() && resized.StrandedCards < r.StrandedCards:
		text += fmt.Sprintf("%s %s %d; then %s runs out.", wording.Listed(changes), wording.Agree(len(changes), "uses", "use"),
			resized.MaxInstances*cards.Amount, describeKey(resized.LimitingResource()))
	default:
		text += fmt.Sprintf("Less CPU or memory would not help. Ask for more cards in each pod, or give the nodes more %s.", keysOf(short))
	}
	return append([]string{text}, r.remarks(fit.WithRefusal)...)
}

func (r explainer) explainUnverified() []string {
	reasons := r.unchecked()
	if r.UnlistedBound() > 0 {
		reasons = append(reasons, fmt.Sprintf("The pool gives only totals for %s. They do not rule the spec out, "+
			"but one pod must fit on one node.", wording.Counted(r.Cluster.Unlisted.Nodes, "node")))
	}
	conclusion := "Nothing that could be checked rules it out"
	if r.Counted && r.MaxInstances > 0 {
		conclusion = "What could be checked allows at most " + wording.Counted(r.MaxInstances, "instance")
	}
	return append(reasons, conclusion+". Run a job of this spec to be sure.")
}

func (r explainer) explainDegraded() []string {
	var reasons, lines []string
	for _, verdict := range r.Verdicts {
		if verdict.Delays(r.Request.MinInstances) && r.OnNodes[fit.ScaledAtMost] >= r.Request.MinInstances || verdict.Allows != nil && verdict.Allows[fit.EmptyAtMost] == 0 && verdict.Allows[fit.IfHealthy] == fit.Unbounded {
			reasons = append(reasons, verdict.Reason)
		}
	}
	if StoppedBy(r.Result) == fit.StepQueue && r.OnNodes[fit.ScaledAtMost] >= r.Request.MinInstances {
		return reasons
	}
	for node, filter := range r.Filters {
		ifHealthy := r.Resources.PodsThatFit(node, fit.IfHealthy)
		if !filter.Eligible() || ifHealthy == 0 || filter.Usable() && ifHealthy == r.Resources.PodsThatFit(node, fit.Empty) {
			continue
		}
		var faults []string
		if filter.UnhealthyReason != "" {
			faults = append(faults, filter.UnhealthyReason)
		}
		for _, resource := range r.Resources {
			if resource.Unhealthy(node) > 0 {
				faults = append(faults, fmt.Sprintf("has only %d of its %d %s healthy", resource.Supply[node].Allocatable, resource.Supply[node].Capacity, resource.Key))
			}
		}
		if faults == nil {
			faults = []string{"has cards that are unhealthy or cordoned"}
		}
		lines = append(lines, r.nodeName(node)+" "+wording.Listed(faults))
	}
	return append(reasons, fmt.Sprintf("Usable nodes hold %s, and min_instances is %d. These would make up the rest:\n%s"+
		"The spec is not at fault. Repair or uncordon %s; until then jobs will wait.",
		r.instancesHeld(), r.Request.MinInstances, wording.Indented(lines), wording.Agree(len(lines), "the node", "the nodes")))
}
