package catalogsync

import (
	"context"
	"fmt"
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/diagnostic"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
)

// WarnOfDefinitions is for a plan that writes to the catalog, and that has these offers. No line of a plan shows a CRD, so this does.
func (r *Runner) WarnOfDefinitions(ctx context.Context, offers []spec.OfferID) (notes []Note) {
	var clusters []string
	for _, id := range offers {
		clusters = append(clusters, id.Cluster)
	}
	for _, due := range r.client.DueDefinitions(ctx, slices.Compact(clusters)) {
		if r.isFirst(topic{fmt.Sprint(due.Names), spec.OfferID{Cluster: due.Cluster}}) {
			found := diagnostic.Warning(fmt.Sprintf("The apply will install or upgrade a CRD on cluster %q", due.Cluster),
				"That is %s, for the whole cluster. A destroy leaves CRDs in place. To install them yourself, apply deploy/crds first.",
				wording.Few(due.Names))
			notes = append(notes, Note{Finding: found})
		}
	}
	return notes
}
