package specpolicy

import (
	"strings"
	"sync"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kinds"
)

// workloadKind is a kind of object that holds pod templates.
type workloadKind struct {
	group, kind, plural string
	// templates are paths, with spaces between them. In one, list[key] is each item of a list, known by its field key.
	templates string
	// predatesPolicy is kinds.Admission.PredatesStamps.
	predatesPolicy bool
}

var podKind = workloadKind{kind: "Pod", plural: "pods"}

// workloadKinds are those of the registry whose templates the policy fills.
var workloadKinds = sync.OnceValue(func() (all []workloadKind) {
	for _, kind := range kinds.Registry(nil).All() {
		if templates := strings.Join(kind.Admission.Templates, " "); templates != "" {
			all = append(all, workloadKind{kind.Group(), kind.Name, kind.Plural, templates, kind.Admission.PredatesStamps})
		}
	}
	return all
})

// podTemplateLocation is one of a kind's paths. list and key are empty for a template that is in no list.
type podTemplateLocation struct {
	list   []string
	key    string
	fields []string
}

func (k workloadKind) locations() (locations []podTemplateLocation) {
	fields := func(path string) []string { return strings.FieldsFunc(path, func(r rune) bool { return r == '.' }) }
	for path := range strings.SplitSeq(k.templates, " ") {
		location := podTemplateLocation{fields: fields(path)}
		if list, rest, inList := strings.Cut(path, "["); inList {
			key, inItem, _ := strings.Cut(rest, "]")
			location = podTemplateLocation{list: fields(list), key: key, fields: fields(inItem)}
		}
		locations = append(locations, location)
	}
	return locations
}
