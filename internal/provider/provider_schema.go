package provider

import (
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/app/session"
)

func providerSchema() schema.Schema {
	return schema.Schema{
		MarkdownDescription: "Checks resource specs against the nodes, quotas and queues of GPU clusters at plan, and offers them to jobs.",
		Attributes: map[string]schema.Attribute{
			"kinds": schema.DynamicAttribute{
				Optional:            true,
				MarkdownDescription: "Kinds of your own, as the [guide to kinds](guides/kinds.md) declares them: the path of a file or its text, or a list of those.",
			},
			"catalog_path": schema.StringAttribute{
				Optional:            true,
				MarkdownDescription: "The directory that holds the catalog. `" + defaultCatalogPath + "` by default.",
			},
			"catalog_cluster": schema.StringAttribute{
				Optional:            true,
				MarkdownDescription: "The name of a live `cluster` that holds the catalog as custom resources, in place of `catalog_path`.",
			},
			"fail_on": schema.SetAttribute{
				Optional:    true,
				ElementType: types.StringType,
				MarkdownDescription: "The statuses that fail a plan on any enabled offer, new or unchanged: any of " +
					"`no_fit`, `degraded`, `unverified`, `declared` and `stranded`, and `shrunk` for a report with a `baseline`. With any, a cluster that cannot be read fails it too. For nightly runs. `" + session.FailOnVariable + "` by default, with commas.",
			},
			"strict": schema.BoolAttribute{
				Optional:            true,
				MarkdownDescription: "Adds `no_fit` to `fail_on`. `" + strictVariable + "` by default, or else false.",
			},
		},
		Blocks: map[string]schema.Block{
			"cluster": block(
				"A Kubernetes cluster: live, saved, or only planned. Repeatable. It is read only when something needs it.",
				clusterAttributes(),
				map[string]schema.Block{
					"exec": block("A credential plugin. At most one.", execAttributes(), nil),
					"node_pool": block(
						"Nodes that are not there yet: a pool at zero, or machines that you may order. Repeatable.",
						nodePoolAttributes(),
						nil,
					),
				},
			),
			"aihc": block(
				"A Baidu AIHC account in one region. Repeatable. Each of its pools is a cluster, named by pool ID.",
				cloudAttributes(
					"`BAIDUCLOUD_REGION` by default, or else `bj`.",
					"`BAIDUCLOUD_ACCESS_KEY`",
					"`BAIDUCLOUD_SECRET_KEY`",
					"`BAIDUCLOUD_SESSION_TOKEN`",
					"A saved `DescribeResourcePoolOverview` response",
				),
				nil,
			),
			"eflo": block("An Alibaba Cloud eflo-cnp account, for experiment plans. At most one.", cloudAttributes(
				"`cn-wulanchabu` or `cn-heyuan`. `ALICLOUD_REGION` or `ALIBABA_CLOUD_REGION` by default, or else `cn-wulanchabu`.",
				"`ALICLOUD_ACCESS_KEY` or `ALIBABA_CLOUD_ACCESS_KEY_ID`", "`ALICLOUD_SECRET_KEY` or `ALIBABA_CLOUD_ACCESS_KEY_SECRET`",
				"`ALICLOUD_SECURITY_TOKEN` or `ALIBABA_CLOUD_SECURITY_TOKEN`",
				"A saved `GetExperimentPlan` or `ListExperimentPlans` response, or a folder of them as `.json` files,"), nil),
		},
	}
}

func block(description string, attributes map[string]schema.Attribute, blocks map[string]schema.Block) schema.Block {
	return schema.ListNestedBlock{
		MarkdownDescription: description,
		NestedObject:        schema.NestedBlockObject{Attributes: attributes, Blocks: blocks},
	}
}

func clusterAttributes() map[string]schema.Attribute {
	return map[string]schema.Attribute{
		"name": schema.StringAttribute{Required: true, MarkdownDescription: "What associations and data sources call the cluster."},
		"snapshot": schema.StringAttribute{
			Optional: true,
			MarkdownDescription: "A file to read in place of a live cluster: the output of `kubectl aiinfra snapshot`, " +
				"or of `kubectl get` as JSON or YAML.",
		},
		"config_path": schema.StringAttribute{
			Optional:            true,
			MarkdownDescription: "A kubeconfig file. There is no default, and neither `KUBECONFIG` nor any `KUBE_*` variable is read.",
		},
		"config_context": schema.StringAttribute{
			Optional:            true,
			MarkdownDescription: "The context in `config_path`. Its current context by default.",
		},
		"config_paths": schema.ListAttribute{
			Optional:            true,
			ElementType:         types.StringType,
			MarkdownDescription: "Several kubeconfig files, merged as kubectl merges those of `KUBECONFIG`. In place of `config_path`.",
		},
		"config_context_cluster": schema.StringAttribute{
			Optional:            true,
			MarkdownDescription: "The kubeconfig's cluster to use in place of the context's own.",
		},
		"config_context_auth_info": schema.StringAttribute{
			Optional:            true,
			MarkdownDescription: "The kubeconfig's user to use in place of the context's own.",
		},
		"username": schema.StringAttribute{
			Optional:            true,
			MarkdownDescription: "A user name for HTTP basic authentication.",
		},
		"password": schema.StringAttribute{
			Optional:            true,
			Sensitive:           true,
			MarkdownDescription: "The password of `username`.",
		},
		"host": schema.StringAttribute{
			Optional:            true,
			MarkdownDescription: "The API server's address. HTTPS unless it says otherwise.",
		},
		"token": schema.StringAttribute{Optional: true, Sensitive: true, MarkdownDescription: "A bearer token."},
		"cluster_ca_certificate": schema.StringAttribute{
			Optional:            true,
			MarkdownDescription: "The API server's certificate authority, as PEM.",
		},
		"client_certificate": schema.StringAttribute{Optional: true, MarkdownDescription: "A client certificate, as PEM."},
		"client_key": schema.StringAttribute{
			Optional:            true,
			Sensitive:           true,
			MarkdownDescription: "The client certificate's key, as PEM.",
		},
		"tls_server_name": schema.StringAttribute{
			Optional:            true,
			MarkdownDescription: "The name to verify the API server's certificate against, where it is not the host's.",
		},
		"insecure": schema.BoolAttribute{
			Optional:            true,
			MarkdownDescription: "Do not verify the API server's certificate.",
		},
		"proxy_url": schema.StringAttribute{
			Optional:            true,
			Sensitive:           true,
			MarkdownDescription: "An HTTP, HTTPS or SOCKS5 proxy for the API server.",
		},
		"in_cluster": schema.BoolAttribute{
			Optional:            true,
			MarkdownDescription: "Use the service account of the pod that Terraform runs in.",
		},
		"request_timeout": schema.StringAttribute{
			Optional:            true,
			MarkdownDescription: "The longest to wait for one request, such as `45s`. `20s` by default.",
		},
		"publish": schema.BoolAttribute{
			Optional:            true,
			MarkdownDescription: "Whether associations write a `PublishedSpec` to the cluster. True by default; set it to false for read-only credentials.",
		},
		"tolerate_extended_resources": schema.BoolAttribute{
			Optional: true,
			MarkdownDescription: "Whether the cluster runs the ExtendedResourceToleration admission plugin, as EKS, GKE and AKS do. " +
				"By default, it does if its nodes are of one of those.",
		},
		"unreported_keys": schema.SetAttribute{
			Optional:            true,
			ElementType:         types.StringType,
			MarkdownDescription: "Exact resource keys that another scheduler handles, and that the provider does not count itself. A spec that asks for one is `unverified`.",
		},
		"pod_overhead": schema.MapAttribute{
			Optional:            true,
			ElementType:         types.StringType,
			MarkdownDescription: "What sidecars add to each pod, as a quantity by Kubernetes key.",
		},
		"dry_run": schema.BoolAttribute{
			Optional:            true,
			MarkdownDescription: "Also ask the API server, by a dry run of the pod in each of an association's `namespaces`, what webhooks and policies add or refuse.",
		},
		"max_snapshot_age": schema.StringAttribute{
			Optional:            true,
			MarkdownDescription: "Refuse a `snapshot` that is older than this, such as `24h`, or that has no date.",
		},
		"card_keys": schema.SetAttribute{
			Optional:            true,
			ElementType:         types.StringType,
			MarkdownDescription: "Resource keys that count cards, beside those that the provider knows and those that a metric names.",
		},
		"exclude_nodes": schema.StringAttribute{
			Optional:            true,
			MarkdownDescription: "A label selector, such as `pool=old`. Plan as if the nodes that it matches were gone, and their jobs had moved to the others.",
		},
		"planned": schema.ListAttribute{
			Optional:            true,
			ElementType:         types.StringType,
			MarkdownDescription: "Manifests, as YAML or JSON, that count as applied. Give those of the quotas, queues and DaemonSets that the same plan changes.",
		},
		"node_templates": schema.StringAttribute{
			Optional:            true,
			MarkdownDescription: "A saved dump for pools that are scaled to zero. Each node in it stands for any number of its kind.",
		},
	}
}

func nodePoolAttributes() map[string]schema.Attribute {
	return map[string]schema.Attribute{
		"name": schema.StringAttribute{Required: true, MarkdownDescription: "What messages call the pool."},
		"labels": schema.MapAttribute{
			Optional:            true,
			ElementType:         types.StringType,
			MarkdownDescription: "Each node's labels. With `karpenter.sh/nodepool`, the pool takes that NodePool's taints and limits.",
		},
		"taints": schema.SetAttribute{
			Optional:            true,
			ElementType:         types.StringType,
			MarkdownDescription: "Each node's taints, as `key[=value]:effect`.",
		},
		"platform": schema.StringAttribute{
			Optional:            true,
			MarkdownDescription: "`eks`, `gke` or `aks`. With no `allocatable`, that is worked out from `capacity` by the platform's rules.",
		},
		"allocatable": schema.MapAttribute{
			Optional:            true,
			ElementType:         types.StringType,
			MarkdownDescription: "Each node's allocatable, as a quantity by Kubernetes key. `pods` is 110 by default. The cluster's DaemonSets come off it.",
		},
		"capacity": schema.MapAttribute{
			Optional:            true,
			ElementType:         types.StringType,
			MarkdownDescription: "The machine as advertised, which may also give `pods`, huge pages and the disk. It is what Karpenter charges against its limits. By default, the capacity of a live node of the pool, or else `allocatable`.",
		},
		"max_nodes": schema.NumberAttribute{
			Optional:            true,
			MarkdownDescription: "The most nodes that the pool can have, counting those that exist and carry its labels.",
		},
	}
}

func execAttributes() map[string]schema.Attribute {
	return map[string]schema.Attribute{
		"api_version": schema.StringAttribute{
			Required:            true,
			MarkdownDescription: "The plugin's API version, such as `client.authentication.k8s.io/v1`.",
		},
		"command": schema.StringAttribute{
			Required:            true,
			MarkdownDescription: "The program to run: a name on `PATH`, or a path, which starts at the directory that Terraform runs in.",
		},
		"args": schema.ListAttribute{Optional: true, ElementType: types.StringType, MarkdownDescription: "The program's arguments."},
		"env": schema.MapAttribute{
			Optional:            true,
			Sensitive:           true,
			ElementType:         types.StringType,
			MarkdownDescription: "Environment variables to add for the program.",
		},
	}
}

func cloudAttributes(regions, keyVariables, secretVariables, tokenVariables, saved string) map[string]schema.Attribute {
	return map[string]schema.Attribute{
		"region": schema.StringAttribute{Optional: true, MarkdownDescription: "The region: " + regions},
		"access_key": schema.StringAttribute{
			Optional:            true,
			Sensitive:           true,
			MarkdownDescription: "The access key's ID. " + keyVariables + " by default.",
		},
		"secret_key": schema.StringAttribute{
			Optional:            true,
			Sensitive:           true,
			MarkdownDescription: "The access key's secret. " + secretVariables + " by default.",
		},
		"session_token": schema.StringAttribute{
			Optional:            true,
			Sensitive:           true,
			MarkdownDescription: "The token of a temporary key. " + tokenVariables + " by default, where the key also comes from the environment.",
		},
		"endpoint": schema.StringAttribute{
			Optional:            true,
			MarkdownDescription: "A host or URL to call in place of the region's. HTTPS unless it says otherwise.",
		},
		"snapshot": schema.StringAttribute{
			Optional:            true,
			MarkdownDescription: saved + " to read in place of the service. The other arguments are then not used.",
		},
	}
}
