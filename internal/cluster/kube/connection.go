package kube

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mitchellh/go-homedir"
	_ "k8s.io/client-go/plugin/pkg/client/auth" // Kubeconfigs name these as auth-provider.
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// DefaultTimeout bounds one request, such as one page of a list.
const DefaultTimeout = 20 * time.Second

// Connection is how to reach a cluster. Nothing is taken from the environment, and there is no default host.
type Connection struct {
	// ConfigPaths are merged as kubectl merges KUBECONFIG.
	ConfigPaths   []string
	ConfigContext string
	// ContextCluster and ContextUser replace those that the context names.
	ContextCluster, ContextUser string
	Username, Password          string
	Host                        string
	Token                       string
	ClusterCACertificate        string
	ClientCertificate           string
	ClientKey                   string
	TLSServerName               string
	Insecure                    bool
	ProxyURL                    string
	Exec                        *Exec
	InCluster                   bool
	Timeout                     time.Duration
	// Flags is what kubectl's connection flags say. Where it is set, it stands in for all of the above but the paths and the context.
	Flags *clientcmd.ConfigOverrides
}

// Exec is a credential plugin.
type Exec struct {
	APIVersion string
	Command    string
	Args       []string
	Env        map[string]string
}

// DefaultConfigPaths are the files that kubectl would read.
func DefaultConfigPaths() []string {
	return clientcmd.NewDefaultClientConfigLoadingRules().GetLoadingPrecedence()
}

func (c Connection) restConfig() (*rest.Config, error) {
	if c.InCluster {
		config, err := rest.InClusterConfig()
		if err != nil {
			return nil, errors.New("in_cluster is set, but this is not a pod with a service account")
		}
		return config, nil
	}
	rules, err := c.loadingRules()
	if err != nil {
		return nil, err
	}
	kubeconfig, err := rules.Load()
	if err != nil {
		return nil, describeLoadError(err, rules.Precedence)
	}
	if err := cmp.Or(
		checkListed("context", c.ConfigContext, kubeconfig.Contexts),
		checkListed("cluster", c.ContextCluster, kubeconfig.Clusters),
		checkListed("user", c.ContextUser, kubeconfig.AuthInfos),
	); err != nil {
		return nil, err
	}
	overrides, err := c.overrides()
	if err != nil {
		return nil, err
	}
	// Unlike the deferred loader, this one falls back on neither localhost nor the pod's own cluster.
	// With the rules, a refresh token that OIDC rotates is written back to the kubeconfig.
	config, err := clientcmd.NewNonInteractiveClientConfig(*kubeconfig, c.ConfigContext, overrides, rules).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("the kubeconfig names no server for its current context; set config_context")
	}
	return config, describeSetupError(err)
}

func checkListed[T any](noun, name string, listed map[string]*T) error {
	if name != "" && listed[name] == nil {
		return fmt.Errorf("the kubeconfig has no %s %q; it has %q", noun, name, slices.Sorted(maps.Keys(listed)))
	}
	return nil
}

func (c Connection) loadingRules() (*clientcmd.ClientConfigLoadingRules, error) {
	var rules clientcmd.ClientConfigLoadingRules
	found := false
	for _, path := range c.ConfigPaths {
		if !looksLikeAPath(path) {
			return nil, errors.New(
				"what was given as the path of a kubeconfig looks like its content, and is not shown. Write that to a file and give the file's path, or set host and token",
			)
		}
		expanded, err := homedir.Expand(path)
		if err != nil {
			return nil, fmt.Errorf("the kubeconfig %s cannot be found: %w", path, err)
		}
		_, err = os.Stat(expanded)
		rules.Precedence = append(rules.Precedence, expanded)
		found = found || !errors.Is(err, fs.ErrNotExist)
	}
	// As with kubectl, some of several files may be missing.
	hasServer := c.Flags != nil && c.Flags.ClusterInfo.Server != ""
	if c.ConfigPaths != nil && !found && !hasServer {
		return nil, fmt.Errorf("the kubeconfig cannot be read: there is no such file as %s", strings.Join(rules.Precedence, " or "))
	}
	return &rules, nil
}

func (c Connection) overrides() (*clientcmd.ConfigOverrides, error) {
	if c.Flags != nil {
		return c.Flags, nil
	}
	host := c.Host
	if host != "" && !strings.Contains(host, "://") {
		host = "https://" + host
	}
	overrides := &clientcmd.ConfigOverrides{
		ClusterInfo: clientcmdapi.Cluster{
			Server: host, CertificateAuthorityData: []byte(c.ClusterCACertificate), TLSServerName: c.TLSServerName,
			InsecureSkipTLSVerify: c.Insecure, ProxyURL: c.ProxyURL,
		},
		AuthInfo: clientcmdapi.AuthInfo{
			Token:                 c.Token,
			Username:              c.Username,
			Password:              c.Password,
			ClientCertificateData: []byte(c.ClientCertificate),
			ClientKeyData:         []byte(c.ClientKey),
		},
		Context: clientcmdapi.Context{Cluster: c.ContextCluster, AuthInfo: c.ContextUser},
	}
	if c.Exec != nil {
		exec := &clientcmdapi.ExecConfig{
			APIVersion:      c.Exec.APIVersion,
			Command:         c.Exec.Command,
			Args:            c.Exec.Args,
			InteractiveMode: clientcmdapi.NeverExecInteractiveMode,
		}
		// client-go cleans "./login" to "login", and would then look for that on PATH.
		if filepath.Base(exec.Command) != exec.Command && exec.Command != "" {
			var err error
			exec.Command, err = filepath.Abs(exec.Command)
			if err != nil {
				return nil, fmt.Errorf("the folder of exec's command cannot be found: %w", err)
			}
		}
		for _, name := range slices.Sorted(maps.Keys(c.Exec.Env)) {
			exec.Env = append(exec.Env, clientcmdapi.ExecEnvVar{Name: name, Value: c.Exec.Env[name]})
		}
		overrides.AuthInfo.Exec = exec
	}
	return overrides, nil
}

// Context gives its name and its namespace. Either may be empty: a kubeconfig that cannot be read is reported by the first request.
func (c Connection) Context() (name, namespace string) {
	rules, err := c.loadingRules()
	if err != nil {
		return c.ConfigContext, ""
	}
	kubeconfig, err := rules.Load()
	if err != nil {
		return c.ConfigContext, ""
	}
	name = cmp.Or(c.ConfigContext, kubeconfig.CurrentContext)
	return name, cmp.Or(kubeconfig.Contexts[name], &clientcmdapi.Context{}).Namespace
}
