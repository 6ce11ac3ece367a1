package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/session"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/diagnostic"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/catalog/store"
)

// splitSource leaves whole a file whose own name has an equals sign.
func splitSource(text string) (cluster, source string) {
	cluster, source, named := strings.Cut(text, "=")
	if _, err := os.Stat(text); err == nil || !named {
		return "", text
	}
	return cluster, source
}

// readContents gives the name of the catalog's cluster to a live source that has none.
func readContents(ctx context.Context, config *session.Config) (store.Contents, error) {
	if home := config.CatalogCluster; home != "" {
		i := slices.IndexFunc(config.Clusters, func(c session.ClusterConfig) bool {
			return c.Snapshot == "" && cmp.Or(c.Name, c.Connection.ConfigContext, home) == home
		})
		if i < 0 {
			return store.Contents{}, badUsage("--catalog-cluster needs a live cluster of that name; give --context %s=NAME", home)
		}
		config.Clusters[i].Name = home
	}
	opened, err := session.New(*config).OpenCatalog(ctx, "")
	if missing, isMissing := errors.AsType[*diagnostic.Finding](err); isMissing {
		return store.Contents{}, fmt.Errorf("%s. Check --catalog or --catalog-cluster", missing.Summary)
	} else if err != nil {
		return store.Contents{}, err
	}
	return opened.Contents(ctx, func(string) bool { return true })
}

// nameOf is for a source that was given none: that of its file, or of its context.
func nameOf(source session.ClusterConfig) string {
	if source.Snapshot != "" {
		return strings.TrimSuffix(filepath.Base(source.Snapshot), filepath.Ext(source.Snapshot))
	}
	name, _ := source.Connection.Context()
	return cmp.Or(name, "current context")
}

// nameClusters matches each source with one of the catalog's clusters.
func nameClusters(sources []session.ClusterConfig, contents store.Contents) error {
	var all []string
	for _, id := range contents.OfferIDs() {
		all = append(all, id.Cluster)
	}
	all = slices.Compact(all)
	left, unnamed := slices.Clone(all), []int{}
	for i, source := range sources {
		name, own := source.Name, nameOf(source)

		if name == "" && (slices.Contains(left, own) || len(all) == 0) {
			name, sources[i].Name = own, own
		}
		if name != "" && slices.ContainsFunc(sources[:i], func(other session.ClusterConfig) bool { return other.Name == name }) {
			return badUsage("the cluster %q has two sources", name)
		}
		switch at := slices.Index(left, name); {
		case name == "":
			unnamed = append(unnamed, i)
		case at >= 0:
			sources[i].Name, left = name, slices.Delete(left, at, at+1)
		case source.Snapshot != "" && len(all) > 0:
			return badUsage("the catalog offers nothing on a cluster %q. %s", name, wording.Nearest(name, all))
		}
	}
	if len(unnamed) == 1 && len(left) == 1 {
		sources[unnamed[0]].Name = left[0]
	} else if len(unnamed) > 0 && len(all) > 0 {
		return badUsage(
			"say which cluster each source is, as in --snapshot %[1]s=FILE or --context %[1]s=NAME. The catalog has %s",
			all[0],
			wording.Few(all),
		)
	}
	return nil
}
