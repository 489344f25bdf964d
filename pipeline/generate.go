package pipeline

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/icdlab/icdlab/corpus/table"
	"github.com/icdlab/icdlab/generate"
	"github.com/icdlab/icdlab/llm"
	"github.com/icdlab/icdlab/stage"
)

// Generate writes a note for each label set at setsPath. Those fit for training
// go to out, and the others to [RejectedPath] of out.
func (l *Lab) Generate(ctx context.Context, client *llm.Client, setsPath, out string) (summary generate.Summary, err error) {
	sets, err := l.input(setsPath, nil)
	if err != nil {
		return summary, err
	}
	if sets.count == 0 {
		return summary, fmt.Errorf("%s holds no label sets; make them with 'icdlab sample'", setsPath)
	}
	sources := generate.Sources{Table: l.table, Templates: l.templates, Seed: l.cfg.Seed}
	if l.cfg.Corpus != "" {
		sources.Corpus = table.Read(l.cfg.Corpus, l.readOptions())
	}
	if sources.Index, err = l.index(); err != nil {
		return summary, err
	}
	generator, err := generate.New(client, sources, l.cfg.Generate)
	if err != nil {
		return summary, err
	}
	err = l.passes(ctx, client, "generate", sets.count, func(ctx context.Context, loop stage.Loop) error {
		accepted, err := createOutput(client, out)
		if err != nil {
			return err
		}
		defer accepted.Discard()
		rejected, err := createOutput(client, RejectedPath(out))
		if err != nil {
			return err
		}
		defer rejected.Discard()
		if summary, err = generator.Run(ctx, sets.Records, loop, accepted.Write, rejected.Write); err != nil || client.Config().DryRun {
			return err
		}
		if summary.SetAside > 0 {
			err = rejected.Commit()
		} else if err = os.Remove(RejectedPath(out)); errors.Is(err, fs.ErrNotExist) {
			err = nil // no earlier run left one
		}
		if err != nil {
			return err
		}
		return accepted.Commit()
	})
	return summary, err
}

// RejectedPath returns where the notes that are set aside go: notes.jsonl gives notes.rejected.jsonl.
func RejectedPath(out string) string {
	if info, err := os.Stat(out); out == "-" || err == nil && !info.Mode().IsRegular() {
		return "notes.rejected.jsonl"
	}
	if at := strings.LastIndex(out, ".json"); at > len(out)-len(filepath.Base(out)) {
		return out[:at] + ".rejected" + out[at:]
	}
	return out + ".rejected.jsonl"
}
