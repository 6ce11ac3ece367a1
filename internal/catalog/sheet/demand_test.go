package sheet

import (
	"testing"

	"github.com/xuri/excelize/v2"

	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
)

func TestADemandReadsAsASpreadsheetSavesIt(t *testing.T) {
	book, workbook := excelize.NewFile(), TempFile(t, "jobs.xlsx", "")
	for cell, values := range map[string][]any{"A1": {"Last month"}, "A3": {"Jobs", "vCPU", "RAM (GiB)", "GPUs"}, "A4": {1200, 0.5, 16, 1}, "A5": {1, 2, 0, 0}} {
		Must(t, book.SetSheetRow("Sheet1", cell, &values))
	}
	Must(t, book.SaveAs(workbook))
	for _, path := range []string{
		workbook,
		TempFile(t, "plain.csv", "cpu,memory,gpus,jobs\n500m,16Gi,1,1200\n2,,,\n"),
		TempFile(t, "german.csv", "\ufeffCPU;Memory (GiB);GPU count;Number of jobs\r\n0,5;16;1;1.200\r\n2;0;0;1\r\n;;;\r\n"),
		TempFile(t, "trace.tsv", "name\tcpu_milli\tmemory_mib\tnum_gpu\tgpu_milli\tcount\na\t500\t16384\t1\t460\t\"1,200\"\na\t2000\t0\t0\t0\t1\n"),
	} {
		demand, err := ReadDemand(path, Options{})
		Must(t, err)
		Equal(t, path, demand, &Demand{Rows: []Jobs{{CPU: 500, Memory: 16 << 30, Cards: 1, Count: 1200}, {CPU: 2000, Count: 1}}})
	}
}

func TestABadDemandNamesItsCell(t *testing.T) {
	for text, want := range map[string]string{
		"cpu,jobs\n1,many\n":          `row 2, column B (jobs): "many" is not a whole number`,
		"team,cpu\na,1\nTotal,1\n":    "row 3, column A (team)",
		"cpu,memory\n1,16GB\n":        "gb_means",
		"cpu,jobs,count\n1,2,3\n":     "repeats",
		"cpu,gpus\n":                  "no job below it",
		"job,owner\ntrain,research\n": "no header",
	} {
		_, err := ReadDemand(TempFile(t, "jobs.csv", text), Options{})
		ErrorContains(t, err, want)
	}
}

func TestAPublicTraceIsTakenAsItIs(t *testing.T) {
	demand, err := ReadDemand(Outside(t, "traces", "openb-pods.csv"), Options{})
	Must(t, err)
	Equal(t, "rows", len(demand.Rows), 8152)
	Equal(t, "a pod with no memory", demand.Rows[1523], Jobs{CPU: 14000, Cards: 1, Count: 1})
	Equal(t, "warnings", demand.Warnings, nil)
}
