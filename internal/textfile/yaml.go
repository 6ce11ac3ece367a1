package textfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"go.yaml.in/yaml/v3"
)

// YAMLDocuments converts each document in text that is not empty to JSON.
// It refuses documents that aliases would expand past limit bytes in all.
func YAMLDocuments(text []byte, limit int64) ([][]byte, error) {
	var documents [][]byte
	decoder, remaining := yaml.NewDecoder(bytes.NewReader(text)), limit
	for {
		var root yaml.Node
		if err := decoder.Decode(&root); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, err
		}
		if remaining -= expandedSize(&root, map[*yaml.Node]int64{}, limit); remaining < 0 {
			return nil, fmt.Errorf("with its YAML aliases expanded, %w", &TooLargeError{Limit: limit})
		}
		var value any
		if err := root.Decode(&value); err != nil {
			return nil, err
		}
		if value == nil {
			continue
		}
		document, err := json.Marshal(value)
		if err != nil {
			return nil, errors.New("it has a YAML key or number that JSON cannot hold; put it in quotes")
		}
		documents = append(documents, document)
	}
}

// expandedSize counts bytes, up to just past limit. The library's own guard counts nodes,
// so it lets through one long string that is aliased many times.
func expandedSize(node *yaml.Node, anchors map[*yaml.Node]int64, limit int64) int64 {
	if node.Kind == yaml.AliasNode {
		return anchors[node.Alias]
	}
	size := int64(len(node.Value)) + 1
	for _, child := range node.Content {
		size = min(size+expandedSize(child, anchors, limit), limit+1)
	}
	if node.Anchor != "" {
		anchors[node] = size
	}
	return size
}
