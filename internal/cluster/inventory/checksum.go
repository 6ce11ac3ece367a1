package inventory

import (
	"fmt"
	"hash/crc32"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Checksum stands for a map of texts, and shows only whether two differ. It is 0 for an empty one.
type Checksum uint32

// UnmarshalJSONFrom takes the map, or the number that a snapshot has in its place.
func (c *Checksum) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if decoder.PeekKind() != '{' {
		return json.UnmarshalDecode(decoder, (*uint32)(c))
	}
	var texts map[string]string
	err := json.UnmarshalDecode(decoder, &texts)
	if len(texts) > 0 {
		*c = Checksum(crc32.ChecksumIEEE(fmt.Appendf(nil, "%q", texts)))
	}
	return err
}
