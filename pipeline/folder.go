package pipeline

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/icdlab/icdlab/internal/files"
	"github.com/icdlab/icdlab/internal/version"
	"github.com/icdlab/icdlab/llm"
)

// openFolder checks the inputs and the run folder, and marks the run as started.
func (r *run) openFolder() (err error) {
	m := &r.outcome.Manifest
	*m = Manifest{Format: ManifestFormat, Version: version.Number, State: Running, Started: time.Now().UTC(), Seed: r.cfg.Seed, CodeTable: r.table.Name()}
	if m.Config, err = json.Marshal(r.cfg); err != nil {
		return err
	}
	if err := r.hashInputs(); err != nil {
		return err
	}
	earlier, err := ReadManifest(r.dir)
	resumed := err == nil
	if !resumed && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	m.Earlier = slices.DeleteFunc(append(earlier.Earlier, earlier.Usage...), func(s llm.Summary) bool { return s.Calls == 0 })
	outputs := r.outputs()
	// A folder that was begun without the list never gets one, since nothing tells what its runs wrote.
	ownsAll := resumed && earlier.Owned == nil
	if !ownsAll {
		m.Owned = slices.Compact(slices.Sorted(slices.Values(slices.Concat(earlier.Owned, outputs))))
	}
	for _, name := range outputs {
		owned := ownsAll || slices.Contains(earlier.Owned, name)
		if _, err := os.Stat(r.path(name)); err == nil && !owned {
			return fmt.Errorf("%s is there already, and is not from a run; name another folder with --out", r.path(name))
		}
		for _, in := range r.cfg.inputs() {
			if files.Same(*in.path, r.path(name)) {
				return fmt.Errorf("%s is an input, and the run would replace it; name another folder with --out", *in.path)
			}
		}
	}
	return files.WriteJSON(r.path(ManifestFile), m)
}

// outputs names the files that the run may write.
func (r *run) outputs() (names []string) {
	if r.plan.generates {
		names = []string{SampleFile, SetsFile, NotesFile, RejectedPath(NotesFile), NoteScoresFile}
	}
	for _, s := range r.plan.systems {
		names = append(names, r.plan.file(s, "predictions", ".jsonl"), r.plan.file(s, "scores", ".json"))
	}
	for _, t := range r.tasks() {
		names = append(names, t.goldFile, t.comparisonFile)
	}
	return append(names, ReportFile)
}

func (r *run) hashInputs() error {
	for _, want := range r.cfg.Checksums {
		if got, err := checksum(want.Path); errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%s was not published with this run; put your own copy there (SHA-256 %s)", want.Path, want.SHA256)
		} else if err == nil && got != want.SHA256 {
			r.hooks.Notify(want.Path + " differs from the file that this run was published with, so its results may too.")
		}
	}
	m := &r.outcome.Manifest
	for _, in := range r.cfg.inputs() {
		path := relative(r.dir, *in.path)
		if slices.ContainsFunc(m.Inputs, func(c Checksum) bool { return c.Path == path }) {
			continue
		}
		sum, err := checksum(*in.path)
		if errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("there is no %s; paths in a config file start from that file's folder", *in.path)
		} else if err != nil {
			return err
		}
		m.Inputs = append(m.Inputs, Checksum{path, sum})
	}
	return nil
}

// closeFolder records how the run ended, and what it wrote.
func (r *run) closeFolder(complete bool) error {
	m := &r.outcome.Manifest
	m.State, m.Finished = Incomplete, time.Now().UTC()
	if complete {
		m.State = Complete
	}
	for _, name := range r.written {
		sum, err := checksum(r.path(name))
		if err != nil {
			return err
		}
		m.Outputs = append(m.Outputs, Checksum{name, sum})
	}
	return files.WriteJSON(r.path(ManifestFile), m)
}

func (r *run) path(name string) string { return filepath.Join(r.dir, name) }

func (r *run) writeJSON(name string, value any) error {
	return r.wrote(name, files.WriteJSON(r.path(name), value))
}

// wrote lists a file among the outputs, unless writing it gave err.
func (r *run) wrote(name string, err error) error {
	if err == nil {
		r.written = append(r.written, name)
	}
	return err
}
