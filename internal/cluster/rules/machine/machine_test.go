package machine

import (
	"encoding/csv"
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
)

func TestEachCloudHasItsFamilies(t *testing.T) {
	for _, row := range [][3]string{
		{"eks", "m6i.large", "2 8Gi 0"}, {"eks", "c7g.xlarge", "4 8Gi 0"}, {"eks", "r6i.large", "2 16Gi 0"}, {"eks", "p4d.24xlarge", "96 1152Gi 8"},
		{"gke", "n2-standard-4", "4 16Gi 0"}, {"gke", "c2-standard-8", "8 32Gi 0"}, {"gke", "n2-highmem-2", "2 16Gi 0"}, {"gke", "a2-highgpu-8g", "96 680Gi 8"},
		{"aks", "standard_d4s_v5", "4 16Gi 0"}, {"aks", "Standard_F8s_v2", "8 16Gi 0"}, {"aks", "Standard_E4s_v5", "4 32Gi 0"}, {"aks", "Standard_ND96asr_v4", "96 900Gi 8"},
	} {
		found, _ := Find(row[0], row[1])
		Equal(t, row[1], fmt.Sprintf("%d %dGi %d", found.Capacity[spec.CPU]/1000, found.Capacity[spec.Memory]/spec.Gi, found.Cards()), row[2])
	}
}

func TestTheTableAndTheReservesOverstateNoRealNode(t *testing.T) {
	rows, err := csv.NewReader(strings.NewReader(ReadFile(t, Outside(t, "reference", "machines.csv")))).ReadAll()
	Must(t, err)
	for _, row := range rows[1:] {
		platform, name, cores := row[0][:3], row[1], row[2]
		found, _ := Find(platform, name)
		Equal(t, "the cores of "+name, fmt.Sprint(found.Capacity[spec.CPU]/1000), cores)
		size := SizeOf(platform, found.Capacity)
		for key, text := range map[string]string{spec.CPU: row[7], spec.Memory: row[8]} {
			real := spec.AmountOf(key, resource.MustParse(text))
			Equal(t, fmt.Sprint(name, " has ", real, " of ", key, ", within ", size), size.Safe[key] <= real && real <= size.Safe[key]+size.Margin[key], true)
		}
	}
}
