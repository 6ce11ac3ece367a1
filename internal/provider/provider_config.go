package provider

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/mitchellh/go-homedir"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/session"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/textfile"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/change"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/cloudapi"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kinds"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kube"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/manifest"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/rules"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
)

const (
	defaultCatalogPath = "aiinfra-catalog"
	strictVariable     = "AIINFRA_STRICT"
)

func readConfig(in input) session.Config {
	config := session.Config{FailOn: readFailOn(in), Kinds: readKinds(in.get("kinds"))}
	config.Unknown.ClusterNames = !in.get("cluster").value.IsKnown() || !in.get("aihc").value.IsFullyKnown()
	for _, block := range in.get("cluster").blocks() {
		cluster := readCluster(block, config.Kinds)
		switch {
		case block.firstUnknown("name") != "":
			config.Unknown.ClusterNames = true
		case slices.ContainsFunc(config.Clusters, func(other session.ClusterConfig) bool { return other.Name == cluster.Name }):
			block.get("name").reject(fmt.Errorf("another cluster block is also named %q; rename one", cluster.Name))
		default:
			config.Clusters = append(config.Clusters, cluster)
		}
	}
	for _, block := range in.get("aihc").blocks() {
		if account := readCloud(block); block.value.IsFullyKnown() && !slices.Contains(config.AIHC, account) {
			config.AIHC = append(config.AIHC, account)
		}
	}
	config.Unknown.Eflo = !in.get("eflo").value.IsFullyKnown()
	if block, ok := singleBlock(in.get("eflo")); ok {
		config.Eflo = new(readCloud(block))
	}
	readCatalog(in, &config)
	return config
}

func singleBlock(list input) (input, bool) {
	blocks := list.blocks()
	if len(blocks) == 0 {
		return input{}, false
	}
	if len(blocks) > 1 {
		blocks[1].reject(errors.New("there can be only one such block; remove this one"))
	}
	return blocks[0], true
}

// readFailOn reads its variable only where the argument is null. strict adds no_fit to it.
func readFailOn(in input) []fit.Status {
	argument := in.get("fail_on")
	statuses, err := session.ParseStatuses(argument.texts(), session.OfferFailures)
	if argument.value.IsNull() {
		statuses, err = session.FailOnFromEnvironment(session.OfferFailures)
	}
	argument.reject(err)
	if readStrict(in.get("strict")) {
		statuses = append(statuses, fit.NoFit)
	}
	return statuses
}

func readStrict(in input) bool {
	variable := os.Getenv(strictVariable)
	if !in.value.IsNull() || variable == "" {
		return in.flagOr(false)
	}
	strict, err := strconv.ParseBool(variable)
	if err != nil {
		in.reject(fmt.Errorf("%s is %q; set it to true or false", strictVariable, variable))
	}
	return strict
}

func readCatalog(in input, config *session.Config) {
	directory, home := in.get("catalog_path"), in.get("catalog_cluster")
	directory.checked(notEmpty)
	config.CatalogPath = cmp.Or(parsed(directory, homedir.Expand), defaultCatalogPath)
	config.CatalogCluster = home.checked(notEmpty)
	config.Unknown.Catalog = in.firstUnknown("catalog_path", "catalog_cluster") != ""
	if config.CatalogCluster == "" {
		return
	}
	switch i := slices.IndexFunc(config.Clusters, func(c session.ClusterConfig) bool { return c.Name == config.CatalogCluster }); {
	case directory.present():
		home.reject(errors.New("a catalog is in a directory or in a cluster; remove catalog_path or catalog_cluster"))
	case i < 0 && !config.Unknown.ClusterNames:
		home.reject(fmt.Errorf("no cluster block is named %q; add one, with config_path or host", config.CatalogCluster))
	case i >= 0 && (config.Clusters[i].Snapshot != "" || config.Clusters[i].Planned && !config.Clusters[i].Unknown):
		home.reject(
			fmt.Errorf(
				"cluster %q is a snapshot or only planned, which cannot hold a catalog; name a live cluster, or use catalog_path",
				config.CatalogCluster,
			),
		)
	}
}

func readCluster(in input, registry kinds.Registry) session.ClusterConfig {
	cluster := session.ClusterConfig{
		Name:          in.get("name").checked(spec.CheckClusterName),
		Unknown:       isUnknownBeyondPools(in),
		Snapshot:      in.get("snapshot").checked(notEmpty),
		NodeTemplates: in.get("node_templates").checked(notEmpty),
		Connection:    readConnection(in),
		Publish:       in.get("publish").flagOr(true),
		Settings: rules.Settings{
			TolerateExtendedResources: in.get("tolerate_extended_resources").flag(),
			PodOverhead:               spec.Amounts{},
		},
	}
	in.get("unreported_keys").each(func(key input) {
		cluster.Settings.UnreportedKeys = append(cluster.Settings.UnreportedKeys, key.checked(spec.CheckResourceKey))
	})
	cluster.DryRun = in.get("dry_run").flagOr(false)
	cluster.Kinds, cluster.Inputs = registry, readChanges(in, registry)
	cluster.HasUnknownInputs = !in.get("planned").value.IsFullyKnown()

	cluster.Settings.NodePools, cluster.UnknownPools = readNodePools(in.get("node_pool"))
	cluster.MaxSnapshotAge = in.get("max_snapshot_age").duration()
	in.get("card_keys").each(func(key input) {
		cluster.Settings.CardKeys = append(cluster.Settings.CardKeys, key.checked(spec.CheckResourceKey))
	})
	connection := cluster.Connection
	connection.Timeout = 0
	cluster.Planned = cluster.Snapshot == "" && len(in.get("node_pool").blocks()) > 0 && reflect.ValueOf(connection).IsZero() &&
		!setsAny(in, "host", "config_path", "config_paths")
	overhead := in.get("pod_overhead")
	quantities := textMap[spec.Quantity](overhead)
	for _, key := range slices.Sorted(maps.Keys(quantities)) {
		amount, err := quantities[key].Amount(key)
		overhead.reject(cmp.Or(spec.CheckResourceKey(key), err))
		cluster.Settings.PodOverhead[key] = amount
	}
	if !cluster.Unknown {
		in.reject(checkSource(cluster))
	}
	return cluster
}

// isUnknownBeyondPools is false where only planned, or some arguments of node_pool blocks, are unknown. That defers only what depends on them.
func isUnknownBeyondPools(in input) bool {
	for name, value := range in.entries() {
		if name != "planned" && (!value.IsKnown() || name != "node_pool" && !value.IsFullyKnown()) {
			return true
		}
	}
	return !in.value.IsKnown()
}

func readConnection(in input) kube.Connection {
	connection := kube.Connection{
		ConfigContext: in.get("config_context").text(), Host: in.get("host").text(), Token: strings.TrimSpace(in.get("token").text()),
		ContextCluster: in.get("config_context_cluster").text(), ContextUser: in.get("config_context_auth_info").text(),
		Username: in.get("username").text(), Password: in.get("password").text(),
		ClusterCACertificate: in.get("cluster_ca_certificate").text(), ClientCertificate: in.get("client_certificate").text(),
		ClientKey: in.get("client_key").text(), TLSServerName: in.get("tls_server_name").text(), Insecure: in.get("insecure").flagOr(false),
		ProxyURL: in.get("proxy_url").text(), InCluster: in.get("in_cluster").flagOr(false), Timeout: in.get("request_timeout").duration(),
	}
	if paths := in.get("config_paths").texts(); len(paths) > 0 {
		connection.ConfigPaths = paths
	}
	if path := in.get("config_path").text(); path != "" {
		if connection.ConfigPaths != nil {
			in.get("config_paths").reject(errors.New("it cannot go with config_path; put that file in this list"))
		}
		connection.ConfigPaths = []string{path}
	}
	if exec, ok := singleBlock(in.get("exec")); ok {
		connection.Exec = &kube.Exec{
			APIVersion: exec.get("api_version").text(), Command: exec.get("command").text(),
			Args: exec.get("args").texts(), Env: textMap[string](exec.get("env")),
		}
	}
	return connection
}

// checkSource requires one way to the cluster, since none is ever assumed.
func checkSource(cluster session.ClusterConfig) error {
	connection := cluster.Connection
	addressed := connection.ConfigPaths != nil || connection.Host != ""
	switch {
	case cluster.Snapshot != "" && (addressed || connection.InCluster):
		return fmt.Errorf("cluster %q has both a snapshot and a connection; remove one, or make it null", cluster.Name)
	case connection.InCluster && (addressed || connection.Token != "" || connection.Password != "" || connection.Exec != nil || connection.ClientKey != ""):
		return fmt.Errorf(
			"cluster %q has in_cluster, which takes its address and credentials from the pod; remove the other connection arguments",
			cluster.Name,
		)
	case cluster.Snapshot == "" && !addressed && !connection.InCluster && !cluster.Planned:
		return fmt.Errorf(
			"cluster %q does not say how to reach it; set config_path, host, in_cluster or snapshot, or give it only node_pool blocks",
			cluster.Name,
		)
	}
	return nil
}

func readCloud(in input) cloudapi.Config {
	endpoint := in.get("endpoint")
	parsed(endpoint, cloudapi.ParseEndpoint)
	return cloudapi.Config{
		Credentials: cloudapi.Credentials{
			AccessKey: in.get("access_key").text(), SecretKey: in.get("secret_key").text(), SessionToken: in.get("session_token").text(),
		},
		Region: in.get("region").checked(cloudapi.CheckRegion), Endpoint: endpoint.text(), Snapshot: in.get("snapshot").checked(notEmpty),
	}
}

// setsAny reports whether one of the arguments is there, even if empty: a variable that came out empty is no planned cluster.
func setsAny(in input, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return !in.get(name).value.IsNull() })
}

// readChanges is what a cluster block counts as done.
func readChanges(in input, registry kinds.Registry) (inputs []change.Input) {
	var objects []*manifest.Object
	count := 0
	in.get("planned").each(func(text input) {
		objects = append(objects, readManifest(fmt.Sprintf("planned[%d]", count), text)...)
		count++
	})
	if objects != nil {
		manifest.UseKinds(objects, registry)
		objects = slices.DeleteFunc(objects, (*manifest.Object).IsPassedOver)
		inputs = append(inputs, change.Change{Workloads: change.WorkloadsOf(objects, metav1.NamespaceDefault)}.AsInput())
	}
	if excluded := parsed(in.get("exclude_nodes"), parseSelector); excluded != nil {
		inputs = append(inputs, change.Excluding(excluded))
	}
	return inputs
}

// readKinds takes one text, or a list of them. A text is the declarations themselves, or else the path of a file that has them.
func readKinds(in input) (registry kinds.Registry) {
	read := func(item input) {
		name, text, err := "kinds", []byte(item.text()), error(nil)
		if !strings.Contains(item.text(), "apiVersion") {
			name = item.text()
			text, err = textfile.Read(name, kinds.MaxBytes)
		}
		if err == nil {
			registry, err = registry.With(name, text)
		}
		item.reject(err)
	}
	switch {
	case !in.value.IsFullyKnown(): // Until it is, those kinds are unverified.
	case in.present() && in.value.Type().Is(tftypes.String):
		read(in)
	default:
		in.each(read)
	}
	return registry
}
