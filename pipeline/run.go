package pipeline

import (
	"context"
	"errors"
	"math"
	"os"

	"github.com/icdlab/icdlab/evalrun"
	"github.com/icdlab/icdlab/generate/sample"
	"github.com/icdlab/icdlab/icd"
	"github.com/icdlab/icdlab/internal/files"
	"github.com/icdlab/icdlab/llm"
)

// An Outcome is what a run found. After an error it holds what was done until then.
type Outcome struct {
	Manifest Manifest
	Sample   *sample.Report
	// NoteScores scores the generator's own coding against the silver labels.
	NoteScores *evalrun.Result
	Tasks      []TaskScores
}

// RunOptions say where a run's results go.
type RunOptions struct {
	// Dir is the run folder. Running into it again resumes, from the cache.
	Dir string
	// Bundle, if set, is a new folder to publish the finished run in.
	Bundle string
	// BundleRestricted puts in the label sets and replies that derive from restricted records.
	BundleRestricted bool
}

// A run is one experiment under way.
type run struct {
	*Lab
	plan    plan
	dir     string
	dry     bool
	clients []*llm.Client // those opened so far
	targets []icd.Code
	written []string
	outcome Outcome
}

// Run does the whole experiment. Records that got no reply don't stop it, but
// make it return an error at the end. A dry run writes nothing, and leaves its
// estimates in the manifest's Usage.
func (l *Lab) Run(ctx context.Context, options RunOptions) (Outcome, error) {
	p, err := l.cfg.plan()
	if err != nil {
		return Outcome{}, err
	}
	if err := checkBundleFolder(options.Bundle, options.Dir); err != nil {
		return Outcome{}, err
	}
	r := &run{Lab: l, plan: p, dir: options.Dir, dry: l.cfg.Endpoint.DryRun}
	if r.dry {
		if r.dir, err = os.MkdirTemp("", "icdlab-dry-run-"); err != nil {
			return Outcome{}, err
		}
		defer os.RemoveAll(r.dir)
	}
	if err := r.openFolder(); err != nil {
		return Outcome{}, err
	}
	replies, err := r.openReplies()
	if replies != nil {
		defer replies.Close()
	}
	defer r.closeClients()
	if err == nil {
		err = r.stages(ctx, replies)
	}
	for _, client := range r.clients {
		r.outcome.Manifest.Usage = append(r.outcome.Manifest.Usage, client.Summary())
	}
	if err = errors.Join(err, r.closeFolder(err == nil)); err == nil && options.Bundle != "" && !r.dry {
		err = r.bundle(options.Bundle, options.BundleRestricted)
	}
	return r.outcome, err
}

func (r *run) stages(ctx context.Context, replies *llm.Cache) error {
	// All that can fail without a model goes first, so that a fault costs nothing.
	if err := r.checkModels(ctx, replies); err != nil {
		return err
	}
	if err := r.writeGold(); err != nil {
		return err
	}
	if r.plan.generates {
		if err := r.sample(); err != nil {
			return err
		}
	}
	r.outcome.Manifest.Systems = make([]System, 0, len(r.plan.systems))
	for model := noModel; model < len(r.plan.models); model++ {
		if err := r.useModel(ctx, model, replies); err != nil {
			return err
		}
	}
	if r.dry {
		return nil
	}
	if err := r.score(); err != nil {
		return err
	}
	failures := []error{r.writeReport()}
	if generation := r.outcome.Manifest.Generation; generation != nil {
		failures = append(failures, generation.Err())
	}
	for _, s := range r.outcome.Manifest.Systems {
		failures = append(failures, s.Err())
	}
	return errors.Join(failures...)
}

// useModel runs every stage that asks the model with that index.
func (r *run) useModel(ctx context.Context, model int, replies *llm.Cache) (err error) {
	if !r.plan.uses(model) {
		return nil
	}
	var client *llm.Client
	if model != noModel {
		if client, err = r.openClient(ctx, r.withRemainingCaps(r.plan.models[model]), replies); err != nil {
			return err
		}
		r.clients = append(r.clients, client)
	}
	if r.plan.generates && model == 0 {
		if err := r.generate(ctx, client); err != nil && !errors.Is(err, llm.ErrPending) {
			return err
		}
	}
	for _, s := range r.plan.systems {
		if s.model != model || r.dry && client == nil {
			continue
		}
		if err := r.code(ctx, client, s); err != nil && !errors.Is(err, llm.ErrPending) {
			return err
		}
	}
	return nil
}

// checkModels finds a mistake in the last model's settings before the first is paid.
func (r *run) checkModels(ctx context.Context, replies *llm.Cache) error {
	for i := 1; i < len(r.plan.models) && r.plan.uses(i); i++ {
		client, err := r.openClient(ctx, r.plan.models[i], replies)
		if err != nil {
			return err
		}
		client.Close()
	}
	return nil
}

func (r *run) openClient(ctx context.Context, cfg llm.Config, replies *llm.Cache) (*llm.Client, error) {
	if replies == nil {
		return r.hooks.OpenClient(ctx, cfg)
	}
	cfg.Offline, cfg.Batch = true, false
	return r.hooks.OpenClient(ctx, cfg, llm.WithCache(replies))
}

// withRemainingCaps makes the endpoint's caps hold for all models together.
func (r *run) withRemainingCaps(cfg llm.Config) llm.Config {
	cost, tokens := r.cfg.Endpoint.MaxCost, r.cfg.Endpoint.MaxTotalTokens
	for _, client := range r.clients {
		spent := client.Summary()
		if tokens -= spent.Paid.Total(); spent.Cost != nil {
			cost -= *spent.Cost
		}
	}
	// A cap of 0 would mean none.
	if r.cfg.Endpoint.MaxCost > 0 {
		cfg.MaxCost = min(cfg.MaxCost, max(cost, math.SmallestNonzeroFloat64))
	}
	if r.cfg.Endpoint.MaxTotalTokens > 0 {
		cfg.MaxTotalTokens = min(cfg.MaxTotalTokens, max(tokens, 1))
	}
	return cfg
}

func (r *run) closeClients() {
	for _, client := range r.clients {
		client.Close() // each reply was committed as it arrived
	}
}

// openReplies loads the published replies that the config names, if any.
func (r *run) openReplies() (*llm.Cache, error) {
	if r.cfg.Replies == "" {
		return nil, nil
	}
	file, err := files.OpenText(r.cfg.Replies)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return llm.OpenExport(file, r.cfg.Replies)
}
