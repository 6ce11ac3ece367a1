package rules

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/rules/vgpu"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/wording"
)

// namespace refuses a pod whose namespace is not there, and adds the namespace's node selector.
func namespace(objects *inventory.Inventory) fit.Adjuster {
	byName, missing := objects.Namespaces.ByName(), objects.Missing(inventory.NamespaceKind, inventory.ResourceQuotaKind, inventory.LimitRangeKind)
	return func(request fit.Request) (_ fit.Request, verdicts []fit.Verdict) {
		name := request.Namespace
		if name == "" || request.Admitted {
			return request, nil
		}
		if missing != nil {
			verdicts = append(verdicts, missing.Unseen("The namespaces were not checked."))
		}
		switch found := byName[name]; {
		case found == nil && objects.Namespaces.Coverage() == inventory.Given:
			verdicts = append(verdicts, fit.Refusal(fit.StepNamespace, "There is no namespace %s. %s Correct namespaces, or create it.",
				name, wording.Nearest(name, inventory.Names(objects.Namespaces.Items))))
		case found == nil:
		case found.Unreadable != "":
			verdicts = append(verdicts, found.NotRead("namespace"))
		case found.Status.Phase == corev1.NamespaceTerminating:
			verdicts = append(verdicts, fit.Refusal(fit.StepNamespace, "The namespace %s is being deleted, and takes no new pod. Take it out of namespaces.", name))
		case request.DryRuns[name].Admitted == nil: // A dry run shows what the annotations really do.
			verdicts = append(verdicts, applyAnnotations(found, &request)...)
		}
		return request, verdicts
	}
}

func applyAnnotations(namespace *inventory.Namespace, request *fit.Request) (verdicts []fit.Verdict) {
	const assumed = "That assumes the PodNodeSelector admission plugin, which is off by default; the cluster's dry_run would show whether it runs."
	if namespace.Annotations.DefaultTolerations+namespace.Annotations.AllowedTolerations != "" {
		verdicts = append(verdicts, fit.Remark(fit.Always, "The namespace %s has annotations for tolerations. They were left out, because their "+
			"admission plugin is off by default; the cluster's dry_run would show whether it runs.", namespace.Name))
	}
	selector, err := labels.ConvertSelectorToLabelsMap(namespace.Annotations.NodeSelector)
	if err != nil {
		return append(verdicts, fit.NotChecked("The node selector of the namespace %s cannot be read: %v. Correct its annotation.", namespace.Name, err))
	}
	if key := fit.Select(&request.Selection, selector); key != "" {
		return append(verdicts, fit.Refusal(fit.StepNamespace, "The namespace %s selects nodes with %s=%s, and refuses a pod that selects %[2]s=%[4]s. "+
			"Drop it from node_selector. %s", namespace.Name, key, selector[key], request.NodeSelector[key], assumed))
	}
	if len(selector) > 0 {
		verdicts = append(verdicts, fit.Remark(fit.WithRefusal, "The namespace %s adds the node selector %s. %s", namespace.Name, selector, assumed))
	}
	return verdicts
}

// UncheckedSteps names the kinds of object that could stop a job, and that a scope with no namespace leaves out.
func UncheckedSteps(objects *inventory.Inventory, scope spec.Scope) string {
	var kinds []string
	for kind, present := range map[string]bool{
		"quotas": objects.Quotas.Len() > 0, "limit ranges": objects.LimitRanges.Len() > 0,
		"queues": objects.ClusterQueues.Len()+objects.LocalQueues.Len() > 0 || objects.VolcanoQueues.Len() > 0 && scope.VolcanoQueue == "",
	} {
		if present && len(scope.Namespaces) == 0 {
			kinds = append(kinds, kind)
		}
	}
	slices.Sort(kinds)
	return wording.Listed(kinds)
}

// skippedSteps names what the request does not let the check see.
func skippedSteps(objects *inventory.Inventory) fit.Adjuster {
	return func(request fit.Request) (_ fit.Request, verdicts []fit.Verdict) {
		if kinds := UncheckedSteps(objects, request.Scope); kinds != "" {
			verdicts = append(verdicts, fit.Remark(fit.Always, "The cluster has %s, which were not checked. Set namespaces to those that will run the spec.", kinds))
		}
		if name := request.SchedulerName; !slices.Contains([]string{"", corev1.DefaultSchedulerName, spec.VolcanoScheduler, vgpu.HAMiScheduler}, name) {
			verdicts = append(verdicts, fit.Remark(fit.Always, "No object shows whether the scheduler %s runs. It was taken to place pods as kube-scheduler does.", name))
		}
		if request.AIHCQueue != "" {
			verdicts = append(verdicts, fit.NotChecked("aihc_queue was not checked: the cluster is not read as an AIHC pool. Use volcano_queue, or the pool's ID as the cluster."))
		}
		return request, verdicts
	}
}
