package report

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/session"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/diagnostic"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/advice"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/suggest"
)

// Fit is the result of one check, as aiinfra_spec_fit and a report give it. A nil figure is one that is not known.
type Fit struct {
	Status               fit.Status `json:"status" tfsdk:"status"`
	MaxInstances         *int64     `json:"max_instances" tfsdk:"max_instances"`
	AvailableInstances   *int64     `json:"available_instances" tfsdk:"available_instances"`
	MaxInstancesScaled   *int64     `json:"max_instances_scaled" tfsdk:"max_instances_scaled"`
	StrandedAccelerators *int64     `json:"stranded_accelerators" tfsdk:"stranded_accelerators"`
	LimitedBy            *fit.Step  `json:"limited_by" tfsdk:"limited_by"`
	LimitingResource     *string    `json:"limiting_resource" tfsdk:"limiting_resource"`
	SuggestedCPU         *string    `json:"suggested_cpu" tfsdk:"suggested_cpu"`
	SuggestedMemory      *string    `json:"suggested_memory" tfsdk:"suggested_memory"`
	Reasons              []string   `json:"reasons" tfsdk:"reasons"`
}

// NewFit copies the figures, so that the result need not be kept.
func NewFit(result *fit.Result) Fit { return newFit(result, advice.Explain(result)) }

func newFit(result *fit.Result, reasons advice.Paragraphs) Fit {
	f := Fit{Status: result.Status, LimitedBy: new(result.LimitedBy), Reasons: reasons.Texts()}
	if result.Counted {
		f.MaxInstances = new(result.MaxInstances)
		f.AvailableInstances = new(result.AvailableInstances)
		f.StrandedAccelerators = new(result.StrandedCards)
	}
	if result.ScaledInstances < fit.Unbounded {
		f.MaxInstancesScaled = new(result.ScaledInstances)
	}
	if key := result.LimitingResource(); key != "" {
		f.LimitingResource = &key
	}
	if size, ok := suggest.Largest(result); ok {
		f.SuggestedCPU = new(spec.Readable(spec.CPU, size.CPU))
		f.SuggestedMemory = new(spec.Readable(spec.Memory, size.Memory))
	}
	return f
}

// Row is one offer.
type Row struct {
	Spec    string `json:"spec" tfsdk:"spec"`
	Cluster string `json:"cluster" tfsdk:"cluster"`
	Enabled bool   `json:"enabled" tfsdk:"enabled"`
	Fit
	RunningPods *int64  `json:"running_pods" tfsdk:"running_pods"`
	Fix         *string `json:"fix" tfsdk:"fix"`

	// Unread is set where the cluster could not be read at all.
	Unread      bool   `json:"-" tfsdk:"-"`
	Size        string `json:"-" tfsdk:"-"`
	DisplayName string `json:"-" tfsdk:"-"`
	// Shrunk is set where it has lost more than a tenth of its instances since the baseline.
	Shrunk  bool      `json:"-" tfsdk:"-"`
	Caveats []string  `json:"-" tfsdk:"-"`
	Packing []Packing `json:"-" tfsdk:"-"`
	// Unit is that of the stranded cards.
	Unit string `json:"-" tfsdk:"-"`
}

// Stranded is 0 where it is not known, and for a spec that cannot run, which keeps no card from other specs.
func (r Row) Stranded() int64 {
	if !r.Status.Passes() {
		return 0
	}
	return *cmp.Or(r.StrandedAccelerators, new(int64))
}

// NeedsAttention is false for an offer that is disabled, and for one that fits, strands nothing and has not shrunk.
func (r Row) NeedsAttention() bool {
	return r.Enabled && (r.Status != fit.Fits || r.Stranded() > 0 || r.Shrunk)
}

func (r Row) rank() int {
	if r.Enabled {
		return 0
	}
	return 1
}

// newRow takes the fix for an offer that could not be checked.
func newRow(surveyed session.Surveyed, ifUnread string) Row {
	s := surveyed.Offer.Effective()
	row := Row{Spec: surveyed.Spec, Cluster: surveyed.Cluster, Enabled: s.IsEnabled(), RunningPods: surveyed.RunningPods}
	row.Size, row.DisplayName = describeSize(s), s.DisplayName
	if surveyed.Err != nil {
		row.Status = fit.Unverified
		row.Unread = true
		row.Reasons = []string{diagnostic.Sentence(surveyed.Err)}
		row.Fix = &ifUnread
		return row
	}
	reasons := advice.Explain(surveyed.Result)
	row.Fit = newFit(surveyed.Result, reasons)
	row.Packing, row.Unit = packingOf(surveyed.Result), strandedUnit(surveyed.Result)
	if surveyed.Result.Cluster.UnreadPods != nil {
		row.AvailableInstances = nil
	}

	row.Caveats = advice.Caveats(surveyed.Result)
	if fix := reasons.Fix().Text; fix != "" && advice.NeedsChange(surveyed.Result) {
		row.Fix = &fix
	}
	return row
}

func describeSize(s spec.Spec) string {
	var parts []string
	requests := s.Requests()
	if s.Accelerator != nil {
		parts = append(parts, fmt.Sprintf("%d × %s", s.Cards(), cmp.Or(s.Accelerator.Model, s.Accelerator.Name)))
	}
	if requests[spec.CPU] > 0 {
		parts = append(parts, wording.Exactly(spec.CPU, requests[spec.CPU])+" CPU")
	}
	if requests[spec.Memory] > 0 {
		parts = append(parts, spec.Readable(spec.Memory, requests[spec.Memory]))
	}
	return strings.Join(parts, ", ")
}

// disabled stands for the status of an offer that no job may ask for.
const disabled fit.Status = "disabled"

// Standing is the offer's status, unless it is disabled.
func (r Row) Standing() fit.Status {
	if !r.Enabled {
		return disabled
	}
	return r.Status
}

// figure is a dash for what is not known.
func figure(count *int64) string {
	if count == nil {
		return "-"
	}
	return strconv.FormatInt(*count, 10)
}

func (r Row) statusLabel() string {
	if !r.Enabled {
		return string(r.Status) + " (disabled)"
	}
	return string(r.Status)
}

func (r Row) strandedFigure() string {
	if !r.Status.Passes() {
		return figure(nil)
	}
	return figure(r.StrandedAccelerators)
}

var notInID = regexp.MustCompile(`[^A-Za-z0-9.-]`)

// ID links to the offer's details on the page. It stays the same whatever else is in the catalog.
func (r Row) ID() string {
	return r.Spec + "~" + notInID.ReplaceAllStringFunc(r.Cluster, func(text string) string {
		return "_" + hex.EncodeToString([]byte(text))
	})
}
