package textfile

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"
)

// RepeatedKeys says what to do with a key that a mapping has twice.
type RepeatedKeys bool

// kubectl keeps the last. In a dump, a repeated key means that two files were joined.
const (
	RefuseRepeatedKeys RepeatedKeys = false
	KeepLastKey        RepeatedKeys = true
)

// maxDepth is far beyond any manifest.
const maxDepth = 200

// AsJSON is nil for an empty document. No error quotes a value.
// The library's own decoder compares each key with every other, which takes half a minute for 50,000.
func AsJSON(root *yaml.Node, repeated RepeatedKeys) ([]byte, error) {
	if len(root.Content) == 0 || root.Content[0].Tag == "!!null" {
		return nil, nil
	}
	converter := &converter{repeated: repeated}
	err := converter.convert(root.Content[0], 0)
	return converter.text, err
}

type converter struct {
	repeated RepeatedKeys
	text     []byte
}

func (c *converter) convert(node *yaml.Node, depth int) error {
	switch {
	case depth > maxDepth:
		return errTooDeep(node)
	case node.Kind == yaml.AliasNode:
		return c.convert(node.Alias, depth+1)
	case node.Kind == yaml.MappingNode:
		return c.convertMapping(node, depth)
	case node.Kind == yaml.ScalarNode:
		return c.convertScalar(node)
	}
	c.text = append(c.text, '[')
	for i, item := range node.Content {
		if i > 0 {
			c.text = append(c.text, ',')
		}
		if err := c.convert(item, depth+1); err != nil {
			return err
		}
	}
	c.text = append(c.text, ']')
	return nil
}

func errTooDeep(node *yaml.Node) error {
	return fmt.Errorf("line %d: it is nested more than %d deep", node.Line, maxDepth)
}

func (c *converter) quote(text string) {
	c.text, _ = jsontext.AppendQuote(c.text, text) // The parser has refused what is not UTF-8.
}

func (c *converter) convertScalar(node *yaml.Node) error {
	if node.Tag == "!!str" {
		c.quote(node.Value)
		return nil
	}
	var value any
	var encoded []byte
	err := node.Decode(&value)
	if err == nil {
		encoded, err = json.Marshal(value, jsontext.AllowInvalidUTF8(true))
	}
	if err != nil {
		return fmt.Errorf("line %d: it has a value that JSON cannot hold; put it in quotes", node.Line)
	}
	c.text = append(c.text, encoded...)
	return nil
}

type entry struct{ key, value *yaml.Node }

func (c *converter) convertMapping(node *yaml.Node, depth int) error {
	entries, err := c.entriesOf(node, depth)
	if err != nil {
		return err
	}
	c.text = append(c.text, '{')
	for i, entry := range entries {
		if i > 0 {
			c.text = append(c.text, ',')
		}
		c.quote(entry.key.Value)
		c.text = append(c.text, ':')
		if err := c.convert(entry.value, depth+1); err != nil {
			return err
		}
	}
	c.text = append(c.text, '}')
	return nil
}

// entriesOf has each key once: the mapping's own, and then those that it merges with <<.
func (c *converter) entriesOf(mapping *yaml.Node, depth int) ([]entry, error) {
	var entries, merged []entry
	index := make(map[string]int, len(mapping.Content)/2)
	for pair := range slices.Chunk(mapping.Content, 2) {
		own := entry{cmp.Or(pair[0].Alias, pair[0]), pair[1]}
		earlier, isRepeated := index[own.key.Value]
		switch {
		case own.key.Kind != yaml.ScalarNode:
			return nil, fmt.Errorf("line %d: it has a key that is not text; put it in quotes", own.key.Line)
		case own.key.Tag == "!!merge":
			more, err := c.mergedEntries(own.value, depth+1)
			if err != nil {
				return nil, err
			}
			merged = append(merged, more...)
		case isRepeated && c.repeated == RefuseRepeatedKeys:
			first := entries[earlier].key.Line
			return nil, fmt.Errorf("line %d: mapping key %q already defined at line %d", own.key.Line, own.key.Value, first)
		case isRepeated:
			entries[earlier] = own
		default:
			index[own.key.Value] = len(entries)
			entries = append(entries, own)
		}
	}
	for _, other := range merged {
		if _, isSet := index[other.key.Value]; !isSet {
			index[other.key.Value] = len(entries)
			entries = append(entries, other)
		}
	}
	return entries, nil
}

func (c *converter) mergedEntries(node *yaml.Node, depth int) (entries []entry, err error) {
	node = cmp.Or(node.Alias, node)
	switch {
	case depth > maxDepth:
		return nil, errTooDeep(node)
	case node.Kind == yaml.MappingNode:
		return c.entriesOf(node, depth)
	case node.Kind != yaml.SequenceNode:
		return nil, fmt.Errorf("line %d: << takes a mapping, or a list of them", node.Line)
	}
	for _, item := range node.Content {
		more, err := c.mergedEntries(item, depth+1)
		if err != nil {
			return nil, err
		}
		entries = append(entries, more...)
	}
	return entries, nil
}
