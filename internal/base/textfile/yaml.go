package textfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
)

// The parser takes some hundred bytes for each value, however short.
const maxYAMLValues = 4_000_000

func hasTooManyValues(text []byte) bool {
	values := 0
	for _, before := range []string{"\n", ",", ":", "[", "{"} {
		values += bytes.Count(text, []byte(before))
	}
	return values > maxYAMLValues
}

// YAMLDocuments converts each document in text that is not empty to JSON.
// It refuses documents that aliases would expand past limit bytes in all.
func YAMLDocuments(text []byte, limit int64) (documents [][]byte, err error) {
	err = EachYAML(text, limit, func(root *yaml.Node) error {
		document, err := AsJSON(root, RefuseRepeatedKeys)
		if document != nil {
			documents = append(documents, document)
		}
		return err
	})
	return documents, err
}

// EachYAML is YAMLDocuments for a reader that needs the lines.
func EachYAML(text []byte, limit int64, visit func(root *yaml.Node) error) error {
	if hasTooManyValues(text) {
		return fmt.Errorf("it has more than the limit of %d values for YAML that is parsed whole; save it as JSON", maxYAMLValues)
	}
	decoder, remaining := yaml.NewDecoder(bytes.NewReader(text)), limit
	for {
		var root yaml.Node
		if err := decoder.Decode(&root); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return withoutAlias(err)
		}
		remaining -= expandedSize(&root, map[*yaml.Node]int64{}, limit)
		if remaining < 0 {
			return fmt.Errorf("with its YAML aliases expanded, %w", &TooLargeError{Limit: limit})
		}
		if err := visit(&root); err != nil {
			return err
		}
	}
}

// IndependentYAML converts a part of a document to JSON. It returns nil unless the part
// is valid on its own and has no anchor, which a later part could need.
func IndependentYAML(part []byte) []byte {
	var root yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(part))
	anchors := map[*yaml.Node]int64{}
	if hasTooManyValues(part) || decoder.Decode(&root) != nil || !errors.Is(decoder.Decode(new(yaml.Node)), io.EOF) {
		return nil
	}
	expandedSize(&root, anchors, int64(len(part)))
	if len(anchors) > 0 {
		return nil
	}
	converted, _ := AsJSON(&root, RefuseRepeatedKeys) // Parsing the whole document will report it.
	return converted
}

// expandedSize counts bytes, up to just past limit. An anchor that contains itself has no end.
func expandedSize(node *yaml.Node, anchors map[*yaml.Node]int64, limit int64) int64 {
	if node.Kind == yaml.AliasNode {
		return cmp.Or(anchors[node.Alias], limit+1)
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

// withoutAlias drops the one piece of the file that the parser's errors quote. It may be a password that starts with a star.
func withoutAlias(err error) error {
	if strings.Contains(err.Error(), "unknown anchor") {
		return errors.New("a value starts with *, and no anchor has that name; put it in quotes")
	}
	return err
}
