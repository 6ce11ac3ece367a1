package aihc

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/cloudapi"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/overview/pool"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/rules"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/engine/fit"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/test/cloudtest"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
)

func TestSigningReproducesTheVendorsClient(t *testing.T) {
	for _, vector := range cloudtest.Vectors(t, "bce") {
		// The documentation's example is an upload, which signs headers that this client never sends.
		if vector.Method != "GET" {
			continue
		}
		when, err := time.Parse(time.RFC3339, vector.Headers["x-bce-date"])
		Must(t, err)
		request := vector.Request(t, "authorization", "x-bce-date", "x-bce-security-token")
		sign(request, cloudapi.Credentials{AccessKey: vector.AccessKeyID, SecretKey: vector.Secret, SessionToken: vector.SecurityToken}, when)
		Equal(t, vector.Name, request.Header.Get("Authorization"), vector.Authorization)
		Equal(t, "the stand-in's verdicts", []bool{cloudtest.ValidBCE(vector.Request(t), "", vector.Secret), cloudtest.ValidBCE(vector.Request(t), "", "other")}, []bool{true, false})
	}
}

func TestRead(t *testing.T) {
	server := cloudtest.AIHC(t, ReadFile(t, Path("examples", "demo", "pool.json")))
	server.Fail(cloudtest.Reply(429, ""), cloudtest.Reply(502, "<html>"), cloudtest.Refuse(400, "Http400", "Bad."))
	overview, err := Read(t.Context(), server.Config(), cloudtest.Impatient)
	Must(t, err)
	Equal(t, "pools and requests", []int{len(overview.Sources()), len(server.Requests())}, []int{1, 4})

	for body, message := range map[string]string{
		`{"requestId": "r-1", "code": "AccessDenied", "message": "No."}`: "AccessDenied: No (request ID r-1). Grant",
		`{"code": "RequestExpired", "message": "Late."}`:                 "(request ID header-1). Correct this machine's clock",
		`{}`: "holds no data",
		`{"RequestId": "r", "Data": {"PlanId": 1}}`: "holds no data",
	} {
		server.Fail(cloudtest.Reply(200, body))
		_, err := Read(t.Context(), server.Config(), cloudtest.Impatient)
		ErrorContains(t, err, message)
		_, err = Read(t.Context(), cloudapi.Config{Snapshot: TempFile(t, "saved.json", body)}, cloudtest.Impatient)
		ErrorContains(t, err, "saved.json cannot be used")
	}
}

const pools = `{"resourcePoolsStatisticWithType": [{"type": "common", "nodesStatistic": {"totalCount": 9}, "resourcePoolStatistics": [
  {"resourcePoolId": "empty", "nodesStatistic": {"totalCount": 0}},
  {"resourcePoolId": "totals", "nodesStatistic": {"totalCount": 2}, "resourcesStatistic": [{"resourceType": "CPU", "capacity": 64000}],
   "acceleratorsStatistic": {"capacity": 4, "acceleratorStatistics": [{"acceleratorType": "A10", "capacity": 4}]}},
  {"resourcePoolId": "nodes", "nodesStatistic": {"totalCount": 2, "nodeHealthyStatistic": {"down": false}}, "acceleratorsStatistic": {"allocated": 2.5},
   "nodeResourceStatistic": {"down": NODE, "unknown": NODE}}]}]}`

const gpuNode = `{"isAcclerator": true, "accleratorType": "A100", "accleratorDescriptor": "baidu.com/a100_cgpu", "capacity": {"gpuNum": 8},
  "allocatable": {"milliCPUcores": 64000, "cpuCores": 0, "gpuNum": 8, "gpuMemoryGi": 640, "acceleratorCardList": [{"acceleratorType": "A100", "acceleratorCount": "8"}]},
  "allocated": {"milliCPUcores": 20000, "gpuNum": 1.25}, "workloadAvailable": {"milliCPUcores": 60000}, "remaining": {"milliCPUcores": 44000}}`

func decode(t *testing.T, node string) (overview Overview) {
	Must(t, cloudapi.Decode([]byte(strings.ReplaceAll(pools, "NODE", node)), &overview))
	return overview
}

func TestPoolsAsClusters(t *testing.T) {
	type verdict struct {
		Status         fit.Status
		Max, Available int64
	}
	silent := strings.Replace(gpuNode, `, "gpuNum": 1.25`, "", 1)
	for name, test := range map[string]struct {
		pool, node string
		cards      int64
		storage    spec.Quantity
		instances  int64
		want       verdict
	}{
		"a pool with no nodes":               {"empty", gpuNode, 1, "", 1, verdict{Status: fit.NoFit}},
		"totals that allow it":               {"totals", gpuNode, 4, "", 1, verdict{Status: fit.Unverified}},
		"totals that rule it out":            {"totals", gpuNode, 4, "", 2, verdict{Status: fit.NoFit}},
		"a node of unknown health is used":   {"nodes", gpuNode, 1, "", 1, verdict{fit.Fits, 8, 6}},
		"an unhealthy one is not":            {"nodes", gpuNode, 8, "", 2, verdict{fit.Degraded, 1, 0}},
		"cards in use that no node reports":  {"nodes", silent, 1, "", 1, verdict{fit.Fits, 8, 5}},
		"text in place of figures":           {"nodes", strings.NewReplacer("true", `"true"`, "60000", `"60000"`, `"8"`, "8").Replace(gpuNode), 1, "", 1, verdict{fit.Fits, 8, 6}},
		"cards only in the lists":            {"nodes", strings.NewReplacer(`"gpuNum": 8,`, "", `"gpuNum": 1.25`, `"acceleratorCardList": [{"acceleratorCount": "1250m"}]`).Replace(gpuNode), 1, "", 1, verdict{fit.Fits, 8, 6}},
		"a count that is no number":          {"nodes", strings.Replace(gpuNode, `"gpuNum": 1.25`, `"acceleratorCardList": [{"acceleratorCount": "some"}]`, 1), 1, "", 1, verdict{fit.Unverified, 8, 5}},
		"no workloadAvailable":               {"nodes", strings.NewReplacer("workloadAvailable", "other", "44000", "1000").Replace(gpuNode), 1, "", 1, verdict{fit.Unverified, 8, 0}},
		"something that AIHC does not count": {"nodes", gpuNode, 1, "1Gi", 1, verdict{fit.Unverified, 8, 6}},
	} {
		overview := decode(t, test.node)
		s := spec.Spec{CPU: "4", EphemeralStorage: test.storage, AcceleratorCount: test.cards}
		s.Accelerator = &spec.Metric{K8sKey: "baidu.com/a100_cgpu", SelectorValues: []string{"A100"}}
		source := overview.Sources()[test.pool]
		result := fit.NewCluster(test.pool, source, rules.AIHC(source, rules.AIHCQueues{})).Check(s.Demand(), test.instances)
		Equal(t, name, verdict{result.Status, result.MaxInstances, result.AvailableInstances}, test.want)
	}
}

func TestWhatIsNotReportedIsNil(t *testing.T) {
	overview := decode(t, gpuNode)
	pools := overview.Pools()
	node := pools.Pools["nodes"].Nodes["unknown"]
	Equal(t, "health", node.Healthy, nil)
	Equal(t, "remaining", node.Remaining, pool.Amount{CPU: new(44.0)})
	Equal(t, "allocatable", node.Allocatable, pool.Amount{CPU: new(64.0), Accelerators: new(8.0), AcceleratorMemory: new(float64(640 * spec.Gi)), CardsByModel: map[string]float64{"A100": 8}})
	Equal(t, "cards", pools.Pools["nodes"].CardsByModel["A100"], pool.Statistic{Capacity: new(16.0), Allocated: new(2.5), Free: new(6.75), AllocationRate: new(2.5 / 16)})
	Equal(t, "a pool of totals", pools.Pools["totals"].CPU, pool.Statistic{Capacity: new(64.0)})
	Equal(t, "its cards", pools.Pools["totals"].CardsByModel, map[string]pool.Statistic{"A10": {Capacity: new(4.0)}})
	Equal(t, "free, where pools are left out", pools.ByType["common"].CPU.Free, nil)
}

func TestAnAccountWithNoPools(t *testing.T) {
	for _, body := range []string{`{"requestId": "r", "resourcePoolsStatisticWithType": null}`, `{"requestId": "r"}`} {
		overview, err := Read(t.Context(), cloudtest.AIHC(t, body).Config(), cloudtest.Impatient)
		Must(t, err)
		Equal(t, body, len(overview.Sources()), 0)
	}
}

func FuzzOverview(f *testing.F) {
	f.Add(strings.ReplaceAll(pools, "NODE", gpuNode))
	f.Fuzz(func(t *testing.T, text string) {
		var overview Overview
		if cloudapi.Decode([]byte(text), &overview) != nil {
			return
		}
		_, err := json.Marshal(overview.Pools()) // It refuses what is not a number, as Terraform does.
		Must(t, err)
		for id, source := range overview.Sources() {
			if result := fit.NewCluster(id, source, rules.AIHC(source, rules.AIHCQueues{})).Check(spec.Spec{CPU: "1"}.Demand(), 1); min(result.MaxInstances, result.AvailableInstances) < 0 {
				t.Fatalf("counts have overflowed: %+v", result)
			}
		}
	})
}
