package specpolicy

import (
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kube"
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

// admissionObject is a policy or a binding.
type admissionObject struct {
	metav1.TypeMeta
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     objectSpec        `json:"spec"`
}

// objectSpec has the fields of both kinds of policy and binding. They are the same in each version that is served.
type objectSpec struct {
	admissionv1.ValidatingAdmissionPolicySpec
	admissionv1.ValidatingAdmissionPolicyBindingSpec
	Mutations          []admissionv1.Mutation             `json:"mutations,omitempty"`
	ReinvocationPolicy admissionv1.ReinvocationPolicyType `json:"reinvocationPolicy,omitempty"`
}

func (o admissionObject) resource() kube.Resource {
	plural := strings.Replace(strings.ToLower(o.Kind)+"s", "policys", "policies", 1)
	return kube.Resource{GroupVersion: o.APIVersion, Plural: plural, Role: "aiinfra-admission"}
}

// sameAs can be exact, since the objects spell out every default.
func (o admissionObject) sameAs(stored admissionObject) bool {
	return equality.Semantic.DeepEqual(o.Spec, stored.Spec)
}

// objects lists what makes up the admission, in the order to install it: nothing is refused before it can be filled.
// With no version for mutating policies, it lists only the validating ones.
func (a Settings) objects(mutatingVersion string) []admissionObject {
	// Pods have policies of their own, because an object selector spares those with no label any cost.
	return a.withBindings(mutatingVersion, slices.Concat(policies("pods", []workloadKind{podKind}), policies("workloads", workloadKinds())))
}

// retired lists the objects of release 0.1.0 that have no successor of their name.
func retired(mutatingVersion string) []admissionObject {
	return Settings{}.withBindings(mutatingVersion, policies("pytorch-workers", nil))
}

func (a Settings) withBindings(mutatingVersion string, policies []admissionObject) []admissionObject {
	var mutating, validating []admissionObject
	for _, policy := range policies {
		if policy.Kind == validatingPolicy {
			policy.APIVersion = admissionGroup + "/v1"
			validating = append(validating, policy, a.binding(policy))
		} else if mutatingVersion != "" {
			policy.APIVersion = admissionGroup + "/" + mutatingVersion
			mutating = append(mutating, policy, a.binding(policy))
		}
	}
	return slices.Concat(mutating, validating)
}

// policies gives fill, keep and require for some kinds.
func policies(suffix string, kinds []workloadKind) []admissionObject {
	cel := newExpressions(kinds)
	variable := func(name, part string) admissionv1.Variable {
		return admissionv1.Variable{Name: name, Expression: cel.part(part)}
	}
	newPolicy := func(kind, name string, onFailure admissionv1.FailurePolicyType) admissionObject {
		policy := admissionObject{
			Metadata: metav1.ObjectMeta{Name: "aiinfra-" + name + "-" + suffix, Labels: map[string]string{managedByLabel: managedBy}},
		}
		policy.Kind = kind
		policy.Spec.FailurePolicy = &onFailure
		policy.Spec.MatchConstraints = constraints(kinds)
		policy.Spec.MatchConditions = []admissionv1.MatchCondition{{Name: "names-a-spec", Expression: cel.part(name + ".match")}}
		for _, shared := range []string{"old", "templates", "owners", "complete", "roles", "containers"} {
			policy.Spec.Variables = append(policy.Spec.Variables, variable(shared, "variables."+shared))
		}
		return policy
	}
	// Each mutation sees the result of those before it.
	mutating := func(name string, onFailure admissionv1.FailurePolicyType, again admissionv1.ReinvocationPolicyType, mutations ...string) admissionObject {
		policy := newPolicy(mutatingPolicy, name, onFailure)
		policy.Spec.ReinvocationPolicy = again
		policy.Spec.Variables = append(policy.Spec.Variables, variable("stamps", name+".stamps"), variable("targets", "variables.targets"))
		for _, part := range mutations {
			policy.Spec.Mutations = append(
				policy.Spec.Mutations,
				admissionv1.Mutation{
					PatchType: admissionv1.PatchTypeJSONPatch,
					JSONPatch: &admissionv1.JSONPatch{Expression: cel.part(part)},
				},
			)
		}
		return policy
	}

	// A policy whose parameters cannot be found fails before it looks at the object. Only Ignore keeps that from blocking others.
	fill := mutating("fill", admissionv1.Ignore, admissionv1.IfNeededReinvocationPolicy, "takeBack", "give")
	fill.Spec.ParamKind = &admissionv1.ParamKind{APIVersion: kube.APIVersion, Kind: "PublishedSpec"}
	keep := mutating("keep", admissionv1.Fail, admissionv1.NeverReinvocationPolicy, "keep.void", "takeBack", "give")
	require := newPolicy(validatingPolicy, "require", admissionv1.Fail)
	require.Spec.Variables = append(require.Spec.Variables, variable("faults", "require.faults"))
	require.Spec.Validations = []admissionv1.Validation{
		{Expression: "size(variables.faults) == 0", MessageExpression: "string(variables.faults[0])"},
	}
	return []admissionObject{fill, keep, require}
}

func matchAll() *admissionv1.MatchResources {
	return &admissionv1.MatchResources{
		NamespaceSelector: &metav1.LabelSelector{},
		ObjectSelector:    &metav1.LabelSelector{},
		MatchPolicy:       new(admissionv1.Equivalent),
	}
}

func constraints(kinds []workloadKind) *admissionv1.MatchResources {
	match := matchAll()
	for _, kind := range kinds {
		var rule admissionv1.NamedRuleWithOperations
		rule.Rule = admissionv1.Rule{
			APIGroups:   []string{kind.group},
			APIVersions: []string{"*"},
			Resources:   []string{kind.plural},
			Scope:       new(admissionv1.AllScopes),
		}
		rule.Operations = []admissionv1.OperationType{admissionv1.Create, admissionv1.Update}
		if kind == podKind {
			rule.Operations = rule.Operations[:1]
			match.ObjectSelector.MatchExpressions = []metav1.LabelSelectorRequirement{
				{Key: spec.NameLabel, Operator: metav1.LabelSelectorOpExists},
			}
		}
		match.ResourceRules = append(match.ResourceRules, rule)
	}
	return match
}

func (a Settings) binding(policy admissionObject) admissionObject {
	binding := admissionObject{
		TypeMeta: metav1.TypeMeta{APIVersion: policy.APIVersion, Kind: policy.Kind + "Binding"},
		Metadata: policy.Metadata,
	}
	binding.Spec.PolicyName = policy.Metadata.Name
	binding.Spec.MatchResources = matchAll()
	switch {
	case policy.Spec.ParamKind != nil:
		binding.Spec.ParamRef = &admissionv1.ParamRef{
			Selector:                &metav1.LabelSelector{},
			ParameterNotFoundAction: new(admissionv1.AllowAction),
		}
	case policy.Kind == validatingPolicy && a.Warn:
		binding.Spec.ValidationActions = []admissionv1.ValidationAction{admissionv1.Warn}
	case policy.Kind == validatingPolicy:
		binding.Spec.ValidationActions = []admissionv1.ValidationAction{admissionv1.Deny}
	}
	if a.Namespaces != nil {
		binding.Spec.MatchResources.NamespaceSelector.MatchExpressions = []metav1.LabelSelectorRequirement{
			{Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpIn, Values: slices.Sorted(slices.Values(a.Namespaces))},
		}
	}
	return binding
}
