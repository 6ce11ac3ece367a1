package provider

import (
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

// It is one string because Terraform's own time for a for_each grows with every attribute of its instances.
var podSettingsAttribute = text("pod_settings_json", "What `aiinfra_admission_policy` would set on a pod, for launchers that set it themselves. "+
	"It is JSON with Kubernetes' own `resources` and `volumeMounts` for the container, and `nodeSelector`, `affinity`, `tolerations` and `volumes` "+
	"for the pod, which is how most Helm charts take them. Known at plan.")

func podSettingsValue(demand spec.Demand) tftypes.Value { return textValue(demand.PodSettingsJSON()) }
