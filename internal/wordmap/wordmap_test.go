package wordmap

import (
	"testing"

	"pgregory.net/rapid"
)

func TestMapAgreesWithGoMap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var m Map
		want := map[string]int32{}
		texts := rapid.SliceOfN(rapid.StringMatching(`[AB0. ]{1,8}`), 1, 300).Draw(t, "texts")
		for i, text := range texts[1:] {
			word, _ := Of(text)
			m.Put(word, int32(i))
			want[text] = int32(i)
		}
		clone := m.Clone()
		for _, text := range texts {
			word, _ := Of(text)
			got, found := clone.Get(word)
			if value, present := want[text]; got != value || found != present {
				t.Fatalf("%q gives %d, %v; want %d, %v", text, got, found, value, present)
			}
		}
	})
}

func TestOfRefusesWhatCouldCollide(t *testing.T) {
	for _, text := range []string{"", "\x00A", "S72.001AB", "µg"} {
		if _, ok := Of(text); ok {
			t.Errorf("Of(%q) succeeded", text)
		}
	}
}
