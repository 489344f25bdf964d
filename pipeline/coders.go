package pipeline

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/icdlab/icdlab/corpus"
	"github.com/icdlab/icdlab/corpus/table"
	"github.com/icdlab/icdlab/evalrun/coder"
	"github.com/icdlab/icdlab/evalrun/coder/lexcoder"
	"github.com/icdlab/icdlab/evalrun/probe"
	"github.com/icdlab/icdlab/icd"
	"github.com/icdlab/icdlab/llm"
)

// CodeConfig describes one coder and the notes that it codes.
type CodeConfig struct {
	// Name labels the coder in a run's files and tables. The default is Coder.
	Name  string `json:"name,omitempty"`
	Coder string `json:"coder"`

	Notes string   `json:"notes,omitempty"`
	Split string   `json:"split,omitempty"`
	Limit int      `json:"limit,omitempty"`
	Kind  icd.Kind `json:"kind"`
	// Labels is a file of the only codes that may be predicted.
	Labels string `json:"labels,omitempty"`
	// Fit is a labelled corpus to learn from.
	Fit string `json:"fit,omitempty"`
	// Predictions is a file made elsewhere, which a run scores in place of running a coder.
	Predictions string `json:"predictions,omitempty"`

	coder.Options
	Lexical lexcoder.Options `json:"lexical,omitzero"`
	Probe   probe.Options    `json:"probe"`
}

func (c *CodeConfig) inputs() []inputPath {
	return []inputPath{{&c.Notes, recordFile}, {&c.Fit, recordFile}, {&c.Predictions, recordFile}, {&c.Labels, codeList},
		{&c.Lexical.Terms, ownFile}, {&c.Lexical.Load, ownFile}}
}

func defaultCodeConfig() CodeConfig {
	return CodeConfig{Coder: "direct", Options: coder.DefaultOptions(), Probe: probe.DefaultOptions()}
}

// A coderType says how to make one kind of coder.
type coderType struct {
	asksModel bool
	fits      bool
	build     func(ctx context.Context, l *Lab, c CodeConfig, setup coder.Setup) (coder.Coder, error)
}

var coderTypes = map[string]coderType{
	"direct":   modelCoder(coder.Direct),
	"lexical":  {fits: true, build: newLexicalCoder},
	"probe":    {fits: true, build: fitProbe},
	"retrieve": modelCoder(newRetrieveCoder),
	"tree":     modelCoder(coder.Tree),
	"verify":   {asksModel: true, fits: true, build: newVerifyCoder},
}

func modelCoder(build func(coder.Setup) (coder.Coder, error)) coderType {
	return coderType{asksModel: true, build: func(_ context.Context, _ *Lab, _ CodeConfig, setup coder.Setup) (coder.Coder, error) {
		return build(setup)
	}}
}

// CoderNames lists the values of CodeConfig.Coder.
func CoderNames() []string { return slices.Sorted(maps.Keys(coderTypes)) }

// AsksModel reports whether the coder needs an endpoint or a cache.
func (c CodeConfig) AsksModel() bool { return c.Predictions == "" && coderTypes[c.Coder].asksModel }

// Validate reports a setting that can't be used.
func (c CodeConfig) Validate() error {
	kind, known := coderTypes[c.Coder]
	switch {
	case !known:
		return fmt.Errorf("unknown coder %q; use one of %s", c.Coder, strings.Join(CoderNames(), ", "))
	case c.Fit != "" && !kind.fits:
		return fmt.Errorf("the %s coder learns nothing from a corpus; drop --fit", c.Coder)
	case c.Fit == "" && c.Coder == "probe":
		return errors.New("the probe learns from a labelled corpus; name one with --fit")
	}
	if err := c.Probe.Validate(); err != nil {
		return err
	}
	if c.Coder == "lexical" {
		if err := c.Lexical.Validate(c.Fit != ""); err != nil {
			return err
		}
	}
	_, err := c.selection(0)
	return errors.Join(err, c.Options.Validate())
}

func (c CodeConfig) selection(seed int64) (corpus.Selection, error) {
	return corpus.NewSelection(c.Split, c.Limit, seed)
}

func (l *Lab) newCoder(ctx context.Context, client *llm.Client, c CodeConfig) (coder.Coder, error) {
	if err := c.Validate(); err != nil {
		return nil, err
	}
	if client == nil && coderTypes[c.Coder].asksModel {
		return nil, fmt.Errorf("the %s coder asks a model, and needs a client", c.Coder)
	}
	setup := coder.Setup{Model: client, Table: l.table, Prompts: l.templates, Kind: c.Kind, Options: c.Options}
	if c.Labels != "" {
		var err error
		if setup.Labels, err = table.ReadCodes(c.Labels, l.cfg.ICD); err != nil {
			return nil, err
		}
	}
	return coderTypes[c.Coder].build(ctx, l, c, setup)
}
