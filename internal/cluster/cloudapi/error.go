package cloudapi

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
)

// Error is a reply that is not the data asked for.
type Error struct {
	Action    string
	Status    int
	Code      string
	Message   string
	RequestID string

	service, advice string
}

func (e *Error) Error() string {
	return fmt.Sprintf(
		"%s %s failed with %s: %s (request ID %s). %s",
		e.service,
		e.Action,
		strings.TrimSpace(
			fmt.Sprintf("%d %s", e.Status, e.Code),
		),
		strings.TrimSuffix(e.Message, "."),
		cmp.Or(e.RequestID, "not given"),
		e.advice,
	)
}

func (c *Client) refusal(action string, got *reply, decodeErr error) *Error {
	const longestMessage = 400
	parsed := envelopeOf(got.body)
	refusal := &Error{
		service: c.service.Name, Action: action, Status: got.status, Code: c.credentials.redact(parsed.Code),
		Message:   fmt.Sprintf("%.*s", longestMessage, c.credentials.redact(parsed.Message)),
		RequestID: c.credentials.redact(cmp.Or(parsed.RequestID, got.requestID)),
	}
	switch {
	case refusal.Message != "":
	case len(bytes.TrimSpace(got.body)) == 0:
		refusal.Message = "the reply is empty"
	case !json.Valid(got.body):
		refusal.Message = "the reply is not JSON, but perhaps the page of a proxy or a gateway"
	case decodeErr != nil:
		refusal.Message = "the reply has an unexpected form: " + c.credentials.redact(decodeErr.Error())
	default:
		refusal.Message = "the reply holds no data"
	}
	if passing(got.status, got.body) {
		refusal.advice = fmt.Sprintf("It was still throttled or unavailable after %d attempts; try again later", got.attempts)
	} else {
		refusal.advice = cmp.Or(
			c.service.Advise(refusal),
			"Check the region and the endpoint; if they are right, give the vendor the request ID",
		)
	}
	return refusal
}
