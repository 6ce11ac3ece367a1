package tfplan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"
)

const launchTemplateType = "aws_launch_template"

type launchTemplate struct {
	ID           string `json:"id"`
	Name         string `json:"name"`
	InstanceType string `json:"instance_type"`
	// Each is 0 where it is not known yet.
	Latest  int64 `json:"latest_version"`
	Default int64 `json:"default_version"`
}

type templateReference struct{ ID, Name, Version string }

// templateVersion is the one that a group uses.
type templateVersion struct {
	// version is "0" for one that the apply will make.
	version string
	// instanceType is empty where the plan does not show that version. isSameType is then set if the template has kept its type.
	instanceType string
	isSameType   bool
}

// launchTemplates gives the versions that a group uses before and afterwards.
func (r *resource) launchTemplates(before, after *eksNodeGroup) (was, is templateVersion) {
	if before != nil && len(before.Template) > 0 {
		older, _ := r.findTemplate(before.Template.get())
		was = versionOf(before.Template.get(), older)
	}
	if after == nil || len(after.Template) == 0 {
		return was, is
	}
	older, newer := r.findTemplate(after.Template.get())
	is = versionOf(after.Template.get(), newer, older)
	is.isSameType = is.version == was.version && before != nil && before.Template.get().ID == after.Template.get().ID
	return was, is
}

// versionOf takes the states of the template, the newest first. A state has the settings of its latest version only.
func versionOf(reference templateReference, states ...*launchTemplate) templateVersion {
	found := templateVersion{version: cmp.Or(reference.Version, "0")}
	if newest := states[0]; newest != nil && reference.Version == "$Latest" {
		found.version = fmt.Sprint(newest.Latest)
	} else if newest != nil && reference.Version == "$Default" {
		found.version = fmt.Sprint(newest.Default)
	}
	for _, state := range states {
		if state != nil && fmt.Sprint(state.Latest) == found.version {
			found.instanceType = state.InstanceType
			break
		}
	}
	return found
}

// findTemplate goes by the ID or the name. While neither is known, it goes by what the configuration refers to.
func (r *resource) findTemplate(reference templateReference) (before, after *launchTemplate) {
	var matches [][2]*launchTemplate
	for _, other := range r.plan.resources {
		if other.Type != launchTemplateType || other.DeposedKey != "" {
			continue
		}
		was, is, _ := states[launchTemplate](other) // One that cannot be read leaves the type unknown.
		isNamed := func(state *launchTemplate) bool {
			return state != nil && (reference.ID != "" && state.ID == reference.ID || reference.Name != "" && state.Name == reference.Name)
		}
		if isNamed(was) || isNamed(is) {
			return was, is
		}
		if reference.ID+reference.Name == "" && other.has(tfjson.ActionCreate) && r.mayReferTo(other) {
			matches = append(matches, [2]*launchTemplate{was, is})
		}
	}
	if len(matches) != 1 {
		return nil, nil
	}
	return matches[0][0], matches[0][1]
}

// mayReferTo is true for any template of the same module where the configuration hides the reference, in a dynamic block or a local.
func (r *resource) mayReferTo(template *resource) bool {
	if template.ModuleAddress != r.ModuleAddress || r.Index != nil && template.Index != nil && r.Index != template.Index {
		return false
	}
	var references []string
	for _, name := range []string{"id", "name"} {
		if expression, _ := r.expressionAt(attribute{"launch_template", "0", name}); expression != nil {
			references = append(references, expression.References...)
		}
	}
	isOfTemplate := func(reference string) bool { return strings.HasPrefix(reference, launchTemplateType+".") }
	return slices.Contains(references, template.Type+"."+template.Name) || !slices.ContainsFunc(references, isOfTemplate)
}
