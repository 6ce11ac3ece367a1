package eflo

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	openapiutil "github.com/alibabacloud-go/openapi-util/service"
	"github.com/alibabacloud-go/tea/tea"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/lazy"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/cloudapi"
)

const (
	pageSize = 100
	maxPages = 200
)

var service = cloudapi.Service{
	Name: "Alibaba Cloud eflo-cnp",
	Environment: cloudapi.Environment{
		AccessKey:    []string{"ALICLOUD_ACCESS_KEY", "ALIBABA_CLOUD_ACCESS_KEY_ID", "ALIBABACLOUD_ACCESS_KEY_ID"},
		SecretKey:    []string{"ALICLOUD_SECRET_KEY", "ALIBABA_CLOUD_ACCESS_KEY_SECRET", "ALIBABACLOUD_ACCESS_KEY_SECRET"},
		SessionToken: []string{"ALICLOUD_SECURITY_TOKEN", "ALIBABA_CLOUD_SECURITY_TOKEN", "ALIBABACLOUD_SECURITY_TOKEN"},
		Region:       []string{"ALICLOUD_REGION", "ALIBABA_CLOUD_REGION"},
	},
	Host:            host,
	Sign:            stampAndSign,
	RequestIDHeader: "X-Acs-Request-Id",
	Advise:          advise,
}

// host refuses other regions, because ALICLOUD_REGION often names one where eflo-cnp has no endpoint.
func host(region string) (string, error) {
	region = cmp.Or(region, "cn-wulanchabu")
	if region != "cn-wulanchabu" && region != "cn-heyuan" {
		return "", fmt.Errorf(
			`it has no known endpoint in the region %q. Set region to "cn-wulanchabu" or "cn-heyuan", or set endpoint`,
			region,
		)
	}
	return "eflo-cnp." + region + ".aliyuncs.com", nil
}

type liveSource struct {
	client *cloudapi.Client
	plans  lazy.Map[int64, *Plan]
}

type reply[T any] struct {
	Data       T
	TotalCount int64
	cloudapi.Envelope
}

func newRequest(action string, query url.Values) cloudapi.Request {
	return cloudapi.Request{Action: action, Method: http.MethodPost, Query: query, Header: http.Header{
		"Accept": {"application/json"}, "X-Acs-Action": {action}, "X-Acs-Version": {"2023-08-28"},
	}}
}

func (s *liveSource) Plan(ctx context.Context, id int64) (*Plan, error) {
	return s.plans.Get(ctx, id, func(ctx context.Context) (*Plan, error) {
		request := newRequest("GetExperimentPlan", url.Values{"PlanId": {strconv.FormatInt(id, 10)}})
		got, err := cloudapi.Call(ctx, s.client, request, func(r *reply[Plan]) bool {
			return r.Data.PlanID != 0 || r.Data.PlanPipeline != nil
		})
		if err != nil {
			return nil, err
		}
		got.Data.PlanID = cmp.Or(got.Data.PlanID, id)
		got.Data.sortStages()
		return &got.Data, nil
	})
}

// List reads until a page brings no new plan. Neither TotalCount nor the size of a page can be relied on.
func (s *liveSource) List(ctx context.Context, filter Filter) (*Listing, error) {
	var plans []Plan
	var total int64
	seen := map[int64]bool{}
	query, form := filter.encode()
	query.Set("Size", strconv.Itoa(pageSize))
	for page := 1; page <= maxPages; page++ {
		query.Set("Page", strconv.Itoa(page))
		request := newRequest("ListExperimentPlans", query)
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		request.Body = []byte(form.Encode())
		got, err := cloudapi.Call(ctx, s.client, request, func(r *reply[[]Plan]) bool {
			return r.Data != nil || r.Succeeded() && int64(len(plans)) >= max(total, r.TotalCount)
		})
		if err != nil {
			return nil, err
		}
		before := len(plans)
		for _, plan := range got.Data {
			if !seen[plan.PlanID] {
				plans = append(plans, plan)
				seen[plan.PlanID] = true
			}
		}
		total = max(total, got.TotalCount)
		if len(plans) == before {
			filter.sort(plans)
			return &Listing{Plans: plans, Missing: max(total-int64(len(plans)), 0)}, nil
		}
	}
	return nil, fmt.Errorf("%s ListExperimentPlans has more than the limit of %d pages. Add a filter", service.Name, maxPages)
}

func stampAndSign(request *http.Request, body []byte, credentials cloudapi.Credentials) {
	request.Header.Set("X-Acs-Date", time.Now().UTC().Format(time.RFC3339))
	request.Header.Set("X-Acs-Signature-Nonce", rand.Text())
	sign(request, body, credentials)
}

func sign(request *http.Request, body []byte, credentials cloudapi.Credentials) {
	digest := sha256.Sum256(body)
	bodyHash := hex.EncodeToString(digest[:])
	request.Header.Set("X-Acs-Content-Sha256", bodyHash)
	if credentials.SessionToken != "" {
		request.Header.Set("X-Acs-Accesskey-Id", credentials.AccessKey)
		request.Header.Set("X-Acs-Security-Token", credentials.SessionToken)
	}
	signed := tea.NewRequest()
	signed.Method, signed.Pathname, signed.Headers["host"] = &request.Method, &request.URL.Path, &request.URL.Host
	for name, values := range request.URL.Query() {
		signed.Query[name] = &values[0]
	}
	for name, values := range request.Header {
		signed.Headers[strings.ToLower(name)] = &values[0]
	}
	request.Header.Set(
		"Authorization",
		*openapiutil.GetAuthorization(signed, new("ACS3-HMAC-SHA256"), &bodyHash, &credentials.AccessKey, &credentials.SecretKey),
	)
}

func advise(refusal *cloudapi.Error) string {
	switch code := refusal.Code; {
	case code == "NotFound" && refusal.Status == http.StatusBadRequest:
		return "There is no such plan in this account and region; aiinfra_experiment_plans lists those that exist"
	case strings.HasPrefix(code, "InvalidAccessKeyId") || refusal.Status == http.StatusNotFound && code != "":
		return "The access key is unknown or disabled; check access_key"
	case strings.HasPrefix(code, "InvalidSecurityToken"):
		return "Get a new session_token"
	case strings.HasPrefix(code, "InvalidTimeStamp"):
		return "Correct this machine's clock, which is over 15 minutes off"
	case code == "SignatureDoesNotMatch":
		return "Check that secret_key belongs to access_key"
	case strings.HasPrefix(code, "Forbidden") || code == "NoPermission" || refusal.Status == http.StatusForbidden && code != "":
		return "Grant the key's RAM user or role the action eflo:" + refusal.Action
	}
	return ""
}
