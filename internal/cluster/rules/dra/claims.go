package dra

import (
	"slices"
	"strings"

	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/utils/ptr"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// narrowedBy stands between a class's key and the selectors that a claim adds to it.
const narrowedBy = " where "

// claims is what pods can name in resourceClaims.
type claims struct {
	objects   *inventory.Inventory
	named     inventory.Index[*inventory.ResourceClaim]
	templates inventory.Index[*inventory.ClaimTemplate]
}

// keyOf names the devices that a request selects.
func keyOf(request *resourcev1.ExactDeviceRequest) string {
	key := fit.ClassKeyPrefix + request.DeviceClassName
	for _, selector := range request.Selectors {
		if selector.CEL != nil {
			key += narrowedBy + strings.Join(strings.Fields(selector.CEL.Expression), " ")
		}
	}
	return key
}

// indexRequests gives each request that has selectors a class of its own.
func (d *Devices) indexRequests(objects *inventory.Inventory, nodes []fit.Node) {
	d.claims = claims{
		objects,
		inventory.IndexOf(objects, inventory.ResourceClaimKind, &objects.ResourceClaims),
		inventory.IndexOf(objects, inventory.ClaimTemplateKind, &objects.ClaimTemplates),
	}
	var requests []resourcev1.DeviceRequest
	for _, claim := range objects.ResourceClaims.Items {
		requests = append(requests, claim.Spec.Devices.Requests...)
	}
	for _, template := range objects.ClaimTemplates.Items {
		requests = append(requests, template.Spec.Spec.Devices.Requests...)
	}
	for _, request := range requests {
		if exact := request.Exactly; exact != nil && d.classes[keyOf(exact)] == nil &&
			d.classes[fit.ClassKeyPrefix+exact.DeviceClassName] != nil {
			narrowed := *d.classes[fit.ClassKeyPrefix+exact.DeviceClassName]
			narrowed.Spec.Selectors = slices.Concat(narrowed.Spec.Selectors, exact.Selectors)
			d.addClass(keyOf(exact), &narrowed, nodes)
		}
	}
}

// Claim counts the devices of a pod's own claims, each under the key of its class.
func (d *Devices) Claim(pod *fit.Pod) {
	for _, source := range pod.Spec.ResourceClaims {
		if source.ResourceClaimTemplateName != nil {
			d.claimFromTemplate(
				pod,
				reason.Ref{Kind: "ResourceClaimTemplate", Namespace: pod.Namespace, Name: *source.ResourceClaimTemplateName},
			)
		} else if source.ResourceClaimName != nil {
			d.claimByName(pod, reason.Ref{Kind: "ResourceClaim", Namespace: pod.Namespace, Name: *source.ResourceClaimName})
		}
	}
}

func (d *Devices) claimFromTemplate(pod *fit.Pod, object reason.Ref) {
	if template := d.templates.Require(&pod.Findings, inventory.Need{Step: fit.StepVolume, Object: object}); template != nil {
		d.request(pod, object, template.Spec.Spec)
	}
}

func (d *Devices) claimByName(pod *fit.Pod, object reason.Ref) {
	claim := d.named.Require(&pod.Findings, inventory.Need{Step: fit.StepVolume, Object: object})
	switch gap := d.objects.MissingDetail(inventory.ClaimRequests); {
	case claim == nil:
	case claim.Status.Allocation.NodeSelector != nil:
		pod.Restrict(fit.WithinReach(object, object, claim.Status.Allocation.NodeSelector))
	case gap != nil:
		pod.CannotRead(object, gap)
	case claim.Status.Allocation.Devices.Results != nil: // Every node reaches its devices.
	case pod.Set.Count > 1:
		pod.CannotCheck(reason.Unsupported{Object: object, Setting: "several pods that share it, and no devices yet"})
	default:
		d.request(pod, object, claim.Spec)
	}
}

// request counts at least what a claim takes, and names what more it may ask.
func (d *Devices) request(pod *fit.Pod, object reason.Ref, claim inventory.ClaimSpec) {
	unchecked := func(setting string) { pod.CannotCheck(reason.Unsupported{Object: object, Setting: setting}) }
	if len(claim.Devices.Constraints) > 0 {
		unchecked("constraints")
	}
	for _, request := range claim.Devices.Requests {
		exact := request.Exactly
		switch {
		case exact == nil:
			unchecked("a request with no `exactly`")
		case len(exact.Tolerations) > 0 || exact.Capacity != nil || ptr.Deref(exact.AdminAccess, false):
			unchecked("a request with tolerations, capacity or adminAccess")
		case d.classes[keyOf(exact)] == nil:
			class := reason.Ref{Kind: "DeviceClass", Name: exact.DeviceClassName}
			inventory.IndexOf(d.objects, inventory.DeviceClassKind, &d.objects.DeviceClasses).
				Require(&pod.Findings, inventory.Need{Step: fit.StepVolume, Object: class, NamedBy: object})
		default:
			pod.Claimed = pod.Claimed.Plus(spec.Amounts{keyOf(exact): min(max(exact.Count, 1), spec.MaxCount)})
			if exact.AllocationMode == resourcev1.DeviceAllocationModeAll {
				unchecked("the allocationMode All")
			}
		}
	}
}
