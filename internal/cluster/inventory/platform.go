package inventory

import "strings"

// The managed services, by the names that a node_pool's platform has.
const (
	EKS = "eks"
	GKE = "gke"
	AKS = "aks"
)

// platformSigns are what each service puts in its nodes' labels, and in the version of their kubelet.
var platformSigns = []struct{ platform, labelPrefix, inVersion string }{
	{EKS, "eks.amazonaws.com/", "-eks-"},
	{GKE, "cloud.google.com/gke-", "-gke."},
	{AKS, "kubernetes.azure.com/", ""},
}

// Platform is the service that the nodes show, or empty.
func (i *Inventory) Platform() string {
	for _, node := range i.Nodes.Items {
		if platform := node.platform(); platform != "" {
			return platform
		}
	}
	return ""
}

func (n *Node) platform() string {
	for _, sign := range platformSigns {
		if sign.inVersion != "" && strings.Contains(n.Status.NodeInfo.KubeletVersion, sign.inVersion) {
			return sign.platform
		}
		for label := range n.Labels {
			if strings.HasPrefix(label, sign.labelPrefix) {
				return sign.platform
			}
		}
	}
	return ""
}
