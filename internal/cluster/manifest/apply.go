package manifest

import (
	"cmp"
	"fmt"
	"slices"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
)

// replacing are the kinds of which a manifest's object takes the place of the cluster's. Of any other, the cluster's
// has what the manifest cannot show, such as a claim's volume or a quota's use.
var replacing = []*inventory.Kind{inventory.ClaimTemplateKind, inventory.RuntimeKind, inventory.ClusterRuntimeKind, inventory.PodGroupKind}

var namespaced = []*inventory.Kind{
	inventory.VolumeClaimKind, inventory.ResourceClaimKind, inventory.ClaimTemplateKind, inventory.RuntimeKind, inventory.PodGroupKind,
	inventory.ResourceQuotaKind, inventory.LimitRangeKind, inventory.LocalQueueKind,
}

// ApplyTo adds the object to an inventory, if it is of a kind that the check reads and makes no pods.
func (o *Object) ApplyTo(objects *inventory.Inventory, namespace string) error {
	kind := inventory.FindKind(o.APIVersion, o.Kind)
	if kind == nil || kind == inventory.NodeKind || o.MakesPods() {
		return nil
	}
	meta := inventory.Meta{Name: o.Name()}
	if slices.Contains(namespaced, kind) {
		meta.Namespace = cmp.Or(o.Metadata.Namespace, namespace)
	}
	if !slices.Contains(replacing, kind) && objects.Has(kind, meta) {
		return nil
	}
	patch := fmt.Appendf(nil, `{"metadata":{"name":%s,"namespace":%s}}`, mustEncode(meta.Name), mustEncode(meta.Namespace))
	placed, err := jsonpatch.MergePatch(o.json, patch)
	if err == nil {
		err = kind.In(objects).Add(placed)
	}
	if err != nil {
		return o.fault("", inventory.DescribeDecodeError(err).Error())
	}
	kind.In(objects).Deduplicate()
	return nil
}
