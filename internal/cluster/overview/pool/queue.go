package pool

// AIHCQueue is a queue of an AIHC pool.
type AIHCQueue struct {
	ID, Name, Parent string
	Opened           *bool
	BindsNodes       bool
	// Capability is a ceiling, and Deserved the quota that was asked for.
	Capability, Deserved, Allocated QueueAmounts
}

// QueueAmounts has only what the service states.
type QueueAmounts []QueueAmount

// QueueAmount is in millicores, bytes or cards. Cards have a Model, and may lack a Key.
type QueueAmount struct {
	Key, Model string
	Amount     float64
}

// Queue is one queue in an overview.
type Queue struct {
	Name   string       `tfsdk:"name"`
	Type   string       `tfsdk:"type"`
	Open   *bool        `tfsdk:"open"`
	Quotas []QueueQuota `tfsdk:"quotas"`
}

// QueueQuota is what a queue may have of one resource, and what it has.
type QueueQuota struct {
	Resource string   `tfsdk:"resource"`
	Flavor   *string  `tfsdk:"flavor"`
	Quota    *float64 `tfsdk:"quota"`
	Used     float64  `tfsdk:"used"`
}

// NodePool is nodes that are not there yet.
type NodePool struct {
	NewNodes *int64 `tfsdk:"new_nodes"`
	Node     Amount `tfsdk:"node"`
}
