package sheet

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/width"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/spec"
)

var (
	// A typed dash means "none" in any column but a description.
	placeholder    = regexp.MustCompile(`(?i)^(?:[-–—/]+|n/?a|none|null|无)$`)
	noLimit        = regexp.MustCompile(`(?i)^(?:none|unlimited|no limit)$`)
	leadingNumber  = regexp.MustCompile(`^[+-]?\d[\d.,' ’]*`)
	groupedInThree = regexp.MustCompile(`^[+-]?[1-9]\d{0,2}(?:[.,' ’]\d{3})+$`)
	commaDecimals  = regexp.MustCompile(`^\s*\d+,\d{1,2}\s*\pL*\s*$`)
	zero           = regexp.MustCompile(`^0+(?:[.,]0+)?\s*\pL*$`)
	countFirst     = regexp.MustCompile(`^(\d+(?:[.,]\d+)?)(?:\s*[×*卡张]\s*|\s*[xX]\s+|[xX])(\S.*)$`)
	countAndSpace  = regexp.MustCompile(`^(\d{1,2})\s+(\pL.*\d.*)$`)
	countLast      = regexp.MustCompile(`^(.*\S)(?:\s*[×*]\s*|\s+[xX]\s*)(\d+(?:[.,]\d+)?)$`)
	// A bare number in brackets is a count up to 10. Above that, it may be the memory, as in "V100 (16)".
	countInBrackets = regexp.MustCompile(
		`(?i)^(.*\S)\s*(?:[(\[]\s*(?:(\d|10)|[x×]\s*(\d+)|(\d+)\s*(?:x|×|cards?|gpus?))\s*[)\]]|:\s*(\d{1,2}))$`,
	)
	bracketedNumber = regexp.MustCompile(`[(\[]\s*(\d{2})\s*[)\]]$`)
	smallNumber     = regexp.MustCompile(`^\d{1,2}$`)
	wholeCount      = regexp.MustCompile(`^(\d{1,9})(?:[.,]0{1,2})?\s*(?i:cards?|gpus?|x|卡|张)?$`)
	listSeparator   = regexp.MustCompile(`[,;|\n，；、]`)
	// formulaStart matches text that a spreadsheet would run, after any quotes that already guard it.
	formulaStart = regexp.MustCompile(`^'*(?:[=+\-@\t\r]|(?:` + errorValues + `)$)`)
	errorValue   = regexp.MustCompile(errorValues)
)

// errorValues are what spreadsheets show for a formula that failed, in any language.
const errorValues = `#[\p{Lu}¡¿][\p{Lu}/0_]+[!?]|#N/?[ADV]|#{4,}|Err:5\d\d`

// checkComputed refuses a cell that a formula did not fill. A column that is not read may hold anything.
func checkComputed(c column, text string) error {
	isProse := c.field == fieldDescription || c.field == fieldDisplayName
	switch found := errorValue.FindString(text); {
	case c.field == "":
	case text == unsavedFormula:
		return errors.New("it is a formula with no saved value; open the workbook in a spreadsheet and save it again, or type the value")
	case found != "" && (found == text || !isProse):
		return fmt.Errorf("it holds the error %s; repair its formula, or type the value", found)
	}
	return nil
}

// guard keeps a cell text in a spreadsheet. unguard is its inverse.
func guard(text string) string {
	if formulaStart.MatchString(text) {
		return "'" + text
	}
	return text
}

func unguard(text string) string {
	if formulaStart.MatchString(text) {
		return strings.TrimPrefix(text, "'")
	}
	return text
}

// plainNumber rewrites the number that starts text with a decimal point and no grouping.
func plainNumber(text string, decimalComma bool) (string, error) {
	text = strings.Join(strings.Fields(width.Fold.String(text)), " ")
	number := strings.TrimSpace(leadingNumber.FindString(text))
	unit := text[len(number):]
	grouping := strings.NewReplacer("'", "", "’", "", " ", "")
	commas := strings.Count(number, ",")
	points := strings.Count(number, ".")
	decimalAt := strings.LastIndexAny(number, ".,")
	switch {
	case groupedInThree.MatchString(number) && commas+points == 1 && (commas == 1 || decimalComma):
		return "", fmt.Errorf("%q could be %s or %s; write it with no thousands separator, or with other than three decimals",
			text, strings.NewReplacer(",", "", ".", "").Replace(number), strings.ReplaceAll(number, ",", "."))
	case groupedInThree.MatchString(number) && commas+points != 1 && commas*points == 0:
		return strings.NewReplacer(",", "", ".", "").Replace(grouping.Replace(number)) + unit, nil
	case decimalAt > 0 && groupedInThree.MatchString(number[:decimalAt]):
		return strings.NewReplacer(",", "", ".", "").Replace(grouping.Replace(number[:decimalAt])) + "." + number[decimalAt+1:] + unit, nil
	case commas == 1 && points == 0:
		return strings.Replace(number, ",", ".", 1) + unit, nil
	}
	return text, nil
}

// hasDecimalComma reports whether a quantity in the row is written like 0,5. In such a sheet, 1.024 may well be 1024.
func (r *reader) hasDecimalComma(row row) bool {
	quantities := []field{fieldCPU, fieldMemory, fieldEphemeralStorage, fieldSharedMemory, fieldCPULimit, fieldMemoryLimit}
	return slices.ContainsFunc(r.columns, func(c column) bool {
		return slices.Contains(quantities, c.field) && c.index < len(row.cells) && commaDecimals.MatchString(row.cells[c.index])
	})
}

// quantity gives a cell in Kubernetes' spelling. A zero is the same as an empty cell.
func (r *reader) quantity(key, text, columnUnit string) (spec.Quantity, error) {
	if zero.MatchString(text) {
		return "", nil
	}
	text, err := plainNumber(text, r.decimalComma)
	if err != nil {
		return "", err
	}
	quantity := spec.Quantity(text)
	if number, unit, ok := quantity.Split(); ok {
		// A spreadsheet may write 2E+00, and Kubernetes takes an exponent or a unit but not both.
		if value, err := strconv.ParseFloat(number, 64); err == nil && strings.ContainsAny(number, "eE") {
			number = strconv.FormatFloat(value, 'f', -1, 64)
		}
		quantity = spec.Quantity(strings.TrimSpace(number + " " + cmp.Or(unit, columnUnit)))
	}
	amount, err := quantity.Amount(key)
	if ambiguous, ok := errors.AsType[*spec.AmbiguousUnitError](err); ok {
		switch r.options.GBMeans {
		case "":
			return "", fmt.Errorf("%q %w", quantity, errAmbiguousGB)
		case "G":
			amount, err = ambiguous.Decimal().Amount(key)
		default:
			amount, err = ambiguous.Binary().Amount(key)
		}
	}
	if err != nil {
		return "", err
	}
	return spec.Quantity(spec.Readable(key, amount)), nil
}

// cards reads "A100", "1 x A100", "A100 * 8", "A100 (8)" or "2". What the cell leaves out is "" or -1.
func cards(text string, bareIsCount bool) (model string, count int64, err error) {
	text = width.Fold.String(text)
	var number string
	if parts := countFirst.FindStringSubmatch(text); parts != nil {
		number, model = parts[1], parts[2]
	} else if parts := countAndSpace.FindStringSubmatch(text); parts != nil {
		number, model = parts[1], parts[2]
	} else if parts := countLast.FindStringSubmatch(text); parts != nil {
		model, number = parts[1], parts[2]
	} else if parts := countInBrackets.FindStringSubmatch(text); parts != nil {
		model, number = parts[1], strings.Join(parts[2:], "")
	} else if bareIsCount || zero.MatchString(text) {
		number = text
	} else {
		model = text
	}
	count = -1
	if number != "" {
		whole := wholeCount.FindStringSubmatch(number)
		if whole == nil {
			return "", 0, fmt.Errorf(`%q is not a whole number of cards; write it like 2 or "2 x A100"`, text)
		}
		count, _ = strconv.ParseInt(whole[1], 10, 64)
	}
	if model != "" && spec.Slug(model) == "" {
		return "", 0, fmt.Errorf("%q gives no metric's name, which needs a Latin letter or a digit", text)
	}
	return spec.Slug(model), count, nil
}

func enabled(text string) (bool, error) {
	switch fold(width.Fold.String(text)) {
	case "enabled", "enable", "yes", "y", "true", "1", "on", "启用", "已启用", "是":
		return true, nil
	case "disabled", "disable", "no", "n", "false", "0", "off", "禁用", "已禁用", "停用", "否":
		return false, nil
	}
	return false, fmt.Errorf("%q is neither enabled nor disabled; write Enabled, yes or TRUE, or Disabled, no or FALSE", text)
}

// items splits a cell into a set. One that starts with [ is a JSON array, for items that hold a separator.
func items(text string) []string {
	var split []string
	if json.Unmarshal([]byte(text), &split) != nil {
		split = listSeparator.Split(text, -1)
	}
	for i, item := range split {
		split[i] = strings.TrimSpace(item)
	}
	slices.Sort(split)
	return slices.DeleteFunc(slices.Compact(split), func(item string) bool { return item == "" })
}

func pairs(text string) (map[string]string, error) {
	found := map[string]string{}
	for _, item := range items(text) {
		key, value, ok := strings.Cut(item, "=")
		key = strings.TrimSpace(key)
		if _, repeated := found[key]; !ok || repeated {
			return nil, fmt.Errorf(`%q is not key=value with a key of its own; write it like "a=1; b=2"`, item)
		}
		found[key] = strings.TrimSpace(value)
	}
	return found, nil
}

// objectName reads the name of a class or a scheduler. One that is also a placeholder, such as "none", comes in quotes.
func objectName(text string) *string { return new(strings.Trim(text, `"`)) }

var errAmbiguousGB = errors.New(
	`is ambiguous; set gb_means = "Gi" if the sheet counts in powers of 1024, as consoles do, or "G" for powers of 1000`,
)
