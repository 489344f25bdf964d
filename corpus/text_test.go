package corpus_test

import (
	"encoding/json"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/icdlab/icdlab/corpus"
	"github.com/icdlab/icdlab/internal/property"
)

func TestALongNoteReadsAsTheStandardLibraryReadsIt(t *testing.T) {
	pieces := rapid.SampledFrom([]string{`"`, `\`, `"text":`, "{", "]", "\r\n", "\u0085", "µg", "😀", strings.Repeat("x", 300)})
	property.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(pieces).Draw(t, "pieces"), "")
		line, _ := json.Marshal(map[string]any{"a": map[string]string{"text": "nested " + text}, "b": "text", "id": "1", "text": text})
		records, err := corpus.Collect(corpus.ReadJSONL(strings.NewReader(string(line)), "f", corpus.ReadOptions{}))
		if err != nil || records[0].Text != text || !strings.Contains(string(records[0].Extra["a"]), "nested") {
			t.Fatalf("read %+v, %v", records, err)
		}
		cut := line[:rapid.IntRange(1, len(line)-1).Draw(t, "cut")]
		if _, err := corpus.Collect(corpus.ReadJSONL(strings.NewReader(string(cut)), "f", corpus.ReadOptions{SkipText: true})); err == nil {
			t.Fatalf("%s was read", cut)
		}
	})
}
