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
	// Failed names those that the server failed to list.
	Failed []string `json:"failed,omitempty"`
	// Kinds names those that were read.
	Kinds []string `json:"kinds,omitempty"`
	// Revision says what is kept of each object.
	Revision int `json:"revision,omitzero"`
}

const revision = 4

func (h *header) coverage(kind *inventory.Kind) inventory.Coverage {
	switch {
	case slices.Contains(h.Denied, kind.ID()):
		return inventory.Denied
	case slices.Contains(h.Failed, kind.ID()):
		return inventory.Failed
	case slices.Contains(h.Kinds, kind.ID()):
		return inventory.Given
	}
	return inventory.NotGiven
}

// Write writes only what the check reads, sorted and an item to a line, so that it diffs well.
func Write(w io.Writer, objects *inventory.Inventory) error {
	encoded, err := json.Marshal(header{
		TakenAt:  objects.TakenAt,
		Denied:   objects.With(inventory.Denied),
		Failed:   objects.With(inventory.Failed),
		Kinds:    objects.With(inventory.Given),
		Revision: revision,
	})
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	_, _ = fmt.Fprintf(out, `{"apiVersion":"v1","kind":"List","aiinfra":%s,"items":[`, encoded)
	separator := "\n"
	for _, kind := range objects.Kinds() {
		for _, object := range kind.In(objects).Sorted() {
			encoded, err = inventory.Marshal(object)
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
