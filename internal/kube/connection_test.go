package kube

import (
	"testing"

	. "github.com/aiinfra/terraform-provider-aiinfra/internal/expect"
)

func TestABadProxyURLKeepsItsPassword(t *testing.T) {
	for _, proxy := range []string{"alice:hunter22@127.0.0.1:1", "htp://alice:p@hunter22@127.0.0.1:1", "http://alice:hunter22%zz@127.0.0.1:1"} {
		_, err := NewClient("prod", Connection{Host: "127.0.0.1:1", ProxyURL: proxy}).Get(t.Context(), definitions, "any")
		ErrorContains(t, err, `cluster "prod" cannot be connected to`, "proxy-url")
		Lacks(t, err.Error(), "hunter22")
	}
}
