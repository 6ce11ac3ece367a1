package eflo

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/cloudapi"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/test/cloudtest"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
)

func TestSigningReproducesTheVendorsClient(t *testing.T) {
	for _, vector := range cloudtest.Vectors(t, "acs3") {
		request := vector.Request(t, "authorization", "x-acs-content-sha256", "x-acs-security-token", "x-acs-accesskey-id")
		sign(request, []byte(vector.Body), cloudapi.Credentials{AccessKey: vector.AccessKeyID, SecretKey: vector.Secret, SessionToken: vector.SecurityToken})
		Equal(t, vector.Name, request.Header.Get("Authorization"), vector.Authorization)
		Equal(t, "the stand-in's verdicts", []bool{
			cloudtest.ValidACS(vector.Request(t), vector.Body, vector.Secret), cloudtest.ValidACS(vector.Request(t), vector.Body, "other"),
		}, []bool{true, false})
	}
}

func open(t *testing.T, config cloudapi.Config, patience cloudapi.Patience) PlanReader {
	t.Helper()
	source, err := Open(config, patience)
	Must(t, err)
	return source
}

func numbered(count int) (plans []string) {
	for id := 1; id <= count; id++ {
		plans = append(plans, fmt.Sprintf(`{"PlanId": %d, "CreateTime": "2026-01-0%[1]d 00:00:00", "TemplateId": %d}`, id, 10+id%2))
	}
	return plans
}

func ids(listing *Listing) (ids []int64) {
	for _, plan := range listing.Plans {
		ids = append(ids, plan.PlanID)
	}
	return ids
}

func TestTroubleThatPassesIsRetried(t *testing.T) {
	server := cloudtest.Eflo(t, numbered(1)...)
	patience := cloudtest.Impatient
	patience.Retries, patience.PerAttempt = 6, time.Second
	source := open(t, server.Config(), patience)
	server.Fail(cloudtest.Refuse(400, "Throttling.User", "Slow down."), cloudtest.Reply(429, ""), cloudtest.Reply(503, "<html>"), cloudtest.Break, cloudtest.Stall)
	for range 2 {
		plan, err := source.Plan(t.Context(), 1)
		Must(t, err)
		Equal(t, "ID", plan.PlanID, 1)
	}
	Equal(t, "requests", len(server.Requests()), 6)

	unavailable := cloudtest.Refuse(503, "ServiceUnavailable", "Down.")
	server.Fail(unavailable, unavailable, unavailable)
	source = open(t, server.Config(), cloudtest.Impatient)
	for id := range int64(3) {
		_, err := source.Plan(t.Context(), id+1)
		ErrorContains(t, err, "503 ServiceUnavailable", "request ID request-1", "after 3 attempts")
	}
	Equal(t, "requests, for three plans", len(server.Requests()), 3)
}

func TestARefusalSaysWhatToDoAndIsNotRetried(t *testing.T) {
	server := cloudtest.Eflo(t, numbered(1)...)
	redirect := func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, server.URL, http.StatusTemporaryRedirect)
	}
	for message, reply := range map[string]http.HandlerFunc{
		"400 NotFound: not found (request ID request-1). There is no such plan": cloudtest.Refuse(400, "NotFound", "not found."),
		"The access key is unknown":              cloudtest.Refuse(404, "InvalidAccessKeyId.NotFound", "No key."),
		"the action eflo:GetExperimentPlan":      cloudtest.Refuse(403, "Forbidden.RAM", "Denied."),
		"Correct this machine's clock":           cloudtest.Refuse(400, "InvalidTimeStamp.Expired", "Late."),
		"Get a new session_token":                cloudtest.Refuse(400, "InvalidSecurityToken.Expired", "Old."),
		"the reply is not JSON":                  cloudtest.Reply(200, "<html>Sign in</html>"),
		"the reply is empty (request ID header-": cloudtest.Reply(200, ""),
		"the reply holds no data":                cloudtest.Reply(200, `{"RequestId": "r", "Data": {}}`),
		"unexpected form":                        cloudtest.Reply(200, `{"Data": {"PlanId": "x"}}`),
		"larger than the limit of 64 MiB":        cloudtest.Reply(200, strings.Repeat(" ", cloudapi.MaxReply+1)),
		"failed with 307":                        redirect,
	} {
		server.Fail(reply)
		_, err := open(t, server.Config(), cloudtest.Impatient).Plan(t.Context(), 1)
		ErrorContains(t, err, message)
		Equal(t, "requests for "+message, len(server.Requests()), 1)
	}

	config := server.Config()
	config.SecretKey = "another-secret"
	_, err := open(t, config, cloudtest.Impatient).Plan(t.Context(), 1)
	ErrorContains(t, err, "Signed (hidden) and (hidden)", "Check that secret_key belongs")
}

func TestAWaitEndsWithItsContext(t *testing.T) {
	server := cloudtest.Eflo(t)
	ctx, cancel := context.WithCancel(t.Context())
	server.Fail(func(w http.ResponseWriter, r *http.Request) { cancel(); cloudtest.Stall(w, r) })
	_, err := open(t, server.Config(), cloudapi.DefaultPatience).List(ctx, Filter{})
	Equal(t, "cancelled", errors.Is(err, context.Canceled), true)
}

func TestListSendsItsFiltersAsTextThroughAllPages(t *testing.T) {
	server := cloudtest.Eflo(t, numbered(5)...)
	source := open(t, server.Config(), cloudtest.Impatient)
	listing, err := source.List(t.Context(), Filter{
		ResourceGroupID: "rg&Page=9", ResourceID: 1 << 40, TemplateID: 7, Tags: map[string]string{"团队": `a "b"+c*~%`},
		Statuses: []string{"RUNNING"}, ResourceNames: []string{"pool 1"}, CreateTimeOrder: "desc",
	})
	Must(t, err)
	Equal(t, "plans", ids(listing), []int64{5, 4, 3, 2, 1})
	Equal(t, "the last request", server.Requests()[3], url.Values{
		"Page": {"4"}, "Size": {"100"}, "ResourceGroupId": {"rg&Page=9"}, "ResourceId": {"1099511627776"}, "TemplateId": {"7"}, "CreatTimeOrder": {"desc"},
		"Tag": {`[{"Key":"团队","Value":"a \"b\"+c*~%"}]`}, "PlanTaskStatus": {`["RUNNING"]`}, "ResourceName": {`["pool 1"]`},
	})

	server.Fail(cloudtest.Reply(200, `{"RequestId": "r", "TotalCount": 2}`))
	_, err = source.List(t.Context(), Filter{})
	ErrorContains(t, err, "the reply holds no data")

	samePage := cloudtest.Reply(200, `{"TotalCount": 3, "Data": [{"PlanId": 1}]}`)
	server.Fail(samePage, samePage)
	listing, err = source.List(t.Context(), Filter{})
	Must(t, err)
	Equal(t, "plans that the pages lack", listing.Missing, 2)
}

func TestCredentialsComeFromTheVendorsVariables(t *testing.T) {
	environment := service.Environment
	for _, variable := range slices.Concat(environment.AccessKey, environment.SecretKey, environment.SessionToken, environment.Region) {
		t.Setenv(variable, "")
	}
	server := cloudtest.Eflo(t, numbered(1)...)
	_, err := Open(cloudapi.Config{Endpoint: server.URL}, cloudtest.Impatient)
	ErrorContains(t, err, "no credentials", "ALICLOUD_ACCESS_KEY")

	t.Setenv("ALIBABA_CLOUD_ACCESS_KEY_ID", cloudtest.Credentials.AccessKey)
	t.Setenv("ALIBABACLOUD_ACCESS_KEY_SECRET", cloudtest.Credentials.SecretKey+"\n")
	t.Setenv("ALICLOUD_SECURITY_TOKEN", cloudtest.Credentials.SessionToken)
	_, err = open(t, cloudapi.Config{Endpoint: server.URL}, cloudtest.Impatient).Plan(t.Context(), 1)
	Must(t, err)
	_, err = open(t, cloudapi.Config{Endpoint: strings.TrimPrefix(server.URL, "http://")}, cloudtest.Impatient).Plan(t.Context(), 1)
	ErrorContains(t, err, "HTTP response to HTTPS client")

	_, err = host("cn-hangzhou")
	ErrorContains(t, err, `Set region to "cn-wulanchabu" or "cn-heyuan"`)
}

func TestAFolderOfSavedReplies(t *testing.T) {
	folder := t.TempDir()
	for i, plan := range numbered(3) {
		WriteFile(t, filepath.Join(folder, fmt.Sprint(i, ".json")), "\ufeff"+`{"Data": `+plan+`}`)
	}
	source := open(t, cloudapi.Config{Snapshot: folder}, cloudtest.Impatient)
	listing, err := source.List(t.Context(), Filter{TemplateID: 11, CreateTimeOrder: "desc"})
	Must(t, err)
	Equal(t, "plans", ids(listing), []int64{3, 1})
	_, err = source.Plan(t.Context(), 9)
	ErrorContains(t, err, "has no plan 9; it has [1 2 3]")
	_, err = source.List(t.Context(), Filter{Statuses: []string{"RUNNING"}})
	ErrorContains(t, err, "cannot be filtered by status")

	for content, message := range map[string]string{"": "empty, cut short", `{"Code": "NotFound"}`: "no Data", `{"Data": {"PlanId": 1}}`: "also holds plan 1"} {
		path := WriteFile(t, filepath.Join(folder, "bad.json"), content)
		_, err := Open(cloudapi.Config{Snapshot: folder}, cloudtest.Impatient)
		ErrorContains(t, err, path, message)
	}
}

func TestRepliesThatTheVendorsSDKAccepts(t *testing.T) {
	server := cloudtest.Eflo(t)
	server.Fail(cloudtest.Reply(200, `{"Code": 200, "Data": {"PlanId": "1", "TemplateId": "", "TemplateName": 7, "Tags": null, "PlanPipeline": [
	  {"SettingParams": {"a": 100, "b": true}, "EnvParams": {"MemoryPerWorker": 500.0, "ShareMemory": "0.5", "WorkerNum": 2.0, "CudaVersion": 12.10, "ExtendParam": []}}]}}`))
	plan, err := open(t, server.Config(), cloudtest.Impatient).Plan(t.Context(), 1)
	Must(t, err)
	stage := plan.PlanPipeline[0]
	worker, workers := stage.Workers()
	Equal(t, "figures", []int64{plan.PlanID, worker.Bytes, worker.SharedBytes, workers}, []int64{1, 500 << 30, 1 << 29, 2})
	Equal(t, "texts", []string{*plan.TemplateName, *stage.EnvParams.CudaVersion, *stage.EnvParams.MemoryPerWorker.Quantity()}, []string{"7", "12.10", "500Gi"})
	Equal(t, "settings", stage.SettingParams, map[string]string{"a": "100", "b": "true"})
	Equal(t, "an empty ID", plan.TemplateID, nil)

	for _, body := range []string{`{"RequestId": "r", "Code": 200, "TotalCount": "0", "Data": null}`, `{"RequestId": "r"}`} {
		server.Fail(cloudtest.Reply(200, body))
		for _, config := range []cloudapi.Config{server.Config(), {Snapshot: TempFile(t, "saved.json", body)}} {
			listing, err := open(t, config, cloudtest.Impatient).List(t.Context(), Filter{})
			Must(t, err)
			Equal(t, body, ids(listing), nil)
		}
	}
}

func TestThrottlingOutlastsTheRetries(t *testing.T) {
	server := cloudtest.Eflo(t, numbered(1)...)
	throttle := slices.Repeat([]http.HandlerFunc{cloudtest.Refuse(400, "Throttling.User", "Slow down.")}, 12)
	server.Fail(throttle...)
	_, err := open(t, server.Config(), cloudtest.Impatient).Plan(t.Context(), 1)
	Must(t, err)
	Equal(t, "requests", len(server.Requests()), 13)

	server.Fail(throttle...)
	patience := cloudtest.Impatient
	patience.Throttling = 0
	_, err = open(t, server.Config(), patience).Plan(t.Context(), 1)
	ErrorContains(t, err, "still throttled")
}

func FuzzSavedPlans(f *testing.F) {
	f.Add(ReadFile(f, Path("examples", "demo", "plan.json")))
	f.Add(`{"Data": [{"PlanId": "1", "PlanTaskStatus": []}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		source := &savedSource{whole: map[int64]Plan{}, listed: map[int64]Plan{}}
		if source.decode([]byte(text)) != nil {
			return
		}
		for _, plan := range source.whole {
			for _, stage := range plan.PlanPipeline {
				if worker, workers := stage.Workers(); min(worker.Millicores, worker.Bytes, worker.SharedBytes, worker.Cards, workers-1) < 0 {
					t.Fatalf("%d of %+v has overflowed", workers, worker)
				}
			}
		}
	})
}
