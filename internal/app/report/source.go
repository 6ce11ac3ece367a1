package report

import (
	"time"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/session"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
)

// Source is where one cluster's figures come from.
type Source struct {
	Cluster string `json:"cluster"`
	// Kind is live, snapshot, dump, planned or aihc. It is none or unreadable where there are no figures.
	Kind string `json:"kind"`
	// TakenAt is nil but for a snapshot.
	TakenAt *time.Time `json:"taken_at"`
	// HealthyNodes counts those with cards and without. It is nil where there are no figures.
	HealthyNodes *int64 `json:"healthy_nodes"`
	// Gaps has the parts that the figures need, and that were not read.
	Gaps []Gap `json:"unread,omitempty"`
	// Notes say what else the source left out, or why it could not be read.
	Notes []string `json:"notes"`
}

// Gap is a part of a cluster that was not read.
type Gap struct {
	What string `json:"what"`
	Why  string `json:"why"`
}

// The kinds of source that give no figures.
const (
	NoSource   = "none"
	Unreadable = "unreadable"
)

func (s Source) wasRead() bool { return s.Kind != NoSource && s.Kind != Unreadable }

func (s Source) String() string {
	if s.TakenAt != nil {
		return "a snapshot of " + s.TakenAt.Format(time.RFC3339)
	}
	return map[string]string{
		"live":     "read live",
		"dump":     "a dump with no date",
		"planned":  "only planned",
		"aihc":     "an AIHC pool",
		NoSource:   "no source",
		Unreadable: "could not be read",
	}[s.Kind]
}

func sourceOf(cluster *fit.Cluster, origin session.Origin) Source {
	source := Source{Cluster: cluster.Name, Kind: origin.Kind, HealthyNodes: new(int64), Notes: append([]string{}, cluster.Caveats...)}
	if !origin.TakenAt.IsZero() {
		source.TakenAt = &origin.TakenAt
	}
	for _, node := range cluster.Nodes {
		if node.Pool == nil && node.IsHealthy() {
			*source.HealthyNodes++
		}
	}
	if cluster.Unlisted.Nodes > 0 {
		const why = "The pool gives only totals for them, so their cards are not in the fleet."
		source.Gaps = append(source.Gaps, Gap{wording.Counted(cluster.Unlisted.Nodes, "node"), why})
	}
	objects := origin.Objects
	if objects == nil || objects.Planned {
		return source
	}
	if cluster.UnreadPods != nil {
		source.Gaps = append(source.Gaps, Gap{"its pods", "There is no figure for the cards in use. " + cluster.UnreadPods.String()})
	} else if gap := objects.Missing(inventory.PodKind); gap != nil {
		source.Gaps = append(source.Gaps, Gap{"its pods", "Every healthy card counts as free. " + gap.String()})
	}
	if gap := objects.Refused(inventory.DeviceClassKind, inventory.ResourceSliceKind, inventory.ResourceClaimKind); gap != nil {
		source.Gaps = append(source.Gaps, Gap{"its DRA devices", gap.String()})
	}
	return source
}
