// Package prompts holds the text/template files that every request is made from.
//
// A template's body is the user message. It may define a template called
// "system" for the system message.
package prompts

import (
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/icdlab/icdlab/internal/files"
)

//go:embed templates/*.tmpl
var embedded embed.FS

const extension = ".tmpl"

// maxTemplateBytes is some 60,000 tokens. It also bounds how deeply a template's actions can nest.
const maxTemplateBytes = 256 << 10

// Names lists the built-in templates.
func Names() []string {
	paths, _ := fs.Glob(embedded, "templates/*"+extension)
	for i, path := range paths {
		paths[i] = strings.TrimSuffix(filepath.Base(path), extension)
	}
	return paths
}

// A Set is the built-in templates, with any that a user replaced. The zero Set replaces none.
type Set struct{ replaced map[string]string }

// Open returns the set in which each NAME.tmpl in dir replaces the built-in
// template of that name. An empty dir replaces none.
func Open(dir string) (Set, error) {
	if dir == "" {
		return Set{}, nil
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return Set{}, fmt.Errorf("%w; name a folder of templates, as 'icdlab prompts --out FOLDER' writes", err)
	}
	set := Set{replaced: map[string]string{}}
	for _, entry := range entries {
		name, isTemplate := strings.CutSuffix(strings.ToLower(entry.Name()), extension)
		if !isTemplate || strings.HasPrefix(name, ".") {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		if !slices.Contains(Names(), name) {
			return Set{}, fmt.Errorf("%s replaces no template; name it after one of %s", path, strings.Join(Names(), ", "))
		}
		if set.replaced[name], err = files.ReadText(path); err != nil {
			return Set{}, err
		}
		if len(set.replaced[name]) > maxTemplateBytes {
			return Set{}, fmt.Errorf("%s is over %d KB, the limit for a template; shorten it", path, maxTemplateBytes>>10)
		}
	}
	if len(set.replaced) == 0 {
		return Set{}, fmt.Errorf("%s holds no %s file; 'icdlab prompts --out %s' writes the built-in ones", dir, extension, dir)
	}
	return set, nil
}

// Source returns the text of the named template.
func (s Set) Source(name string) (string, error) {
	source, ok := s.replaced[name]
	if !ok {
		data, err := embedded.ReadFile("templates/" + name + extension)
		if err != nil {
			return "", fmt.Errorf("no template is called %q; there are %s", name, strings.Join(Names(), ", "))
		}
		source = string(data)
	}
	// An editor's line ends must not change the cache key.
	return strings.ReplaceAll(source, "\r\n", "\n"), nil
}

// Save writes every template of the set into dir, where [Open] reads them.
func (s Set) Save(dir string) error {
	for _, name := range Names() {
		source, err := s.Source(name)
		if err == nil {
			err = files.WriteText(filepath.Join(dir, name+extension), source)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
