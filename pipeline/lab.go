package pipeline

import (
	"context"
	"fmt"
	"runtime"
	"sync"

	"github.com/icdlab/icdlab/corpus"
	"github.com/icdlab/icdlab/corpus/table"
	"github.com/icdlab/icdlab/icd"
	"github.com/icdlab/icdlab/internal/files"
	"github.com/icdlab/icdlab/lexical"
	"github.com/icdlab/icdlab/llm"
	"github.com/icdlab/icdlab/prompts"
	"github.com/icdlab/icdlab/stage"
)

// Hooks connect a Lab to its user. Each may be nil.
type Hooks struct {
	// Notify gets what the user should know that is no error.
	Notify func(message string)
	// Progress starts a display of total records. It returns a function to call
	// as each record ends, from any goroutine, and one to call at the end.
	Progress func(label string, total int) (step, end func())
	// OpenClient replaces llm.Open.
	OpenClient func(context.Context, llm.Config, ...llm.Option) (*llm.Client, error)
}

// A Lab runs stages under one Config.
type Lab struct {
	cfg       Config
	hooks     Hooks
	table     *icd.Table
	templates prompts.Set
	// index is built at its first use, once for all stages.
	index func() (*lexical.Index, error)
}

// New opens the code table and the templates that cfg names.
func New(cfg Config, hooks Hooks) (*Lab, error) {
	if hooks.Notify == nil {
		hooks.Notify = func(string) {}
	}
	if hooks.Progress == nil {
		hooks.Progress = func(string, int) (_, _ func()) { return nil, func() {} }
	}
	if hooks.OpenClient == nil {
		hooks.OpenClient = llm.Open
	}
	lab := &Lab{cfg: cfg, hooks: hooks}
	var err error
	if lab.table, err = icd.Load(cfg.ICD, cfg.Codes, cfg.Year); err != nil {
		return nil, err
	}
	lab.index = sync.OnceValues(func() (*lexical.Index, error) { return lexical.NewIndex(lab.table, lexical.Options{}) })
	lab.templates, err = prompts.Open(cfg.Prompts)
	return lab, err
}

func (l *Lab) readOptions() corpus.ReadOptions {
	return corpus.ReadOptions{Revision: l.cfg.ICD, Notify: l.hooks.Notify}
}

// labels streams the records at path without their text.
func (l *Lab) labels(path string) corpus.Records {
	if path == "" {
		return nil
	}
	options := l.readOptions()
	options.SkipText = true
	return table.Read(path, options)
}

// An input is a stream whose labels were read to the end once, so that a fault in
// its last line is found before any call is paid for.
type input struct {
	corpus.Records
	count int
}

func (l *Lab) input(path string, selection *corpus.Selection) (input, error) {
	in, labels := input{Records: table.Read(path, l.readOptions())}, l.labels(path)
	if selection != nil {
		in.Records, labels = selection.Apply(path, in.Records), selection.Apply(path, labels)
	}
	for _, err := range labels {
		if err != nil {
			return in, err
		}
		in.count++
	}
	return in, nil
}

// hasText reports whether any record may have a note. A fault is left for the stage to find.
func (in input) hasText() bool {
	for record, err := range in.Records {
		if err != nil || record.Text != "" {
			return true
		}
	}
	return false
}

// createOutput starts a stage's output, unless that would replace the cache that client is filling.
func createOutput(client *llm.Client, path string) (*corpus.Writer, error) {
	if client != nil && files.Same(path, client.Config().Cache) {
		return nil, fmt.Errorf("%s is the cache of replies; write to another file", path)
	}
	return corpus.Create(path)
}

// passes runs a stage under a progress display, as often as client needs.
func (l *Lab) passes(ctx context.Context, client *llm.Client, label string, total int, pass func(context.Context, stage.Loop) error) error {
	once := func(ctx context.Context, workers int) error {
		step, end := l.hooks.Progress(label, total)
		defer end()
		return pass(ctx, stage.Loop{Workers: workers, Done: step})
	}
	if client == nil {
		return once(ctx, runtime.GOMAXPROCS(0))
	}
	return client.Passes(ctx, func(ctx context.Context) error { return once(ctx, client.Concurrency()) })
}
