package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"

	"github.com/icdlab/icdlab/llm"
)

// terms are all that workers learn of a submitter's settings. They hold no
// credential, and nothing that chooses among a worker's: no variable's name and no provider.
type terms struct {
	BaseURL        string       `json:"base_url,omitempty"`
	AllowHosts     []string     `json:"allow_hosts,omitempty"`
	Model          string       `json:"model"`
	Revision       string       `json:"revision,omitempty"`
	MixedModels    bool         `json:"mixed_models,omitempty"`
	MaxTokensField string       `json:"max_tokens_field,omitempty"`
	NoSchema       bool         `json:"no_schema,omitempty"`
	ContextTokens  int          `json:"context_tokens,omitempty"`
	RPM            int          `json:"rpm,omitempty"`
	TPM            int          `json:"tpm,omitempty"`
	Timeout        llm.Duration `json:"timeout"`
	Retries        int          `json:"retries"`
	// Capped says that the submitter keeps a budget, and has reserved one billed attempt for each call.
	Capped bool `json:"capped,omitempty"`
}

// termsOf also returns the endpoint that cfg names, if it names one.
func termsOf(cfg llm.Config) (t terms, base *url.URL, err error) {
	t = terms{AllowHosts: cfg.ApprovedHosts(), Model: cfg.Model, Revision: cfg.Revision, MixedModels: cfg.MixedModels,
		MaxTokensField: cfg.MaxTokensField, NoSchema: cfg.NoSchema, ContextTokens: cfg.ContextTokens,
		RPM: cfg.RPM, TPM: cfg.TPM, Timeout: cfg.Timeout, Retries: cfg.Retries,
		Capped: cfg.MaxCost > 0 || cfg.MaxTotalTokens > 0}
	if cfg.BaseURL != "" {
		if base, err = cfg.URL(); err == nil {
			t.BaseURL = llm.RedactURL(base.String())
		}
	}
	return t, base, err
}

// endpointFor returns the settings with which a worker calls the model for a run,
// or why it must not. Each side approves for itself: the worker's operator where
// the worker's key goes, and the submitter where restricted records go.
func endpointFor(own llm.Config, t terms, public bool) (llm.Config, error) {
	cfg := llm.Config{
		BaseURL: cmp.Or(own.BaseURL, t.BaseURL), Provider: own.Provider, APIKeyEnv: own.APIKeyEnv, Headers: own.Headers,
		AllowHosts: t.AllowHosts, Model: t.Model, Revision: t.Revision,
		MaxTokensField: cmp.Or(own.MaxTokensField, t.MaxTokensField), NoSchema: own.NoSchema || t.NoSchema,
		ContextTokens: lowest(own.ContextTokens, t.ContextTokens), RPM: lowest(own.RPM, t.RPM), TPM: lowest(own.TPM, t.TPM),
		Concurrency: own.Concurrency, Timeout: t.Timeout, Retries: t.Retries,
	}
	if cfg.BaseURL == "" {
		return cfg, errors.New("neither the run nor the worker names an endpoint; give one of them --base-url")
	}
	base, err := cfg.URL()
	if err != nil {
		return cfg, err
	}
	if own.BaseURL == "" && llm.CheckHost(base.Hostname(), own.AllowHosts) != nil {
		return cfg, fmt.Errorf("the run names the endpoint %s, and the worker sends its key only where its operator has approved; "+
			"start the worker with --allow-host %[1]s, or with a --base-url of its own", base.Hostname())
	}
	if !public {
		err = llm.CheckURL(base, t.AllowHosts)
	}
	return cfg, err
}

// lowest returns the stricter of two limits, where 0 is none.
func lowest(a, b int) int { return cmp.Or(min(a, b), a, b) }

// A queue holds a run's public calls, or its restricted ones. A worker
// listens only to those that it can answer, so it never reads the others' text.
type queue struct {
	run    int64
	public bool
}

func (q queue) String() string {
	if q.public {
		return fmt.Sprintf("run_%d_public", q.run)
	}
	return fmt.Sprintf("run_%d", q.run)
}

// callArgs is a River job. The request stays in our own table, where it can be erased.
type callArgs struct {
	Key []byte `json:"key"`
}

func (callArgs) Kind() string { return "call" }

// An outcome is what a worker made of a call. With neither Failure nor Again, the reply is stored.
type outcome struct {
	Calls int       `json:"calls,omitempty"`
	Paid  llm.Usage `json:"paid,omitzero"`
	// Used adds to Paid what may have been billed, as after a timeout.
	Used    llm.Usage    `json:"used,omitzero"`
	Failure *llm.Failure `json:"failure,omitempty"`
	// Again hands the call back to its submitter, who counts what it cost and queues it anew.
	Again bool `json:"again,omitempty"`
	// Lost says that nobody knows what the call cost.
	Lost bool `json:"lost,omitempty"`
}
