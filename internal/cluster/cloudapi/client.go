package cloudapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-retryablehttp"
	"github.com/hashicorp/terraform-plugin-log/tflog"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/textfile"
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
	// Throttling is how long a call is tried again while it is throttled, whatever Retries says.
	Throttling time.Duration
}

// DefaultPatience outlasts a rate limit that is counted by the minute.
var DefaultPatience = Patience{
	Retries:    5,
	LeastWait:  300 * time.Millisecond,
	MostWait:   10 * time.Second,
	PerAttempt: 15 * time.Second,
	InAll:      2 * time.Minute,
	Throttling: 65 * time.Second,
}

// Client sends signed requests to one endpoint.
type Client struct {
	service     Service
	credentials Credentials
	endpoint    *url.URL
	patience    Patience
	http        *http.Client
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

	c := &Client{
		service:     service,
		credentials: config.Credentials,
		endpoint:    endpoint,
		patience:    patience,
		http:        retryablehttp.NewClient().HTTPClient,
	}
	c.http.Timeout = patience.PerAttempt
	c.http.Transport = signingTransport{c, c.http.Transport}
	// Following a redirect would hand the session token to another host.
	c.http.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return c, nil
}

// Request is one call of an API action.
type Request struct {
	Action string
	Method string
	// Path is the root where it is empty.
	Path   string
	Query  url.Values
	Header http.Header
	Body   []byte
}

// Call decodes a successful reply into result, and reports an error unless complete then returns true.
func Call[T any](ctx context.Context, c *Client, request Request, complete func(*T) bool) (*T, error) {
	if down := c.down.Load(); down != nil {
		return nil, *down
	}
	got, err := c.do(ctx, request)
	tflog.Debug(
		ctx,
		"Cloud request",
		map[string]any{"service": c.service.Name, "action": request.Action, "host": c.endpoint.Host, "status": OrZero(got).status},
	)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		advice := "Check the network, the region and the endpoint"
		if _, tooLarge := errors.AsType[*textfile.TooLargeError](err); tooLarge {
			err = fmt.Errorf("the reply was refused: %w", errors.Unwrap(err))
			advice = "Check the endpoint"
		}
		err = fmt.Errorf(
			"%s %s at %s failed: %s. %s",
			c.service.Name,
			request.Action,
			c.endpoint.Host,
			c.credentials.redact(err.Error()),
			advice,
		)
		c.down.Store(&err)
		return nil, err
	}

	var result T
	decodeErr := Decode(got.body, &result)
	if got.status == http.StatusOK && decodeErr == nil && complete(&result) {
		return &result, nil
	}
	err = c.refusal(request.Action, got, decodeErr)
	if passing(got.status, got.body) {
		c.down.Store(&err)
	}
	return nil, err
}

// reply is the last attempt's.
type reply struct {
	status    int
	requestID string
	body      []byte
	attempts  int
}

func (c *Client) do(ctx context.Context, request Request) (*reply, error) {
	ctx, cancel := context.WithTimeout(ctx, c.patience.InAll)
	defer cancel()
	address := *c.endpoint
	address.Path += request.Path
	// Both vendors sign a space as %20.
	address.RawQuery = strings.ReplaceAll(request.Query.Encode(), "+", "%20")
	retryable, err := retryablehttp.NewRequestWithContext(ctx, request.Method, address.String(), request.Body)
	if err != nil {
		return nil, err
	}
	retryable.Header = request.Header.Clone()
	retryable.Header.Set("User-Agent", "terraform-provider-aiinfra")
	tries := attempts{Patience: c.patience, start: time.Now()}
	response, err := (&retryablehttp.Client{
		HTTPClient: c.http, RetryMax: math.MaxInt, RetryWaitMin: c.patience.LeastWait, RetryWaitMax: c.patience.MostWait,
		CheckRetry: tries.shouldRetry, Backoff: backoff, ErrorHandler: retryablehttp.PassthroughErrorHandler,
	}).Do(retryable)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	return &reply{response.StatusCode, response.Header.Get(c.service.RequestIDHeader), bodyOf(response), tries.made}, nil
}

// OrZero reads a field that a reply may leave out.
func OrZero[T any](reported *T) T { return *cmp.Or(reported, new(T)) }
