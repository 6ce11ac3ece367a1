package kube

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// client-go's errors quote whatever they could not use, credentials included. So its text is only matched, never passed on.

// cause is what to say of an error whose text has a phrase.
type cause struct{ phrase, meaning string }

func meaningOf(err error, causes []cause, orElse string) string {
	for _, c := range causes {
		if strings.Contains(err.Error(), c.phrase) {
			return c.meaning
		}
	}
	return orElse
}

var notInAPath = regexp.MustCompile(`[\n{"]|: |^[\w+/]{60,}={0,2}$|[^/\\]{200}`)

// looksLikeAPath is false for a file's content, plain or in base64.
func looksLikeAPath(text string) bool {
	_, err := os.Stat(text)
	return err == nil || !notInAPath.MatchString(text)
}

var (
	lineInError = regexp.MustCompile(`yaml: line (\d+):`)
	loadCauses  = []cause{
		{"duplicate name", "it lists a user, a cluster or a context twice under one name; rename or remove one"},
		{"illegal base64", "a field that ends in -data is not base64"},
		{"cannot unmarshal", "it is no kubeconfig, or one of its fields has the wrong type"},
		{"permission denied", "permission is denied"},
		{"is a directory", "it is a directory"},
		{"is registered for version", "its kind and apiVersion are not Config and v1"},
	}
)

func describeLoadError(err error, paths []string) error {
	meaning := meaningOf(err, loadCauses, "it is not valid YAML")
	if line := lineInError.FindStringSubmatch(err.Error()); line != nil {
		meaning += ", at line " + line[1]
	}
	if i := slices.IndexFunc(paths, func(path string) bool { return strings.Contains(err.Error(), strconv.Quote(path)) }); i >= 0 {
		paths = paths[i : i+1]
	}
	return fmt.Errorf("the kubeconfig %s cannot be read: %s", strings.Join(paths, " or "), meaning)
}

var setupCauses = []cause{
	{
		"proxy-url",
		"proxy_url, or the kubeconfig's proxy-url, is not an http, https or socks5 URL. Percent-encode any special character in its password",
	},
	{"context was not found", "the kubeconfig does not have its own current context; set config_context"},
	{"no server found", "the kubeconfig names no server for that context's cluster"},
	{"unable to read client-cert", "the file that the kubeconfig names as client-certificate cannot be read"},
	{"unable to read client-key", "the file that the kubeconfig names as client-key cannot be read"},
	{"unable to read certificate-authority", "the file that the kubeconfig names as certificate-authority cannot be read"},
	{"are both specified", "a certificate or key is given both as a file and as data; remove one"},
	{"more than one authentication method", "both a token and a username with a password are given; remove one"},
	{"bearer token may be set, but not both", "both a token and a username with a password are given; remove one"},
	{"client-key-data or client-key must be specified", "a client certificate is given without its key"},
	{"private key does not match", "the client key does not belong to the client certificate"},
	{"root certificates file with the insecure flag", "insecure cannot go with a certificate authority; remove one"},
	{"root certificates", "the certificate authority is not PEM. If it is in base64, pass it through base64decode"},
	{"tls: ", "the client certificate or its key is not PEM. If it is in base64, pass it through base64decode"},
	{"apiVersion", "the credential plugin's API version is not client.authentication.k8s.io/v1 or v1beta1"},
	{"interactiveMode", "the kubeconfig's exec needs an interactiveMode of Never or IfAvailable"},
	{"command must be specified", "the credential plugin has no command"},
	{"in combination with an exec plugin", "the kubeconfig's user has both auth-provider and exec; remove one"},
	{"auth plugin has been removed", "Kubernetes has dropped that auth-provider; use kubelogin or gke-gcloud-auth-plugin, under exec"},
	{"no Auth Provider found", "the kubeconfig's auth-provider is not oidc, the only one that Kubernetes has"},
	{"Must provide", "the kubeconfig's oidc auth-provider lacks idp-issuer-url or client-id"},
	{"host must be a URL", "the server's address is not a URL. Percent-encode any special character in a password"},
	{"parse ", "the server's address is not a URL. Percent-encode any special character in a password"},
	{"open ", "a file that the kubeconfig names, such as its tokenFile, cannot be read"},
}

const askKubectl = "the Kubernetes client's own words are not shown, since they can quote a credential; `kubectl get --raw /api` shows them"

func describeSetupError(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(meaningOf(err, setupCauses, "its connection settings are not valid, and "+askKubectl))
}

var (
	pluginExit    = regexp.MustCompile(`getting credentials: exec: executable .* failed with exit code (\d+)`)
	requestCauses = []cause{
		{"decoding stdout", "its credential plugin did not print an ExecCredential"},
		{"not found", "its credential plugin was not found; install it, or correct its command"},
		{"fork/exec", "its credential plugin cannot be started: there is no such file, or it is not executable"},
		{"getting credentials", "its credential plugin gave no credential that can be used; run it by hand to see why"},
		{"invalid header field value", "its token has a line break or a control character; copy it again"},
		{
			"could not persist new tokens",
			"its OIDC token was renewed, and could not be written to the kubeconfig; make that writable, and log in again",
		},
		{"refresh", "its OIDC token has expired, and could not be renewed; log in again"},
		{"oidc", "its OIDC issuer could not be asked for a token"},
		{"ID Token", "the kubeconfig's OIDC id-token is not valid; log in again"},
		{"Proxy Authentication Required", "the proxy does not accept the credentials"},
		{"HTTP response to HTTPS client", "it answers in plain HTTP"},
		{"first record does not look like a TLS handshake", "it answers in plain HTTP"},
		{"EOF", "the connection was closed early"},
	}
)

// describeTransportError passes on only the operating system's errors, which hold no more than an address.
func describeTransportError(err error) string {
	if exit := pluginExit.FindStringSubmatch(err.Error()); exit != nil {
		return "its credential plugin failed with exit code " + exit[1] + "; run it by hand to see why"
	}
	if network, ok := errors.AsType[*net.OpError](err); ok {
		return network.Error()
	}
	return meaningOf(err, requestCauses, "the request failed, and "+askKubectl)
}

// sentCredentials notes each credential that goes out, wherever it came from, since a server may quote it back.
type sentCredentials struct{ secrets sync.Map }

type notingTransport struct {
	http.RoundTripper
	sent *sentCredentials
}

func (s *sentCredentials) wrap(next http.RoundTripper) http.RoundTripper {
	return notingTransport{next, s}
}

func (t notingTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	_, encoded, _ := strings.Cut(request.Header.Get("Authorization"), " ")
	_, password, _ := request.BasicAuth()
	t.sent.secrets.Store(encoded, true)
	t.sent.secrets.Store(password, true)
	response, err := t.RoundTripper.RoundTrip(request)
	if err != nil || response.StatusCode < http.StatusMultipleChoices {
		return response, err
	}
	// client-go cuts a refusal that is no Status short, after which a credential in it could not be found whole.
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(io.LimitReader(response.Body, longestRefusal))
	if !strings.Contains(response.Header.Get("Content-Type"), "protobuf") {
		body = []byte(t.sent.redact(string(body)))
	}
	redacted := *response
	redacted.Body = io.NopCloser(bytes.NewReader(body))
	redacted.ContentLength = int64(len(body))
	return &redacted, err
}

const longestRefusal = 4 << 20

// redact also hides the start of a credential, since a proxy may cut what it quotes.
func (s *sentCredentials) redact(text string) string {
	// Replacing anything shorter would only garble the words around it.
	const shortestWhole, shortestStart = 6, 16
	for stored := range s.secrets.Range {
		secret := stored.(string)
		if len(secret) < shortestWhole {
			continue
		}
		start := secret[:min(len(secret), shortestStart)]
		parts := strings.Split(strings.ReplaceAll(text, secret, "(hidden)"), start)
		for i := 1; i < len(parts); i++ {
			parts[i] = withoutStartOf(secret[len(start):], parts[i])
		}
		text = strings.Join(parts, "(hidden)")
	}
	return text
}

func withoutStartOf(secret, text string) string {
	shared := 0
	for shared < min(len(secret), len(text)) && secret[shared] == text[shared] {
		shared++
	}
	return text[shared:]
}
