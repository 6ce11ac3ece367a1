package admission

import (
	_ "embed"
	"encoding/json"
	"slices"
	"strings"
	"text/template"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/kube"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/textfile"
)

// What users and the policies write on a pod template. policies.yaml.tmpl spells these out.
const (
	specLabel          = kube.Group + "/spec"
	settingsAnnotation = kube.Group + "/settings"
)

const (
	admissionGroup   = "admissionregistration.k8s.io"
	mutatingPolicy   = "MutatingAdmissionPolicy"
	validatingPolicy = "ValidatingAdmissionPolicy"
	managedByLabel   = "app.kubernetes.io/managed-by"
	managedBy        = "terraform-provider-aiinfra"
)

// RemoveCommand does by hand what Remove does.
const RemoveCommand = "kubectl delete validatingadmissionpolicybindings,validatingadmissionpolicies," +
	"mutatingadmissionpolicybindings,mutatingadmissionpolicies -l " + managedByLabel + "=" + managedBy

//go:embed policies.yaml.tmpl
var admissionTemplate string

// podTemplateLocation is a place where objects keep a pod template. Its methods give CEL.
type podTemplateLocation struct {
	Name  string
	IsPod bool
	Rules []rule
	// places has the fields that lead to the template: for the kinds that differ, and last for all others.
	places []place
}

type rule struct{ Group, Resources string }

type place struct {
	kind   string
	fields []string
}

// A PyTorchJob has two templates, so its workers take a slot of their own.
var podTemplateLocations = []podTemplateLocation{
	{Name: "pods", IsPod: true, Rules: []rule{{"", "pods"}}, places: []place{{}}},
	{
		Name:  "workloads",
		Rules: []rule{{"batch", "jobs, cronjobs"}, {"apps", "deployments, statefulsets, daemonsets, replicasets"}, {"kubeflow.org", "pytorchjobs"}},
		places: []place{
			{"CronJob", []string{"spec", "jobTemplate", "spec", "template"}},
			{"PyTorchJob", []string{"spec", "pytorchReplicaSpecs", "Master", "template"}},
			{"", []string{"spec", "template"}},
		},
	},
	{
		Name: "pytorch-workers", Rules: []rule{{"kubeflow.org", "pytorchjobs"}},
		places: []place{{"", []string{"spec", "pytorchReplicaSpecs", "Worker", "template"}}},
	},
}

func (s podTemplateLocation) byKind(expression func(fields []string) string) string {
	var choice string
	for _, place := range s.places {
		if place.kind == "" {
			choice += expression(place.fields)
		} else {
			choice += "request.kind.kind == '" + place.kind + "' ? " + expression(place.fields) + " : "
		}
	}
	return "(" + choice + ")"
}

func (s podTemplateLocation) templateOf(object string) string {
	return s.byKind(func(fields []string) string {
		if fields == nil {
			return "dyn(" + object + ")"
		}
		return "dyn(" + object + ".?" + strings.Join(fields, ".?") + ".orValue({}))"
	})
}

// New is the template in the request, and Old the one that it replaces.
func (s podTemplateLocation) New() string { return s.templateOf("object") }
func (s podTemplateLocation) Old() string { return s.templateOf("oldObject") }

// Path is the template's JSON pointer.
func (s podTemplateLocation) Path() string {
	return s.byKind(func(fields []string) string { return "'" + strings.Join(append([]string{""}, fields...), "/") + "'" })
}

// Labelled is whether the template has the label. No object, however odd, makes it fail.
func (s podTemplateLocation) Labelled() string {
	return s.byKind(func(fields []string) string {
		var guards string
		at := "dyn(object)"
		for _, field := range slices.Concat(fields, []string{"metadata", "labels"}) {
			at += "." + field
			guards += "has(" + at + ") && type(" + at + ") == map && "
		}
		return guards + "'" + specLabel + "' in " + at
	})
}

// Sides are the two halves of a container's resources.
func (podTemplateLocation) Sides() []string { return []string{"requests", "limits"} }

// admissionObject is a policy or a binding.
type admissionObject struct {
	APIVersion string            `json:"apiVersion"`
	Kind       string            `json:"kind"`
	Metadata   metav1.ObjectMeta `json:"metadata"`
	Spec       json.RawMessage   `json:"spec"`
}

func (o admissionObject) resource() kube.Resource {
	plural := strings.Replace(strings.ToLower(o.Kind)+"s", "policys", "policies", 1)
	return kube.Resource{GroupVersion: o.APIVersion, Plural: plural, Role: "aiinfra-admission"}
}

// bindingSpec serves both kinds of binding: a mutating one has the same fields, less the actions.
type bindingSpec = admissionv1.ValidatingAdmissionPolicyBindingSpec

// objects lists what makes up the admission, in the order to install it: nothing is refused before it can be filled.
// With no version for mutating policies, it lists only the validating ones.
func (a Settings) objects(mutatingVersion string) ([]admissionObject, error) {
	var templates *template.Template
	templates, err := template.New("").Funcs(template.FuncMap{"oneLine": func(name string, s podTemplateLocation) (string, error) {
		var text strings.Builder
		err := templates.ExecuteTemplate(&text, name, s)
		return strings.Join(strings.Fields(text.String()), " "), err
	}}).Parse(admissionTemplate)
	if err != nil {
		return nil, err
	}
	var text strings.Builder
	for _, location := range podTemplateLocations {
		text.WriteString("\n---\n")
		if err := templates.Execute(&text, location); err != nil {
			return nil, err
		}
	}
	policies, err := textfile.YAMLDocuments([]byte(text.String()), kube.MaxPageSize)
	if err != nil {
		return nil, err
	}

	var mutating, validating []admissionObject
	for _, document := range policies {
		var policy admissionObject
		if err := json.Unmarshal(document, &policy); err != nil {
			return nil, err
		}
		policy.Metadata.Labels = map[string]string{managedByLabel: managedBy}
		if policy.Kind == validatingPolicy {
			policy.APIVersion = admissionGroup + "/v1"
			validating = append(validating, policy, a.binding(policy))
		} else if mutatingVersion != "" {
			policy.APIVersion = admissionGroup + "/" + mutatingVersion
			mutating = append(mutating, policy, a.binding(policy))
		}
	}
	return slices.Concat(mutating, validating), nil
}

func (a Settings) binding(policy admissionObject) admissionObject {
	binding := bindingSpec{PolicyName: policy.Metadata.Name, MatchResources: &admissionv1.MatchResources{NamespaceSelector: &metav1.LabelSelector{}}}
	switch {
	case strings.HasPrefix(policy.Metadata.Name, "aiinfra-fill-"):
		// The policy runs once for each PublishedSpec, and acts on the one that the label names.
		binding.ParamRef = &admissionv1.ParamRef{Selector: &metav1.LabelSelector{}, ParameterNotFoundAction: new(admissionv1.AllowAction)}
	case policy.Kind == validatingPolicy && a.Warn:
		binding.ValidationActions = []admissionv1.ValidationAction{admissionv1.Warn}
	case policy.Kind == validatingPolicy:
		binding.ValidationActions = []admissionv1.ValidationAction{admissionv1.Deny}
	}
	if a.Namespaces != nil {
		binding.MatchResources.NamespaceSelector.MatchExpressions = []metav1.LabelSelectorRequirement{
			{Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpIn, Values: slices.Sorted(slices.Values(a.Namespaces))},
		}
	}
	return admissionObject{APIVersion: policy.APIVersion, Kind: policy.Kind + "Binding", Metadata: policy.Metadata, Spec: kube.Encode(binding)}
}
