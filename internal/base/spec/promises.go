package spec

// Promises is the enabled offers of a cluster, by the name of their
type Promises map[string]Promise

// Promise is so many instances of a demand.
type Promise struct {
	Demand       Demand
	MinInstances int64
}

// Demands is nil where there is no catalog.
func (p Promises) Demands() (demands map[string]Demand) {
	for name, offer := range p {
		if demands == nil {
			demands = map[string]Demand{}
		}
		demands[name] = offer.Demand
	}
	return demands
}
