// Package cloudapi is what the two cloud clients share: credentials, signed requests with bounded retries,
// and errors that keep secrets out.
package cloudapi

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"strings"
)

// Credentials sign requests.
type Credentials struct{ AccessKey, SecretKey, SessionToken string }

// Config is one aihc or eflo block.
type Config struct {
	Credentials
	Region   string
	Endpoint string
	// Snapshot replaces the service with saved responses.
	Snapshot string
}

// Environment names the variables that a vendor's own Terraform provider reads. The first that is set counts.
type Environment struct{ AccessKey, SecretKey, SessionToken, Region []string }

// withEnvironment fills in what the block leaves out.
func (c Config) withEnvironment(env Environment) (Config, error) {
	// A session token belongs to its key, so one from the environment never joins a key from the block.
	if c.AccessKey == "" {
		c.AccessKey = firstSet(env.AccessKey)
		c.SessionToken = cmp.Or(c.SessionToken, firstSet(env.SessionToken))
	}
	c.SecretKey = cmp.Or(c.SecretKey, firstSet(env.SecretKey))
	c.Region = cmp.Or(c.Region, firstSet(env.Region))
	// A key that comes from file() ends in a newline.
	c.Credentials = Credentials{strings.TrimSpace(c.AccessKey), strings.TrimSpace(c.SecretKey), strings.TrimSpace(c.SessionToken)}
	if c.AccessKey == "" || c.SecretKey == "" {
		return c, fmt.Errorf(
			"there are no credentials. Set access_key and secret_key, or %s and %s, or use a snapshot",
			env.AccessKey[0],
			env.SecretKey[0],
		)
	}
	if !headerSafe.MatchString(c.AccessKey + c.SessionToken) {
		return c, errors.New("the access key or session token has a space or a character that is not ASCII. Copy it again")
	}
	return c, nil
}

func firstSet(variables []string) string {
	for _, variable := range variables {
		if value := os.Getenv(variable); value != "" {
			return value
		}
	}
	return ""
}

var (
	headerSafe    = regexp.MustCompile(`^[!-~]+$`)
	regionPattern = regexp.MustCompile(`^[a-z][a-z0-9-]{0,40}$`)
)

// CheckRegion keeps a region from changing the host name that it becomes part of.
func CheckRegion(region string) error {
	if !regionPattern.MatchString(region) {
		return fmt.Errorf(`%q is not a region; write it like "bj" or "cn-wulanchabu"`, region)
	}
	return nil
}

// ParseEndpoint takes a host or a URL. It is HTTPS unless it says otherwise.
func ParseEndpoint(endpoint string) (*url.URL, error) {
	if !strings.Contains(endpoint, "://") {
		endpoint = "https://" + endpoint
	}
	parsed, err := url.Parse(strings.TrimSuffix(endpoint, "/"))
	if err != nil || parsed.Host == "" || parsed.String() != parsed.Scheme+"://"+parsed.Host ||
		parsed.Scheme != "https" && parsed.Scheme != "http" {
		return nil, errors.New("the endpoint is not a host name or an http(s) URL with no user, path or query")
	}
	parsed.Path = "/"
	return parsed, nil
}

// redact hides the credentials, which a server may quote when it refuses a signature.
func (c Credentials) redact(text string) string {
	for _, secret := range []string{c.SessionToken, c.SecretKey, c.AccessKey} {
		// Replacing anything shorter would only garble the words around it.
		if len(secret) >= 6 {
			text = strings.NewReplacer(secret, "(hidden)", url.QueryEscape(secret), "(hidden)").Replace(text)
		}
	}
	return text
}
