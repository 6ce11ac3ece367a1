package kube

import (
	_ "embed"
	"encoding/json"
	"slices"
	"strings"
	"text/template"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/textfile"
)

// What users and the policies write on a pod template. admission.yaml.tmpl spells these out.
const (
	specLabel          = Group + "/spec"
	settingsAnnotation = Group + "/settings"
)

const (
	admissionGroup   = "admissionregistration.k8s.io"
	mutatingPolicy   = "MutatingAdmissionPolicy"
	validatingPolicy = "ValidatingAdmissionPolicy"
	managedByLabel   = "app.kubernetes.io/managed-by"
	managedBy        = "terraform-provider-aiinfra"
)

// RemoveAdmissionCommand does by hand what RemoveAdmission does.
const RemoveAdmissionCommand = "kubectl delete validatingadmissionpolicybindings,validatingadmissionpolicies," +
	"mutatingadmissionpolicybindings,mutatingadmissionpolicies -l " + managedByLabel + "=" + managedBy

//go:embed admission.yaml.tmpl
var admissionTemplate string

// slot is a place where objects keep a pod template.
type slot struct {
	Name  string
	IsPod bool
	Rules []rule
	// Path is CEL for the template's JSON pointer. template is CEL for the template itself, with OBJECT for its object.
	Path     string
	template string
}

type rule struct{ Group, Resources string }

func (s slot) New() string     { return strings.ReplaceAll(s.template, "OBJECT", "object") }
func (s slot) Old() string     { return strings.ReplaceAll(s.template, "OBJECT", "oldObject") }
func (s slot) Sides() []string { return []string{"requests", "limits"} }

// A PyTorchJob has two templates, so its workers take a slot of their own.
var slots = []slot{
	{Name: "pods", IsPod: true, Rules: []rule{{"", "pods"}}, Path: "''", template: "dyn(OBJECT)"},
	{
		Name:  "workloads",
		Rules: []rule{{"batch", "jobs, cronjobs"}, {"apps", "deployments, statefulsets, daemonsets, replicasets"}, {"kubeflow.org", "pytorchjobs"}},
		Path: "request.kind.kind == 'CronJob' ? '/spec/jobTemplate/spec/template' : " +
			"request.kind.kind == 'PyTorchJob' ? '/spec/pytorchReplicaSpecs/Master/template' : '/spec/template'",
		template: "dyn(OBJECT.?spec.?template.or(OBJECT.?spec.?jobTemplate.?spec.?template).or(OBJECT.?spec.?pytorchReplicaSpecs.?Master.?template).orValue({}))",
	},
	{
		Name: "pytorch-workers", Rules: []rule{{"kubeflow.org", "pytorchjobs"}}, Path: "'/spec/pytorchReplicaSpecs/Worker/template'",
		template: "dyn(OBJECT.?spec.?pytorchReplicaSpecs.?Worker.?template.orValue({}))",
	},
}

// admissionObject is a policy or a binding.
type admissionObject struct {
	APIVersion string            `json:"apiVersion"`
	Kind       string            `json:"kind"`
	Metadata   metav1.ObjectMeta `json:"metadata"`
	Spec       json.RawMessage   `json:"spec"`
}

func (o admissionObject) resource() Resource {
	plural := strings.Replace(strings.ToLower(o.Kind)+"s", "policys", "policies", 1)
	return Resource{groupVersion: o.APIVersion, plural: plural, role: "aiinfra-admission"}
}

type paramRef struct {
	Selector                struct{} `json:"selector"`
	ParameterNotFoundAction string   `json:"parameterNotFoundAction"`
}

type bindingSpec struct {
	PolicyName     string    `json:"policyName"`
	ParamRef       *paramRef `json:"paramRef,omitempty"`
	MatchResources struct {
		NamespaceSelector metav1.LabelSelector `json:"namespaceSelector"`
	} `json:"matchResources"`
	ValidationActions []string `json:"validationActions,omitempty"`
}

// objects lists what makes up the admission, in the order to install it: nothing is refused before it can be filled.
// With no version for mutating policies, it lists only the validating ones.
func (a Admission) objects(mutatingVersion string) ([]admissionObject, error) {
	var templates *template.Template
	templates, err := template.New("").Funcs(template.FuncMap{"oneLine": func(name string, s slot) (string, error) {
		var text strings.Builder
		err := templates.ExecuteTemplate(&text, name, s)
		return strings.Join(strings.Fields(text.String()), " "), err
	}}).Parse(admissionTemplate)
	if err != nil {
		return nil, err
	}
	var text strings.Builder
	for _, slot := range slots {
		text.WriteString("\n---\n")
		if err := templates.Execute(&text, slot); err != nil {
			return nil, err
		}
	}
	policies, err := textfile.YAMLDocuments([]byte(text.String()), maxYAMLDump)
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

func (a Admission) binding(policy admissionObject) admissionObject {
	binding := bindingSpec{PolicyName: policy.Metadata.Name}
	switch {
	case strings.HasPrefix(policy.Metadata.Name, "aiinfra-fill-"):
		// The policy runs once for each PublishedSpec, and acts on the one that the label names.
		binding.ParamRef = &paramRef{ParameterNotFoundAction: "Allow"}
	case policy.Kind == validatingPolicy && a.Warn:
		binding.ValidationActions = []string{"Warn"}
	case policy.Kind == validatingPolicy:
		binding.ValidationActions = []string{"Deny"}
	}
	if a.Namespaces != nil {
		binding.MatchResources.NamespaceSelector.MatchExpressions = []metav1.LabelSelectorRequirement{
			{Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpIn, Values: slices.Sorted(slices.Values(a.Namespaces))},
		}
	}
	return admissionObject{APIVersion: policy.APIVersion, Kind: policy.Kind + "Binding", Metadata: policy.Metadata, Spec: encode(binding)}
}
