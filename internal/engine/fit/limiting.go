package fit

// LimitingResource is the key that runs out first, or "" where the pod gets to no node.
func (r *Result) LimitingResource() string {
	for _, limit := range r.Pod.Limits {
		if limit.Refuses(r.Wanted) && len(limit.Largest) > 0 {
			return CardsFirst(limit.Largest, r.Demand.CardKey)[0]
		}
	}
	if limit := r.LimitIn(EmptyAtMost); limit != nil && limit.Key != "" {
		return limit.Key
	}
	return r.LimitingOnNodes()
}

// LimitingOnNodes is the key that runs out first on most of the nodes that matter.
// Nodes that strand cards matter most. Cards win a tie, then the first by name.
func (p *OnEachNode) LimitingOnNodes() string {
	nodes := p.Cluster.Where(func(node int) bool { return p.Filters[node].Eligible() }).
		Preferring(p.Resources.Exist).
		Preferring(func(node int) bool { return p.Filters[node].Usable() }).
		Preferring(p.Strands)
	limiting, most := "", 0
	for i := range p.Resources {
		if votes := len(nodes.Where(func(node int) bool { return p.RunsOut(&p.Resources[i], node) })); votes > most {
			limiting, most = p.Resources[i].Key, votes
		}
	}
	return limiting
}

// RunsOut reports whether the node has too little of one resource for a further pod.
func (p *OnEachNode) RunsOut(resource *ResourceRequest, node int) bool {
	return !resource.Unverified(node) && resource.PodsThatFit(node, Empty) == p.Resources.PodsThatFit(node, Empty)
}
