package spec

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// Amounts maps a resource key to an amount, in the units of Quantity.Amount.
type Amounts map[string]int64

// AmountsOf converts what Kubernetes reports.
func AmountsOf(list corev1.ResourceList) Amounts {
	amounts := make(Amounts, len(list))
	for key, quantity := range list {
		amounts[string(key)] = AmountOf(string(key), quantity)
	}
	return amounts
}

// Quantities spells each amount as Kubernetes does.
func (a Amounts) Quantities() map[string]string {
	quantities := make(map[string]string, len(a))
	for key, amount := range a {
		quantities[key] = Format(key, amount)
	}
	return quantities
}

// ResourceList is the amounts as a pod holds them.
func (a Amounts) ResourceList() corev1.ResourceList {
	list := make(corev1.ResourceList, len(a))
	for key, amount := range a {
		list[corev1.ResourceName(key)] = QuantityOf(key, amount)
	}
	return list
}

// Clone is a copy that is never nil.
func (a Amounts) Clone() Amounts {
	clone := make(Amounts, len(a))
	maps.Copy(clone, a)
	return clone
}

// Positive leaves out the keys with nothing.
func (a Amounts) Positive() Amounts { return a.Minus(nil) }

// Max has the greater amount of each key.
func (a Amounts) Max(b Amounts) Amounts {
	most := a.Clone()
	for key, amount := range b {
		most[key] = max(most[key], amount)
	}
	return most
}

// Plus returns the sum of a and b.
func (a Amounts) Plus(b Amounts) Amounts {
	sum := make(Amounts, len(a)+len(b))
	maps.Copy(sum, a)
	for key, amount := range b {
		sum[key] = Add(sum[key], amount)
	}
	return sum
}

// Minus returns what a has beyond b. A key with nothing left is left out.
func (a Amounts) Minus(b Amounts) Amounts {
	rest := make(Amounts, len(a))
	for key, amount := range a {
		if amount > b[key] {
			rest[key] = amount - b[key]
		}
	}
	return rest
}

// Keys lists the keys in order.
func (a Amounts) Keys() []string { return slices.Sorted(maps.Keys(a)) }
