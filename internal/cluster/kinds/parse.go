package kinds

import (
	"cmp"

	"github.com/go-json-experiment/json"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/textfile"
)

func parse(file string, text []byte) (declared []*Kind, err error) {
	documents, err := textfile.YAMLDocuments(text, 1<<20)
	if err == nil {
		err = json.Unmarshal(documents[0], &declared, json.RejectUnknownMembers(true))
	}
	for _, kind := range declared {
		kind.Title = cmp.Or(kind.Title, kind.Name)
	}
	return declared, err
}

// ReadFiles is.
func ReadFiles(names []string) (Registry, error) { return nil, nil }
