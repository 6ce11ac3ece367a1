package inventory

// TrainingRuntime is the JobSet that a TrainJob starts from.
type TrainingRuntime struct {
	Meta `json:"metadata"`
	Spec struct {
		MLPolicy *struct {
			NumNodes *int64 `json:"numNodes,omitzero"`
			MPI      *struct {
				RunLauncherAsNode bool `json:"runLauncherAsNode,omitzero"`
			} `json:"mpi,omitzero"`
		} `json:"mlPolicy,omitzero"`
		PodGroupPolicy struct {
			Volcano *struct{} `json:"volcano,omitzero"`
		} `json:"podGroupPolicy,omitzero"`
		Template JobSetTemplate `json:"template"`
	} `json:"spec"`
}

// JobSetTemplate is what is kept of a runtime's.
type JobSetTemplate struct {
	Metadata TemplateMeta `json:"metadata,omitzero"`
	Spec     struct {
		ReplicatedJobs []struct {
			Name      string `json:"name"`
			Replicas  *int64 `json:"replicas,omitzero"`
			DependsOn []struct {
				Name   string `json:"name"`
				Status string `json:"status"`
			} `json:"dependsOn,omitempty"`
			Template struct {
				Metadata TemplateMeta `json:"metadata,omitzero"`
				Spec     struct {
					Parallelism *int64      `json:"parallelism,omitzero"`
					Template    PodTemplate `json:"template"`
				} `json:"spec"`
			} `json:"template"`
		} `json:"replicatedJobs"`
	} `json:"spec"`
}
