package pipeline

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/icdlab/icdlab/corpus"
	"github.com/icdlab/icdlab/corpus/table"
	"github.com/icdlab/icdlab/icd"
	"github.com/icdlab/icdlab/internal/files"
	"github.com/icdlab/icdlab/internal/version"
	"github.com/icdlab/icdlab/llm"
)

// BundleConfig is the file in a bundle that replays it.
const BundleConfig = "config.yaml"

// BundleFormat is the version of a bundle's layout.
const BundleFormat = 1

// checkBundleFolder refuses a place where the bundle would replace anything.
func checkBundleFolder(dir, runDir string) error {
	if dir == "" {
		return nil
	}
	if info, err := os.Stat(dir); err == nil && !info.IsDir() { // on Windows, ReadDir reports a file as missing
		return fmt.Errorf("%s is a file; name a new folder for the bundle", dir)
	}
	if entries, err := os.ReadDir(dir); len(entries) > 0 {
		return fmt.Errorf("%s is not empty; name a new folder for the bundle", dir)
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w; name a new folder for the bundle", err)
	}
	if filepath.IsLocal(relative(dir, runDir)) {
		return fmt.Errorf("%s would hold the run's own results; name another folder for the bundle", dir)
	}
	return nil
}

// A bundler packs a finished run as a folder whose config replays it offline.
type bundler struct {
	*run
	dir        string
	restricted bool
	config     Config
	// public remembers what isPublic found, by path.
	public map[string]bool
}

func (r *run) bundle(dir string, restricted bool) error {
	dir = filepath.Clean(dir)
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return err
	}
	draft, err := os.MkdirTemp(filepath.Dir(dir), "."+filepath.Base(dir)+".*.part")
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	b := &bundler{run: r, dir: draft, restricted: restricted, config: r.cfg, public: map[string]bool{}}
	b.config.Format, b.config.Gain = BundleFormat, DefaultConfig().Gain
	for _, step := range []func() error{b.packGeneration, b.packSystems, b.packInputs, b.packReplies, b.writeConfig} {
		if err := step(); err != nil {
			return err
		}
	}
	os.Remove(dir) // if it is there, it is empty
	return os.Rename(draft, dir)
}

// isPublic reports whether every record at path is marked public.
func (b *bundler) isPublic(path string) bool {
	public, known := b.public[path]
	if known {
		return public
	}
	for record, err := range b.labels(path) {
		if err != nil || !record.Public {
			b.public[path] = false
			return false
		}
	}
	b.public[path] = true
	return true
}

// packGeneration fixes the label sets, so that a later sampler can't change them.
func (b *bundler) packGeneration() error {
	c := &b.config
	c.Stages, c.Sets, c.Sample = nil, "", DefaultConfig().Sample
	if len(b.plan.systems) > 0 {
		c.Stages = []string{StageCode}
	}
	switch {
	case !b.plan.generates:
		return nil
	case b.restricted || b.isPublic(b.path(SetsFile)) && b.isPublic(b.path(NotesFile)):
		c.Stages = append([]string{StageGenerate}, c.Stages...)
		c.Sets = b.path(SetsFile)
		return nil
	case len(c.Stages) == 0:
		return errors.New("all of this run derives from restricted records; to bundle it for those who may see them, add --bundle-restricted")
	}
	b.hooks.Notify("The bundle leaves out the label sets and notes, which derive from restricted records; --bundle-restricted adds them.")
	if c.Eval.Targets == "" && b.outcome.Sample != nil {
		c.Eval.Targets = filepath.Join(b.dir, "targets.txt")
		return b.outcome.Sample.WriteTargets(c.Eval.Targets)
	}
	return nil
}

// packSystems puts ids and codes in the place of each coder whose replies are withheld.
func (b *bundler) packSystems() error {
	c := &b.config
	c.Code, c.Coders = defaultCodeConfig(), nil
	for _, s := range b.plan.systems {
		entry, code := b.outcome.Manifest.System(s.name), s.code
		if s.model != noModel && (b.restricted || b.isPublic(b.path(entry.Gold))) {
			if s.model == 0 { // the config repeats it for every model
				c.Coders = append(c.Coders, code)
			}
			continue
		}
		if s.model != noModel {
			b.hooks.Notify("The bundle has ids and predicted codes in place of replies about restricted notes; --bundle-restricted adds the replies.")
		}
		packed := CodeConfig{Name: s.name, Coder: code.Coder, Notes: code.Notes, Split: code.Split, Limit: code.Limit, Kind: code.Kind, Labels: code.Labels}
		packed.Predictions = filepath.Join(b.dir, "inputs", "predictions."+slug(s.name)+".jsonl")
		if err := corpus.WriteFile(packed.Predictions, b.idsAndCodes(b.path(entry.Predictions))); err != nil {
			return err
		}
		c.Coders = append(c.Coders, packed)
	}
	return nil
}

func (b *bundler) idsAndCodes(path string) corpus.Records {
	options := b.readOptions()
	options.Predictions = true
	return func(yield func(corpus.Record, error) bool) {
		table.Read(path, options)(func(p corpus.Record, err error) bool {
			return yield(corpus.Record{ID: p.ID, Codes: p.Codes, Status: p.Status, Scores: p.Scores}, err)
		})
	}
}

type inputSource struct {
	path string
	kind inputKind
}

// packInputs copies the inputs that may be published, and lists the checksums of all.
func (b *bundler) packInputs() error {
	c := &b.config
	c.Prompts, c.Replies, c.Checksums = "", "", nil
	packed := map[inputSource]string{}
	for _, in := range c.inputs() {
		source := inputSource{*in.path, in.kind}
		if packed[source] != "" {
			*in.path = packed[source]
			continue
		}
		base := filepath.Base(source.path)
		if in.kind == codeList {
			base, _, _ = strings.Cut(base, ".")
			base += ".codes.jsonl"
		}
		name := path.Join("inputs", base)
		for n := 2; slices.ContainsFunc(c.Checksums, func(sum Checksum) bool { return sum.Path == name }); n++ {
			name = path.Join("inputs", fmt.Sprint(n), base)
		}
		sum, err := b.packInput(in, name)
		if err != nil {
			return err
		}
		*in.path, packed[source], c.Checksums = name, name, append(c.Checksums, Checksum{name, sum})
	}
	c.Prompts = "prompts"
	return b.templates.Save(filepath.Join(b.dir, c.Prompts))
}

// packInput puts one input at name if it may be published, and returns the checksum expected there.
func (b *bundler) packInput(in inputPath, name string) (sum string, err error) {
	source, target := *in.path, filepath.Join(b.dir, name)
	switch {
	case source == target:
	case in.kind == codeList:
		source, err = target, b.packCodes(source, target)
	case in.kind == familyList || in.path == &b.config.Sets || in.kind == recordFile && b.isPublic(source):
		err = files.Copy(source, target)
	default:
		b.hooks.Notify(fmt.Sprintf("The bundle has only the checksum of %s; whoever replays it puts their own copy at %s.", source, name))
	}
	if err != nil {
		return "", err
	}
	return checksum(source)
}

// packCodes writes a list's codes alone, since a whole corpus may serve as a list.
func (b *bundler) packCodes(source, target string) error {
	codes, err := table.ReadCodes(source, b.cfg.ICD)
	if err != nil {
		return err
	}
	slices.SortFunc(codes, icd.Compare)
	list := make([]corpus.Record, len(codes))
	for i := range codes {
		list[i] = corpus.Record{ID: fmt.Sprint(i + 1), Codes: codes[i : i+1]}
	}
	return corpus.WriteFile(target, corpus.Stream(list))
}

func (b *bundler) packReplies() error {
	c := &b.config
	c.Replies, c.Endpoint, c.Models = "replies.jsonl", llm.DefaultConfig(), nil
	for _, client := range b.clients {
		// Only what finds a reply, or prices it, is published: no URL, host or header.
		m := client.Config()
		c.Models = append(c.Models, llm.Config{
			Model: m.Model, Revision: m.Revision, Temperature: m.Temperature, MaxTokens: m.MaxTokens, ExtraBody: m.ExtraBody,
			ContextTokens: m.ContextTokens, MixedModels: m.MixedModels, Price: m.ModelPrice(),
		})
	}
	return files.Write(filepath.Join(b.dir, c.Replies), func(w io.Writer) error {
		_, err := llm.ExportUsed(w, llm.ExportOptions{Restricted: b.restricted}, b.clients...)
		return err
	})
}

// writeConfig spells out every setting, so that later defaults don't change the replay.
func (b *bundler) writeConfig() error {
	asJSON, err := json.Marshal(b.config)
	if err != nil {
		return err
	}
	var document yaml.Node
	if err := yaml.Unmarshal(asJSON, &document); err != nil {
		return err
	}
	useBlockStyle(&document)
	document.HeadComment = fmt.Sprintf("A run published with icdlab %s. Replay it, with no endpoint:\n  icdlab run %s --out replay", version.Number, BundleConfig)
	return files.Write(filepath.Join(b.dir, BundleConfig), func(w io.Writer) error {
		encoder := yaml.NewEncoder(w)
		encoder.SetIndent(2)
		return encoder.Encode(&document)
	})
}

func useBlockStyle(node *yaml.Node) {
	node.Style = 0
	for _, child := range node.Content {
		useBlockStyle(child)
	}
}
