package session

import (
	"cmp"
	"context"
	"encoding/json"
	"regexp"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/catalog/testjob"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kube"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
)

const dryRunsAtOnce = 8

// DryRun asks the API server what it would make of a set's pod in each of its namespaces, if the cluster is to be asked.
func (c *Client) DryRun(ctx context.Context, cluster string, set *fit.PodSet) {
	if block := c.clusters[cluster]; block != nil && block.config.DryRun {
		set.DryRuns = block.dryRun(ctx, set)
	}
}

func (c *cluster) dryRun(ctx context.Context, set *fit.PodSet) map[string]fit.DryRun {
	demand := set.Demand
	pod := corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Labels: set.Template.Labels, Annotations: set.Template.Annotations},
		Spec:       *set.Template.Spec.DeepCopy(),
	}
	for container := range fit.Containers(&pod.Spec) {
		container.Image = cmp.Or(container.Image, testjob.DefaultImage) // One that an operator adds has none.
	}
	if set.Origin == nil {
		pod = corev1.Pod{ObjectMeta: demand.QueueMetadata(), Spec: testjob.HarmlessPod(demand, testjob.DefaultImage)}
		// A job has no deadline of its own, and some quotas go by that.
		pod.Spec.ActiveDeadlineSeconds = nil
	}
	pod.GenerateName = "aiinfra-dry-run-"
	encoded := kube.Encode(pod)
	runs := make([]fit.DryRun, len(demand.Namespaces))
	var group errgroup.Group
	group.SetLimit(dryRunsAtOnce)
	for i, namespace := range demand.Namespaces {
		group.Go(func() error {
			runs[i], _ = c.dryRuns.Get(ctx, namespace+string(encoded), func(ctx context.Context) (fit.DryRun, error) {
				run := fit.DryRun{Sent: demand}
				if c.api == nil {
					run.Failure = "dry_run needs a live cluster, and this one is saved or only planned"
					return run, nil
				}
				// A webhook that is down fails this request, and not the cluster.
				reply, err := c.api.Reconnected().
					DryRun(ctx, kube.Resource{GroupVersion: "v1", Plural: "pods", Namespace: namespace, Role: "aiinfra-dry-run"}, encoded)
				if err == nil {
					err = json.Unmarshal(reply.Object, &run.Admitted)
				}
				if err != nil {
					run.Admitted = nil
					run.Failure = generatedName.ReplaceAllString(err.Error(), pod.GenerateName[:len(pod.GenerateName)-1])
				}
				return run, nil
			})
			return nil
		})
	}
	_ = group.Wait()
	byNamespace := map[string]fit.DryRun{}
	for i, namespace := range demand.Namespaces {
		byNamespace[namespace] = runs[i]
	}
	return byNamespace
}

// generatedName would make the reasons differ in every run.
var generatedName = regexp.MustCompile(`aiinfra-dry-run-\w+`)
