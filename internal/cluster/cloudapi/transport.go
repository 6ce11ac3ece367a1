package cloudapi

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

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/hashicorp/go-retryablehttp"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/textfile"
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
	request.Body = http.NoBody
	if len(body) > 0 {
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

// attempts is those of one call.
type attempts struct {
	Patience
	start        time.Time
	made, faults int
}

func (a *attempts) shouldRetry(ctx context.Context, response *http.Response, err error) (retry bool, _ error) {
	a.made++
	switch _, tooLarge := errors.AsType[*textfile.TooLargeError](err); {
	case tooLarge:
		return false, err
	case err != nil:
		retry, err = retryablehttp.DefaultRetryPolicy(ctx, response, err)
	case response.StatusCode == http.StatusOK:
	case throttled(response.StatusCode, bodyOf(response)):
		return time.Since(a.start) < a.Throttling, nil
	default:
		retry = passing(response.StatusCode, bodyOf(response))
	}
	a.faults++
	return retry && a.faults <= a.Retries, err
}

// throttled reads the code, since Alibaba Cloud throttles with a 400.
func throttled(status int, body []byte) bool {
	return status == http.StatusTooManyRequests || strings.Contains(envelopeOf(body).Code, "Throttling")
}

// passing tells trouble that may pass from a refusal. Baidu's own SDK retries the code Http400.
func passing(status int, body []byte) bool {
	code := envelopeOf(body).Code
	return throttled(status, body) || status >= 500 && status != http.StatusNotImplemented || code == "ServiceUnavailable" ||
		code == "Http400"
}

func backoff(least, most time.Duration, attempt int, response *http.Response) time.Duration {
	delay := retryablehttp.DefaultBackoff(least, most, attempt, response)
	if response != nil {
		milliseconds, _ := strconv.ParseInt(response.Header.Get("X-Acs-Retry-After"), 10, 32)
		delay = cmp.Or(time.Duration(milliseconds)*time.Millisecond, delay)
	}
	// Runs that were throttled together must not all come back together.
	return wait.Jitter(max(least, min(delay, most)), 0.5)
}
