package rules

import (
	"cmp"
	"slices"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/reason"
)

// defaultAccount is in every namespace. A controller makes it again if it is deleted.
const defaultAccount = "default"

// serviceAccount refuses a pod whose account is not there. A saved file shows that it has the accounts by having a default one.
func serviceAccount(objects *inventory.Inventory) fit.Rule {
	accounts := inventory.IndexOf(objects, inventory.ServiceAccountKind, &objects.ServiceAccounts)
	isDefault := func(account *inventory.ServiceAccount) bool { return account.Name == defaultAccount }
	isAsked := slices.ContainsFunc(objects.ServiceAccounts.Items, isDefault) || objects.Refused(inventory.ServiceAccountKind) != nil
	return func(pod *fit.Pod) {
		name := cmp.Or(pod.Spec.ServiceAccountName, defaultAccount)
		kind := objects.Registry.Titled(pod.Set.Job.Kind)
		isOperatorsOwn := !pod.Set.IsMadeAgain && kind != nil && !kind.IsBuiltIn() // It may make the account too.
		if !isAsked || name == defaultAccount || pod.Set.Exists || isOperatorsOwn {
			return
		}
		account := reason.Ref{Kind: inventory.ServiceAccountKind.Name, Namespace: pod.Namespace, Name: name}
		accounts.Require(&pod.Findings, inventory.Need{Step: fit.StepNamespace, Object: account})
	}
}
