package textfile_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/textfile"
	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
)

func TestAFileIsTheSameInEachEncoding(t *testing.T) {
	for _, saved := range []string{"a", "\xef\xbb\xbfa", "\xff\xfea\x00", "\xfe\xff\x00a"} {
		text, err := textfile.Read(TempFile(t, "file", saved), 10)
		Must(t, err)
		Equal(t, saved, string(text), "a")
	}
	_, err := textfile.Read(TempFile(t, "file", "abc"), 2)
	_, isTooLarge := errors.AsType[*textfile.TooLargeError](err)
	Equal(t, "past the limit", isTooLarge, true)
}

func TestAliasesCannotGrowPastTheLimit(t *testing.T) {
	text := "a0: &a0 [x, x]\n"
	for i := range 40 {
		text += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	_, err := textfile.YAMLDocuments([]byte(text), 1<<20)
	ErrorContains(t, err, "limit")
}

func TestAJSONErrorNamesItsFieldAndItsFix(t *testing.T) {
	for text, want := range map[string]string{
		`{"rows": [{"name": 1}]}`:    "rows[0].name must be text; put it in quotes",
		`{"rows": [{"count": "1"}]}`: "rows[0].count must be a whole number; take off its quotes",
		`{"rows": {}}`:               "rows must be a list",
		`{"rows": [`:                 "cut short or not valid JSON: at byte 10",
	} {
		var into struct {
			Rows []struct {
				Name  string
				Count int64
			}
		}
		ErrorContains(t, textfile.UnmarshalJSON([]byte(text), &into), want)
	}
}
