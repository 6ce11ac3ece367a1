package vgpu

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// card is one entry of a node's register.
type card struct {
	ID      string `json:"id"`
	Splits  int64  `json:"count"`
	Memory  int64  `json:"devmem"`
	Cores   int64  `json:"devcore"`
	Model   string `json:"type"`
	Mode    string `json:"mode"`
	Healthy bool   `json:"health"`
}

// share is the part of a card that one container holds.
type share struct {
	id            string
	memory, cores int64
}

// records splits "a,b:c,d:" into its fields. Each record must have one of the lengths.
func records(text string, lengths ...int) (all [][]string, err error) {
	for record := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ':' || r == ';' }) {
		if strings.TrimSpace(record) == "" {
			continue
		}
		fields := strings.Split(strings.TrimSpace(record), ",")
		if !slices.Contains(lengths, len(fields)) {
			return nil, fmt.Errorf("an entry has %d fields", len(fields))
		}
		all = append(all, fields)
	}
	return all, nil
}

// numbers parses each text into its place. HAMi keeps them in 32 bits.
func numbers(texts []string, into ...*int64) error {
	for i, place := range into {
		number, err := strconv.ParseUint(texts[i], 10, 31)
		if err != nil {
			return fmt.Errorf("%.20q is not a count", texts[i])
		}
		*place = int64(number)
	}
	return nil
}

// parseHAMi reads the JSON of v2.8, or the id,split,MiB,cores,model,numa,healthy[,index,mode] of earlier releases.
func parseHAMi(text string) (cards []card, err error) {
	if strings.HasPrefix(strings.TrimSpace(text), "[") {
		if json.Unmarshal([]byte(text), &cards) != nil {
			return nil, errors.New("it is not a JSON list of cards")
		}
		return checked(cards)
	}
	all, err := records(text, 7, 9)
	for _, fields := range all {
		parsed := card{ID: fields[0], Model: fields[4]}
		if len(fields) == 9 {
			parsed.Mode = fields[8]
		}
		var badHealth error
		parsed.Healthy, badHealth = strconv.ParseBool(fields[6])
		if badHealth != nil {
			badHealth = fmt.Errorf("%.20q is neither true nor false", fields[6])
		}
		err = cmp.Or(err, numbers(fields[1:], &parsed.Splits, &parsed.Memory, &parsed.Cores), badHealth)
		cards = append(cards, parsed)
	}
	if err != nil {
		return nil, err
	}
	return checked(cards)
}

// parseVolcano reads id,split,MiB,model,healthy[,mode]. Volcano never tests the health.
func parseVolcano(text string) (cards []card, err error) {
	all, err := records(text, 5, 6)
	for _, fields := range all {
		parsed := card{ID: fields[0], Cores: wholeCard, Model: fields[3], Healthy: true, Mode: fields[len(fields)-1]}
		err = cmp.Or(err, numbers(fields[1:], &parsed.Splits, &parsed.Memory))
		cards = append(cards, parsed)
	}
	if err != nil {
		return nil, err
	}
	return checked(cards)
}

func checked(cards []card) ([]card, error) {
	if len(cards) == 0 {
		return nil, errors.New("it lists no card")
	}
	for _, c := range cards {
		if c.ID == "" || min(c.Splits, c.Memory) <= 0 || c.Cores < 0 || max(c.Splits, c.Memory, c.Cores) > math.MaxInt32 {
			return nil, errors.New("a card lacks its id, splits or memory")
		}
		if c.Mode == "mig" {
			return nil, errors.New("a card is in the mode mig, whose rules this release does not know")
		}
	}
	return cards, nil
}

// parseShares reads a pod's id,vendor,MiB,cores for each card of each container.
func parseShares(text string) (shares []share, err error) {
	all, err := records(text, 4)
	for _, fields := range all {
		if fields[0] == "" {
			continue // A container with no card.
		}
		parsed := share{id: fields[0]}
		err = cmp.Or(err, numbers(fields[2:], &parsed.memory, &parsed.cores))
		shares = append(shares, parsed)
	}
	return shares, err
}
