// Package aihc reads the pool overview of Baidu AIHC, from the service or from a saved response.
package aihc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/baidubce/bce-sdk-go/auth"
	bcehttp "github.com/baidubce/bce-sdk-go/http"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/textfile"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/cloudapi"
)

const action = "DescribeResourcePoolOverview"

var service = cloudapi.Service{
	Name: "Baidu AIHC",
	Environment: cloudapi.Environment{
		AccessKey: []string{"BAIDUCLOUD_ACCESS_KEY"}, SecretKey: []string{"BAIDUCLOUD_SECRET_KEY"},
		SessionToken: []string{"BAIDUCLOUD_SESSION_TOKEN"}, Region: []string{"BAIDUCLOUD_REGION"},
	},
	Host: func(region string) (string, error) {
		region = cmp.Or(region, "bj")
		return "aihc." + region + ".baidubce.com", cloudapi.CheckRegion(region)
	},
	Sign: func(request *http.Request, _ []byte, credentials cloudapi.Credentials) {
		sign(request, credentials, time.Now())
	},
	RequestIDHeader: "X-Bce-Request-Id",
	Advise:          advise,
}

// Read fetches the overview of one account and region.
func Read(ctx context.Context, config cloudapi.Config, patience cloudapi.Patience) (*Overview, error) {
	if config.Snapshot != "" {
		return readSnapshot(config.Snapshot)
	}
	client, err := cloudapi.NewClient(service, config, patience)
	if err != nil {
		return nil, err
	}
	overview, err := cloudapi.Call(ctx, client, newRequest(action, url.Values{}), (*Overview).complete)
	if err == nil {
		overview.client = client
	}
	return overview, err
}

func newRequest(action string, query url.Values) cloudapi.Request {
	query.Set("action", action)
	return cloudapi.Request{
		Action: action,
		Method: http.MethodGet,
		Query:  query,
		Header: http.Header{"Version": {"v2"}, "Content-Type": {"application/json;charset=utf-8"}},
	}
}

func readSnapshot(path string) (*Overview, error) {
	var overview Overview
	text, err := textfile.Read(path, cloudapi.MaxReply)
	if err == nil {
		err = cloudapi.Decode(text, &overview)
	}
	if err == nil && !overview.complete() {
		err = errors.New("it has no resourcePoolsStatisticWithType")
	}
	if err != nil {
		return nil, fmt.Errorf("the AIHC snapshot %s cannot be used: %w. Save the whole reply of %s", path, err, action)
	}
	return &overview, nil
}

func sign(request *http.Request, credentials cloudapi.Credentials, now time.Time) {
	var signed bcehttp.Request
	signed.SetMethod(request.Method)
	signed.SetUri(request.URL.Path)
	for name, values := range request.URL.Query() {
		signed.SetParam(name, values[0])
	}
	signed.SetHeader(bcehttp.HOST, request.URL.Host)
	signed.SetHeader(bcehttp.CONTENT_TYPE, request.Header.Get("Content-Type"))
	signed.SetHeader(bcehttp.BCE_DATE, now.UTC().Format(time.RFC3339))
	(&auth.BceV1Signer{}).Sign(
		&signed,
		&auth.BceCredentials{
			AccessKeyId:     credentials.AccessKey,
			SecretAccessKey: credentials.SecretKey,
			SessionToken:    credentials.SessionToken,
		},
		&auth.SignOptions{HeadersToSign: auth.DEFAULT_HEADERS_TO_SIGN, Timestamp: now.Unix(), ExpireSeconds: auth.DEFAULT_EXPIRE_SECONDS},
	)
	for name, value := range signed.Headers() {
		request.Header.Set(name, value)
	}
}

func advise(refusal *cloudapi.Error) string {
	switch refusal.Code {
	case "AccessDenied":
		return "Grant the key's IAM user read access to AIHC resource pools, for " + refusal.Action
	case "OptInRequired":
		return "Enable AIHC for the account"
	case "InvalidAccessKeyId", "InvalidHTTPAuthHeader":
		return "Check access_key, and session_token if the key is temporary"
	case "SignatureDoesNotMatch":
		return "Check that secret_key belongs to access_key"
	case "RequestExpired":
		return "Correct this machine's clock, which is over 30 minutes off"
	}
	return ""
}
