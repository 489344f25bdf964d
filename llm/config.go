package llm

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// DefaultCache is where replies are kept unless the user names a file. It is in
// the working folder, so that they stay beside the data that they derive from.
const DefaultCache = ".icdlab/cache.db"

// Unset, as Config.Temperature, leaves the temperature to the server.
const Unset = "unset"

const (
	// DefaultConcurrency is the most calls in flight when Config.Concurrency is 0.
	DefaultConcurrency = 16
	// defaultQueued takes its place with a Database, where the workers limit the calls in flight.
	defaultQueued  = 1024
	maxConcurrency = 4096
)

// Config describes one endpoint and how to use it. A limit of 0 is no limit.
type Config struct {
	BaseURL string `json:"base_url,omitempty"`
	// Provider is one of Providers, or empty to tell it from the URL.
	Provider string `json:"provider,omitempty"`
	// APIKeyEnv names the variable that holds the key, in place of the usual ones.
	APIKeyEnv string `json:"api_key_env,omitempty"`
	// Headers go with every call. ${NAME} in a value is read from the environment.
	Headers map[string]string `json:"headers,omitempty"`
	// AllowHosts lists the hosts, beside loopback, that restricted records may go to.
	AllowHosts []string `json:"allow_hosts,omitempty"`
	// Database is the URL of a PostgreSQL queue whose workers make the calls; see package cluster.
	Database string `json:"database,omitempty"`

	// These five are part of the cache key.
	Model    string `json:"model,omitempty"`
	Revision string `json:"revision,omitempty"`
	// Temperature overrides every request's. It is a number or Unset.
	Temperature string         `json:"temperature,omitempty"`
	MaxTokens   int            `json:"max_tokens,omitempty"`
	ExtraBody   map[string]any `json:"extra_body,omitempty"`

	// MaxTokensField and NoSchema override what the provider is known to accept.
	MaxTokensField string `json:"max_tokens_field,omitempty"`
	NoSchema       bool   `json:"no_schema,omitempty"`
	// ContextTokens fails a prompt that may not fit, without sending it.
	ContextTokens int `json:"context_tokens,omitempty"`
	// MixedModels lets a router answer one name with several models.
	MixedModels bool `json:"mixed_models,omitempty"`

	// Cache is a file, InMemory, or empty for DefaultCache.
	Cache   string `json:"cache,omitempty"`
	Offline bool   `json:"offline,omitempty"`
	DryRun  bool   `json:"dry_run,omitempty"`
	Batch   bool   `json:"batch,omitempty"`
	// BatchSize is the most requests in one batch, or 0 for the API's own limit.
	BatchSize int `json:"batch_size,omitempty"`

	Concurrency int      `json:"concurrency,omitempty"`
	RPM         int      `json:"rpm,omitempty"`
	TPM         int      `json:"tpm,omitempty"`
	Timeout     Duration `json:"timeout,omitempty"`
	Retries     int      `json:"retries"`

	// MaxCost and MaxTotalTokens cap what one Client spends.
	MaxCost        float64 `json:"max_cost,omitempty"`
	MaxTotalTokens int     `json:"max_total_tokens,omitempty"`
	// Prices holds a price for each model name. Price, if set, outranks it.
	Price  Price            `json:"price,omitzero"`
	Prices map[string]Price `json:"prices,omitempty"`
}

// DefaultConfig returns the settings that apply unless the user changes them.
func DefaultConfig() Config {
	return Config{Timeout: Duration(time.Hour), Retries: 5}
}

// MarshalJSON leaves out what may be secret: the headers, the database, the credentials
// in any URL, and the name of the key's variable, in whose place users paste the key.
func (c Config) MarshalJSON() ([]byte, error) {
	type plain Config
	c.Headers, c.Database, c.APIKeyEnv = nil, "", ""
	c.BaseURL, c.AllowHosts = RedactURL(c.BaseURL), c.ApprovedHosts()
	return json.Marshal(plain(c))
}

// RedactURL returns an endpoint's URL without the parts that may hold a secret.
func RedactURL(raw string) string {
	u, err := url.Parse(strings.TrimSpace(raw))
	if err != nil || u.Host == "" {
		return ""
	}
	safe := url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}
	if version := u.Query().Get(apiVersion); version != "" {
		safe.RawQuery = url.Values{apiVersion: {version}}.Encode()
	}
	return safe.String()
}

// A Duration is a time.Duration that is written as text, such as 90s.
type Duration time.Duration

func (d Duration) MarshalText() ([]byte, error) { return []byte(time.Duration(d).String()), nil }

func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	if err != nil {
		return errors.New("give a time with its unit, such as 90s or 10m")
	}
	*d = Duration(parsed)
	return nil
}

// A Price is the cost of a million tokens, in any one currency.
type Price struct {
	Input  float64 `json:"input"`
	Output float64 `json:"output"`
}

// Cost returns what the tokens cost.
func (p Price) Cost(u Usage) float64 {
	return (p.Input*float64(u.PromptTokens) + p.Output*float64(u.CompletionTokens)) / 1e6
}

// ModelPrice returns what the model's tokens cost, halved for a batch, or zero if that is not known.
func (c Config) ModelPrice() Price {
	price := cmp.Or(c.Price, c.Prices[c.Model])
	if c.Batch {
		return Price{price.Input / 2, price.Output / 2}
	}
	return price
}

// A ConfigError is a mistake in the settings.
type ConfigError struct{ Message string }

func (e *ConfigError) Error() string { return e.Message }

func configErrorf(format string, args ...any) error {
	return &ConfigError{fmt.Sprintf(format, args...)}
}

func (c Config) withDefaults() Config {
	if c.Database != "" && !c.DryRun {
		c.Concurrency = cmp.Or(c.Concurrency, defaultQueued)
	}
	c.Concurrency = cmp.Or(c.Concurrency, DefaultConcurrency)
	c.Timeout = cmp.Or(c.Timeout, DefaultConfig().Timeout)
	c.Cache = cmp.Or(c.Cache, DefaultCache)
	return c
}

// temperature returns the override, which is nil for Unset and for none.
func (c Config) temperature() (*float64, error) {
	if c.Temperature == "" || c.Temperature == Unset {
		return nil, nil
	}
	value, err := strconv.ParseFloat(c.Temperature, 64)
	if err != nil || !isAmount(value) {
		return nil, configErrorf("--temperature must be a number of 0 or more, or %s; not %q", Unset, c.Temperature)
	}
	return &value, nil
}

func isAmount(x float64) bool { return x >= 0 && !math.IsInf(x, 0) }

// Validate checks the settings that every mode shares. NewEndpoint checks those of the URL.
func (c Config) Validate() error {
	price := c.ModelPrice()
	for _, setting := range []struct {
		name  string
		value float64
	}{
		{"--concurrency", float64(c.Concurrency)}, {"--rpm", float64(c.RPM)}, {"--tpm", float64(c.TPM)},
		{"--max-tokens", float64(c.MaxTokens)}, {"--max-total-tokens", float64(c.MaxTotalTokens)},
		{"--context-tokens", float64(c.ContextTokens)}, {"--timeout", float64(c.Timeout)},
		{"--retries", float64(c.Retries)}, {"--max-cost", c.MaxCost}, {"--batch-size", float64(c.BatchSize)},
		{"--price-input", price.Input}, {"--price-output", price.Output},
	} {
		if !isAmount(setting.value) {
			return configErrorf("%s must be 0 or more", setting.name)
		}
	}
	for _, field := range []string{"model", "messages", "stream"} {
		if _, found := c.ExtraBody[field]; found {
			return configErrorf("extra_body can't set %q", field)
		}
	}
	if _, err := json.Marshal(c.ExtraBody); err != nil {
		return configErrorf("extra_body can't be sent as JSON; put its keys in quotes (%v)", err)
	}
	switch {
	case c.Concurrency > maxConcurrency:
		return configErrorf("--concurrency must be at most %d", maxConcurrency)
	case c.Offline:
		return nil
	case c.Model == "":
		return configErrorf("name a model with --model, or with endpoint.model in the config")
	case c.MaxCost > 0 && (price.Input == 0 || price.Output == 0):
		return configErrorf("--max-cost needs the price of %s: give --price-input and --price-output, per million tokens, or endpoint.prices in the config", c.Model)
	}
	return nil
}
