package reason

import (
	"fmt"
)

// ConstraintKind is a kind of rule between pods.
type ConstraintKind int

// The kinds of constraint.
const (
	HostPort ConstraintKind = iota
	Affinity
	AntiAffinity
	// OthersAntiAffinity is that of another pod, which selects this one.
	OthersAntiAffinity
	Spread
	OneNodeClaim
	OnePodClaim
	OneDomain
	OnEveryNode
)

// Constraint is a rule between a pod and others.
type Constraint struct {
	Kind ConstraintKind
	// TopologyKey is the node label that it goes by, if any. Subject is a port, a claim or a label selector.
	TopologyKey, Subject string
	// IsUnlabelled is set where the nodes fail it because they lack that label.
	IsUnlabelled bool
}

func (t Constraint) String() string {
	if t.IsUnlabelled {
		return "the node has no label " + t.TopologyKey + ", by which the pod is to be spread or kept with others"
	}
	switch t.Kind {
	case HostPort:
		return "the host port " + t.Subject + " is taken"
	case Affinity:
		return fmt.Sprintf("its podAffinity needs a pod with %s in the same %s", t.Subject, t.TopologyKey)
	case AntiAffinity:
		return fmt.Sprintf("its podAntiAffinity allows no pod with %s in the same %s", t.Subject, t.TopologyKey)
	case OthersAntiAffinity:
		return "another pod's podAntiAffinity keeps it out of the same " + t.TopologyKey
	case Spread:
		return fmt.Sprintf(
			"its topologySpreadConstraints allow no more skew over %s, where a domain that holds no such pod counts too",
			t.TopologyKey,
		)
	case OneNodeClaim:
		return fmt.Sprintf("the claim %s is ReadWriteOnce, and is in use on another node", t.Subject)
	case OnePodClaim:
		return fmt.Sprintf("the claim %s is ReadWriteOncePod, and is in use", t.Subject)
	case OneDomain:
		return "the pods must share one value of " + t.TopologyKey
	}
	return "the node has its pod of the DaemonSet"
}

func (t Constraint) fix(v Voice) string {
	if t.IsUnlabelled {
		return "Correct the topology key, or label the nodes."
	}
	if v.Origin != nil && v.Origin.AffinityFor != "" && (t.Kind == Affinity || t.Kind == AntiAffinity || t.Kind == OthersAntiAffinity) {
		return "The operator adds that rule for the annotation " + v.Origin.AffinityFor + ". Run fewer or smaller groups, or name another topology there."
	}
	return map[ConstraintKind]string{
		HostPort:           "Drop the hostPort or hostNetwork, or run at most one such pod for each node.",
		Affinity:           "Select a domain that holds all the pods, or make the podAffinity preferred.",
		AntiAffinity:       "Run fewer pods, or make the podAntiAffinity preferred.",
		OthersAntiAffinity: "Change this pod's labels, or the other pod's podAntiAffinity.",
		Spread:             "Select only nodes that can hold the pod, raise maxSkew, or set whenUnsatisfiable to ScheduleAnyway.",
		OneNodeClaim:       "Use a ReadWriteMany or ReadOnlyMany claim, or give each pod its own.",
		OnePodClaim:        "Give each pod its own claim.",
		OneDomain:          "Select a domain that holds all the pods, or run fewer.",
	}[t.Kind]
}

// TopologyOnNoNode is an anti-affinity that keeps no pods apart.
type TopologyOnNoNode struct{ Key string }

func (c TopologyOnNoNode) Words(v Voice) Words {
	return v.found("No node has the label %s, so the podAntiAffinity keeps no pods apart.", c.Key).fix("Correct its topologyKey.")
}

// LabelVaries is a selector on a label that differs from pod to pod of one set.
type LabelVaries struct{ Key string }

func (c LabelVaries) Words(v Voice) Words {
	return v.found(
		"A rule between pods selects by the label %s, which differs from pod to pod. Which pods it selects was not worked out.",
		c.Key,
	)
}
