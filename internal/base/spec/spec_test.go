package spec

import (
	"strings"
	"testing"

	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
)

func TestSpecsThatAPodCouldNotHave(t *testing.T) {
	extra := func(key string, quantity Quantity) PerCluster {
		return PerCluster{ExtraResources: map[string]Quantity{key: quantity}}
	}
	for message, s := range map[string]Spec{
		"must also request CPU or memory":    {PerCluster: extra("hugepages-2Mi", "2Mi")},
		`give a size such as "4Mi"`:          {CPU: "1", PerCluster: extra("hugepages-2Mi", "3Mi")},
		"names no page size":                 {CPU: "1", PerCluster: extra("hugepages-big", "2Mi")},
		"set the spec's ephemeral_storage":   {PerCluster: extra("ephemeral-storage", "1Gi")},
		`write "nvidia.com/gpu"`:             {PerCluster: extra("requests.nvidia.com/gpu", "1")},
		"is not a resource key":              {PerCluster: extra("NVIDIA.com/gpu", "1")},
		"set accelerator_count instead":      {PerCluster: PerCluster{Accelerator: &Metric{K8sKey: card}, ExtraResources: map[string]Quantity{card: "1"}}},
		`"A100 80G" is not a label value`:    {PerCluster: PerCluster{Accelerator: &Metric{K8sKey: card, SelectorKey: "model", SelectorValues: []string{"A100 80G"}}}},
		`"a b" is not a label key`:           {CPU: "1", PerCluster: PerCluster{NodeSelector: map[string]string{"a b": "c"}}},
		`set memory to at least "1Gi"`:       {CPU: "1", SharedMemory: "1Gi"},
		`"=gpu" is not a toleration`:         {CPU: "1", PerCluster: PerCluster{Tolerations: []string{"=gpu"}}},
		"at most 63 lower-case letters, dig": {CPU: "1", Name: strings.Repeat("a", 64)},
	} {
		ErrorContains(t, s.Validate().Err(), message)
	}
	Must(t, Spec{PerCluster: PerCluster{Accelerator: &Metric{K8sKey: card, SelectorValues: []string{"A100 80G"}}}}.Validate().Err())
}

func TestDiffIsByValue(t *testing.T) {
	metric := &Metric{K8sKey: card}
	a := Spec{CPU: "1", Memory: "1Gi", PerCluster: PerCluster{Accelerator: metric, Tolerations: []string{"a", "b"}}}
	b := Spec{CPU: "1000m", Memory: "1024 MiB", AcceleratorCount: 1, Enabled: new(true), Scenarios: []string{},
		PerCluster: PerCluster{Accelerator: &Metric{K8sKey: card}, Tolerations: []string{"b", "a"}, NodeSelector: map[string]string{}}}
	Equal(t, "equal specs", a.Diff(b), nil)
	b.Memory, b.Accelerator.Vendor = "1G", "NVIDIA"
	Equal(t, "unequal specs", a.Diff(b), Differences{"memory", "accelerator"})
	Equal(t, "an override that clears", Offer{}.Diff(Offer{Overrides: PerCluster{Tolerations: []string{}}}), Differences{"tolerations"})
}

func TestNames(t *testing.T) {
	Equal(t, "names", []string{
		Slug("A100_1x"), Slug(" GPU (large).v2 "), Slug("mig-1g.5gb"), Slug("训练"),
		SizeName("NVIDIA A100", 2, 30000, 240*Gi), SizeName("", 0, 500, 512*Mi), SizeName(strings.Repeat("x", 80), 1, 1000, 0),
	}, []string{"a100-1x", "gpu-large-v2", "mig-1g.5gb", "", "nvidia-a100-2x-30c-240g", "cpu-500mc-512m", strings.Repeat("x", 57) + "-1x-1c"})
}

func FuzzSlug(f *testing.F) {
	for _, seed := range []string{"A100_1x", ".a.-b.", "a..b", strings.Repeat("a.", 40), "İ"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		Must(t, CheckName(SizeName(text, 1, 1500, Gi)))
		if name := Slug(text); name != "" {
			Must(t, CheckName(name))
			Equal(t, "the slug of a name", Slug(name), name)
		}
	})
}

func FuzzToleration(f *testing.F) {
	for _, seed := range []string{"sku=gpu:NoSchedule", "sku", "sku=", "a.com/b:NoExecute", ":", "a=b=c", "a:b:c", "a b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if toleration, err := ParseToleration(text); err == nil {
			Equal(t, "formatted", FormatToleration(toleration), text)
			// The admission policy's stamp is split at these.
			Equal(t, "has a separator", strings.ContainsAny(toleration.Key+toleration.Value, " ,=:"), false)
		}
	})
}

func FuzzAssociationID(f *testing.F) {
	for _, seed := range []string{"prod/a100-1x", "arn:aws:eks:us-west-2:1:cluster/prod/a100", "/", "a/", "/a", "a", "a/..", "a/../b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, id string) {
		if parsed, err := ParseOfferID(id); err == nil {
			Equal(t, "joined", parsed.String(), id)
			Equal(t, "the name can leave the catalog's directory", strings.ContainsAny(parsed.Spec, `/\`) || strings.HasPrefix(parsed.Spec, "."), false)
		}
	})
}
