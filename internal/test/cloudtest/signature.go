package cloudtest

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
)

// These checks follow the vendors' documented algorithms, and share no code with their SDKs or the clients.

func mac(key, text string) string {
	hash := hmac.New(sha256.New, []byte(key))
	hash.Write([]byte(text))
	return hex.EncodeToString(hash.Sum(nil))
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}

func escape(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

func header(r *http.Request, name string) string {
	if name == "host" {
		return r.Host
	}
	return r.Header.Get(name)
}

func queryPairs(r *http.Request) (pairs []string) {
	query := r.URL.Query()
	for _, name := range slices.Sorted(maps.Keys(query)) {
		pairs = append(pairs, escape(name)+"="+escape(query.Get(name)))
	}
	return pairs
}

var (
	bceAuthorization = regexp.MustCompile(`^(bce-auth-v1/[^/]+/[^/]+/\d+)/([^/]+)/(\w+)$`)
	acsAuthorization = regexp.MustCompile(`^ACS3-HMAC-SHA256 Credential=[^,]+,SignedHeaders=([^,]+),Signature=(\w+)$`)
)

// ValidBCE checks a bce-auth-v1 signature.
func ValidBCE(r *http.Request, _, secret string) bool {
	parts := bceAuthorization.FindStringSubmatch(r.Header.Get("Authorization"))
	if parts == nil || !signsAll(r, parts[2], "x-bce-date", "x-bce-security-token") {
		return false
	}
	var lines []string
	for name := range strings.SplitSeq(parts[2], ";") {
		lines = append(lines, name+":"+escape(header(r, name)))
	}
	canonical := []string{r.Method, r.URL.Path, strings.Join(slices.Sorted(slices.Values(queryPairs(r))), "&")}
	return parts[3] == mac(mac(secret, parts[1]), strings.Join(append(canonical, slices.Sorted(slices.Values(lines))...), "\n"))
}

// ValidACS checks an ACS3-HMAC-SHA256 signature.
func ValidACS(r *http.Request, body, secret string) bool {
	parts := acsAuthorization.FindStringSubmatch(r.Header.Get("Authorization"))
	if parts == nil || !signsAll(r, parts[1], "x-acs-", "content-type") || r.Header.Get("X-Acs-Content-Sha256") != digest(body) {
		return false
	}
	var lines string
	for name := range strings.SplitSeq(parts[1], ";") {
		lines += name + ":" + header(r, name) + "\n"
	}
	canonical := strings.Join([]string{r.Method, r.URL.Path, strings.Join(queryPairs(r), "&"), lines, parts[1], digest(body)}, "\n")
	return parts[2] == mac(secret, "ACS3-HMAC-SHA256\n"+digest(canonical))
}

func signsAll(r *http.Request, signedList string, prefixes ...string) bool {
	signed := strings.Split(signedList, ";")
	for name := range r.Header {
		name = strings.ToLower(name)
		if slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) &&
			!slices.Contains(signed, name) {
			return false
		}
	}
	return slices.Contains(signed, "host")
}

// Vector is a request that a vendor's own client signed.
type Vector struct {
	Name, Method, URL, Body, Secret, Authorization string
	Headers                                        map[string]string
	AccessKeyID                                    string `json:"access_key_id"`
	SecurityToken                                  string `json:"security_token"`
}

// Vectors are the public ones of a scheme, "bce" or "acs3".
func Vectors(t testing.TB, scheme string) []Vector {
	t.Helper()
	var schemes map[string]json.RawMessage
	var vectors []Vector
	expect.Must(t, json.Unmarshal([]byte(expect.ReadFile(t, expect.Outside(t, "reference", "signing-vectors.json"))), &schemes))
	expect.Must(t, json.Unmarshal(schemes[scheme], &vectors))
	return vectors
}

// Request is the vector's, without the headers named. It is never sent.
func (v Vector) Request(t testing.TB, without ...string) *http.Request {
	t.Helper()
	request, err := http.NewRequest(v.Method, v.URL, nil)
	expect.Must(t, err)
	for name, value := range v.Headers {
		if name != "host" && !slices.Contains(without, name) {
			request.Header.Set(name, value)
		}
	}
	return request
}
