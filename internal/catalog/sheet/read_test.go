package sheet

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
)

const clean = "name,cpu,memory,accelerator,accelerator_count,enabled,clusters\nA100_2x,16,128Gi,a100,2,true,\"lab,prod\"\nsmall,500m,1536Mi,,,false,\n"

var cleanRows = []Row{
	{Clusters: []string{"lab", "prod"}, Spec: spec.Spec{
		Name: "a100-2x", DisplayName: "A100_2x", CPU: "16", Memory: "128Gi", AcceleratorCount: 2, Enabled: new(true),
		PerCluster: spec.PerCluster{Accelerator: &spec.Metric{Name: "a100"}},
	}},
	{Spec: spec.Spec{Name: "small", CPU: "500m", Memory: "1536Mi", Enabled: new(false)}},
}

func workbook(t testing.TB, sheets map[string][][]any, change ...func(*excelize.File) error) string {
	book := excelize.NewFile()
	for name, rows := range sheets {
		_, err := book.NewSheet(name)
		Must(t, err)
		for i, row := range rows {
			Must(t, book.SetSheetRow(name, fmt.Sprint("A", i+1), &row))
		}
	}
	for _, change := range change {
		Must(t, change(book))
	}
	content, err := book.WriteToBuffer()
	Must(t, err)
	return content.String()
}

// workbookOf has one sheet with these rows in XML, and asks to be calculated when it is opened.
func workbookOf(t testing.TB, rows string) string {
	return workbook(t, nil, func(book *excelize.File) error {
		book.Sheet.Delete("xl/worksheets/sheet1.xml")
		book.Pkg.Store("xl/worksheets/sheet1.xml", []byte(`<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"><sheetData>`+rows+`</sheetData></worksheet>`))
		return book.SetCalcProps(&excelize.CalcPropsOptions{FullCalcOnLoad: new(true)})
	})
}

var cleanCells = [][]any{
	{"GPU specs"}, {}, {"Specification ID", "CPU", "Memory (GiB)", "Accelerator", "Enabled Status", "Associated Cluster"},
	{"A100_2x", 16, 128, "2 x A100", true, "lab\nprod"}, {}, {"small", 0.5, 1.5, nil, false},
}

func TestASheetAsPeopleSaveItReadsAsTheCleanOne(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, ",", "\t"))
	Must(t, err)
	gbk, err := simplifiedchinese.GBK.NewEncoder().String("name,cpu,memory,accelerator,enabled,clusters\nA100_2x,16核,128GB,A100×2,启用,lab、prod\nsmall,0.5核,1.5GB,无,禁用,\n")
	Must(t, err)
	for name, test := range map[string]struct {
		Options
		content string
	}{
		"clean":                    {content: clean},
		"byte order mark and CRLF": {content: "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n")},
		"UTF-16 with tabs":         {content: strings.Replace(utf16, "b\x00\t\x00p", "b\x00,\x00p", 1)},
		"another encoding":         {Options{Encoding: "gb18030", GBMeans: "Gi"}, gbk},
		"a workbook":               {content: workbook(t, map[string][][]any{"Notes": {{"Read me"}}, "Specs": cleanCells})},
		"a named sheet":            {Options{Sheet: "new"}, workbook(t, map[string][][]any{"Old": {{"name", "cpu"}}, "New": cleanCells})},
		"semicolons": {content: "sep=;\nSpecs, 2026;;\n;;\nMemory [GiB];Name;CPU (cores);Accelerator Quantity;Accelerator;ENABLED;Clusters\n" +
			"1,28E+02;A100_2x;16,0;2;2 A100;yes;prod, lab\n;;;;;;\n1,5;small;0,5;0;-;no;\n"},
		"the console's export": {content: " Specification ID , CPU , Memory , Accelerator , Accelerator Quantity , Associated Cluster , Enabled Status \n\n" +
			" A100_2x , 16 vCPU , 128 GiB , 2 x A100 , 2 x A100 , lab; prod , Enabled \n small ,\u00a00.5 vCPU , 1.5 GiB , , , , Disabled \n"},
	} {
		file, err := Read(TempFile(t, "specs", test.content), test.Options)
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		Equal(t, name, file, &File{Rows: cleanRows}, cmpopts.EquateEmpty())
	}
}

func TestACellThatIsMergedDownCountsInEachRow(t *testing.T) {
	content := workbook(t, map[string][][]any{"Sheet1": {{"name", "cpu", "accelerator"}, {"a", 1, "A100"}, {"b", 2}}},
		func(book *excelize.File) error { return book.MergeCell("Sheet1", "C2", "C3") })
	file, err := parse([]byte(content), Options{})
	Must(t, err)
	Equal(t, "the second row's accelerator", file.Rows[1].Accelerator, &spec.Metric{Name: "a100"})
}

func TestUnknownColumnsPassThrough(t *testing.T) {
	file, err := parse([]byte("name,cpu,Memroy (GB),Note,Cores\na,1,64,x,\n"), Options{})
	Must(t, err)
	Equal(t, "other columns", file.Rows[0].Other, map[string]string{"Memroy (GB)": "64", "Note": "x", "Cores": ""})
	Equal(t, "warnings", file.Warnings, []string{
		`The column C (Memroy (GB)) is not read. If you meant "memory", rename it.`,
		`The column E (Cores) is not read. If you meant "cpu", rename it.`,
	})
}

func TestAllBadCellsAreReportedAtOnce(t *testing.T) {
	_, err := parse([]byte(`Specs
name,description,cpu,memory,accelerator,accelerator_count,enabled,tolerations
a,"two
lines",lots,128GB,,,maybe,

A,,1,"1,024Gi",2 x A100,4,,a:never
,,1,128,A100,0.5,,
b,,,,,2,,
c,,0,5,1Gi,,,,,x
Total,,2,2Gi,,,,
`), Options{})
	cells, _ := errors.AsType[CellErrors](err)
	Golden(t, "testdata/bad-cells.txt", strings.Join(cells, "\n")+"\n")
}

func TestTheUnitGBIsAskedAboutOnce(t *testing.T) {
	_, problems := parse([]byte("name,memory\na,64GB\nb,128GB\n"), Options{})
	Equal(t, "mentions of the setting", strings.Count(fmt.Sprint(problems), "gb_means"), 1)
}

func TestAFileThatCannotBeReadNamesTheCause(t *testing.T) {
	var bomb bytes.Buffer
	archive := zip.NewWriter(&bomb)
	entry, err := archive.Create("xl/worksheets/sheet1.xml")
	Must(t, err)
	_, err = entry.Write(make([]byte, maxUnpackedSize+1))
	Must(t, errors.Join(err, archive.Close()))

	for content, message := range map[string]string{
		"":                                        "no header",
		"id,cpu\na,1\n":                           `headed "name" or "Specification ID"`,
		"name,cpu,CPU\na,1,1\n":                   "it repeats column B (cpu)",
		"name,cpu\ncaf\xe9,1\n":                   "Set encoding",
		"n\x00a\x00m\x00e\x00":                    "Set encoding",
		"name,description\na,\"x\nb,y\n":          "row 2 opens a quote",
		"name\tmemory\na\t1.024 Gi\nb\t0,5 Gi\n":  "could be 1024 or 1.024",
		"name;memory\na;1.024 Gi\n":               "could be 1024 or 1.024",
		"name,cpu\n" + strings.Repeat(",", 9<<20): "limit of 1 MiB",
		workbookOf(t, strings.Repeat("<row>"+strings.Repeat("<c/>", 16000)+"</row>", 170)): "256 columns",
		"name,cpu\n#REF!,1\n":                       "row 2, column A (name): it holds the error #REF!",
		"name,cpu,accelerator\na,1,2 x #N/A\n":      "it holds the error #N/A",
		"name,cpu,#BEZUG!\na,1,8\n":                 "row 1, column C: it holds the error",
		"\xd0\xcf\x11\xe0":                          "Save it as .xlsx",
		bomb.String():                               "limit of 64 MiB unpacked",
		strings.Repeat("x", maxFileSize+1):          "larger than the limit of 10 MiB",
		"name\n" + strings.Repeat("a\n", maxRows+1): "limit of 10000 rows",
		workbook(t, map[string][][]any{"A": cleanCells, "B": cleanCells}): "Set sheet",
	} {
		_, err := Read(TempFile(t, "specs", content), Options{})
		ErrorContains(t, err, message)
	}
}

func TestAnExportReadsBackAndRunsNoFormula(t *testing.T) {
	rows := append([]Row{{Clusters: []string{"-a,b", "c"}, Spec: spec.Spec{
		Name: "all", DisplayName: "'=kept", Description: "=HYPERLINK(\"x\")\nsecond; line", CPU: "1500m", Memory: "128G", EphemeralStorage: "10Gi", SharedMemory: "1Gi",
		CPULimit: spec.NoLimit, MemoryLimit: "200G",
		AcceleratorCount: 1, Enabled: new(true), Scenarios: []string{"model-service", "training"}, PerCluster: spec.PerCluster{
			Accelerator: &spec.Metric{Name: "8xa100"}, ExtraResources: map[string]spec.Quantity{"rdma/hca": "1000", "hugepages-2Mi": "4Mi"},
			NodeSelector: map[string]string{"zone": "a", "spot": ""}, Tolerations: []string{"none"},
			RuntimeClass: new("nvidia"), PriorityClass: new("none"), SchedulerName: new("volcano"),
		},
	}}}, cleanRows...)
	text := CSV(rows)
	Contains(t, text, `"'=HYPERLINK(`)
	file, err := parse([]byte(text), Options{})
	Must(t, err)
	Equal(t, "rows", file, &File{Rows: rows}, cmpopts.EquateEmpty())
}

func FuzzSheet(f *testing.F) {
	for _, seed := range []string{
		clean, "name;cpu\na;1.000,5\n", "name,accelerator\na,99999999999 x b\n", "name,memory (TB)\na,1e99\n", "name,description,cpu\na,'=1,1\n",
		"name,clusters,cpu\na,\"[\"\"x,y\"\"]\",1\n", workbook(f, map[string][][]any{"Sheet1": cleanCells}),
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		file, err := parse([]byte(content), Options{GBMeans: "Gi"})
		if err != nil {
			return
		}
		exported := CSV(file.Rows)
		again, err := parse([]byte(exported), Options{})
		Must(t, err)
		Equal(t, "a second export", CSV(again.Rows), exported)
	})
}

func TestHeadingsAndCellsAsCloudsAndPeopleWriteThem(t *testing.T) {
	want := spec.Spec{Name: "big", CPU: "1100m", Memory: "64Gi", AcceleratorCount: 8, PerCluster: spec.PerCluster{Accelerator: &spec.Metric{Name: "a100"}}}
	for _, content := range []string{
		"InstanceType,AcceleratorName,AcceleratorCount,vCPUs,MemoryGiB\nbig,A100,8.0,1.1,64\n",
		"Name,Cores,RAM (GiB),GPUs\nbig,1.1000000000000001,64,A100 (8)\n",
		"name,Instance type,Cores,vCPUs,RAM in GiB,GPU,GPU model,GPU (GB)\nbig,p4d,4,1.1,64,8,A100,80\n",
		"Instance Type,Accelerator Name,Accelerator Count,v CPUs,Memory Gi B\nbig,A100,8,1.1,64\n",
		"name,cpu,memory,accelerator\nbig,1.1,64Gi,A100 (x8)\n",
		"SKU;CPUs;Mem;GPU\nbig;1,1;64Gi;A100:8\n",
	} {
		file, err := parse([]byte(content), Options{})
		Must(t, err)
		Equal(t, content, file.Rows[0].Spec, want)
	}
	file, err := parse([]byte("name,accelerator\na,V100 (16)\n"), Options{})
	Must(t, err)
	Contains(t, file.Warnings[0], "16 could be the card's memory")
}

func TestAFormulaCountsOnlyByItsSavedValue(t *testing.T) {
	withCell := func(cell string) []byte {
		text := func(text string) string { return `<c t="inlineStr"><is><t>` + text + `</t></is></c>` }
		return []byte(workbookOf(t, `<row r="1">`+text("name")+text("accelerator")+text("GPUs")+`</row><row r="2">`+text("a")+text("A100")+cell+`</row>`))
	}
	for cell, want := range map[string]int64{`<c r="C2"><f>2*4</f><v>8</v></c>`: 8, `<c r="C2" t="str"><f>""</f><v></v></c>`: 1} {
		file, err := parse(withCell(cell), Options{})
		Must(t, err)
		Equal(t, cell, file.Rows[0].AcceleratorCount, want)
	}
	for cell, message := range map[string]string{
		`<c r="C2"><f>2*4</f><v/></c>`: "no saved value", `<c r="C2" t="str"><f>2*4</f></c>`: "no saved value", `<c r="C2"><f>2*4</f><v>0</v></c>`: "no saved value",
		`<c r="C2" t="e"><f>#REF!</f><v>#REF!</v></c>`: "the error #REF!",
	} {
		_, err := parse(withCell(cell), Options{})
		ErrorContains(t, err, "row 2, column C (GPUs)", message)
	}
}
