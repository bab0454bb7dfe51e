package script

import (
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/keystress/keystress/internal/jsondup"
	"github.com/keystress/keystress/internal/probe"
)

// Format is the version of the case format. A case that names none has format 1.
const Format = 2

// The JSON forms. Pointers tell a missing member from a zero one.

type wireCase struct {
	Format      int                  `json:"format,omitempty"`
	Name        string               `json:"name,omitempty"`
	Parallelism int                  `json:"parallelism,omitempty"`
	KeyGroups   int                  `json:"key_groups,omitempty"`
	Batch       int                  `json:"batch,omitempty"`
	Cleanup     string               `json:"cleanup,omitempty"`
	Cache       Cache                `json:"cache,omitempty"`
	Fail        *Failure             `json:"fail,omitempty"`
	States      map[string]wireState `json:"states"`
	Steps       []json.RawMessage    `json:"steps,omitempty"`
}

const (
	background    = "background"
	onWrite       = "on-write"
	onRead        = "on-read"
	neverExpired  = "never-expired"
	returnExpired = "return-expired"
)

type wireState struct {
	Kind       probe.Kind  `json:"kind"`
	TTL        *int64      `json:"ttl,omitempty"`
	Update     string      `json:"update,omitempty"`
	Visibility string      `json:"visibility,omitempty"`
	Alias      *byteString `json:"alias,omitempty"`
	Size       int         `json:"size,omitempty"`
	Pad        int         `json:"pad,omitempty"`
}

type wireStep struct {
	At      *int64      `json:"at,omitempty"`
	After   int         `json:"after,omitempty"`
	Key     *byteString `json:"key,omitempty"`
	Keys    *Keys       `json:"keys,omitempty"`
	State   *string     `json:"state,omitempty"`
	Op      Op          `json:"op"`
	Field   *byteString `json:"field,omitempty"`
	Current bool        `json:"current,omitempty"`
	Value   *int64      `json:"value,omitempty"`
	Values  *[]int64    `json:"values,omitempty"`
	Count   int         `json:"count,omitempty"`
	Series
	Parallelism int             `json:"parallelism,omitempty"`
	Times       int             `json:"times,omitempty"`
	Each        Each            `json:"each,omitempty"`
	Limit       int             `json:"limit,omitempty"`
	Body        []wireStep      `json:"body,omitempty"`
	Want        json.RawMessage `json:"want,omitempty"`
}

var cacheNames = map[string]Cache{"": LargeCache, "tiny": TinyCache, "off": NoCache}

// MarshalJSON writes the cache's name if it has one, and otherwise its bytes.
func (c Cache) MarshalJSON() ([]byte, error) {
	for name, named := range cacheNames {
		if c == named {
			return json.Marshal(name)
		}
	}
	return json.Marshal(int64(c))
}

// UnmarshalJSON reads a name or a number of bytes.
func (c *Cache) UnmarshalJSON(data []byte) error {
	var name string
	if json.Unmarshal(data, &name) == nil {
		if named, ok := cacheNames[name]; ok {
			*c = named
			return nil
		}
	}
	if json.Unmarshal(data, (*int64)(c)) != nil || *c < 1 {
		return fmt.Errorf(`"cache" must be "tiny", "off" or a number of bytes from 1, not %.40q`, data)
	}
	return nil
}

// A byteString is any bytes: a JSON string, or {"hex": "ff00"} where that cannot hold them.
type byteString string

type hexBytes struct {
	Hex *string `json:"hex"`
}

func (t byteString) MarshalJSON() ([]byte, error) {
	if utf8.ValidString(string(t)) {
		return json.Marshal(string(t))
	}
	return json.Marshal(hexBytes{new(hex.EncodeToString([]byte(t)))})
}

func (t *byteString) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, (*string)(t))
	}
	var h hexBytes
	err := decodeStrictly(data, &h)
	if _, twice := errors.AsType[*jsondup.Error](err); twice {
		return errors.New(`a key, field or alias has "hex" twice`)
	}
	if err != nil || h.Hex == nil {
		return errors.New(`a key, field or alias must be a string, or bytes as {"hex": "ff00"}`)
	}
	decoded, err := hex.DecodeString(*h.Hex)
	*t = byteString(decoded)
	return err
}
