package spec

import (
	"math/big"
	"testing"

	"k8s.io/apimachinery/pkg/api/resource"

	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
)

const card = "nvidia.com/gpu"

func TestAcceptedQuantities(t *testing.T) {
	for key, spellings := range map[string]map[Quantity]int64{
		CPU: {"16": 16000, "16 vCPU": 16000, "16 cores": 16000, "16核": 16000, "１６　核": 16000, " 16C ": 16000, "500m": 500, "0.5": 500, ".5": 500, "1e2": 100000},
		Memory: {
			"128Gi": 128 * Gi, "128 GiB": 128 * Gi, "128\u00a0gib": 128 * Gi, "128G": 128e9, "0.5Ti": 512 * Gi,
			"137438953472": 128 * Gi, "1.1Gi": 1181116007, "512B": 512, "129e6": 129e6,
		},
		card: {"8": 8, "8.0": 8, "3k": 3000, "2000m": 2},
	} {
		for quantity, want := range spellings {
			got, err := quantity.Amount(key)
			Must(t, err)
			Equal(t, string(quantity), got, want)
		}
	}
}

func TestRefusedQuantitiesNameTheFix(t *testing.T) {
	for key, spellings := range map[string]map[Quantity]string{
		CPU: {"0": "not more than zero", "-1": "not more than zero", "0.0005": `write "1m"`, "16Gi": "not an amount of CPU", "1e9": "past the limit", "1,5": "not a quantity"},
		Memory: {
			"128GB": `write "128Gi"`, "128g": `or "128G"`, "512kb": `or "512k"`, "128": `write "128Gi" or "128Mi"`, "256m": `write "256Mi"`,
			"9Ei": "past the limit", "1e-999999999": "not a quantity", "lots": "not a quantity", "4 cores": "not a size",
		},
		card: {"0.5": "MIG slice", "500m": "not a whole number", "1 card": "not a quantity"},
	} {
		for quantity, message := range spellings {
			_, err := quantity.Amount(key)
			ErrorContains(t, err, message)
		}
	}
}

func TestSpellings(t *testing.T) {
	Equal(t, "as stored", []string{Format(Memory, 1024*Gi), Format(Memory, 128e9), Format(CPU, 1500), Format(card, 3000)}, []string{"1Ti", "128G", "1500m", "3k"})
	Equal(t, "as read", []string{Readable(Memory, 1024*Gi), Readable(Memory, 1536*Mi), Readable(CPU, 2e6), Readable(card, 3000)}, []string{"1024Gi", "1536Mi", "2000", "3000"})
}

func FuzzQuantity(f *testing.F) {
	for _, seed := range []string{"16 vCPU", "128Gi", "1e18", "9223372036854775807", "18446744073709551617", "16Ei", "1e-99", "1e99", "0.1K", "1K", "+.5", "1025B"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, key := range []string{CPU, Memory, card} {
			amount, err := Quantity(text).Amount(key)
			if err != nil {
				continue
			}
			if amount < 1 || amount > MaxAmount {
				t.Fatalf("%q of %s is %d", text, key, amount)
			}
			// No unit but m makes a number smaller, so an amount below its own number has overflowed.
			number, unit, _ := Quantity(text).Split()
			if written, ok := new(big.Rat).SetString(number); ok && (key != card || unit == "") && written.Cmp(big.NewRat(amount, 1)) > 0 {
				t.Fatalf("%q of %s is only %d", text, key, amount)
			}
			again, err := Quantity(Readable(key, amount)).Amount(key)
			Must(t, err)
			Equal(t, "read back", []int64{again, AmountOf(key, resource.MustParse(Format(key, amount)))}, []int64{amount, amount})
		}
	})
}
