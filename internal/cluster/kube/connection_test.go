package kube

import (
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
)

func TestABadProxyURLKeepsItsPassword(t *testing.T) {
	for _, proxy := range []string{"alice:hunter22@127.0.0.1:1", "htp://alice:p@hunter22@127.0.0.1:1", "http://alice:hunter22%zz@127.0.0.1:1"} {
		_, err := NewClient("prod", Connection{Host: "127.0.0.1:1", ProxyURL: proxy}).Get(t.Context(), definitions, "any")
		ErrorContains(t, err, `cluster "prod" cannot be connected to`, "proxy-url")
		Lacks(t, err.Error(), "hunter22")
	}
}

// authorizations is a server that notes how each request was authorized. It is an OIDC issuer too.
func authorizations(t *testing.T, idToken string) (server *httptest.Server, last *string) {
	last = new(string)
	server = httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch r.URL.Path {
		case "/.well-known/openid-configuration":
			w.Write(fmt.Appendf(nil, `{"token_endpoint": %q}`, server.URL+"/token"))
		case "/token":
			w.Write(fmt.Appendf(nil, `{"access_token": "a", "id_token": %q, "refresh_token": "rotated"}`, idToken))
		default:
			*last = r.Header.Get("Authorization")
			w.Write([]byte(`{"kind": "CustomResourceDefinition"}`))
		}
	}))
	t.Cleanup(server.Close)
	return server, last
}

func TestKubeconfigsMergeAndTheirContextCanBeOverridden(t *testing.T) {
	server, last := authorizations(t, "")
	paths := []string{
		TempFile(t, "first", `{current-context: c, contexts: [{name: c, context: {cluster: gone, user: a}}], users: [{name: a, user: {token: of-a}}]}`), "absent",
		TempFile(t, "second", fmt.Sprintf(`{clusters: [{name: here, cluster: {server: %q, insecure-skip-tls-verify: true}}], users: [{name: b, user: {token: of-b}}]}`, server.URL)),
	}
	for want, connection := range map[string]Connection{
		"Bearer of-a":    {ConfigPaths: paths, ContextCluster: "here"},
		"Bearer of-b":    {ConfigPaths: paths, ContextCluster: "here", ContextUser: "b"},
		"Basic YTpiYw==": {Host: server.URL, Insecure: true, Username: "a", Password: "bc"},
	} {
		_, err := NewClient("prod", connection).Get(t.Context(), definitions, "any")
		Must(t, err)
		Equal(t, "authorization", *last, want)
	}
	_, err := NewClient("prod", Connection{ConfigPaths: paths, ContextCluster: "here", ContextUser: "c"}).Get(t.Context(), definitions, "any")
	ErrorContains(t, err, `has no user "c"; it has ["a" "b"]`)
}

func TestARotatedOIDCTokenIsSaved(t *testing.T) {
	idToken := "e30." + base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, `{"exp": %d}`, time.Now().Add(time.Hour).Unix())) + ".c2ln"
	server, last := authorizations(t, idToken)
	authority := base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	path := TempFile(t, "config", fmt.Sprintf(`{current-context: c, contexts: [{name: c, context: {cluster: c, user: u}}], clusters: [{name: c, cluster: {server: %[1]q, certificate-authority-data: %[2]s}}],
  users: [{name: u, user: {auth-provider: {name: oidc, config: {client-id: a, idp-issuer-url: %[1]q, idp-certificate-authority-data: %[2]s, refresh-token: first}}}}]}`, server.URL, authority))
	_, err := NewClient("prod", Connection{ConfigPaths: []string{path}}).Get(t.Context(), definitions, "any")
	Must(t, err)
	Equal(t, "authorization", *last, "Bearer "+idToken)
	Contains(t, ReadFile(t, path), "refresh-token: rotated")
}
