// Package generate asks a model to write a discharge summary for each label set.
package generate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/icdlab/icdlab/corpus"
	"github.com/icdlab/icdlab/icd"
	"github.com/icdlab/icdlab/llm"
	"github.com/icdlab/icdlab/parse"
	"github.com/icdlab/icdlab/prompts"
	"github.com/icdlab/icdlab/stage"
)

// Options are the settings of generation.
type Options struct {
	Prompt string `json:"prompt"`
	// Words is the most words that a note is asked to have.
	Words int `json:"words"`
	// Temperature is for a unique set, and RepeatTemperature for a repeat, which must vary.
	Temperature       float64 `json:"temperature"`
	RepeatTemperature float64 `json:"repeat_temperature"`
}

// DefaultOptions returns the settings that apply unless the user changes them.
func DefaultOptions() Options {
	return Options{Prompt: "plain", Words: 4000, RepeatTemperature: 0.1}
}

// Validate reports a setting that can't be used.
func (o Options) Validate() error {
	if o.Prompt != "plain" {
		return fmt.Errorf("unknown prompt %q; use plain", o.Prompt)
	}
	if o.Words < 1 {
		return errors.New("words must be at least 1")
	}
	return nil
}

// A Generator writes notes. It is safe for concurrent use.
type Generator struct {
	model    llm.Model
	table    *icd.Table
	template *prompts.Template
	options  Options
}

// New returns a Generator that asks model, with titles from table.
func New(model llm.Model, table *icd.Table, templates prompts.Set, options Options) (*Generator, error) {
	if err := options.Validate(); err != nil {
		return nil, err
	}
	template, err := templates.Template(options.Prompt)
	return &Generator{model, table, template, options}, err
}

// Note returns the note for one label set. Its labels are those that the prompt
// named: one without a title is left out of both.
func (g *Generator) Note(ctx context.Context, set corpus.Record) (corpus.Record, error) {
	note := corpus.Record{
		ID: set.ID, Split: set.Split, Codes: set.Codes, Public: set.Public, Synthetic: true,
		Targets: set.Targets, Source: set.Source, Repeat: set.Repeat, Extra: set.Extra,
	}
	titled := slices.DeleteFunc(slices.Clone(set.Codes), g.untitled)
	if i := slices.IndexFunc(set.Targets, g.untitled); i >= 0 {
		return note, &llm.RecordError{Err: icd.NoTitle(set.Targets[i])}
	} else if len(set.Codes) == 0 {
		return note, &llm.RecordError{Err: errors.New("the label set has no codes")}
	} else if len(titled) == 0 {
		return note, &llm.RecordError{Err: icd.NoTitle(set.Codes[0])}
	}
	note.Codes = titled

	messages, err := g.template.Messages(g.plainPrompt(note.Codes))
	if err != nil {
		return note, err
	}
	temperature := g.options.Temperature
	if set.Repeat {
		temperature = g.options.RepeatTemperature
	}
	reply, err := stage.Ask(ctx, g.model, set, llm.Request{Messages: messages, Temperature: &temperature, Sample: sampleTag(set.ID, 1)})
	if err != nil {
		return note, err
	}
	parsed := parse.Note(g.table, reply, note.Codes)
	note.Text, note.Closing, note.ModelCodes = parsed.Text, parsed.Closing, parsed.Codes
	note.Status, note.Reason = parsed.Status, parse.Reason(parsed.Status)
	return note, nil
}

func (g *Generator) untitled(code icd.Code) bool { return g.table.Title(code) == "" }

// sampleTag makes each set and attempt its own sample, even where prompts are equal.
func sampleTag(id string, attempt int) string { return fmt.Sprintf("%s#%d", id, attempt) }

// plainPrompt holds the fields of the plain template.
type plainPrompt struct {
	Revision               icd.Revision
	Conditions, Procedures []string
	Words                  int
}

func (g *Generator) plainPrompt(codes []icd.Code) plainPrompt {
	p := plainPrompt{Revision: g.table.Revision(), Words: g.options.Words}
	for _, code := range codes {
		if code.Kind() == icd.Procedure {
			p.Procedures = append(p.Procedures, g.table.Title(code))
		} else {
			p.Conditions = append(p.Conditions, g.table.Title(code))
		}
	}
	return p
}
