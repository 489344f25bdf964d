package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/icdlab/icdlab/generate"
	"github.com/icdlab/icdlab/llm"
	"github.com/icdlab/icdlab/pipeline"
)

func init() { register(groupGenerate, (*app).generateCommand) }

func (a *app) generateCommand() *cobra.Command {
	g := &a.cfg.Generate
	var sets, out string
	cmd := &cobra.Command{
		Use:   "generate --sets FILE --out FILE",
		Short: "Have a model write a discharge summary for each label set",
		Long: `Have a model write a discharge summary for each label set. Notes fit for training
go to --out, with code mentions removed. The others go to a file beside it, each
with its reason. Replies are cached, so running again pays for nothing twice.`,
		Example: `  icdlab generate --sets sets.jsonl --out notes.jsonl \
    --base-url http://127.0.0.1:8080/v1 --model SmolLM2-1.7B-Instruct`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.generate(cmd, sets, out) },
	}
	flags := cmd.Flags()
	flags.StringVar(&sets, "sets", "", "`file` of label sets, from 'icdlab sample'")
	flags.StringVar(&out, "out", "", "`file` for the notes")
	flags.StringVar(&g.Prompt, "prompt", g.Prompt, "`name` of the prompt: plain")
	flags.IntVar(&g.Words, "words", g.Words, "most `words` to ask for in a note")
	a.seedFlag(cmd)
	a.promptsFlag(cmd)
	a.endpointFlags(cmd)
	required(cmd, "sets", "out")
	return cmd
}

func (a *app) generate(cmd *cobra.Command, sets, out string) error {
	if err := a.cfg.Generate.Validate(); err != nil {
		return usageError{err}
	}
	if err := errors.Join(spareInputs(out, sets, a.cfg.Endpoint.Cache), spareInputs(pipeline.RejectedPath(out), sets)); err != nil {
		return err
	}
	lab, err := a.lab()
	if err != nil {
		return err
	}
	return a.withClient(cmd.Context(), func(client *llm.Client) error {
		summary, err := lab.Generate(cmd.Context(), client, sets, out)
		if err != nil || a.cfg.Endpoint.DryRun {
			return err
		}
		a.noteGenerated(summary, out)
		return summary.Err()
	})
}

// noteGenerated says what became of the label sets.
func (a *app) noteGenerated(summary generate.Summary, out string) {
	a.notef("Wrote %s to %s. Replies: %s.", endpointCount(summary.Accepted, "note"), out, summary.Tally)
	if summary.SetAside > 0 {
		a.notef("Set aside %s, each with its reason, in %s.", endpointCount(summary.SetAside, "note"), pipeline.RejectedPath(out))
	}
	if len(summary.Untitled) > 0 {
		a.notef("Left out of prompts and labels, for lack of a title: %s. 'icdlab codes import' and --codes supply titles.", strings.Join(summary.Untitled, ", "))
	}
	a.noteFiltered(summary.Tally)
}
