package snapshot

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/mitchellh/go-homedir"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
)

// These are the files and the slips that would otherwise lose a node, a taint or a pod in silence.

var (
	errClusterInfo = errors.New(
		"it is from `kubectl cluster-info dump`, which by default has the pods of only two namespaces, so every count could be too high",
	)
	errDescribed   = errors.New("it is the text of `kubectl describe`, which is for people and leaves out much")
	describeOutput = regexp.MustCompile(`^\s*Name:\s+\S+\s*\n(?:Roles|Namespace|Labels):\s`)
)

// In the output of cluster-info dump, the nodes are followed by a list of events, and each list of pods by their logs.
const (
	clusterInfoList = "EventList"
	clusterInfoLogs = "==== START logs for container"
)

func checkNotAFolder(path string) error {
	path, _ = homedir.Expand(path) // Opening it reports that.
	entries, err := os.ReadDir(path)
	switch {
	case err != nil:
		return nil //nolint:nilerr // It is no folder.
	case slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == "kube-system" }):
		return errClusterInfo
	}
	return errors.New("it is a folder, and a dump is one file")
}

// checkOtherKind refuses an item that is passed over for its kind, where that is likely a slip.
func checkOtherKind(item []byte, apiVersion, name string) error {
	if name == "List" || strings.HasSuffix(name, "List") && inventory.FindKind(apiVersion, strings.TrimSuffix(name, "List")) != nil {
		return errors.New("it is a list inside a list; move its items up")
	}
	group, _, _ := strings.Cut(apiVersion, "/")
	// The group of a custom resource has a dot. It may have a Node of its own, or look like one.
	builtIn, shape := !strings.Contains(group, "."), kindByShape(item)
	for _, kind := range inventory.SpecKinds {
		_, nearName := spec.Misspelt(name, []string{kind.Name, kind.Plural})
		_, nearGroup := spec.Misspelt(group, []string{kind.Group()})
		if nearName && (builtIn || nearGroup) || builtIn && shape == kind.Name {
			return fmt.Errorf(
				"the kind %q with the apiVersion %q looks like a slip; write kind: %s and apiVersion: %s",
				name,
				apiVersion,
				kind.Name,
				kind.GroupVersions[0],
			)
		}
	}
	return nil
}

// nodeFields has the place of each field whose loss would change a count.
var nodeFields = map[string]string{
	"metadata":      "metadata",
	"spec":          "spec",
	"status":        "status",
	"labels":        "metadata.labels",
	"annotations":   "metadata.annotations",
	"taints":        "spec.taints",
	"unschedulable": "spec.unschedulable",
	"allocatable":   "status.allocatable",
	"capacity":      "status.capacity",
	"conditions":    "status.conditions",
}

// checkNodeFields refuses a node with one of nodeFields misspelt, or indented under the wrong parent.
func (d *dumpReader) checkNodeFields(object []byte, parent string) error {
	if d.soundFields == nil {
		d.soundFields = map[string]bool{}
	}
	var fields map[string]jsontext.Value
	_ = inventory.Unmarshal(object, &fields) // Decoding the node reports what is wrong with it.
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if place := parent + name; !d.soundFields[place] {
			if meant, near := spec.Misspelt(name, slices.Collect(maps.Keys(nodeFields))); near && nodeFields[meant] != place {
				return fmt.Errorf("a node has %s, which Kubernetes would ignore; it belongs at %s", place, nodeFields[meant])
			}
			d.soundFields[place] = true
		}
		if nodeFields[name] == name {
			if err := d.checkNodeFields(fields[name], name+"."); err != nil {
				return err
			}
		}
	}
	return nil
}
