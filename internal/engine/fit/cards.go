package fit

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/lazy"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
)

// How NVIDIA's device plugin names whole cards, slices and shares.
const (
	NVIDIACard   = "nvidia.com/gpu"
	MIGPrefix    = "nvidia.com/mig-"
	SharedSuffix = ".shared"
)

// family is how one vendor's device plugin reports its cards.
type family struct {
	vendor string
	key    *regexp.Regexp
	// modelLabels may name the card's model; the first that a node has counts.
	modelLabels []string
}

// Device plugins also report NICs and memory units, so a key is a card only if it is listed here.
var families = []family{
	{
		"NVIDIA",
		regexp.MustCompile(`^nvidia\.com/(gpu|mig-[\w.+-]+?)(\.shared)?$`),
		[]string{
			"nvidia.com/gpu.product",
			"cloud.google.com/gke-accelerator",
			"karpenter.k8s.aws/instance-gpu-name",
			"k8s.amazonaws.com/accelerator",
		},
	},
	{"AMD", regexp.MustCompile(`^amd\.com/(gpu|[sdqc]px_nps\d)$`), []string{"amd.com/gpu.product-name", "beta.amd.com/gpu.product-name"}},
	{"Huawei", regexp.MustCompile(`^huawei\.com/Ascend\d+[A-Z]?\d?(-\d+c[\w.]*)?$`), []string{"node.kubernetes.io/npu.chip.name"}},
	{"Intel", regexp.MustCompile(`^habana\.ai/gaudi$`), []string{"habana.ai/product.name"}},
	{"AWS", regexp.MustCompile(`^aws\.amazon\.com/neuron(core|device)?$`), []string{"node.kubernetes.io/instance-type"}},
	{"Google", regexp.MustCompile(`^google\.com/tpu$`), []string{"cloud.google.com/gke-tpu-accelerator"}},
	{"NVIDIA", regexp.MustCompile(`^(tencent\.com/vcuda-core|volcano\.sh/vgpu-number)$`), []string{"nvidia.com/gpu.product"}},
	{"Cambricon", regexp.MustCompile(`^cambricon\.com/mlu$`), nil},
	{"MetaX", regexp.MustCompile(`^metax-tech\.com/gpu$`), []string{"metax-tech.com/gpu.product"}},
	{"Baidu", regexp.MustCompile(`^(baidu\.com/(\w+_cgpu|xpu)|kunlunxin\.com/xpu)$`), nil},
}

// Card is one kind of accelerator on a node.
type Card struct {
	Key    string
	Vendor string
	Model  string
	// ModelLabel is the label that holds Model, where one does.
	ModelLabel string
	// MaxPerPod is the number of physical devices behind a shared key, and 0 for any other.
	MaxPerPod int64
	// Whole is how much of the key asks for one card, where that is more than 1.
	Whole int64
	// Scheduler and the selector are what a pod needs beside the key, if anything.
	Scheduler                  string
	SelectorKey, SelectorValue string
	CardCount
}

// CardCount is how many of a kind of card a node has.
type CardCount struct {
	// Supply is in units of the key.
	Supply Supply
	// Physical is the number of real cards behind them. It is 0 where that is not known, as for MIG slices.
	Physical int64
	// Spent is the part of Supply.Free that no pod can get, since the memory or the cores of those cards are all taken.
	Spent int64
}

// IsCardKey reports whether a key is that of a known kind of accelerator.
func IsCardKey(key string) bool { return familyOf(key) >= 0 }

// familyOf is an index, or negative. A cluster has few keys, and asks of them for each node and pod.
func familyOf(key string) int {
	return familyByKey.Get(key, func() int {
		return slices.IndexFunc(families, func(f family) bool { return f.key.MatchString(key) })
	})
}

var familyByKey lazy.Memo[string, int]

// IsModelLabel reports whether a label names a card's model, and nothing else.
func IsModelLabel(label string) bool {
	return label != corev1.LabelInstanceTypeStable && slices.ContainsFunc(families, func(f family) bool {
		return slices.Contains(f.modelLabels, label)
	})
}

// IsPartOfCard reports whether one of key is a slice or a share, not a whole card.
func IsPartOfCard(key string) bool {
	return strings.HasPrefix(key, MIGPrefix) || strings.HasSuffix(key, SharedSuffix)
}

// CardsOn lists the accelerators that a node has, by key, as the cluster's allocators see them.
func (c *Cluster) CardsOn(node int) []Card {
	cards := c.Nodes[node].ReportedCards()
	for _, key := range c.CardKeys {
		cards = c.Nodes[node].WithCard(cards, key)
	}
	for _, allocator := range c.rules.Allocators {
		if lister, ok := allocator.(CardLister); ok {
			cards = lister.Cards(&c.Nodes[node], cards)
		}
	}
	return cards
}

// modelLabel matches what the vendors that are not known call a card's model.
var modelLabel = regexp.MustCompile(`(card-model|[gnx]pu[.-](model|product))$`)

// WithCard adds a key that is said to count cards, if the node has it and the list does not.
func (n *Node) WithCard(cards []Card, key string) []Card {
	if !n.Resources[key].Exists() || slices.ContainsFunc(cards, func(card Card) bool { return card.Key == key }) {
		return cards
	}
	card, _ := n.Card(key)
	for label, model := range n.Labels {
		if modelLabel.MatchString(label) && (card.ModelLabel == "" || label < card.ModelLabel) {
			card.Model, card.ModelLabel = model, label
		}
	}
	return append(cards, card)
}

// Unit is what one of the key is: a card, a slice of one, or a share.
func (c Card) Unit() string {
	switch {
	case strings.HasPrefix(c.Key, MIGPrefix) || c.Physical == 0 && strings.Contains(c.Model, "-MIG-"):
		return "slice"
	case IsPartOfCard(c.Key) || c.MaxPerPod > 0 || c.Physical > 0 && c.Physical < c.Supply.Capacity:
		return "share"
	}
	return WholeCard
}

// WholeCard is the unit of a key that counts them.
const WholeCard = "card"

// UnitOn is that of a key on one node.
func (c *Cluster) UnitOn(node int, key string) string {
	for _, card := range c.CardsOn(node) {
		if card.Key == key {
			return card.Unit()
		}
	}
	return WholeCard
}

// Distinct leaves out Neuron's further keys, which count the same chips again.
func Distinct(cards []Card) []Card {
	return slices.CompactFunc(cards, func(a, b Card) bool { return a.Vendor == "AWS" && b.Vendor == "AWS" })
}

// ReportedCards lists the accelerators that the node's keys and labels show.
func (n *Node) ReportedCards() []Card {
	var cards []Card
	for key, supply := range n.Resources {
		if !spec.IsExtended(key) || !supply.Exists() {
			continue
		}
		card, known := n.Card(key)
		if known || n.CardModel != "" {
			cards = append(cards, card)
		}
	}
	slices.SortFunc(cards, func(a, b Card) int { return cmp.Compare(a.Key, b.Key) })
	return cards
}

// Card describes one key of the node, and reports whether it is that of a known kind of accelerator.
func (n *Node) Card(key string) (Card, bool) {
	supply := n.Resources[key]
	card := Card{Key: key, Model: n.CardModel, CardCount: CardCount{Supply: supply, Physical: supply.Capacity}}
	i := familyOf(key)
	if i < 0 {
		return card, false
	}
	card.Vendor = families[i].vendor
	for _, label := range families[i].modelLabels {
		if model := n.Labels[label]; model != "" {
			card.Model, card.ModelLabel = model, label
			break
		}
	}
	// GPU feature discovery labels each key with its number of replicas and of real devices.
	labelPrefix := strings.TrimSuffix(key, SharedSuffix)
	replicas, _ := strconv.ParseInt(n.Labels[labelPrefix+".replicas"], 10, 64)
	if replicas > 1 || labelPrefix != key {
		devices, _ := strconv.ParseInt(n.Labels[labelPrefix+".count"], 10, 64)
		card.MaxPerPod = min(max(devices, 1), spec.MaxCount)
		card.Physical = max(devices, 0)
		if devices <= 0 && replicas > 1 {
			card.Physical = supply.Capacity / replicas
		}
	}
	if strings.HasPrefix(key, MIGPrefix) || strings.Contains(card.Model, "-MIG-") {
		card.Physical = 0
	}
	return card, true
}

// Cards lists each kind of accelerator in the cluster, templates included.
func (c *Cluster) Cards() []Card {
	maxPerPod := map[Card]int64{}
	for _, node := range c.Where(c.IsChosen) {
		for _, card := range c.CardsOn(node) {
			devices := card.MaxPerPod
			card.MaxPerPod, card.CardCount = 0, CardCount{}
			maxPerPod[card] = max(maxPerPod[card], devices)
		}
	}
	var cards []Card
	for card, devices := range maxPerPod {
		card.MaxPerPod = devices
		cards = append(cards, card)
	}
	slices.SortFunc(cards, func(a, b Card) int {
		return cmp.Or(
			cmp.Compare(a.Key, b.Key),
			cmp.Compare(a.Model, b.Model),
			cmp.Compare(a.ModelLabel, b.ModelLabel),
			cmp.Compare(a.SelectorValue, b.SelectorValue),
		)
	})
	return cards
}

// ClassKeyPrefix and the name of any DeviceClass make a key that DRA serves.
const ClassKeyPrefix = "deviceclass.resource.kubernetes.io/"

var acceleratorClass = regexp.MustCompile(`(?i)gpu|tpu|npu|neuron|\bmig\b|gaudi|accel`)

// IsAcceleratorClass reports whether a key is that of a DeviceClass whose name speaks of accelerators.
func IsAcceleratorClass(key string) bool {
	class, isClass := strings.CutPrefix(key, ClassKeyPrefix)
	return isClass && acceleratorClass.MatchString(class)
}

// NamesModelOf reports whether a label of the node names a model of the cards that a key counts.
func (n *Node) NamesModelOf(key string) bool {
	card, _ := n.Card(key)
	return IsModelLabel(card.ModelLabel)
}

// CardsByNode is the number of real cards on each node, or else of its slices.
func (c *Cluster) CardsByNode() []int64 {
	return c.cards.Get(struct{}{}, func() []int64 {
		counts := make([]int64, len(c.Nodes))
		for node := range c.Nodes {
			for _, card := range c.CardsOn(node) {
				counts[node] = spec.Add(counts[node], cmp.Or(card.Physical, card.Supply.Capacity))
			}
		}
		return counts
	})
}
