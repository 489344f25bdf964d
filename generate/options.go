package generate

import (
	"errors"
	"fmt"
)

// The prompts.
const (
	// Grounded describes a patient and a stay, in everyday words.
	Grounded = "grounded"
	// Plain lists the codes' titles, as Falis (2025) did.
	Plain = "plain"
)

// Limits set far above real use.
const (
	MaxAttempts = 20
	MaxExamples = 10
)

// Options are the settings of generation. Start from [DefaultOptions].
type Options struct {
	Prompt string `json:"prompt"`
	// Words is the length to ask for. With 0, Grounded draws one for each set and Plain allows 4,000.
	Words int `json:"words"`
	// Examples is how many training notes a Grounded prompt shows.
	Examples int `json:"examples"`

	// Attempts is the most replies asked for one set.
	Attempts int `json:"attempts"`
	// KeepUnsupported keeps the notes that fail the audit, marked, in place of setting them aside.
	KeepUnsupported bool `json:"keep_unsupported"`
	// DropUnsupported takes out of a kept note's codes the labels, other than targets, that it does not bear out.
	DropUnsupported bool `json:"drop_unsupported"`

	// Temperature is for Plain's first attempt at a unique set, and RepeatTemperature for a repeat, which must vary.
	Temperature       float64 `json:"temperature"`
	RepeatTemperature float64 `json:"repeat_temperature"`
	// VariedTemperature is for Grounded, and for every later attempt, which must not give the same note again.
	VariedTemperature float64 `json:"varied_temperature"`
}

// DefaultOptions returns the settings that apply unless the user changes them.
func DefaultOptions() Options {
	return Options{Prompt: Grounded, Attempts: 3, RepeatTemperature: 0.1, VariedTemperature: 0.7}
}

// Validate reports a setting that can't be used.
func (o Options) Validate() error {
	switch {
	case o.Prompt != Grounded && o.Prompt != Plain:
		return fmt.Errorf("unknown prompt %q; use grounded or plain", o.Prompt)
	case o.Words < 0:
		return errors.New("words must not be negative")
	case o.Attempts < 1 || o.Attempts > MaxAttempts:
		return fmt.Errorf("attempts must be from 1 to %d", MaxAttempts)
	case o.Examples < 0 || o.Examples > MaxExamples:
		return fmt.Errorf("examples must be from 0 to %d", MaxExamples)
	case o.Examples > 0 && o.Prompt == Plain:
		return errors.New("the plain prompt shows no examples; use the grounded one")
	case min(o.Temperature, o.RepeatTemperature, o.VariedTemperature) < 0:
		return errors.New("a temperature must not be negative")
	}
	return nil
}

// ReadsCorpus reports whether the prompt would take anything from a corpus.
func (o Options) ReadsCorpus() bool { return o.Prompt == Grounded && (o.Words == 0 || o.Examples > 0) }
