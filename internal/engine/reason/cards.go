package reason

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
)

// ModelWithoutLabel is a metric that was written for AIHC, whose nodes report their model.
type ModelWithoutLabel struct{}

func (ModelWithoutLabel) Words(v Voice) Words {
	return v.found("Kubernetes nodes name their card model only in labels, and the metric has selector_values but no selector_key.").
		fix("Jobs will take any model; set selector_key.")
}

// OverMaxPerPod is more shares than the metric says that a pod can get.
type OverMaxPerPod struct {
	Key         string
	Asked, Most int64
}

func (c OverMaxPerPod) Words(v Voice) Words {
	return v.found("It asks for %d of %s, and the metric's max_per_pod is %d: nodes advertise each shared card "+
		"many times, but a pod gets each only once.", c.Asked, c.Key, c.Most).fix(v.Say("Lower {accelerator_count}."))
}

// CardsInOtherContainer is a further container with cards whose rules go container by container.
type CardsInOtherContainer struct{ Container, Key string }

func (c CardsInOtherContainer) Words(v Voice) Words {
	return v.found(
		"The container %s asks for %s too. The rules of those cards were checked only for the pod's main container.",
		c.Container,
		c.Key,
	)
}

// LeftToOtherScheduler is one of the cluster's unreported_keys.
type LeftToOtherScheduler struct{ Key string }

func (c LeftToOtherScheduler) Words(v Voice) Words {
	return v.found("%s is in the cluster's unreported_keys, so another scheduler decides on it.", c.Key)
}

// OneShareOnly is nodes whose device plugin gives a container one share of a card.
type OneShareOnly struct {
	Nodes           []string
	Key             string
	Asked           int64
	Label, Strategy string
}

func (c OneShareOnly) Words(v Voice) Words {
	keepOff := v.selects(c.Label, "none")
	if strings.HasPrefix(c.Label, "cloud.google.com/") {
		keepOff = v.Say("A {node_selector} on cloud.google.com/gke-nodepool")
	}
	return v.found("The pod asks for %d of %s. %s %s cards by %s, so the device plugin refuses more than 1 once the pod is bound, as it does by default.",
		c.Asked, c.Key, wording.Few(c.Nodes), wording.Agree(len(c.Nodes), "shares", "share"), c.Strategy).
		fix(keepOff + " keeps pods off such nodes.")
}

// PartsOfCards is a key that counts parts of a card by rules that the check does not have.
type PartsOfCards struct {
	Nodes []string
	Key   string
}

func (c PartsOfCards) Words(v Voice) Words {
	return v.found(
		"On %s, %s counts parts of cards, by rules of another scheduler. It places a pod on one card, so the node's total may promise too many.",
		wording.Few(c.Nodes),
		c.Key,
	)
}

// SharingUnreadable is nodes that show a sharing scheduler, and lack the list of cards to count with.
type SharingUnreadable struct {
	Nodes []string
	Key   string
	// Sign is the key or the annotation that shows it. Register is the annotation that is missing, if one is known.
	Sign, Register string
}

func (c SharingUnreadable) Words(v Voice) Words {
	lack := "whose rules this release does not know"
	if c.Register != "" {
		lack = "and no annotation " + c.Register
	}
	return v.found("%s %s %s, %s. The cards are shared, so %s could not be counted card by card.",
		wording.Few(c.Nodes), wording.Agree(len(c.Nodes), "has", "have"), c.Sign, lack, c.Key)
}

// PartOfTPUNode is a pod that does not take all the chips of its node.
type PartOfTPUNode struct {
	Node, Key    string
	Asked, Chips int64
}

func (c PartOfTPUNode) Words(v Voice) Words {
	return v.found("A pod must take all the chips of a TPU node. It asks for %d of %s, and %s has %d.", c.Asked, c.Key, c.Node, c.Chips).
		assuming(v, AssumesGKE)
}

// MustSelectTPU is a label that GKE requires a pod to select.
type MustSelectTPU struct{ Key, Label, Value string }

func (c MustSelectTPU) Words(v Voice) Words {
	return v.found("GKE refuses a pod with %s that does not select %s.", c.Key, c.Label).
		fix(v.Say("Add %q"+v.Either(" = ", ": ")+"%q to {node_selector}.", c.Label, c.Value)).assuming(v, AssumesGKE)
}

// Trn1Group is a number of devices or cores that a 16-device Trn1 does not give, or is not known to.
type Trn1Group struct {
	Node, Key string
	Asked     int64
	IsCores   bool
}

func (c Trn1Group) Words(v Voice) Words {
	if c.IsCores {
		return v.found(
			"A 16-device Trn1 such as %s gives a container 1, 4, 8 or 16 devices. AWS does not say whether it gives %d of %s.",
			c.Node,
			c.Asked,
			c.Key,
		)
	}
	return v.found("The pod asks for %d of %s, and a 16-device Trn1 such as %s gives a container 1, 4, 8 or 16.", c.Asked, c.Key, c.Node).
		assuming(v, AssumesNeuronExtension)
}

// HeldUnderOtherKey is Neuron chips that permanent pods hold.
type HeldUnderOtherKey struct{ Node, Key string }

func (c HeldUnderOtherKey) Words(v Voice) Words {
	return v.found("Pods that always run on %s hold the chips of %s under another of Neuron's keys.", c.Node, c.Key)
}

// NotItsScheduler is shared cards that the pod's scheduler does not hand out.
type NotItsScheduler struct {
	Nodes                   []string
	Product, Key, Scheduler string
}

func (c NotItsScheduler) Words(v Voice) Words {
	words := v.found("Only %s hands out the %s of %s, and the pod is for the scheduler %s.",
		c.Product, c.Key, wording.Few(c.Nodes), cmp.Or(c.Scheduler, corev1.DefaultSchedulerName))
	if c.Product == "Volcano" {
		return words.fix(v.Say(`Set {scheduler_name} to "volcano".`))
	}
	return words.fix(v.Say(`Set {scheduler_name} to "hami-scheduler", or keep pods off those nodes with a {node_selector}.`))
}

// SkipsHAMi is a pod that HAMi's webhook leaves alone, for a label of its own or of its namespace, or for being privileged.
type SkipsHAMi struct {
	Object Ref
	Label  string
}

func (c SkipsHAMi) Words(v Voice) Words {
	if c.Label == "" {
		return v.found("The %s is privileged, so HAMi's webhook leaves the pod to the default scheduler.", c.Object)
	}
	return v.found("The %s has the label %s=ignore, so HAMi's webhook leaves the pod to the default scheduler.", c.Object, c.Label)
}

// HiddenByHAMi is nodes with plain cards in a cluster where HAMi runs.
type HiddenByHAMi struct{ Nodes []string }

func (c HiddenByHAMi) Words(v Voice) Words {
	return v.found("HAMi takes every pod that asks for a card, and refuses the nodes that it has not registered: %s.", wording.Few(c.Nodes)).
		fix("To reach them, give the pod or its namespace the label hami.io/webhook=ignore, and select only those nodes.").
		assuming(v, AssumesHAMiDefaults)
}

// VGPUKeyMissing is a key that Volcano looks for in a node's allocatable, before it looks at the cards.
type VGPUKeyMissing struct {
	Nodes []string
	Key   string
	// Instead is the key to ask for, where no device plugin reports this one.
	Instead string
}

func (c VGPUKeyMissing) Words(v Voice) Words {
	words := v.found("Volcano first compares each key with the node's allocatable, and %s %s no %s.",
		wording.Few(c.Nodes), wording.Agree(len(c.Nodes), "reports", "report"), c.Key)
	if c.Instead != "" {
		return words.fix("Its device plugin never does: ask for " + c.Instead + " instead.")
	}
	return words.fix("Check the device plugin, and its gpu-memory-factor.")
}

// SharesNotCounted is a node whose list of cards, or of what its pods hold, does not parse.
type SharesNotCounted struct {
	Nodes       []string
	Node, Fault string
}

func (c SharesNotCounted) Words(v Voice) Words {
	return v.found("The shared cards of %s were not counted. On %s, %s.", wording.Few(c.Nodes), c.Node, c.Fault)
}

// RegisteredWithoutKey is a node that lists cards for a scheduler, and reports none.
type RegisteredWithoutKey struct{ Node, Product, Key string }

func (c RegisteredWithoutKey) Words(v Voice) Words {
	return v.found("%s lists cards for %s, and reports no %s.", c.Node, c.Product, c.Key).fix("Check that its device plugin runs.")
}

// SharesTooFew is what a pod asks of each shared card, beside the best node's cards.
type SharesTooFew struct {
	Product, Node, Key, MemoryKey string
	Cards, CardMemory             int64
	AskedCards, Memory, Cores     int64
	// OtherTypes is the types of the cards that the pod's annotations rule out.
	OtherTypes  []string
	HasKeptPods bool
	Assumes     Assumption
}

func (c SharesTooFew) Words(v Voice) Words {
	words := v.found(
		"%s shares out the cards of %s, which has %s of up to %d MiB. The pod asks for %d of %s, which means %s, with %d MiB and %d%% of the cores of each.",
		c.Product,
		c.Node,
		wording.Counted(c.Cards, "card"),
		c.CardMemory,
		c.AskedCards,
		c.Key,
		wording.Counted(c.AskedCards, "different card"),
		c.Memory,
		c.Cores,
	)
	if c.OtherTypes != nil {
		words.Finding += " Its annotations for card types rule out " + wording.Listed(c.OtherTypes) + "."
	}
	if c.HasKeptPods {
		words.Finding += " Pods that always run hold parts of the cards."
	}
	if c.Memory > math.MaxInt32 {
		words.Fix = fmt.Sprintf("%s is a bare number of MiB: write %d.", c.MemoryKey, c.Memory/spec.Mi)
	}
	return words.assuming(v, c.Assumes)
}

// CardsOfTwoSizes is pods of several sets on cards that the check can count for one size at a time.
type CardsOfTwoSizes struct{ Key string }

func (c CardsOfTwoSizes) Words(v Voice) Words {
	return v.found(
		"Pods of different sizes ask for %s on the same nodes. Each size was counted there on its own, so what they hold together is an upper bound.",
		c.Key,
	)
}
