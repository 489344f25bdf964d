package llm

// Config describes one endpoint and how to use it.
type Config struct {
	BaseURL string `json:"base_url,omitempty"`
	Model   string `json:"model,omitempty"`
}

// DefaultConfig returns the settings that apply unless the user changes them.
func DefaultConfig() Config { return Config{} }
