// Package pending says why a pod or a job does not run. It starts from what the cluster has said, and confirms that with the engine.
package pending

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// Verdict is the state of a pod or a job, in one word.
type Verdict string

// The verdicts. Only the first three pass.
const (
	Running Verdict = "running"
	Ended   Verdict = "ended"
	HasRoom Verdict = "has_room"
	// Waiting pods fit once pods of other jobs have ended.
	Waiting   Verdict = "waiting"
	Stopped   Verdict = "stopped"
	Held      Verdict = "held"
	Suspended Verdict = "suspended"
	Rejected  Verdict = "rejected"
	Failed    Verdict = "failed"
	// Unconfirmed is for a part that could not be checked, and for words of the cluster that the check does not bear out.
	Unconfirmed Verdict = "unconfirmed"
)

// Passes reports whether the pods run, have run, or have nothing in their way.
func (v Verdict) Passes() bool { return v == Running || v == Ended || v == HasRoom }

// Diagnosis is the answer for one pod or job.
type Diagnosis struct {
	Kind      string  `json:"kind"`
	Namespace string  `json:"namespace"`
	Name      string  `json:"name"`
	Verdict   Verdict `json:"verdict"`
	Summary   string  `json:"summary"`
	// Reasons has each cause with its fix, and then what was not checked.
	Reasons []string `json:"reasons"`
	// Filters has each thing that keeps a waiting pod off some nodes now.
	Filters []Filter `json:"filters"`
	// ClusterSays has the cluster's own words.
	ClusterSays []string `json:"cluster_says"`
	// Moves is empty where none would let the pods start.
	Moves          []Move `json:"moves"`
	MovesAreFewest bool   `json:"moves_are_fewest"`

	// cause is a few words, for a table. cards is what the pods ask for.
	cause                 string
	cards                 int64
	isRefusedByAutoscaler bool
}

func newDiagnosis(object reason.Ref) *Diagnosis {
	return &Diagnosis{
		Kind:        object.Kind,
		Namespace:   object.Namespace,
		Name:        object.Name,
		Reasons:     []string{},
		Filters:     []Filter{},
		ClusterSays: []string{},
		Moves:       []Move{},
	}
}

// conclude takes the rest of a sentence about the object.
func (d *Diagnosis) conclude(verdict Verdict, predicate string) {
	d.Verdict = verdict
	d.Summary = fmt.Sprintf("%s %s/%s %s", d.Kind, d.Namespace, d.Name, predicate)
}

var voice = reason.Voice{Origin: &reason.Origin{}}

func (d *Diagnosis) add(texts ...string) {
	for _, text := range texts {
		text = strings.TrimSpace(text)
		if text != "" && !slices.Contains(d.Reasons, text) {
			d.Reasons = append(d.Reasons, text)
		}
	}
}

func (d *Diagnosis) addCause(cause reason.Cause) { d.add(cause.Words(voice).String()) }

func (d *Diagnosis) quote(object reason.Ref, why, message string) {
	text := reason.Reported{Object: object, Reason: why, Message: message}.Words(voice).String()
	if !slices.Contains(d.ClusterSays, text) && len(d.ClusterSays) < wording.MostListed {
		d.ClusterSays = append(d.ClusterSays, text)
	}
}

// Paragraphs is the diagnosis for a person.
func (d *Diagnosis) Paragraphs() []string {
	return slices.Concat([]string{d.Summary}, d.ClusterSays, d.Reasons)
}

func (d *Diagnosis) ref() reason.Ref {
	return reason.Ref{Kind: d.Kind, Namespace: d.Namespace, Name: d.Name}
}

// Text is those paragraphs.
func (d *Diagnosis) Text() string { return strings.Join(d.Paragraphs(), "\n\n") }
