package kube

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/textfile"
)

// The YAML parser builds a whole document, at many times its size. So a list's items go to it
// in batches, and only what is left of the file is parsed whole.
const (
	yamlBatch    = 128 << 10
	yamlWorkers  = 8
	maxWholeYAML = 64 << 20
)

var errTooMuchYAML = fmt.Errorf("as YAML that has anchors or a syntax error, or is not a List as kubectl writes it, %w",
	&textfile.TooLargeError{Limit: maxWholeYAML})

var newline = []byte("\n")

func (d *dumpReader) readYAML(r io.Reader) error {
	// Cut YAML often still parses, but kubectl writes a list's kind after its items.
	d.needsKind = true
	rest, err := d.readBatches(r)
	if err != nil {
		return err
	}
	documents, err := textfile.YAMLDocuments(rest, maxWholeYAML)
	if err != nil {
		return fmt.Errorf("it is cut short, or is neither JSON nor YAML: %w", err)
	}
	for _, document := range documents {
		if err := d.readJSON(bytes.NewReader(document)); err != nil {
			return err
		}
	}
	return nil
}

// readBatches reads the items of lists, up to the first batch that cannot stand alone, and returns the text without them.
func (d *dumpReader) readBatches(r io.Reader) ([]byte, error) {
	var list listLayout
	var pending yamlBatches
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, maxWholeYAML)
	for lines.Scan() {
		switch role := list.follow(lines.Bytes()); {
		case pending.stopped:
		case role == firstItem:
			pending.cuts = []int{len(pending.text)}
		case role == afterItems, role == nextItem && pending.lastIsFull():
			pending.cuts = append(pending.cuts, len(pending.text))
			if role == afterItems || len(pending.cuts) > yamlWorkers {
				if err := pending.readInto(d); err != nil {
					return nil, err
				}
			}
		}
		if pending.text = append(append(pending.text, lines.Bytes()...), '\n'); len(pending.text) > maxWholeYAML {
			return nil, errTooMuchYAML
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return nil, errTooMuchYAML
	}
	// Blank lines keep the line number of a later error right.
	return slices.Concat(bytes.Repeat(newline, pending.linesRead), pending.text), lines.Err()
}

// yamlBatches is the text that has not been parsed yet.
type yamlBatches struct {
	text []byte
	// cuts has the start of each batch in text. The last batch is still growing.
	cuts      []int
	linesRead int
	stopped   bool
}

func (b *yamlBatches) lastIsFull() bool { return len(b.text)-b.cuts[len(b.cuts)-1] >= yamlBatch }

// readInto parses the complete batches side by side, and takes them out of the text in order.
func (b *yamlBatches) readInto(d *dumpReader) error {
	converted := make([][]byte, len(b.cuts)-1)
	var workers sync.WaitGroup
	for i := range converted {
		workers.Go(func() { converted[i] = textfile.IndependentYAML(b.text[b.cuts[i]:b.cuts[i+1]]) })
	}
	workers.Wait()

	start := b.cuts[0]
	for i, items := range converted {
		if b.stopped = items == nil; b.stopped {
			break
		}
		if err := d.readJSON(bytes.NewReader(fmt.Appendf(nil, `{"items":%s,"kind":"List"}`, items))); err != nil {
			if b.linesRead > 0 {
				err = fmt.Errorf("counting items from line %d, %w", 1+b.linesRead+bytes.Count(b.text[:start], newline), err)
			}
			return err
		}
		size := b.cuts[i+1] - b.cuts[i]
		b.linesRead += bytes.Count(b.text[start:start+size], newline)
		b.text = slices.Delete(b.text, start, start+size)
	}
	b.cuts = []int{start}
	return nil
}

type lineRole int

const (
	otherLine lineRole = iota
	firstItem
	nextItem
	afterItems
)

// listLayout follows the lines of a block sequence under a top-level "items:".
type listLayout struct {
	inItems, hasItem bool
	indent           int
}

func (l *listLayout) follow(line []byte) lineRole {
	content := bytes.TrimLeft(line, " \t")
	indent := len(line) - len(content)
	isItem := string(content) == "-" || bytes.HasPrefix(content, []byte("- "))
	switch {
	case len(content) == 0 || content[0] == '#', l.hasItem && indent > l.indent:
		return otherLine
	case isItem && l.hasItem && indent == l.indent:
		return nextItem
	case isItem && l.inItems && !l.hasItem:
		l.hasItem, l.indent = true, indent
		return firstItem
	}
	ended := l.hasItem && indent == 0
	if *l = (listLayout{inItems: string(line) == "items:"}); ended {
		return afterItems
	}
	return otherLine
}
