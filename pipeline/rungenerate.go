package pipeline

import (
	"context"
	"slices"

	"github.com/icdlab/icdlab/corpus"
	"github.com/icdlab/icdlab/evalrun"
	"github.com/icdlab/icdlab/generate/sample"
	"github.com/icdlab/icdlab/icd"
	"github.com/icdlab/icdlab/llm"
)

// sample puts the label sets in the run folder.
func (r *run) sample() (err error) {
	var sets []corpus.Record
	if r.cfg.Sets != "" {
		sets, err = corpus.Collect(r.labels(r.cfg.Sets))
	} else {
		var report sample.Report
		if sets, report, err = sample.Draw(r.labels(r.cfg.Corpus), r.table, r.cfg.Sample, r.cfg.Seed); err == nil {
			r.outcome.Sample, r.outcome.Manifest.ReadHeldOut = &report, report.ReadHeldOut
			err = r.writeJSON(SampleFile, report)
		}
	}
	if err != nil {
		return err
	}
	for _, set := range sets {
		r.targets = append(r.targets, set.Targets...)
	}
	slices.SortFunc(r.targets, icd.Compare)
	r.targets = slices.Compact(r.targets)
	return r.wrote(SetsFile, corpus.WriteFile(r.path(SetsFile), corpus.Stream(sets)))
}

// generate writes the notes, and scores the model's own coding of them.
func (r *run) generate(ctx context.Context, client *llm.Client) error {
	summary, err := r.Generate(ctx, client, r.path(SetsFile), r.path(NotesFile))
	if r.dry || r.wrote(NotesFile, err) != nil {
		return err
	}
	r.outcome.Manifest.Generation = &summary
	if summary.SetAside > 0 {
		r.written = append(r.written, RejectedPath(NotesFile))
	}
	if summary.Accepted == 0 {
		return nil
	}
	notes := r.labels(r.path(NotesFile))
	scores, err := evalrun.Score(notes, notes, r.ownCodingOptions())
	if err != nil {
		return err
	}
	r.outcome.NoteScores = &scores
	return r.writeJSON(NoteScoresFile, scores)
}

// ownCodingOptions score the generator's coding of its notes.
func (r *run) ownCodingOptions() evalrun.ScoreOptions {
	return evalrun.ScoreOptions{
		ScoreSettings: r.cfg.Eval, Table: r.table, Seed: r.cfg.Seed, PredField: "model_codes", GoldName: NotesFile, PredName: NotesFile,
	}
}
