package cloud

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/textfile"
)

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
