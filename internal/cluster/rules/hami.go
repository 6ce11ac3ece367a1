package rules

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/rules/vgpu"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

const hamiOptOut = "hami.io/webhook"

func hasHAMi(nodes []fit.Node) bool {
	return slices.ContainsFunc(nodes, func(node fit.Node) bool { return node.Annotations[vgpu.HAMiRegister] != "" })
}

// hamiWebhook gives HAMi's scheduler every pod that asks for a card. One node that it has registered shows that it runs.
func hamiWebhook(objects *inventory.Inventory, nodes []fit.Node) fit.Rule {
	runs, namespaces := hasHAMi(nodes), objects.Namespaces.ByID()
	return func(pod *fit.Pod) {
		if !runs || cmp.Or(pod.Spec.SchedulerName, corev1.DefaultSchedulerName) != corev1.DefaultSchedulerName ||
			!vgpu.AsksHAMi(pod.TemplateRequests()) {
			return
		}
		namespace := namespaces[pod.Namespace]
		context := pod.Main().SecurityContext
		switch {
		case namespace != nil && namespace.Labels[hamiOptOut] == "ignore":
			pod.Note(fit.WithRefusal, reason.SkipsHAMi{Object: namespace.Ref("namespace"), Label: hamiOptOut})
		case pod.Labels[hamiOptOut] == "ignore":
			pod.Note(fit.WithRefusal, reason.SkipsHAMi{Object: reason.Ref{Kind: "pod", Name: "template"}, Label: hamiOptOut})
		case context != nil && ptr.Deref(context.Privileged, false):
			pod.Note(fit.WithRefusal, reason.SkipsHAMi{Object: reason.Ref{Kind: "container", Name: pod.Main().Name}})
		case !pod.Set.Exists:
			pod.Spec.SchedulerName = vgpu.HAMiScheduler
		}
	}
}

// hamiNodes keeps the pods of HAMi's scheduler off the nodes with cards that it has not registered.
func hamiNodes(nodes []fit.Node) fit.Rule {
	runs := hasHAMi(nodes)
	return func(pod *fit.Pod) {
		if !runs || pod.Spec.SchedulerName != vgpu.HAMiScheduler || !vgpu.AsksHAMi(pod.Requests) {
			return
		}
		pod.Restrict(fit.Restriction{
			ID: vgpu.HAMiScheduler,
			Allows: func(node *fit.Node) bool {
				_, isRegistered := node.Annotations[vgpu.HAMiRegister]
				return isRegistered || node.Pool != nil || unreadableSharing{}.Owns(node, fit.NVIDIACard)
			},
			Cause: func(nodes []string) reason.Cause { return reason.HiddenByHAMi{Nodes: nodes} },
		})
	}
}
