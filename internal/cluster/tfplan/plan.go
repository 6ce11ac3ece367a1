// Package tfplan reads the JSON of a Terraform or OpenTofu plan, or of a state, as a change to a cluster.
// Each type of resource is one file, and one line in readers.
package tfplan

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/textfile"
)

// MaxBytes is the most that a plan can have.
const MaxBytes = 256 << 20

const howToPrint = "Run `terraform plan -out plan.out`, and give what `terraform show -json plan.out` prints"

// Plan is the resources that bear on a cluster.
type Plan struct {
	resources []*resource
	// others is the number that change, and that bear on none.
	others  int
	secrets *Secrets
}

// document is the parts of tfjson.Plan and of tfjson.State that are read. The rest would only double the time and the memory.
type document struct {
	FormatVersion   string                   `json:"format_version"`
	ResourceChanges []*tfjson.ResourceChange `json:"resource_changes"`
	PriorState      struct {
		Values *tfjson.StateValues `json:"values"`
	} `json:"prior_state"`
	PlannedValues *struct{}                        `json:"planned_values"`
	Values        *tfjson.StateValues              `json:"values"`
	Config        *tfjson.Config                   `json:"configuration"`
	Variables     map[string]*tfjson.PlanVariable  `json:"variables"`
	Errored       bool                             `json:"errored"`
	Deferred      []*tfjson.DeferredResourceChange `json:"deferred_changes"`
	// These are of other files that are taken for a plan.
	Lineage string `json:"lineage"`
	Level   string `json:"@level"`
}

// Read takes a file's name, or - for standard input.
func Read(name string, stdin io.Reader) (plan *Plan, err error) {
	read := func(r io.Reader) (err error) {
		plan, err = parse(r)
		return err
	}
	if name == "-" {
		name, err = "on standard input", read(textfile.Limit(stdin, MaxBytes))
	} else {
		err = textfile.WithBytes(name, MaxBytes, read)
	}
	if err != nil {
		return nil, fmt.Errorf("the plan %s cannot be used: %w", name, err)
	}
	return plan, nil
}

func parse(r io.Reader) (*Plan, error) {
	text := bufio.NewReader(textfile.Decode(r))
	if start, _ := text.Peek(2); string(start) == "PK" {
		return nil, errors.New("it is the binary file. Give what `terraform show -json FILE` prints of it")
	}
	var d document
	decoder := json.NewDecoder(text)
	decoder.UseNumber()
	err := decoder.Decode(&d)
	_, isSyntax := errors.AsType[*json.SyntaxError](err)
	_, isOfType := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case errors.Is(err, io.EOF):
		return nil, errors.New("it is empty. " + howToPrint)
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, errors.New("it is cut short. " + howToPrint)
	case isSyntax || isOfType: // Their words can quote a value.
		return nil, errors.New("it is not the JSON of a plan. " + howToPrint)
	case err != nil:
		return nil, err
	case d.Level != "":
		return nil, errors.New("it is the log that `terraform plan -json` prints. " + howToPrint)
	case d.Lineage != "":
		return nil, errors.New("it is a state file. Give what `terraform show -json` prints")
	case d.FormatVersion == "" || decoder.More():
		return nil, errors.New("it is not the JSON of one plan. " + howToPrint)
	case !strings.HasPrefix(d.FormatVersion, "1.") && !strings.HasPrefix(d.FormatVersion, "0."):
		return nil, errors.New("its format_version is newer than 1, which this release reads")
	case d.Errored:
		return nil, errors.New("it has errored, so it lacks some changes. Mend that error, and plan again")
	}
	return d.plan(), nil
}

func (d *document) plan() *Plan {
	p := &Plan{secrets: &Secrets{}}
	configs := map[string]*tfjson.ConfigResource{}
	if d.Config != nil {
		indexConfig(d.Config.RootModule, "", configs)
		p.secrets.addVariables(d.Config.RootModule, d.Variables)
	}
	isListed := map[string]bool{}
	add := func(listed *tfjson.ResourceChange, isDeferred bool) {
		if listed == nil || listed.Change == nil || listed.Mode == tfjson.DataResourceMode {
			return
		}
		isListed[listed.Address], isListed[listed.PreviousAddress] = true, true
		r := &resource{ResourceChange: listed, plan: p, config: configs[withoutKeys(listed.Address)], isDeferred: isDeferred}
		switch {
		case r.bearsOnCluster():
			p.resources = append(p.resources, r)
			p.secrets.addResource(r)
		case r.isChanged():
			p.others++
		}
	}
	for _, listed := range d.ResourceChanges {
		add(listed, false)
	}
	for _, deferred := range d.Deferred {
		add(cmp.Or(deferred, &tfjson.DeferredResourceChange{}).ResourceChange, true)
	}
	if state := cmp.Or(d.PriorState.Values, d.Values); state != nil {
		for stored := range resourcesOf(state.RootModule) {
			if !isListed[stored.Address] && stored.DeposedKey == "" {
				add(unchanged(stored), false)
			}
		}
	}
	return p
}

func indexConfig(module *tfjson.ConfigModule, prefix string, into map[string]*tfjson.ConfigResource) {
	if module == nil {
		return
	}
	for _, config := range module.Resources {
		if config != nil {
			into[prefix+config.Address] = config
		}
	}
	for name, call := range module.ModuleCalls {
		indexConfig(cmp.Or(call, &tfjson.ModuleCall{}).Module, prefix+"module."+name+".", into)
	}
}

var instanceKey = regexp.MustCompile(`\[(\d+|"([^"\\]|\\.)*")\]`)

// withoutKeys is the address of a resource's block.
func withoutKeys(address string) string { return instanceKey.ReplaceAllString(address, "") }

func resourcesOf(module *tfjson.StateModule) iter.Seq[*tfjson.StateResource] {
	return func(yield func(*tfjson.StateResource) bool) {
		for left := []*tfjson.StateModule{module}; len(left) > 0; left = left[1:] {
			if left[0] == nil {
				continue
			}
			for _, stored := range left[0].Resources {
				if stored != nil && !yield(stored) {
					return
				}
			}
			left = append(left, left[0].ChildModules...)
		}
	}
}

func unchanged(stored *tfjson.StateResource) *tfjson.ResourceChange {
	same := &tfjson.Change{Actions: tfjson.Actions{tfjson.ActionNoop}, Before: stored.AttributeValues, After: stored.AttributeValues}
	_ = json.Unmarshal(stored.SensitiveValues, &same.BeforeSensitive) // Old formats have none.
	module := strings.TrimSuffix(stored.Address[:max(strings.LastIndex(stored.Address, stored.Type+"."+stored.Name), 0)], ".")
	return &tfjson.ResourceChange{
		Address:       stored.Address,
		ModuleAddress: module,
		Mode:          stored.Mode,
		Type:          stored.Type,
		Name:          stored.Name,
		Change:        same,
	}
}

// Secrets is the values that no output may have. It is nil for a nil plan.
func (p *Plan) Secrets() *Secrets {
	if p == nil {
		return nil
	}
	return p.secrets
}
