package tfplan

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"
)

// unreadTypes matches the resources that can make or alter nodes or pods, and that have no reader.
var unreadTypes = regexp.MustCompile(strings.Join([]string{
	`^aws_(autoscaling_(group|schedule)|eks_(addon|fargate_profile))$`,
	`^awscc_eks_(cluster|nodegroup|addon|fargate_profile)$`,
	`^azurerm_(arc_)?kubernetes_(cluster_extension|flux_configuration)$`,
	`^google_(container_(aws|azure|attached)_|gkeonprem_|gke_hub_feature)`,
	`node_?(pool|group)s?(_v\d+)?$`,
	`^(\w+_)?(kubernetes|k8s|lke|cce|containerengine|cs_managed|mks|sks|kube)(_cluster|_kubernetes|_addon|_node|_instance_group)?(_v\d+)?$`,
	`^(kubernetes|kubectl|k8s|helm|helmfile|kustomization|kustomize|carvel|flux|eksctl|kops|castai|spotinst_ocean|rke|kind|talos)_`,
	`^(argocd_application|rancher2_(app|cluster|machine|node|namespace|project)|nebius_mk8s)`,
}, "|"))

// harmlessTypes matches those of them that are known to bear on no pod.
var harmlessTypes = regexp.MustCompile(
	`^(kubernetes_(secret|config_map|service|default_service_account|token_request|endpoint|ingress|network_policy|(cluster_)?role|` +
		`certificate_signing_request|api_service|pod_security_policy|validating_admission_policy_binding)|` +
		`aws_(elasticache|memorydb|redshift|sagemaker|pcs)|google_(compute|vmwareengine|dataproc)_)`,
)

var clusterCommand = regexp.MustCompile(`\b(kubectl|helm|eksctl|kustomize)\b`)

// isUnread is for a resource that has no reader.
func (r *resource) isUnread() bool {
	switch r.Type {
	case "aws_eks_cluster":
		return r.has(tfjson.ActionDelete) || r.has(tfjson.ActionUpdate) && r.differs(nil, "compute_config")
	case "azapi_resource", "azapi_update_resource":
		kind, _ := valueAt(cmp.Or(r.Change.After, r.Change.Before), attribute{"type"}).(string)
		return strings.HasPrefix(strings.ToLower(kind), "microsoft.containerservice/")
	}
	return r.runsClusterCommand() || unreadTypes.MatchString(r.Type) && !harmlessTypes.MatchString(r.Type)
}

// runsClusterCommand goes by the provisioners whose command the configuration shows.
func (r *resource) runsClusterCommand() bool {
	return r.config != nil && slices.ContainsFunc(r.config.Provisioners, func(provisioner *tfjson.ConfigProvisioner) bool {
		command := cmp.Or(provisioner, &tfjson.ConfigProvisioner{}).Expressions["command"]
		return command != nil && command.ExpressionData != nil && clusterCommand.MatchString(fmt.Sprint(command.ConstantValue))
	})
}
