package llm

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// An outline is what the cache keeps of a request: its settings, and a digest in
// place of each text. That explains a miss, and makes no second copy of the notes.
type outline struct {
	Model            string            `json:"model"`
	Revision         string            `json:"revision,omitempty"`
	Messages         []string          `json:"messages"`
	Temperature      *float64          `json:"temperature,omitempty"`
	TopP             *float64          `json:"top_p,omitempty"`
	FrequencyPenalty *float64          `json:"frequency_penalty,omitempty"`
	PresencePenalty  *float64          `json:"presence_penalty,omitempty"`
	MaxTokens        int               `json:"max_tokens,omitempty"`
	Schema           string            `json:"schema,omitempty"`
	Extra            map[string]string `json:"extra,omitempty"`
	Sample           string            `json:"sample,omitempty"`
}

func digest(text []byte) string { return fmt.Sprintf("%d %08x", len(text), crc32.ChecksumIEEE(text)) }

// outlineOf takes a request that has a canonical form, so its JSON is known to be good.
func outlineOf(r Request) outline {
	o := outline{Model: r.Model, Revision: r.Revision, Temperature: r.Temperature, TopP: r.TopP, FrequencyPenalty: r.FrequencyPenalty,
		PresencePenalty: r.PresencePenalty, MaxTokens: r.MaxTokens, Sample: r.Sample, Extra: map[string]string{}}
	for _, message := range r.Messages {
		o.Messages = append(o.Messages, message.Role+" "+digest([]byte(message.Content)))
	}
	var schema bytes.Buffer
	if json.Compact(&schema, r.Schema) == nil {
		o.Schema = digest(schema.Bytes())
	}
	for name, value := range r.Extra {
		encoded, _ := json.Marshal(value)
		o.Extra[name] = digest(encoded)
	}
	return o
}

func (o outline) encode() []byte {
	encoded, _ := json.Marshal(o)
	return encoded
}

// differences lists how o differs from a stored outline, and how far that puts them apart.
func (o outline) differences(stored outline) (list []string, distance int) {
	setting := func(name, now, then string) {
		if now != then {
			list = append(list, fmt.Sprintf("%s is %s, was %s", name, cmp.Or(now, Unset), cmp.Or(then, Unset)))
			distance++
		}
	}
	number := func(x *float64) string {
		if x == nil {
			return ""
		}
		return strconv.FormatFloat(*x, 'g', -1, 64)
	}
	setting("model", o.Model, stored.Model)
	setting("revision", o.Revision, stored.Revision)
	setting("temperature", number(o.Temperature), number(stored.Temperature))
	setting("top_p", number(o.TopP), number(stored.TopP))
	setting("frequency_penalty", number(o.FrequencyPenalty), number(stored.FrequencyPenalty))
	setting("presence_penalty", number(o.PresencePenalty), number(stored.PresencePenalty))
	setting("max_tokens", strconv.Itoa(o.MaxTokens), strconv.Itoa(stored.MaxTokens))
	setting("the sample (label set and attempt)", o.Sample, stored.Sample)
	if o.Schema != stored.Schema {
		list, distance = append(list, "the reply's schema differs"), distance+1
	}
	both := map[string]string{}
	maps.Copy(both, o.Extra)
	maps.Copy(both, stored.Extra)
	for _, name := range slices.Sorted(maps.Keys(both)) {
		if o.Extra[name] != stored.Extra[name] {
			list, distance = append(list, "extra_body."+name+" differs"), distance+1
		}
	}
	// Another record's entry is further off than this record's under any settings.
	const messageDistance = 100
	if len(o.Messages) != len(stored.Messages) {
		return append(list, fmt.Sprintf("the prompt has %d messages, not %d", len(o.Messages), len(stored.Messages))), distance + 10*messageDistance
	}
	for i, message := range o.Messages {
		if message != stored.Messages[i] {
			role, _, _ := strings.Cut(message, " ")
			list = append(list, fmt.Sprintf("the prompt's %s message differs (a new record, or a changed text or template)", role))
			distance += messageDistance
		}
	}
	return list, distance
}

// explainMiss says how a request differs from the nearest one stored.
func (c *Cache) explainMiss(r Request) (string, error) {
	wanted := outlineOf(r)
	explanation, nearest := c.path+" is empty", -1
	err := c.scan("", func(e entry) error {
		var stored outline
		if json.Unmarshal(e.outline, &stored) != nil {
			return nil // Verify reports it
		}
		if list, distance := wanted.differences(stored); nearest < 0 || distance < nearest {
			nearest = distance
			explanation = fmt.Sprintf("against the nearest request in %s, %s", c.path, cmp.Or(strings.Join(list, "; "), "the prompt differs"))
		}
		return nil
	})
	return explanation, err
}
