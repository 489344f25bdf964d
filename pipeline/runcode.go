package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/icdlab/icdlab/corpus"
	"github.com/icdlab/icdlab/corpus/table"
	"github.com/icdlab/icdlab/evalrun"
	"github.com/icdlab/icdlab/icd"
	"github.com/icdlab/icdlab/llm"
)

// A task is the notes and labels that some systems share. Scores can be compared only within one.
type task struct {
	taskKey
	systems                  []system
	goldFile, comparisonFile string
}

type taskKey struct {
	notes, split, labels string
	limit                int
	kind                 icd.Kind
}

// TaskScores compares the systems that coded the same notes with the same labels.
type TaskScores struct {
	// Title names the notes and labels, as in "dev.jsonl, labels of top50.txt".
	Title      string
	Comparison evalrun.Comparison
}

func (r *run) tasks() (tasks []task) {
	for _, s := range r.plan.systems {
		key := taskKey{s.code.Notes, s.code.Split, s.code.Labels, s.code.Limit, s.code.Kind}
		i := slices.IndexFunc(tasks, func(t task) bool { return t.taskKey == key })
		if i < 0 {
			infix := ""
			if i = len(tasks); i > 0 {
				infix = fmt.Sprintf(".%d", i+1)
			}
			tasks = append(tasks, task{taskKey: key, goldFile: "gold" + infix + ".jsonl", comparisonFile: "comparison" + infix + ".json"})
		}
		tasks[i].systems = append(tasks[i].systems, s)
	}
	return tasks
}

func (t task) title() string {
	parts := []string{filepath.Base(t.notes)}
	if t.split != "" {
		parts = append(parts, t.split+" split")
	}
	if t.kind != icd.AnyKind {
		parts = append(parts, t.kind.String()+" codes")
	}
	if t.labels != "" {
		parts = append(parts, "labels of "+filepath.Base(t.labels))
	}
	return strings.Join(parts, ", ")
}

// writeGold copies the labels of the notes to be coded, so that the folder can be scored on its own.
func (r *run) writeGold() error {
	for _, t := range r.tasks() {
		selection, _ := t.systems[0].code.selection(r.cfg.Seed) // checked by the plan
		gold := func(yield func(corpus.Record, error) bool) {
			selection.Apply(t.notes, r.labels(t.notes))(func(note corpus.Record, err error) bool {
				return yield(corpus.Record{ID: note.ID, Patient: note.Patient, Split: note.Split, Codes: note.Codes, Public: note.Public}, err)
			})
		}
		if err := r.wrote(t.goldFile, corpus.WriteFile(r.path(t.goldFile), gold)); err != nil {
			return err
		}
	}
	return nil
}

// code writes one system's predictions. The client is nil if it asks no model.
func (r *run) code(ctx context.Context, client *llm.Client, s system) (err error) {
	entry := System{
		Name: s.name, Coder: s.code.Coder, Notes: relative(r.dir, s.code.Notes),
		Predictions: r.plan.file(s, "predictions", ".jsonl"), Scores: r.plan.file(s, "scores", ".json"),
	}
	if s.code.Predictions != "" {
		entry.Coder, entry.Predictions = "", relative(r.dir, s.code.Predictions)
		r.outcome.Manifest.Systems = append(r.outcome.Manifest.Systems, entry)
		return nil
	}
	var before llm.Summary
	if client != nil {
		before = client.Summary()
	}
	if entry.Tally, err = r.Code(ctx, client, s.code, r.path(entry.Predictions)); r.dry || r.wrote(entry.Predictions, err) != nil {
		return err
	}
	if client != nil {
		after := client.Summary()
		entry.Model, entry.Requests = after.Model, after.Requests-before.Requests
		entry.Usage = llm.Usage{
			PromptTokens:     after.Usage.PromptTokens - before.Usage.PromptTokens,
			CompletionTokens: after.Usage.CompletionTokens - before.Usage.CompletionTokens,
		}
		if price := r.plan.models[s.model].ModelPrice(); price != (llm.Price{}) {
			entry.Cost = new(price.Cost(entry.Usage))
		}
	}
	r.outcome.Manifest.Systems = append(r.outcome.Manifest.Systems, entry)
	return nil
}

// System returns the system with the given name, or nil.
func (m *Manifest) System(name string) *System {
	if i := slices.IndexFunc(m.Systems, func(s System) bool { return s.Name == name }); i >= 0 {
		return &m.Systems[i]
	}
	return nil
}

// score compares the systems of each task, and writes each one's scores.
func (r *run) score() error {
	m := &r.outcome.Manifest
	for _, t := range r.tasks() {
		systems, options := r.scoring(t)
		comparison, err := evalrun.Compare(r.labels(r.path(t.goldFile)), systems, options)
		if err != nil {
			return err
		}
		r.outcome.Tasks = append(r.outcome.Tasks, TaskScores{t.title(), comparison})
		for _, scores := range comparison.Systems {
			entry := m.System(scores.Name)
			entry.Gold = t.goldFile
			if err := r.writeJSON(entry.Scores, scores.Runs[0]); err != nil {
				return err
			}
		}
		m.Comparisons = append(m.Comparisons, t.comparisonFile)
		if err := r.writeJSON(t.comparisonFile, comparison); err != nil {
			return err
		}
	}
	return nil
}

// scoring returns the predictions of a task's systems, and how to score them.
func (r *run) scoring(t task) (systems []evalrun.System, options evalrun.CompareOptions) {
	predictions := r.readOptions()
	predictions.Predictions, predictions.SkipText = true, true
	options = evalrun.CompareOptions{Common: len(t.systems) > 1, ScoreOptions: evalrun.ScoreOptions{
		ScoreSettings: r.cfg.Eval, Table: r.table, Seed: r.cfg.Seed, GoldName: t.notes, Train: r.labels(r.cfg.Corpus), TrainName: r.cfg.Corpus,
	}}
	options.Kind, options.Labels = cmp.Or(t.kind, options.Kind), cmp.Or(t.labels, options.Labels)
	if options.Targets == "" {
		options.TargetCodes = r.targets
	}
	for _, s := range t.systems {
		path := cmp.Or(s.code.Predictions, r.path(r.outcome.Manifest.System(s.name).Predictions))
		systems = append(systems, evalrun.System{Name: s.name, Runs: []evalrun.SystemRun{{Records: table.Read(path, predictions)}}})
	}
	return systems, options
}
