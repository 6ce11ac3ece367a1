package spec

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/width"
	"k8s.io/apimachinery/pkg/api/resource"
)

// Binary units, in bytes.
const (
	Mi int64 = 1 << 20
	Gi int64 = 1 << 30
)

// MaxAmount bounds every amount, so that the sum of two never overflows.
const MaxAmount int64 = 1 << 60

const (
	maxCores = 1_000_000
	// A bare number below this is a size in Mi or Gi that lost its unit.
	leastBareBytes = 16 * Mi
)

// Quantity is an amount as its author spelt it: "16 vCPU", "128Gi".
type Quantity string

// UnmarshalJSON also takes a number, which is how people write `cpu: 16` in YAML.
func (q *Quantity) UnmarshalJSON(data []byte) error {
	var number json.Number
	if json.Unmarshal(data, &number) == nil {
		*q = Quantity(number)
		return nil
	}
	return json.Unmarshal(data, (*string)(q))
}

// The digit counts keep resource.ParseQuantity fast: it takes minutes over 1e-999999999.
var quantityPattern = regexp.MustCompile(`^([+-]?(?:\d{1,30}\.?\d{0,200}|\.\d{1,200})(?:[eE][+-]?\d{1,2})?)\s*(\pL*)$`)

var (
	coreUnit      = regexp.MustCompile(`^(?i:v?cpus?|v?cores?|c|核|核心)$`)
	millicoreUnit = regexp.MustCompile(`^(?:m|(?i:milli(?:cores?)?|mcpu))$`)
	binaryUnit    = regexp.MustCompile(`^(?i:[kmgtpe]ib?)$`)
	decimalUnit   = regexp.MustCompile(`^[kMGTPE]$`)
	ambiguousUnit = regexp.MustCompile(`^(?i:[kmgtp]b?)$`)
	byteUnit      = regexp.MustCompile(`^(?:B?|(?i:bytes?))$`)
)

// Split separates the number from its unit. It reports false where q is not a number and a word.
func (q Quantity) Split() (number, unit string, ok bool) {
	parts := quantityPattern.FindStringSubmatch(strings.Join(strings.Fields(width.Fold.String(string(q))), " "))
	if parts == nil {
		return "", "", false
	}
	return AsTyped(parts[1]), parts[2], true
}

var longFraction = regexp.MustCompile(`\.\d{13}`)

// AsTyped takes off the error of a binary fraction, as in Excel's 1.1000000000000001 and Terraform's 1.1 + 2.2.
// Like a spreadsheet, it keeps 15 significant digits.
func AsTyped(number string) string {
	value, err := strconv.ParseFloat(number, 64)
	if err != nil || !longFraction.MatchString(number) {
		return number
	}
	value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'g', 15, 64), 64)
	return strconv.FormatFloat(value, 'f', -1, 64)
}

// Amount is q as an amount of the resource key: millicores of CPU, bytes of memory, storage
// and huge pages, and a count of anything else.
func (q Quantity) Amount(key string) (int64, error) {
	number, unit, ok := q.Split()
	switch {
	case !ok:
		return 0, fmt.Errorf("%q is not a quantity; write it like %s", q, exampleOf(key))
	case key == CPU:
		return q.millicores(number, unit)
	case IsBytes(key):
		return q.bytes(key, number, unit)
	}
	count, err := q.positive(key, number+unit, MaxAmount)
	if err != nil {
		return 0, err
	}
	if count.CmpInt64(count.Value()) != 0 {
		var advice string
		if strings.HasPrefix(key, "nvidia.com/") {
			advice = ". For part of a card, ask for a MIG slice or a shared card by its own key"
		}
		return 0, fmt.Errorf("%s is not a whole number; Kubernetes hands out %s only whole%s", q, key, advice)
	}
	return count.Value(), nil
}

func (q Quantity) millicores(number, unit string) (int64, error) {
	switch {
	case millicoreUnit.MatchString(unit):
		number += "m"
	case unit != "" && !coreUnit.MatchString(unit):
		return 0, fmt.Errorf("%q is not an amount of CPU; write it like %s", q, exampleOf(CPU))
	}
	cores, err := q.positive(CPU, number, maxCores)
	if err != nil {
		return 0, err
	}
	if cores.Cmp(*resource.NewMilliQuantity(cores.MilliValue(), resource.DecimalSI)) != 0 {
		return 0, fmt.Errorf("%q is finer than a millicore; write %q", q, Format(CPU, cores.MilliValue()))
	}
	return cores.MilliValue(), nil
}

func (q Quantity) bytes(key, number, unit string) (int64, error) {
	suffix := unit
	switch {
	case binaryUnit.MatchString(unit):
		suffix = strings.ToUpper(unit[:1]) + "i"
	case byteUnit.MatchString(unit):
		suffix = ""
	case decimalUnit.MatchString(unit):
	case unit == "m":
		return 0, fmt.Errorf("%q means thousandths of a byte in Kubernetes; write %q", q, number+"Mi")
	case ambiguousUnit.MatchString(unit):
		return 0, &AmbiguousUnitError{Written: q, Number: number, Prefix: strings.ToUpper(string([]rune(unit)[0]))}
	default:
		return 0, fmt.Errorf("%q is not a size; write it like %s", q, exampleOf(key))
	}
	size, err := q.positive(key, number+suffix, MaxAmount)
	if err != nil {
		return 0, err
	}
	if unit == "" && size.Value() < leastBareBytes && !isHugePages(key) {
		return 0, fmt.Errorf("%s has no unit, so it means %s bytes; write %q or %q", q, number, number+"Gi", number+"Mi")
	}
	return size.Value(), nil
}

func (q Quantity) positive(key, kubernetesSpelling string, limit int64) (resource.Quantity, error) {
	parsed, err := resource.ParseQuantity(kubernetesSpelling)
	switch {
	case err != nil:
		return parsed, fmt.Errorf("%q is not a quantity; write it like %s", q, exampleOf(key))
	case parsed.Sign() <= 0:
		return parsed, fmt.Errorf("%q is not more than zero; leave it out to ask for none", q)
	case parsed.CmpInt64(limit) > 0:
		return parsed, fmt.Errorf("%q is past the limit of %s; check its unit", q, resource.NewQuantity(limit, formatOf(limit)))
	}
	return parsed, nil
}

// AmbiguousUnitError reports a size such as "128GB", which consoles and Kubernetes read differently.
type AmbiguousUnitError struct {
	Written Quantity
	Number  string
	Prefix  string
}

// Binary is the size as a console means it.
func (e *AmbiguousUnitError) Binary() Quantity { return Quantity(e.Number + e.Prefix + "i") }

// Decimal is the size as Kubernetes would mean it.
func (e *AmbiguousUnitError) Decimal() Quantity {
	return Quantity(e.Number + strings.Replace(e.Prefix, "K", "k", 1))
}

func (e *AmbiguousUnitError) Error() string {
	return fmt.Sprintf("%q is ambiguous; write %q for powers of 1024, as consoles mean it, or %q for powers of 1000",
		e.Written, e.Binary(), e.Decimal())
}

// Number is q in cores or bytes, as its unit implies. A bare number stands for itself.
func (q Quantity) Number() (amount int64, perUnit int64, err error) {
	number, unit, ok := q.Split()
	switch {
	case !ok:
		return 0, 0, fmt.Errorf("%q is not a quantity; write it like %s, or %s", q, exampleOf(CPU), exampleOf(Memory))
	case coreUnit.MatchString(unit) || millicoreUnit.MatchString(unit):
	case unit != "":
		amount, err = q.Amount(Memory)
		return amount, 1, err
	default:
		if bare, _ := strconv.ParseFloat(number, 64); bare > maxCores {
			amount, err = (q + "B").Amount(Memory)
			return amount, 1, err
		}
	}
	amount, err = q.Amount(CPU)
	return amount, 1000, err
}

func exampleOf(key string) string {
	switch {
	case key == CPU:
		return `16, "16 vCPU" or "500m"`
	case IsBytes(key):
		return `"128Gi" or "512Mi"`
	}
	return "1"
}

// Format spells an amount of key exactly, as the API server would store it.
func Format(key string, amount int64) string { return new(QuantityOf(key, amount)).String() }

// QuantityOf is the inverse of AmountOf.
func QuantityOf(key string, amount int64) resource.Quantity {
	switch {
	case key == CPU:
		return *resource.NewMilliQuantity(amount, resource.DecimalSI)
	case IsBytes(key):
		return *resource.NewQuantity(amount, formatOf(amount))
	}
	return *resource.NewQuantity(amount, resource.DecimalSI)
}

// formatOf picks the shorter spelling: 128G is also 125000000Ki.
func formatOf(bytes int64) resource.Format {
	if len(resource.NewQuantity(bytes, resource.DecimalSI).String()) < len(resource.NewQuantity(bytes, resource.BinarySI).String()) {
		return resource.DecimalSI
	}
	return resource.BinarySI
}

// Readable spells an amount exactly and as people write it: 1024Gi, not 1Ti; 3000, not 3k.
func Readable(key string, amount int64) string {
	switch {
	case key == CPU && amount%1000 == 0:
		return strconv.FormatInt(amount/1000, 10)
	case IsBytes(key) && amount%Gi == 0:
		return fmt.Sprintf("%dGi", amount/Gi)
	case IsBytes(key) && amount < leastBareBytes && Format(key, amount) == strconv.FormatInt(amount, 10):
		return fmt.Sprintf("%dB", amount)
	case key == CPU || IsBytes(key):
		return Format(key, amount)
	}
	return strconv.FormatInt(amount, 10)
}

// ParseReported reads a quantity that Kubernetes wrote, in a node or a pod.
func ParseReported(text string) (resource.Quantity, error) {
	// A large cluster reports millions of these. One that is short and has no exponent needs no guard.
	plain := text != "" && len(text) <= 30 && '0' <= text[0] && text[0] <= '9' && !strings.ContainsAny(text, "eE")
	if !plain && !quantityPattern.MatchString(text) {
		return resource.Quantity{}, fmt.Errorf("%q is not a Kubernetes quantity", text)
	}
	parsed, err := resource.ParseQuantity(text)
	if err != nil || parsed.Sign() < 0 {
		return resource.Quantity{}, fmt.Errorf("%q is not a Kubernetes quantity", text)
	}
	return parsed, nil
}

// AmountOf converts as kube-scheduler does, rounding up, and stops at MaxAmount.
func AmountOf(key string, quantity resource.Quantity) int64 {
	scale, limit := resource.Scale(0), MaxAmount
	if key == CPU {
		scale, limit = resource.Milli, MaxAmount/1000
	}
	if quantity.CmpInt64(limit) > 0 {
		return MaxAmount
	}
	return quantity.ScaledValue(scale)
}

// Add sums two amounts and stops at MaxAmount.
func Add(a, b int64) int64 { return min(a+b, MaxAmount) }

// RoundedDown gives whole cores or Gi, where the amount is at least one, and else millicores or Mi.
func RoundedDown(key string, amount int64) int64 {
	whole, fraction := int64(1), int64(1)
	switch {
	case key == CPU:
		whole = 1000
	case isHugePages(key):
		whole, _ = hugePageSize(key)
		fraction = whole
	case IsBytes(key):
		whole, fraction = Gi, Mi
	}
	if amount >= whole {
		return amount - amount%max(whole, 1)
	}
	return amount - amount%max(fraction, 1)
}

// Times multiplies two amounts and stops at MaxAmount.
func Times(a, b int64) int64 {
	if b != 0 && a > MaxAmount/b {
		return MaxAmount
	}
	return a * b
}
