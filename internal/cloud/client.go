package cloud

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/textfile"
)

// MaxReply bounds a reply, live or saved.
const MaxReply = 64 << 20

// Service is what differs between the vendors.
type Service struct {
	Name        string
	Environment Environment
	// Host gives the endpoint of a region, which may be empty.
	Host func(region string) (string, error)
	// Sign dates and signs one attempt.
	Sign            func(request *http.Request, body []byte, credentials Credentials)
	RequestIDHeader string
	// Advise says what to do about a refusal.
	Advise func(refusal *Error) string
}

// Patience bounds retries.
type Patience struct {
	Retries             int
	LeastWait, MostWait time.Duration
	PerAttempt, InAll   time.Duration
}

// DefaultPatience gives up within a minute, as Alibaba Cloud's own provider does.
var DefaultPatience = Patience{Retries: 5, LeastWait: 300 * time.Millisecond, MostWait: 10 * time.Second, PerAttempt: 15 * time.Second, InAll: time.Minute}

// Client sends signed requests to one endpoint.
type Client struct {
	service     Service
	credentials Credentials
	endpoint    *url.URL
	patience    Patience
	http        *retryablehttp.Client
	// down is set once retries have run out, so that a run waits for them once.
	down atomic.Pointer[error]
}

// NewClient takes from the environment what config leaves out.
func NewClient(service Service, config Config, patience Patience) (*Client, error) {
	config, err := config.withEnvironment(service.Environment)
	if err == nil && config.Endpoint == "" {
		config.Endpoint, err = service.Host(config.Region)
	}
	var endpoint *url.URL
	if err == nil {
		endpoint, err = ParseEndpoint(config.Endpoint)
	}
	if err != nil {
		return nil, fmt.Errorf("%s cannot be called: %w", service.Name, err)
	}

	c := &Client{service: service, credentials: config.Credentials, endpoint: endpoint, patience: patience, http: retryablehttp.NewClient()}
	c.http.Logger = nil
	c.http.RetryMax, c.http.RetryWaitMin, c.http.RetryWaitMax = patience.Retries, patience.LeastWait, patience.MostWait
	c.http.CheckRetry, c.http.Backoff, c.http.ErrorHandler = shouldRetry, backoff, retryablehttp.PassthroughErrorHandler
	c.http.HTTPClient.Timeout = patience.PerAttempt
	c.http.HTTPClient.Transport = signingTransport{c, c.http.HTTPClient.Transport}
	// Following a redirect would hand the session token to another host.
	c.http.HTTPClient.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return c, nil
}

// Request is one call of an API action.
type Request struct {
	Action string
	Method string
	Query  url.Values
	Header http.Header
	Body   []byte
}

// Call decodes a successful reply into result, and reports an error unless complete then returns true.
func Call[T any](ctx context.Context, c *Client, request Request, complete func(*T) bool) (*T, error) {
	if down := c.down.Load(); down != nil {
		return nil, *down
	}
	response, body, err := c.do(ctx, request)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		advice := "Check the network, the region and the endpoint"
		if _, tooLarge := errors.AsType[*textfile.TooLargeError](err); tooLarge {
			err, advice = fmt.Errorf("the reply was refused: %w", errors.Unwrap(err)), "Check the endpoint"
		}
		err = fmt.Errorf("%s %s at %s failed: %s. %s", c.service.Name, request.Action, c.endpoint.Host, c.credentials.redact(err.Error()), advice)
		c.down.Store(&err)
		return nil, err
	}

	var result T
	decodeErr := json.Unmarshal(body, &result)
	if response.StatusCode == http.StatusOK && decodeErr == nil && complete(&result) {
		return &result, nil
	}
	err = c.refusal(request.Action, response, body, decodeErr)
	if passing(response.StatusCode, body) {
		c.down.Store(&err)
	}
	return nil, err
}

func (c *Client) do(ctx context.Context, request Request) (*http.Response, []byte, error) {
	ctx, cancel := context.WithTimeout(ctx, c.patience.InAll)
	defer cancel()
	address := *c.endpoint
	// Both vendors sign a space as %20.
	address.RawQuery = strings.ReplaceAll(request.Query.Encode(), "+", "%20")
	retryable, err := retryablehttp.NewRequestWithContext(ctx, request.Method, address.String(), request.Body)
	if err != nil {
		return nil, nil, err
	}
	retryable.Header = request.Header.Clone()
	retryable.Header.Set("User-Agent", "terraform-provider-aiinfra")
	response, err := c.http.Do(retryable)
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = response.Body.Close() }()
	return response, bodyOf(response), nil
}

// signingTransport signs every attempt afresh, since a repeated nonce is refused. It also reads the
// whole reply, so that a connection that breaks in the middle of one is retried.
type signingTransport struct {
	client *Client
	next   http.RoundTripper
}

func (t signingTransport) RoundTrip(original *http.Request) (*http.Response, error) {
	request := original.Clone(original.Context())
	var body []byte
	if original.Body != nil {
		body, _ = io.ReadAll(original.Body)
	}
	if request.Body = http.NoBody; len(body) > 0 {
		request.Body = io.NopCloser(bytes.NewReader(body))
	}
	t.client.service.Sign(request, body, t.client.credentials)
	response, err := t.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	network := response.Body
	defer func() { _ = network.Close() }()
	reply, err := io.ReadAll(textfile.Limit(network, MaxReply))
	if err != nil {
		return nil, err
	}
	response.Body = io.NopCloser(bytes.NewReader(reply))
	return response, nil
}

// bodyOf reads a body that signingTransport has buffered, and leaves it to be read again.
func bodyOf(response *http.Response) []byte {
	body, _ := io.ReadAll(response.Body)
	response.Body = io.NopCloser(bytes.NewReader(body))
	return body
}

func shouldRetry(ctx context.Context, response *http.Response, err error) (bool, error) {
	if _, tooLarge := errors.AsType[*textfile.TooLargeError](err); tooLarge {
		return false, err
	}
	if err != nil {
		return retryablehttp.DefaultRetryPolicy(ctx, response, err)
	}
	return response.StatusCode != http.StatusOK && passing(response.StatusCode, bodyOf(response)), nil
}

// passing tells trouble that may pass from a refusal. Alibaba Cloud throttles with a 400.
func passing(status int, body []byte) bool {
	code := parseFailure(body).Code
	return status == http.StatusTooManyRequests || status >= 500 && status != http.StatusNotImplemented ||
		strings.Contains(code, "Throttling") || code == "ServiceUnavailable"
}

func backoff(least, most time.Duration, attempt int, response *http.Response) time.Duration {
	wait := retryablehttp.DefaultBackoff(least, most, attempt, response)
	if response != nil {
		milliseconds, _ := strconv.ParseInt(response.Header.Get("X-Acs-Retry-After"), 10, 32)
		wait = cmp.Or(time.Duration(milliseconds)*time.Millisecond, wait)
	}
	return max(least, min(wait, most))
}

// OrZero reads a field that a reply may leave out.
func OrZero[T any](reported *T) T { return *cmp.Or(reported, new(T)) }
