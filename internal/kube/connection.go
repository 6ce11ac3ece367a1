package kube

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/mitchellh/go-homedir"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// DefaultTimeout bounds one request, such as one page of a list.
const DefaultTimeout = 20 * time.Second

// Connection is how to reach a cluster. Nothing is taken from the environment, and there is no default host.
type Connection struct {
	// ConfigPaths are merged as kubectl merges KUBECONFIG.
	ConfigPaths          []string
	ConfigContext        string
	Host                 string
	Token                string
	ClusterCACertificate string
	ClientCertificate    string
	ClientKey            string
	TLSServerName        string
	Insecure             bool
	ProxyURL             string
	Exec                 *Exec
	InCluster            bool
	Timeout              time.Duration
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
			return nil, fmt.Errorf("in_cluster is set, but this is not a pod with a service account: %w", err)
		}
		return config, nil
	}
	kubeconfig, err := c.loadKubeconfig()
	if err != nil {
		return nil, err
	}
	// Unlike the deferred loader, this one falls back on neither localhost nor the pod's own cluster.
	config, err := clientcmd.NewNonInteractiveClientConfig(*kubeconfig, c.ConfigContext, c.overrides(), nil).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("the kubeconfig names no server for its current context; set config_context")
	}
	return config, err
}

func (c Connection) loadKubeconfig() (*clientcmdapi.Config, error) {
	var rules clientcmd.ClientConfigLoadingRules
	for _, path := range c.ConfigPaths {
		path, err := homedir.Expand(path)
		if err != nil {
			return nil, err
		}
		rules.Precedence = append(rules.Precedence, path)
	}
	if len(rules.Precedence) == 1 {
		rules.ExplicitPath = rules.Precedence[0]
	}
	kubeconfig, err := rules.Load()
	if err != nil {
		return nil, fmt.Errorf("the kubeconfig cannot be read: %w", err)
	}
	if c.ConfigContext != "" && kubeconfig.Contexts[c.ConfigContext] == nil {
		return nil, fmt.Errorf("the kubeconfig has no context %q; it has %q", c.ConfigContext, slices.Sorted(maps.Keys(kubeconfig.Contexts)))
	}
	return kubeconfig, nil
}

func (c Connection) overrides() *clientcmd.ConfigOverrides {
	host := c.Host
	if host != "" && !strings.Contains(host, "://") {
		host = "https://" + host
	}
	overrides := &clientcmd.ConfigOverrides{
		ClusterInfo: clientcmdapi.Cluster{
			Server: host, CertificateAuthorityData: []byte(c.ClusterCACertificate), TLSServerName: c.TLSServerName,
			InsecureSkipTLSVerify: c.Insecure, ProxyURL: c.ProxyURL,
		},
		AuthInfo: clientcmdapi.AuthInfo{Token: c.Token, ClientCertificateData: []byte(c.ClientCertificate), ClientKeyData: []byte(c.ClientKey)},
	}
	if c.Exec != nil {
		exec := &clientcmdapi.ExecConfig{
			APIVersion: c.Exec.APIVersion, Command: c.Exec.Command, Args: c.Exec.Args, InteractiveMode: clientcmdapi.NeverExecInteractiveMode,
		}
		for _, name := range slices.Sorted(maps.Keys(c.Exec.Env)) {
			exec.Env = append(exec.Env, clientcmdapi.ExecEnvVar{Name: name, Value: c.Exec.Env[name]})
		}
		overrides.AuthInfo.Exec = exec
	}
	return overrides
}

// redact hides what client-go may quote back in an error.
func (c Connection) redact(text string) string {
	secrets := []string{c.Token, c.ClientKey}
	for _, address := range []string{c.ProxyURL, c.Host} {
		// It may not parse, which is when client-go quotes it.
		if at := strings.LastIndex(address, "@"); at >= 0 {
			secrets = append(secrets, address[:at], address[strings.LastIndex(address[:at], ":")+1:at])
		}
	}
	for _, secret := range secrets {
		// Replacing anything shorter would only garble the words around it.
		if len(secret) >= 6 {
			text = strings.ReplaceAll(text, secret, "(hidden)")
		}
	}
	return text
}
