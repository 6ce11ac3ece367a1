// Package reason has what a check finds, as data, and the words for it. A rule fills in a Cause and writes no sentence.
// The same cause is worded in a spec's arguments for Terraform, or in a pod's fields for someone who has a manifest.
package reason

import (
	"cmp"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
)

// Cause is one thing that a check found.
type Cause interface{ Words(Voice) Words }

// Words is a cause in whole sentences.
type Words struct {
	Finding string
	// Fix and Assumption may be empty.
	Fix, Assumption string
}

func (w Words) String() string { return wording.Sentences(w.Finding, w.Fix, w.Assumption) }

// Ref names an object.
type Ref struct{ Kind, Namespace, Name string }

// ID is namespace/name, or the name of an object that is in no namespace.
func (r Ref) ID() string { return strings.TrimPrefix(r.Namespace+"/"+r.Name, "/") }

func (r Ref) String() string { return r.Kind + " " + r.ID() }

// Origin is where a pod template was written.
type Origin struct {
	// File is empty for an object that was read from the cluster.
	File string
	Line int
	// Resources is the main container's, as it was written.
	Resources corev1.ResourceRequirements
	// CountField sets the number of pods, where one field does.
	CountField string
	// AffinityFor is the annotation for which an operator adds affinity, if there is one.
	AffinityFor string
	// DefaultOf is the field that would hold the template, where the operator's default stands in for it.
	DefaultOf string
}

// String is file:line. An object of a Terraform plan has its address for a file, and no line.
func (o Origin) String() string {
	if o.Line == 0 {
		return o.File
	}
	return fmt.Sprint(o.File, ":", o.Line)
}

// Voice words a cause for one reader.
type Voice struct {
	// Origin is nil for a spec.
	Origin *Origin
}

// vocabulary has each word that differs: how a format names it, then its spelling for a spec and for a manifest.
var vocabulary = [][3]string{
	{"{spec}", "spec", "pod"},
	{"{namespaces}", "namespaces", "metadata.namespace"},
	{"{priority_class}", "priority_class", "priorityClassName"},
	{"{runtime_class}", "runtime_class", "runtimeClassName"},
	{"{scheduler_name}", "scheduler_name", "schedulerName"},
	{"{node_selector}", "node_selector", "nodeSelector"},
	{"{kueue_queue}", "kueue_queue", "the label " + spec.KueueQueueLabel},
	{"{volcano_queue}", "volcano_queue", "the job's queue"},
	{"{kai_queue}", "kai_queue", "the label " + spec.KAIQueueLabel},
	{"{min_instances}", "min_instances", "the number of pods"},
	{"{accelerator_count}", "accelerator_count", "the number of cards"},
	{"{k8s_key}", "the metric's k8s_key", "the key in resources"},
	{"{extra_resources}", "extra_resources", "resources"},
	{"{dry_run}", "the cluster's dry_run", "a server-side dry run"},
}

func newReplacer(column int) *strings.Replacer {
	var pairs []string
	for _, word := range vocabulary {
		pairs = append(pairs, word[0], word[column])
	}
	return strings.NewReplacer(pairs...)
}

var forSpec, forManifest = newReplacer(1), newReplacer(2)

// Say is fmt.Sprintf, once the format's words in braces are those of the reader. The values stay as they are.
func (v Voice) Say(format string, values ...any) string {
	replacer := forSpec
	if v.Origin != nil {
		replacer = forManifest
	}
	return fmt.Sprintf(replacer.Replace(format), values...)
}

// Either picks a text that only one of the two readers can use.
func (v Voice) Either(forSpec, forManifest string) string {
	if v.Origin != nil {
		return forManifest
	}
	return forSpec
}

// Pods is "2 instances" or "2 pods".
func (v Voice) Pods(count int64) string { return wording.Counted(count, v.Either("instance", "pod")) }

func (v Voice) found(format string, values ...any) Words {
	return Words{Finding: v.Say(format, values...)}
}

func (w Words) fix(text string) Words {
	w.Fix = text
	return w
}

// Assumption is a setting that no object shows, and that the check took a value for.
type Assumption int

// The zero Assumption is none.
const (
	AssumesNodeSelectorPlugin Assumption = iota + 1
	AssumesKueueDefaults
	AssumesVolcanoProportion
	AssumesVolcanoTree
	AssumesHAMiDefaults
	AssumesVolcanoDefaults
	AssumesNewestDRA
	AssumesGKE
	AssumesNeuronExtension
)

var assumptions = map[Assumption]string{
	AssumesNodeSelectorPlugin: "That assumes the PodNodeSelector admission plugin, which is off by default; {dry_run} would show whether it runs.",
	AssumesKueueDefaults:      "That assumes Kueue's default configuration, which excludes and transforms no resource.",
	AssumesVolcanoProportion:  "That assumes Volcano's default plugin, proportion.",
	AssumesVolcanoTree:        "A queue has a parent other than root, so that assumes Volcano's plugin capacity, with enableHierarchy.",
	AssumesHAMiDefaults:       "That assumes HAMi's default settings.",
	AssumesVolcanoDefaults:    "That assumes Volcano's default settings.",
	AssumesNewestDRA:          "That assumes DRA as in Kubernetes 1.37.",
	AssumesGKE:                "That assumes GKE's rules for TPUs.",
	AssumesNeuronExtension:    "That assumes Neuron's scheduler extension.",
}

func (w Words) assuming(v Voice, assumed Assumption) Words {
	w.Assumption = v.Say(assumptions[assumed])
	return w
}

// Several is causes that belong in one paragraph.
type Several []Cause

func (all Several) Words(v Voice) (joined Words) {
	for _, cause := range all {
		words := cause.Words(v)
		joined.Finding = wording.Sentences(joined.Finding, joined.Fix, words.Finding)
		joined.Fix = words.Fix
		joined.Assumption = cmp.Or(words.Assumption, joined.Assumption)
	}
	return joined
}

// Later is a cause that takes work to find, and is seldom shown. It has no words where it gives nil.
type Later func() Cause

func (c Later) Words(v Voice) Words {
	if cause := c(); cause != nil {
		return cause.Words(v)
	}
	return Words{}
}
