package snapshot

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
)

// header is what a snapshot adds to a plain List, under the key "aiinfra".
type header struct {
	TakenAt time.Time `json:"takenAt"`
	// Denied names the kinds that the credentials could not list.
	Denied []string `json:"denied,omitempty"`
	// Kinds names those that were read. Release 0.1.0 did not write it.
	Kinds []string `json:"kinds,omitempty"`
	// Revision says what is kept of each object. Releases before 0.3.0 did not write it.
	Revision int `json:"revision,omitzero"`
}

// podTraitsRevision is the first that keeps pods' labels, ports, volumes, affinity and conditions.
const podTraitsRevision = 3

func (h *header) coverage(kind *inventory.Kind) inventory.Coverage {
	if slices.Contains(h.Denied, kind.ID()) {
		return inventory.Denied
	}
	if slices.Contains(h.Kinds, kind.ID()) || h.Kinds == nil && kind.Role == inventory.ReaderRole {
		return inventory.Given
	}
	return inventory.NotGiven
}

// Write writes only what the check reads, sorted and an item to a line, so that it diffs well.
func Write(w io.Writer, objects *inventory.Inventory) error {
	encoded, err := json.Marshal(header{
		TakenAt:  objects.TakenAt,
		Denied:   objects.With(inventory.Denied),
		Kinds:    objects.With(inventory.Given),
		Revision: podTraitsRevision,
	})
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	_, _ = fmt.Fprintf(out, `{"apiVersion":"v1","kind":"List","aiinfra":%s,"items":[`, encoded)
	separator := "\n"
	for _, kind := range inventory.Kinds {
		for _, object := range kind.In(objects).Sorted() {
			encoded, err = json.Marshal(object)
			if err != nil {
				return err
			}
			_, _ = fmt.Fprintf(out, `%s{"apiVersion":%q,"kind":%q,%s`, separator, kind.GroupVersions[0], kind.Name, encoded[1:])
			separator = ",\n"
		}
	}
	_, _ = out.WriteString("\n]}\n")
	return out.Flush()
}
