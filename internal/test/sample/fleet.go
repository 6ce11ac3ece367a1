package sample

import (
	"fmt"
	"math/rand/v2"
	"slices"
)

// Fleet is a few nodes and Deployments, with the scheduler's rules for them written out plainly, for tests to compare with.
type Fleet struct {
	Nodes   []Machine
	Servers []Server
}

// Machine is one of a fleet's nodes.
type Machine struct {
	Cards int
	Zone  string
	// Effect is that of its taint, or empty.
	Effect             string
	IsCordoned, IsLost bool
}

// Server is one of a fleet's Deployments.
type Server struct {
	Name  string
	Cards int
	// Zone is the one that it selects, or empty.
	Zone string
	// IsApart keeps its pods on different nodes, and IsSpread even over the zones.
	Tolerates, IsApart, IsSpread bool
	// On has the index of each pod's node.
	On []int
}

// Pick is one of the choices.
func Pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// NewServer has no pods.
func NewServer(random *rand.Rand, name string) Server {
	return Server{
		Name:      name,
		Cards:     Pick(random, 1, 1, 2, 2, 3),
		Zone:      Pick(random, "", "", "", "a", "b"),
		Tolerates: random.IntN(2) == 0,
		IsApart:   random.IntN(5) == 0,
		IsSpread:  random.IntN(6) == 0,
	}
}

// NewFleet has two to four nodes, and up to so many Deployments of up to three pods.
func NewFleet(random *rand.Rand, servers int) *Fleet {
	f := &Fleet{}
	for range 2 + random.IntN(3) {
		f.Nodes = append(f.Nodes, Machine{
			Cards:  Pick(random, 3, 4, 5, 6, 8),
			Zone:   Pick(random, "a", "b"),
			Effect: Pick(random, "", "", "", "", "NoSchedule"),
		})
	}
	for len(f.Servers) == 0 || servers > 0 {
		servers--
		f.Servers = append(f.Servers, NewServer(random, fmt.Sprint("s", len(f.Servers))))
		last := len(f.Servers) - 1
		for range 1 + random.IntN(3) {
			if nodes := f.NodesFor(last); nodes != nil {
				f.Servers[last].On = append(f.Servers[last].On, Pick(random, nodes...))
			}
		}
		if f.Servers[last].On == nil {
			f.Servers = f.Servers[:last]
		}
	}
	return f
}

// Clone shares nothing.
func (f *Fleet) Clone() *Fleet {
	clone := &Fleet{Nodes: slices.Clone(f.Nodes), Servers: slices.Clone(f.Servers)}
	for i := range clone.Servers {
		clone.Servers[i].On = slices.Clone(clone.Servers[i].On)
	}
	return clone
}

// NodesFor lists the nodes that would take one more pod of a server. Two of one name are two templates of one Deployment.
func (f *Fleet) NodesFor(server int) (nodes []int) {
	s := f.Servers[server]
	used, inZone, isTaken := map[int]int{}, map[string]int{}, map[int]bool{}
	for _, other := range f.Servers {
		for _, node := range other.On {
			used[node] += other.Cards
			if other.Name == s.Name {
				inZone[f.Nodes[node].Zone]++
				isTaken[node] = isTaken[node] || s.IsApart || other.IsApart
			}
		}
	}
	selects := func(node Machine) bool { return !node.IsLost && (s.Zone == "" || s.Zone == node.Zone) }
	for i, node := range f.Nodes {
		isEmptier := func(other Machine) bool { return selects(other) && inZone[other.Zone] < inZone[node.Zone] }
		switch {
		case !selects(node), node.IsCordoned, node.Effect != "" && !s.Tolerates:
		case isTaken[i], used[i]+s.Cards > node.Cards, s.IsSpread && slices.ContainsFunc(f.Nodes, isEmptier):
		default:
			nodes = append(nodes, i)
		}
	}
	return nodes
}

// With is a copy in which a server has one more pod, on a node.
func (f *Fleet) With(server, node int) *Fleet {
	next := f.Clone()
	next.Servers[server].On = append(next.Servers[server].On, node)
	slices.Sort(next.Servers[server].On)
	return next
}

// Runs tries every order and every node for some waiting pods, each the index of its server.
// It calls end with each fleet on which no more can be placed, and the pods that are left.
func (f *Fleet) Runs(waiting []int, end func(after *Fleet, left []int)) {
	seen := map[string]bool{}
	var visit func(f *Fleet, waiting []int)
	visit = func(f *Fleet, waiting []int) {
		key, isStuck := fmt.Sprint(f.Servers), true
		if seen[key] {
			return
		}
		seen[key] = true
		for i, server := range waiting {
			for _, node := range f.NodesFor(server) {
				isStuck = false
				visit(f.With(server, node), slices.Delete(slices.Clone(waiting), i, i+1))
			}
		}
		if isStuck {
			end(f, waiting)
		}
	}
	visit(f, waiting)
}

// NodeName is that of the node with an index.
func NodeName(index int) string { return fmt.Sprint("gpu-", index+1) }

// Node is the machine with an index.
func (f *Fleet) Node(index int) Node {
	machine := f.Nodes[index]
	node := Node{Name: NodeName(index), Cards: machine.Cards, Labels: "zone: " + machine.Zone}
	if machine.Effect != "" {
		node.Taints = "{key: reserved, effect: " + machine.Effect + "}"
	}
	return node
}

// Workload has as many replicas as the server has pods.
func (s Server) Workload() Workload {
	w := Workload{Name: s.Name, Replicas: len(s.On), Resources: Cards(s.Cards)}
	own := fmt.Sprintf("labelSelector: {matchLabels: {app: %s}}", s.Name)
	if s.Zone != "" {
		w.Pod += "nodeSelector: {zone: " + s.Zone + "}, "
	}
	if s.Tolerates {
		w.Pod += "tolerations: [{key: reserved, operator: Exists}], "
	}
	if s.IsApart {
		const required = "requiredDuringSchedulingIgnoredDuringExecution"
		w.Pod += fmt.Sprintf("affinity: {podAntiAffinity: {%s: [{topologyKey: kubernetes.io/hostname, %s}]}}, ", required, own)
	}
	if s.IsSpread {
		w.Pod += fmt.Sprintf("topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, %s}], ", own)
	}
	return w
}

// NodeNames has that of each pod.
func (s Server) NodeNames() (names []string) {
	for _, node := range s.On {
		names = append(names, NodeName(node))
	}
	return names
}

func (f *Fleet) String() (text string) {
	for i := range f.Nodes {
		text += f.Node(i).String()
	}
	for _, server := range f.Servers {
		text += server.Workload().On(server.NodeNames()...)
	}
	return text
}
