// Package diagnostic is what the provider has to tell the operator, in the two parts that Terraform shows.
package diagnostic

import (
	"fmt"
	"regexp"
	"strings"
)

// Finding is an error or a warning.
type Finding struct {
	// Summary names the objects concerned, since Terraform folds warnings with equal summaries.
	Summary string
	Detail  string
	// IsWarning is set where the operation goes on.
	IsWarning bool
}

func (f *Finding) Error() string { return f.Summary + ": " + f.Detail }

// Refusal stops the operation.
func Refusal(summary, detail string, values ...any) *Finding {
	return &Finding{Summary: summary, Detail: fmt.Sprintf(detail, values...)}
}

// Warning lets it go on.
func Warning(summary, detail string, values ...any) *Finding {
	return &Finding{Summary: summary, Detail: fmt.Sprintf(detail, values...), IsWarning: true}
}

var notInIdentifier = regexp.MustCompile(`[^A-Za-z0-9]+`)

// Address guesses the address of the resource that would manage an object.
func Address(resourceType, importID string) string {
	label := notInIdentifier.ReplaceAllString(importID, "_")
	if label[0] <= '9' {
		label = "_" + label
	}
	return resourceType + "." + label
}

// AlreadyExists refuses a create, and shows how to import what is there.
func AlreadyExists(what, place, address, importID string) *Finding {
	// In HCL, ${ and %{ would start a template.
	quotedID := strings.NewReplacer("${", "$${", "%{", "%%{").Replace(fmt.Sprintf("%q", importID))
	return Refusal(what+" already exists",
		"It is in %s. To manage it here, add this block, with `to` set to this resource's address:\n\n"+
			"  import {\n    to = %s\n    id = %s\n  }\n\n"+
			"If this run also destroys it under another address, just apply again; a moved block avoids that next time. "+
			"If this is a replacement, the cause is create_before_destroy, on this resource or on one that depends on it: "+
			"two cannot have the same name.", place, address, quotedID)
}

// Sentence gives an error a capital and a full stop.
func Sentence(err error) string {
	text := err.Error()
	// An error may start with a path or an argument's name, whose case matters.
	if first, _, _ := strings.Cut(text, " "); plainWord.MatchString(first) {
		text = strings.ToUpper(text[:1]) + text[1:]
	}
	if strings.HasSuffix(text, ".") || strings.HasSuffix(text, "?") {
		return text
	}
	return text + "."
}

var plainWord = regexp.MustCompile(`^[a-z]+$`)
