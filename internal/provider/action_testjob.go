package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/action"
	"github.com/hashicorp/terraform-plugin-framework/action/schema"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/session"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/catalog/testjob"
)

type testJobAction struct {
	client  *session.Client
	running *sync.RWMutex
}

var (
	_ action.ActionWithConfigure      = (*testJobAction)(nil)
	_ action.ActionWithValidateConfig = (*testJobAction)(nil)
	_ action.ActionWithModifyPlan     = (*testJobAction)(nil)
)

func (a *testJobAction) Metadata(_ context.Context, _ action.MetadataRequest, resp *action.MetadataResponse) {
	resp.TypeName = typePrefix + "test_job"
}

func (a *testJobAction) Schema(_ context.Context, _ action.SchemaRequest, resp *action.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Submits one pod of a spec, and reports the node that it was bound to or the scheduler's reason. " +
			"The pod is always removed. It preempts nothing, unless the spec has a `priority_class` that does. Actions need Terraform 1.14.",
		Attributes: map[string]schema.Attribute{
			"spec": schema.DynamicAttribute{
				Required: true,
				MarkdownDescription: "A spec that is associated with the cluster: its name, or a whole `aiinfra_resource_spec`. " +
					"The pod has the association's overrides. The spec may be disabled.",
			},
			"cluster": schema.StringAttribute{Required: true, MarkdownDescription: liveClusterAbout},
			"namespace": schema.StringAttribute{
				Optional:            true,
				MarkdownDescription: "The pod's namespace. By default, the first of the association's `namespaces`, or else `default`.",
			},
			"kueue_queue": schema.StringAttribute{
				Optional:            true,
				MarkdownDescription: "A LocalQueue in place of the association's queue. Kueue holds the pod only if its pod integration is on.",
			},
			"volcano_queue": schema.StringAttribute{
				Optional:            true,
				MarkdownDescription: "A Volcano queue in place of the association's queue.",
			},
			"image": schema.StringAttribute{
				Optional:            true,
				MarkdownDescription: "The pod's image. Kubernetes' pause image by default; the test ends at binding, so it need not be pulled.",
			},
			"timeout": schema.StringAttribute{
				Optional:            true,
				MarkdownDescription: "How long to wait for a node, such as `10m` where an autoscaler must add one. `1m` by default.",
			},
		},
	}
}

func (a *testJobAction) Configure(_ context.Context, req action.ConfigureRequest, _ *action.ConfigureResponse) {
	a.client, _ = req.ProviderData.(*session.Client)
}

func readTestJob(in input) (cluster, specName string, job testjob.Job) {
	name := in.get("spec")
	if name.present() && !name.value.Type().Is(tftypes.String) {
		name = name.get("name")
		if name.value.IsNull() {
			in.get("spec").reject(errors.New("it must be a spec's name, or a spec that has one"))
		}
	}
	return readClusterName(in), name.checked(spec.CheckName), testjob.Job{
		Demand:    spec.Demand{Scope: readOneNamespace(in)},
		Namespace: in.get("namespace").checked(spec.CheckNamespace),
		Image:     cmp.Or(in.get("image").checked(notEmpty), testjob.DefaultImage),
		Timeout:   cmp.Or(in.get("timeout").duration(), time.Minute),
	}
}

func (a *testJobAction) ValidateConfig(_ context.Context, req action.ValidateConfigRequest, resp *action.ValidateConfigResponse) {
	config := newInput(req.Config.Raw)
	readTestJob(config)
	config.report(&resp.Diagnostics)
}

func (a *testJobAction) ModifyPlan(ctx context.Context, req action.ModifyPlanRequest, resp *action.ModifyPlanResponse) {
	if cluster, _, _ := readTestJob(newInput(req.Config.Raw)); cluster != "" {
		if _, err := a.client.Live(ctx, cluster); !errors.Is(err, session.ErrUnknown) {
			failed(&resp.Diagnostics, fmt.Sprintf("Cannot run a test job on cluster %q", cluster), err)
		}
	}
}

func (a *testJobAction) Invoke(ctx context.Context, req action.InvokeRequest, resp *action.InvokeResponse) {
	config := newInput(req.Config.Raw)
	cluster, specName, job := readTestJob(config)
	if !config.report(&resp.Diagnostics) {
		return
	}
	a.running.RLock()
	defer a.running.RUnlock()
	job.Progress = func(message string) {
		// After an interrupt nothing receives progress, and sending it would block for good.
		sent := make(chan struct{})
		go func() { resp.SendProgress(action.InvokeProgressEvent{Message: message}); close(sent) }()
		select {
		case <-sent:
		case <-ctx.Done():
		}
	}
	node, err := a.client.RunTestJob(ctx, cluster, specName, job)
	if node != "" {
		job.Progress(fmt.Sprintf("Spec %q was bound to node %s.", specName, node))
	}
	failed(&resp.Diagnostics, fmt.Sprintf("The test job of spec %q failed on cluster %q", specName, cluster), err)
}
