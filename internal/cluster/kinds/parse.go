package kinds

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/textfile"
)

// MaxBytes is the most that one file of declarations can have.
const MaxBytes = 1 << 20

// ReadFiles is the shipped kinds, and those that some files declare. It is nil where there are no files.
func ReadFiles(names []string) (registry Registry, err error) {
	for _, name := range names {
		text, err := textfile.Read(name, MaxBytes)
		if err != nil {
			return nil, fmt.Errorf("the kinds in %s cannot be read: %w", name, err)
		}
		if registry, err = registry.With(name, text); err != nil {
			return nil, err
		}
	}
	return registry, nil
}

// With is the registry and a user's declarations. One of a kind that it has takes that one's place. file is what messages call the text.
func (r Registry) With(file string, text []byte) (Registry, error) {
	declared, err := parse(file, text)
	if err != nil {
		return nil, err
	}
	if declared == nil {
		return nil, fmt.Errorf("%s:1: it declares no kind; write a list, of which each entry has apiVersion, kind and podSets", file)
	}
	all := Registry(slices.Clone(r.All()))
	for _, kind := range declared {
		all = slices.DeleteFunc(all, func(other *Kind) bool { return other.Name == kind.Name && other.Group() == kind.Group() })
		if all.Titled(kind.Title) != nil {
			kind.Title = kind.Name + "." + kind.Group()
		}
		if fault := kind.faultAsUsers(all); fault != "" {
			return nil, fmt.Errorf("%s:%d: %s", file, kind.line, fault)
		}
		for _, expression := range kind.Expressions() {
			if _, err := expression.program(); err != nil {
				return nil, err
			}
		}
		all = append(all, kind)
	}
	return all, nil
}

var (
	yamlFault    = regexp.MustCompile(`line (\d+): (.*)`)
	unknownField = regexp.MustCompile(`field (\S+) not found in type .*`)
	wrongType    = regexp.MustCompile(`cannot unmarshal .* into (\S+)`)
)

func parse(file string, text []byte) (declared []*Kind, err error) {
	entries := yaml.NewDecoder(bytes.NewReader(text))
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	for {
		var nodes []yaml.Node
		var document []*Kind
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return declared, nil
		} else if err != nil {
			return nil, describe(file, err)
		}
		_ = entries.Decode(&nodes) // It has been decoded once already.
		for i, kind := range document {
			kind = cmp.Or(kind, &Kind{})
			kind.complete(file, nodes[i].Line)
			declared = append(declared, kind)
		}
	}
}

func describe(file string, err error) error {
	parts := yamlFault.FindStringSubmatch(err.Error())
	if parts == nil {
		return fmt.Errorf("%s:1: %s", file, strings.TrimPrefix(err.Error(), "yaml: "))
	}
	fault := unknownField.ReplaceAllString(parts[2], "a declaration has no field $1 here; the guide to kinds lists them")
	if into := wrongType.FindStringSubmatch(fault); into != nil {
		fault = "this value has the wrong type"
		if strings.HasPrefix(into[1], "[]") {
			fault = "this must be a list; start each entry with a dash"
		}
	}
	return fmt.Errorf("%s:%s: %s", file, parts[1], fault)
}

func (k *Kind) complete(file string, line int) {
	guessed, _ := meta.UnsafeGuessKindToResource(schema.GroupVersionKind{Kind: k.Name})
	k.Title, k.Plural, k.line = cmp.Or(k.Title, k.Name), cmp.Or(k.Plural, guessed.Resource), line
	for _, expression := range k.Expressions() {
		expression.File = file
	}
}

// faultAsUsers is empty for a sound declaration. earlier has the kinds that it may refer to.
func (k *Kind) faultAsUsers(earlier Registry) string {
	switch _, version, _ := strings.Cut(k.APIVersion, "/"); {
	case k.Name == "" || k.APIVersion == "":
		return "a declaration needs both apiVersion and kind"
	case k.IsBuiltIn() || version == "":
		return "its apiVersion must have a group and a version, as in example.com/v1. Kubernetes' own kinds cannot be declared"
	case validation.IsDNS1123Label(k.Plural) != nil || validation.IsDNS1123Subdomain(k.Group()) != nil || validation.IsDNS1123Label(version) != nil:
		return "its apiVersion, kind or plural is not a name that Kubernetes takes"
	case k.Reader != "" || k.IsRun || k.Admission.Templates != nil:
		return "reader, run and admission are only for the kinds that are shipped"
	case k.Sets == nil:
		return k.Name + " has no podSets; write podSets: [] if it makes no pods"
	}
	names := sets.New[string]()
	for _, set := range k.Sets {
		switch {
		case set.Name == "" && set.Each == nil || set.Name != "" && names.Has(set.Name):
			return "each of the podSets of " + k.Name + " needs a name of its own"
		case (set.Template == nil) == (set.As == ""), (set.As == "") != (set.Spec == nil):
			return "each of the podSets of " + k.Name + " needs either a template, or both as and spec"
		case set.As != "" && earlier.Titled(set.As) == nil:
			return "as names " + set.As + ", which is neither shipped nor declared before"
		}
		names.Insert(set.Name)
	}
	if slices.ContainsFunc(slices.Concat(k.Unverified, k.Refused, k.Notes), func(c Condition) bool { return c.Because == "" }) {
		return "each condition of " + k.Name + " needs because, which says why"
	}
	return ""
}
