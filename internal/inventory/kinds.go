package inventory

import "strings"

// Kind is a kind of object that the check reads.
type Kind struct {
	Name, Plural string
	// GroupVersions are those that can be read, the preferred one first.
	GroupVersions []string
	// Role is the ClusterRole, in deploy/rbac, that may list it.
	Role string
	// In is where an inventory keeps the objects.
	In func(*Inventory) Collection
}

const readerRole = "aiinfra-reader"

var core = []string{"v1"}

// The kinds that code refers to by name.
var (
	NodeKind        = &Kind{"Node", "nodes", core, readerRole, func(i *Inventory) Collection { return &i.Nodes }}
	PodKind         = &Kind{"Pod", "pods", core, readerRole, func(i *Inventory) Collection { return &i.Pods }}
	DeviceClassKind = &Kind{"DeviceClass", "deviceclasses", []string{"resource.k8s.io/v1"}, readerRole, func(i *Inventory) Collection { return &i.DeviceClasses }}
)

// Kinds drives live reads, dumps and snapshots. It is in the order of a snapshot.
var Kinds = []*Kind{NodeKind, DeviceClassKind, PodKind}

// FindKind is nil for a kind that the check does not read. An empty apiVersion matches any group.
func FindKind(apiVersion, name string) *Kind {
	for _, kind := range Kinds {
		if kind.Name == name && (apiVersion == "" || groupOf(apiVersion) == kind.Group()) {
			return kind
		}
	}
	return nil
}

// Group is empty for the core group.
func (k *Kind) Group() string { return groupOf(k.GroupVersions[0]) }

func groupOf(apiVersion string) string {
	if group, _, named := strings.Cut(apiVersion, "/"); named {
		return group
	}
	return ""
}
