package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// A Verdict grades a Finding.
type Verdict string

const (
	Good Verdict = "ok"
	// Note marks what works, and is worth knowing before a long run.
	Note    Verdict = "note"
	Problem Verdict = "problem"
)

// A Finding is the result of one of Diagnose's checks.
type Finding struct {
	Check   string  `json:"check"`
	Verdict Verdict `json:"verdict"`
	Message string  `json:"message"`
}

type findings []Finding

func (f *findings) add(check string, verdict Verdict, format string, args ...any) {
	*f = append(*f, Finding{check, verdict, fmt.Sprintf(format, args...)})
}

// Diagnose checks an endpoint with one short call that holds no data, and stores nothing.
// Its error is a *ConfigError, or ctx's.
func Diagnose(ctx context.Context, cfg Config, opts ...Option) ([]Finding, error) {
	cfg = cfg.withDefaults()
	cfg.Retries, cfg.Batch = min(cfg.Retries, 1), false
	temperature, err := cfg.temperature()
	if err != nil {
		return nil, err
	}
	if cfg.Temperature == "" {
		temperature = new(0.0) // as the coders send it
	}
	var limits limitWatcher
	e, err := NewEndpoint(cfg, append(opts, WithLimiters(&limits))...)
	if err != nil {
		return nil, err
	}
	defer e.Close()

	var f findings
	if f.checkServer(ctx, e) {
		f.checkReply(ctx, e, temperature)
	}
	if limits.RPM > 0 || limits.TPM > 0 {
		f.add("limits", Good, "the server states --rpm %d and --tpm %d (0 is unstated)", limits.RPM, limits.TPM)
	}
	if e.provider.name == "ollama" && cfg.ContextTokens == 0 {
		f.add("context", Note, "Ollama cuts a prompt that passes num_ctx, often 4096, without saying so; raise it in a Modelfile and give it as --context-tokens")
	}
	if e.refusal != nil {
		f.add("patient data", Note, "%v", e.refusal)
	} else {
		f.add("patient data", Good, "restricted records may go to this host")
	}
	f.checkCache(cfg.Cache)
	return f, ctx.Err()
}

// checkServer reports whether a chat call is worth trying.
func (f *findings) checkServer(ctx context.Context, e *Endpoint) bool {
	ctx, cancel := context.WithTimeout(ctx, min(20*time.Second, time.Duration(e.cfg.Timeout)))
	defer cancel()
	list, err := e.api().ListModels(ctx)
	if failure, ok := errors.AsType[*Failure](err); ok && (failure.cause == unreachable || failure.cause == timedOut) {
		f.add("server", Problem, "%v", failure)
		return false
	}
	key := "no key, since " + e.keyVariable + " is not set"
	if e.hasKey {
		key = "the key in " + e.keyVariable
	}
	f.add("server", Good, "%s answers (provider %s; %s)", e.root, e.provider.name, key)
	var names []string
	for _, model := range list.Models {
		names = append(names, model.ID)
	}
	slices.Sort(names)
	const mostShown = 12
	offered := strings.Join(names[:min(len(names), mostShown)], ", ")
	if len(names) > mostShown {
		offered += fmt.Sprintf(" and %d more", len(names)-mostShown)
	}
	switch model := e.cfg.Model; {
	case model == "" && isFinal(err) && !isNotFound(err):
		f.add("model", Problem, "%v", err)
	case model == "":
		f.add("model", Problem, "name one with --model; the server lists %s", cmp.Or(offered, "none"))
	case slices.Contains(names, model):
		f.add("model", Good, "the server lists %s", model)
	case len(names) > 0:
		f.add("model", Note, "the server does not list %s; it lists %s", model, offered)
	}
	return e.cfg.Model != ""
}

func (f *findings) checkReply(ctx context.Context, e *Endpoint, temperature *float64) {
	// The prompt does not ask for JSON, so only the schema can bring it about.
	request := Request{Model: e.cfg.Model, Messages: []Message{{"user", "Say hello in one word."}}, Public: true,
		Temperature: temperature, MaxTokens: cmp.Or(e.cfg.MaxTokens, 32), Extra: e.cfg.ExtraBody,
		Schema: json.RawMessage(`{"type":"object","properties":{"word":{"type":"string"}},"required":["word"],"additionalProperties":false}`)}
	start := time.Now()
	answer, err := e.Call(ctx, request)
	if err != nil {
		if failure, ok := errors.AsType[*Failure](err); ok && failure.detail != "" {
			err = fmt.Errorf("%w. The server said: %.300q", err, failure.detail)
		}
		f.add("reply", Problem, "%v", err)
		return
	}
	reply, _ := ParseReply(answer.Body)
	f.add("reply", Good, "%s answered in %v", cmp.Or(reply.Model, e.cfg.Model), time.Since(start).Round(time.Millisecond))
	switch text := strings.TrimSpace(reply.Text); {
	case reply.FinishReason == "length" && (text == "" || strings.HasPrefix(text, "<think>")):
		f.add("reasoning", Note, "the model spent all %d tokens thinking; give it room with a high --max-tokens", request.MaxTokens)
	case strings.HasPrefix(text, "{") && gjson.Get(text, "word").Exists():
		f.add("schema", Good, "replies follow a JSON schema")
	default:
		f.add("schema", Note, "the reply did not follow a JSON schema, so more replies may be unparsable")
	}
	if reply.Usage.PromptTokens == 0 {
		f.add("usage", Note, "the server counts no tokens, so costs are estimates and a cut prompt goes unseen")
	}
}

func (f *findings) checkCache(path string) {
	cache, err := OpenExistingCache(path)
	if errors.Is(err, ErrNotCached) {
		f.add("cache", Good, "%s will be created", path)
		return
	} else if err != nil {
		f.add("cache", Problem, "%v", err)
		return
	}
	defer cache.Close()
	if cache.readOnly {
		f.add("cache", Note, "%s is read-only, so it can only be replayed", path)
	} else {
		f.add("cache", Good, "%s opens", path)
	}
}

// A limitWatcher admits every call, and keeps the last outcome.
type limitWatcher struct{ Outcome }

func (w *limitWatcher) Reserve(context.Context, Usage) (func(Outcome), error) {
	return func(o Outcome) { w.Outcome = o }, nil
}
