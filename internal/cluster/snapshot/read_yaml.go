package snapshot

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/textfile"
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

// batchKind stands for the kind of a list whose end has not been read.
const batchKind = "BatchOfList"

func (d *dumpReader) readYAML(r io.Reader) error {
	// Cut YAML often still parses, but kubectl writes a list's kind after its items.
	d.needsKind = true
	rest, err := d.readBatches(r)
	if err != nil {
		return err
	}
	documents, err := textfile.YAMLDocuments(rest.text, maxWholeYAML)
	if err != nil {
		return fmt.Errorf("it is cut short, or is neither JSON nor YAML: %w", renumber(err, lineInError, rest.lineInFile))
	}
	for _, document := range documents {
		if err := rest.readItems(d, document); err != nil {
			return err
		}
	}
	return nil
}

// readBatches reads the items of lists, up to the first batch that cannot stand alone, and returns what is left.
func (d *dumpReader) readBatches(r io.Reader) (*unparsedYAML, error) {
	var list listLayout
	rest := &unparsedYAML{linesTaken: map[int]int{}}
	lines := bufio.NewScanner(wholeReads{r})
	lines.Buffer(nil, maxWholeYAML)
	var starts documentStarts
	for lines.Scan() {
		if bytes.HasPrefix(lines.Bytes(), []byte(clusterInfoLogs)) {
			return nil, errClusterInfo
		}
		switch role := list.follow(lines.Bytes()); {
		case rest.stopped:
		case role == firstItem:
			rest.cuts, rest.itemsTaken = []cut{{offset: len(rest.text)}}, 0
		case role == afterItems, role == nextItem && rest.batchIsFull():
			rest.cuts = append(rest.cuts, cut{len(rest.text), list.item})
			if role == afterItems || len(rest.cuts) > yamlWorkers {
				if err := rest.takeBatches(d); err != nil {
					return nil, err
				}
			}
		}
		if starts.lacksSeparator(lines.Bytes()) {
			rest.linesTaken[rest.lines]--
			rest.text = append(rest.text, "---\n"...)
			rest.lines += 1
		}
		rest.lines++
		rest.text = append(append(rest.text, lines.Bytes()...), '\n')
		if len(rest.text) > maxWholeYAML {
			return nil, errTooMuchYAML
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return nil, errTooMuchYAML
	}
	return rest, lines.Err()
}

// wholeReads fills the scanner's buffer, which it would otherwise search again after each small read of a long line.
type wholeReads struct{ io.Reader }

func (r wholeReads) Read(p []byte) (int, error) {
	n, err := io.ReadFull(r.Reader, p)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = io.EOF
	}
	return n, err
}

// unparsedYAML is a file so far, less the batches that were taken out of it.
type unparsedYAML struct {
	text  []byte
	lines int
	// cuts has the start of each batch in text. The last batch is still growing.
	cuts    []cut
	stopped bool

	// These let an error give its place in the file: the items taken from the latest list, and the lines taken after each line.
	itemsTaken int
	linesTaken map[int]int
}

type cut struct{ offset, item int }

func (u *unparsedYAML) batchIsFull() bool {
	return len(u.text)-u.cuts[len(u.cuts)-1].offset >= yamlBatch
}

// takeBatches parses the complete batches side by side, and reads them in order.
func (u *unparsedYAML) takeBatches(d *dumpReader) error {
	converted := make([][]byte, len(u.cuts)-1)
	var workers sync.WaitGroup
	for i := range converted {
		workers.Go(func() { converted[i] = textfile.IndependentYAML(u.text[u.cuts[i].offset:u.cuts[i+1].offset]) })
	}
	workers.Wait()

	start, end := u.cuts[0].offset, u.cuts[0].offset
	for i, items := range converted {
		u.stopped = items == nil
		if u.stopped {
			break
		}
		if err := u.readItems(d, fmt.Appendf(nil, `{"items":%s,"kind":%q}`, items, batchKind)); err != nil {
			return err
		}
		end, u.itemsTaken = u.cuts[i+1].offset, u.cuts[i+1].item
	}
	taken := countLines(u.text[start:end])
	u.linesTaken[u.lines-countLines(u.text[start:])] += taken
	u.lines -= taken
	u.text = slices.Delete(u.text, start, end)
	u.cuts = []cut{{offset: start}}
	return nil
}

func (u *unparsedYAML) readItems(d *dumpReader, document []byte) error {
	if err := d.readJSON(bytes.NewReader(document)); err != nil {
		return renumber(err, itemInError, func(item int) int { return u.itemsTaken + item })
	}
	return nil
}

func (u *unparsedYAML) lineInFile(line int) int {
	inFile := line
	for after, taken := range u.linesTaken {
		if after < line {
			inFile += taken
		}
	}
	return inFile
}

func countLines(text []byte) int { return bytes.Count(text, []byte("\n")) }

var (
	lineInError = regexp.MustCompile(`\bline \d+`)
	itemInError = regexp.MustCompile(`\bitems\[\d+`)
)

// renumber changes the numbers that end each place in an error. The parsers give them only as text.
func renumber(err error, place *regexp.Regexp, change func(int) int) error {
	return errors.New(place.ReplaceAllStringFunc(err.Error(), func(found string) string {
		words := strings.TrimRight(found, "0123456789")
		number, _ := strconv.Atoi(found[len(words):])
		return words + strconv.Itoa(change(number))
	}))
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
	// item is the index of the latest item.
	item int
}

func (l *listLayout) follow(line []byte) lineRole {
	content := bytes.TrimLeft(line, " \t")
	indent := len(line) - len(content)
	isItem := string(content) == "-" || bytes.HasPrefix(content, []byte("- "))
	switch {
	case len(content) == 0 || content[0] == '#', l.hasItem && indent > l.indent:
		return otherLine
	case isItem && l.hasItem && indent == l.indent:
		l.item++
		return nextItem
	case isItem && l.inItems && !l.hasItem:
		l.hasItem, l.indent = true, indent
		return firstItem
	}
	ended := l.hasItem && indent == 0
	*l = (listLayout{inItems: string(line) == "items:"})
	if ended {
		return afterItems
	}
	return otherLine
}

// documentStarts finds where one file was appended to another, since kubectl writes no "---" before a document.
type documentStarts struct{ firstKey string }

func (s *documentStarts) lacksSeparator(line []byte) bool {
	if len(line) == 0 || bytes.ContainsAny(line[:1], " \t#") {
		return false
	}
	switch key, _, _ := bytes.Cut(line, []byte(":")); {
	case bytes.HasPrefix(line, []byte("---")):
		s.firstKey = ""
	case s.firstKey == "":
		s.firstKey = string(key)
	default:
		return string(key) == s.firstKey && (s.firstKey == "apiVersion" || s.firstKey == "kind")
	}
	return false
}
