// Package kinds is the registry of the kinds of object that make pods: which pods, whether they end, and how they are updated.
// Reading, owners, explain, the admission policy, the roles and the guide's table all follow it.
package kinds

import (
	"embed"
	"path"
	"slices"
	"strings"
	"sync"
)

// Kind is the declaration of one kind. docs/guides/kinds.md describes each field.
type Kind struct {
	APIVersion string `yaml:"apiVersion"`
	// OtherVersions are read as APIVersion is.
	OtherVersions []string `yaml:"otherVersions"`
	Name          string   `yaml:"kind"`
	// Title tells it from a kind of the same name in another group. It is Name by default.
	Title      string   `yaml:"title"`
	Plural     string   `yaml:"plural"`
	ShortNames []string `yaml:"shortNames"`
	Ends       bool     `yaml:"ends"`
	// IsScalable is set where spec.replicas may be left to the cluster, or to an autoscaler.
	IsScalable bool `yaml:"scalable"`
	// Makes has the titles of the kinds that stand between it and its pods. The two labels serve where a source lacks those objects.
	Makes []string `yaml:"makes"`
	// PodLabel is the one in which its controller writes its name on each pod.
	PodLabel string `yaml:"podLabel"`
	// HashLabel is the one that holds what its controller adds to its name, to name what it makes.
	HashLabel string `yaml:"hashLabel"`
	// Reader names the Go function that stands in for the pod sets, where no declaration can serve.
	Reader    string    `yaml:"reader"`
	Admission Admission `yaml:"admission"`
	// IsRun is set where tests compare the pods with those of the real controller.
	IsRun bool `yaml:"run"`
	Pods  `yaml:",inline"`

	IsShipped bool `yaml:"-"`
	line      int
}

// The titles of Kubernetes' own kinds, whose controllers have rules that no declaration states.
const (
	CronJob     = "CronJob"
	DaemonSet   = "DaemonSet"
	Deployment  = "Deployment"
	Job         = "Job"
	ReplicaSet  = "ReplicaSet"
	StatefulSet = "StatefulSet"
)

// Admission is what the admission policy does with the kind.
type Admission struct {
	// Templates are the paths of the pod templates that it fills. In one, list[key] is each item of a list, known by its field key.
	Templates []string `yaml:"templates"`
	// PredatesStamps is set where a pod with no stamp may be from before the policy, and is left alone. Never set it for a further kind.
	PredatesStamps bool `yaml:"predatesStamps"`
}

// Group is empty for the core group.
func (k *Kind) Group() string { return GroupOf(k.APIVersion) }

// Versions has each apiVersion that is read, the preferred one first.
func (k *Kind) Versions() []string {
	versions := []string{k.APIVersion}
	for _, version := range k.OtherVersions {
		versions = append(versions, path.Join(k.Group(), version))
	}
	return versions
}

// IsBuiltIn reports whether Kubernetes itself serves the kind.
func (k *Kind) IsBuiltIn() bool { return !strings.Contains(k.Group(), ".") }

// Registry is some kinds. A nil Registry has those that are shipped, in the order in which the admission policy lists them.
type Registry []*Kind

//go:embed shipped/*.yaml
var shippedFiles embed.FS

var shipped = sync.OnceValue(func() (all Registry) {
	entries, _ := shippedFiles.ReadDir("shipped")
	for _, entry := range entries {
		text, _ := shippedFiles.ReadFile("shipped/" + entry.Name())
		declared, err := parse(entry.Name(), text)
		if err != nil {
			panic(err) // It is part of the program.
		}
		all = append(all, declared...)
	}
	for _, kind := range all {
		kind.IsShipped = true
	}

	return all
})

// All lists the kinds.
func (r Registry) All() []*Kind {
	if r == nil {
		return shipped()
	}
	return r
}

// Find goes by group and name, and is nil for any other kind. An empty apiVersion, as in a dump written by hand, matches any group.
func (r Registry) Find(apiVersion, name string) *Kind {
	for _, kind := range r.All() {
		if kind.Name == name && (apiVersion == "" || kind.Group() == GroupOf(apiVersion)) {
			return kind
		}
	}
	return nil
}

// Titled is nil where no kind has that title.
func (r Registry) Titled(title string) *Kind {
	for _, kind := range r.All() {
		if kind.Title == title {
			return kind
		}
	}
	return nil
}

// TitleOf is how a reference names any kind. One that is not known gets its group, if a known one has its name.
func (r Registry) TitleOf(apiVersion, name string) string {
	if kind := r.Find(apiVersion, name); kind != nil {
		return kind.Title
	}
	if r.Titled(name) != nil {
		return name + "." + GroupOf(apiVersion)
	}
	return name
}

// Named takes what kubectl does: the singular, the plural or the short name, with or without the group. It is nil for any other word.
func (r Registry) Named(word string) *Kind {
	word, group, _ := strings.Cut(strings.ToLower(word), ".")
	for _, kind := range r.All() {
		names := append([]string{strings.ToLower(kind.Title), strings.ToLower(kind.Name), kind.Plural}, kind.ShortNames...)
		if slices.Contains(names, word) && (group == "" || group == kind.Group()) {
			return kind
		}
	}
	return nil
}
