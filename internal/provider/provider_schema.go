package provider

import (
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
)

func providerSchema() schema.Schema {
	return schema.Schema{
		MarkdownDescription: "Checks resource specs against the nodes of GPU clusters at plan, and offers them to jobs.",
		Attributes: schemaOf[schema.Attribute](
			text("catalog_path", "The directory that holds the catalog. `"+defaultCatalogPath+"` by default."),
			text("catalog_cluster", "The name of a live `cluster` that holds the catalog as custom resources, in place of `catalog_path`."),
			flag("strict", "Make it an error when an unchanged association no longer fits, or its cluster cannot be read. "+
				"For nightly drift checks. `"+strictVariable+"` by default, or else false."),
		),
		Blocks: map[string]schema.Block{
			"cluster": block("A Kubernetes cluster, live or saved. Repeatable. It is read only when something needs it.", clusterAttributes(),
				map[string]schema.Block{"exec": block("A credential plugin. At most one.", execAttributes(), nil)}),
			"aihc": block("A Baidu AIHC account in one region. Repeatable. Each of its pools is a cluster, named by pool ID.", cloudAttributes(
				"`BAIDUCLOUD_REGION` by default, or else `bj`.", "`BAIDUCLOUD_ACCESS_KEY`", "`BAIDUCLOUD_SECRET_KEY`", "`BAIDUCLOUD_SESSION_TOKEN`",
				"A saved `DescribeResourcePoolOverview` response"), nil),
			"eflo": block("An Alibaba Cloud eflo-cnp account, for experiment plans. At most one.", cloudAttributes(
				"`cn-wulanchabu` or `cn-heyuan`. `ALICLOUD_REGION` or `ALIBABA_CLOUD_REGION` by default, or else `cn-wulanchabu`.",
				"`ALICLOUD_ACCESS_KEY` or `ALIBABA_CLOUD_ACCESS_KEY_ID`", "`ALICLOUD_SECRET_KEY` or `ALIBABA_CLOUD_ACCESS_KEY_SECRET`",
				"`ALICLOUD_SECURITY_TOKEN` or `ALIBABA_CLOUD_SECURITY_TOKEN`",
				"A saved `GetExperimentPlan` or `ListExperimentPlans` response, or a folder of them as `.json` files,"), nil),
		},
	}
}

func block(description string, attributes []attribute, blocks map[string]schema.Block) schema.Block {
	return schema.ListNestedBlock{
		MarkdownDescription: description,
		NestedObject:        schema.NestedBlockObject{Attributes: schemaOf[schema.Attribute](attributes...), Blocks: blocks},
	}
}

func clusterAttributes() []attribute {
	return []attribute{
		text("name", "What associations and data sources call the cluster.").required(),
		text("snapshot", "A file to read in place of a live cluster: the output of `terraform-provider-aiinfra snapshot`, "+
			"or of `kubectl get nodes,pods -A` as JSON or YAML."),
		text("config_path", "A kubeconfig file. There is no default, and `KUBECONFIG` is not read."),
		text("config_context", "The context in `config_path`. Its current context by default."),
		text("host", "The API server's address. HTTPS unless it says otherwise."),
		text("token", "A bearer token.").sensitive(),
		text("cluster_ca_certificate", "The API server's certificate authority, as PEM."),
		text("client_certificate", "A client certificate, as PEM."),
		text("client_key", "The client certificate's key, as PEM.").sensitive(),
		text("tls_server_name", "The name to verify the API server's certificate against, where it is not the host's."),
		flag("insecure", "Do not verify the API server's certificate."),
		text("proxy_url", "An HTTP, HTTPS or SOCKS5 proxy for the API server.").sensitive(),
		flag("in_cluster", "Use the service account of the pod that Terraform runs in."),
		text("request_timeout", "The longest to wait for one request, such as `45s`. `20s` by default."),
		flag("publish", "Whether associations write a `PublishedSpec` to the cluster. True by default; set it to false for read-only credentials."),
		flag("tolerate_extended_resources", "Whether the cluster runs the ExtendedResourceToleration admission plugin, as EKS and AKS do. False by default."),
		setOf(text("unreported_keys", "Exact resource keys that another scheduler handles, as HAMi does `nvidia.com/gpumem`. A spec that asks for one is `unverified`.")),
		mapOf(text("pod_overhead", "What sidecars add to each pod, as a quantity by Kubernetes key.")),
		text("node_templates", "A saved dump for pools that are scaled to zero. Each node in it stands for any number of its kind."),
	}
}

func execAttributes() []attribute {
	return []attribute{
		text("api_version", "The plugin's API version, such as `client.authentication.k8s.io/v1`.").required(),
		text("command", "The program to run.").required(),
		listOf(text("args", "The program's arguments.")),
		mapOf(text("env", "Environment variables to add for the program.")).sensitive(),
	}
}

func cloudAttributes(regions, keyVariables, secretVariables, tokenVariables, saved string) []attribute {
	return []attribute{
		text("region", "The region: "+regions),
		text("access_key", "The access key's ID. "+keyVariables+" by default.").sensitive(),
		text("secret_key", "The access key's secret. "+secretVariables+" by default.").sensitive(),
		text("session_token", "The token of a temporary key. "+tokenVariables+" by default, where the key also comes from the environment.").sensitive(),
		text("endpoint", "A host or URL to call in place of the region's. HTTPS unless it says otherwise."),
		text("snapshot", saved+" to read in place of the service. The other arguments are then not used."),
	}
}
