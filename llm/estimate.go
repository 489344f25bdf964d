package llm

import "math"

// An Estimate is what a dry run found still to do. It leaves out calls that
// depend on replies not yet cached: later steps of a coder, and second attempts.
type Estimate struct {
	Calls int `json:"calls"`
	// PromptTokens is judged from the prompts' length.
	PromptTokens int `json:"prompt_tokens"`
	// MaxCompletionTokens is the sum of the output caps.
	MaxCompletionTokens int `json:"max_completion_tokens"`
	// MinCost is for the prompts alone, and MaxCost for replies that fill their caps. Both need a price.
	MinCost *float64 `json:"min_cost,omitempty"`
	MaxCost *float64 `json:"max_cost,omitempty"`
	// MinSeconds is the least time that the rate limits allow, or 0 without any.
	MinSeconds float64 `json:"min_seconds"`
	// MaxSeconds is for replies that fill their caps, at AssumedSpeed.
	MaxSeconds float64 `json:"max_seconds"`
	// Refused counts the calls that the guard would keep from this endpoint.
	Refused int `json:"refused,omitempty"`
}

// AssumedSpeed is the tokens a second that an Estimate expects of each call.
const AssumedSpeed = 50

// A collection holds the misses of a dry run.
type collection struct {
	keys    map[Key]struct{}
	tokens  Usage
	refused int
}

// add reports whether the request is new.
func (p *collection) add(key Key, r Request) bool {
	if _, seen := p.keys[key]; seen {
		return false
	}
	if p.keys == nil {
		p.keys = map[Key]struct{}{}
	}
	p.keys[key] = struct{}{}
	p.tokens = p.tokens.Plus(Usage{sizeOf(r).likely, r.Need().CompletionTokens})
	return true
}

func (p *collection) estimate(cfg Config) *Estimate {
	calls, prompts := len(p.keys), Usage{PromptTokens: p.tokens.PromptTokens}
	within := func(amount, perMinute int) float64 {
		if perMinute == 0 {
			return 0
		}
		return 60 * float64(amount) / float64(perMinute)
	}
	least := max(within(calls, cfg.RPM), within(prompts.Total(), cfg.TPM))
	most := max(least, within(p.tokens.Total(), cfg.TPM), float64(p.tokens.CompletionTokens)/AssumedSpeed/float64(max(min(cfg.Concurrency, calls), 1)))
	if cfg.Batch && calls > 0 {
		least, most = 0, 24*60*60
	}
	return &Estimate{Calls: calls, PromptTokens: p.tokens.PromptTokens, MaxCompletionTokens: p.tokens.CompletionTokens,
		MinCost: cfg.cost(prompts), MaxCost: cfg.cost(p.tokens), MinSeconds: math.Ceil(least), MaxSeconds: math.Ceil(most), Refused: p.refused}
}
