package pipeline

import (
	"context"
	"fmt"

	"github.com/icdlab/icdlab/corpus/table"
	"github.com/icdlab/icdlab/generate/audit"
	"github.com/icdlab/icdlab/llm"
	"github.com/icdlab/icdlab/stage"
)

// Audit writes the notes at notesPath to out, with their verdicts and flags. If the
// Config names a corpus, it looks for passages copied from there. If judge is not
// nil, it is asked about the labels that rules can't settle.
func (l *Lab) Audit(ctx context.Context, judge *llm.Client, notesPath, out string) (report audit.Report, err error) {
	notes := input{Records: table.Read(notesPath, l.readOptions())}
	if judge != nil || l.cfg.Corpus != "" { // which read the notes more than once
		if notes, err = l.input(notesPath, nil); err != nil {
			return report, err
		}
	}
	var job audit.Job
	if l.cfg.Corpus != "" {
		if job.Copies, err = audit.FindCopies(ctx, notes.Records, table.Read(l.cfg.Corpus, l.readOptions())); err != nil {
			return report, err
		} else if job.Copies.Compared() == 0 {
			return report, fmt.Errorf("%s holds no real note to compare with: its records are synthetic, or have little or no text", l.cfg.Corpus)
		}
	}
	index, err := l.index()
	if err != nil {
		return report, err
	}
	auditor := audit.New(l.table, index)
	write := func(ctx context.Context, loop stage.Loop) error {
		audited, err := createOutput(judge, out)
		if err != nil {
			return err
		}
		defer audited.Discard()
		job.Loop = loop
		if report, err = auditor.Run(ctx, notes.Records, job, audited.Write); err != nil || judge != nil && judge.Config().DryRun {
			return err
		}
		if report.WithoutText == report.Notes {
			return fmt.Errorf(`%s holds no notes to audit: no record has a "text"`, notesPath)
		}
		return audited.Commit()
	}
	if judge == nil {
		err = write(ctx, stage.Loop{})
	} else if job.Judge, err = audit.NewJudge(auditor, judge, l.templates); err == nil {
		err = l.passes(ctx, judge, "judge", notes.count, write)
	}
	return report, err
}
