package llm

import (
	"cmp"
	"encoding/json"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/sashabaranov/go-openai"
)

const (
	apiVersion = "api-version"
	// The two names of the output cap.
	oldCapField = "max_tokens"
	newCapField = "max_completion_tokens"
)

// A provider is what differs among the servers that speak the protocol.
type provider struct {
	name string
	// hosts are the endings of its host names.
	hosts    []string
	keyEnv   []string
	capField string
	// ignoresSchema marks a server that takes json_schema and does nothing with it.
	ignoresSchema bool
	// metersCap marks one that counts the output cap against its token limit, used or not.
	metersCap bool
	// root is the API's path, for a URL that has none.
	root string
}

var providers = []provider{
	{name: "generic"},
	{name: "openai", hosts: []string{"api.openai.com"}, capField: newCapField, metersCap: true, root: "/v1"},
	{name: "azure", hosts: []string{"openai.azure.com", "cognitiveservices.azure.com", "services.ai.azure.com"},
		keyEnv: []string{"AZURE_OPENAI_API_KEY", "OPENAI_API_KEY"}, capField: newCapField, metersCap: true, root: "/openai/v1"},
	{name: "anthropic", hosts: []string{"api.anthropic.com"}, keyEnv: []string{"ANTHROPIC_API_KEY"}, ignoresSchema: true, root: "/v1"},
	{name: "gemini", hosts: []string{"generativelanguage.googleapis.com"}, keyEnv: []string{"GEMINI_API_KEY"}, root: "/v1beta/openai"},
	{name: "vllm", root: "/v1"},
	{name: "llama.cpp", root: "/v1"},
	{name: "ollama", root: "/v1"},
}

// Providers returns the values of Config.Provider.
func Providers() (names []string) {
	for _, p := range providers {
		names = append(names, p.name)
	}
	return names
}

// provider returns the provider named in the settings, or else the one that the URL points to.
func (c Config) provider() (provider, error) {
	name := strings.ToLower(c.Provider)
	if base, err := url.Parse(strings.TrimSpace(c.BaseURL)); name == "" && err == nil {
		if base.Port() == "11434" {
			name = "ollama"
		}
		for _, p := range providers {
			if slices.ContainsFunc(p.hosts, func(end string) bool { return strings.HasSuffix("."+hostOf(base), "."+end) }) {
				name = p.name
			}
		}
	}
	index := slices.Index(Providers(), cmp.Or(name, "generic"))
	if index < 0 {
		return provider{}, configErrorf("--provider must be one of %s; not %q", strings.Join(Providers(), ", "), c.Provider)
	}
	return providers[index], nil
}

// URL returns the root of the API, with any credentials that BaseURL holds.
func (c Config) URL() (*url.URL, error) {
	p, err := c.provider()
	if err != nil {
		return nil, err
	}
	return parseBaseURL(c.BaseURL, p)
}

// MetersCap reports whether the provider counts the output cap against its token limit, used or not.
func (c Config) MetersCap() bool {
	p, _ := c.provider() // NewEndpoint reports a wrong one
	return p.metersCap
}

// apiKey returns the key, and the variable that it is, or should be, in.
func (c Config) apiKey(p provider) (key, variable string, err error) {
	names := p.keyEnv
	if c.APIKeyEnv != "" {
		names = []string{c.APIKeyEnv}
	} else if names == nil {
		names = []string{"OPENAI_API_KEY"}
	}
	for _, name := range names {
		if key := strings.TrimSpace(os.Getenv(name)); key != "" {
			return key, name, nil
		}
	}
	if c.APIKeyEnv != "" && !c.DryRun {
		// The name is not repeated, because users paste the key itself here.
		return "", "", configErrorf("the environment variable that --api-key-env names is not set; give its name, not the key")
	}
	return "", names[0], nil
}

// A dialect is the form of request that a server accepts.
type dialect struct {
	capField string
	schema   bool
}

// chatBody overrides the fields that go-openai would drop when they are 0.
type chatBody struct {
	openai.ChatCompletionRequest
	Temperature      *float64  `json:"temperature,omitempty"`
	TopP             *float64  `json:"top_p,omitempty"`
	FrequencyPenalty *float64  `json:"frequency_penalty,omitempty"`
	PresencePenalty  *float64  `json:"presence_penalty,omitempty"`
	Messages         []Message `json:"messages"`
}

// encode returns the body of the call for r.
func (d dialect) encode(r Request) ([]byte, error) {
	body := chatBody{openai.ChatCompletionRequest{Model: r.Model}, r.Temperature, r.TopP, r.FrequencyPenalty, r.PresencePenalty, r.Messages}
	if d.capField == newCapField {
		body.MaxCompletionTokens = r.MaxTokens
	} else {
		//lint:ignore SA1019 Ollama and older servers read only this field.
		body.MaxTokens = r.MaxTokens
	}
	if d.schema && r.Schema != nil {
		body.ResponseFormat = &openai.ChatCompletionResponseFormat{
			Type:       openai.ChatCompletionResponseFormatTypeJSONSchema,
			JSONSchema: &openai.ChatCompletionResponseFormatJSONSchema{Name: "reply", Schema: r.Schema, Strict: true},
		}
	}
	encoded, err := json.Marshal(body)
	if err != nil || len(r.Extra) == 0 {
		return encoded, err
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(encoded, &fields); err != nil {
		return nil, err
	}
	for name, value := range r.Extra {
		if value == nil {
			delete(fields, name)
		} else if fields[name], err = json.Marshal(value); err != nil {
			return nil, err
		}
	}
	return json.Marshal(fields)
}
