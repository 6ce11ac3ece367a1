package command

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kinds"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kube"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/live"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/snapshot"
)

func (e Environment) snapshotCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "snapshot > FILE",
		Short: "Save a cluster, for checks that need no connection",
		Args:  onlyFlags("; it prints the file, so redirect its output"),
	}
	contextName := command.Flags().String("context", "", contextHelp)
	files := command.Flags().StringArray("kinds", nil, kindsHelp)
	connection := addConnection(command.Flags())
	command.RunE = func(command *cobra.Command, _ []string) error {
		registry, err := kinds.ReadFiles(*files)
		if err != nil {
			return err
		}
		return e.snapshot(command.Context(), kube.NewClient(cmp.Or(*contextName, "current context"), connection.to(*contextName)), registry)
	}
	return command
}

func (e Environment) snapshot(ctx context.Context, client *kube.Client, registry kinds.Registry) error {
	objects, err := live.Read(ctx, client, registry)
	if err == nil {
		objects, err = live.WithJobKinds(ctx, client, objects)
	}
	if err == nil {
		objects = live.WithEveryController(ctx, client, objects)
		err = live.AddRejected(ctx, client, "", objects)
	}
	if err != nil {
		return err
	}
	if missing := objects.Missing(objects.Kinds()...); missing != nil {
		_, _ = fmt.Fprintln(e.Stderr, "Warning:", missing, "Checks that need those will say so.")
	}
	return snapshot.Write(e.Stdout, objects)
}
