package search_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/icdlab/icdlab/icd"
	"github.com/icdlab/icdlab/icd/search"
)

var index = search.New(icd.Embedded(icd.ICD10))

func Example() {
	hits, _ := index.Search("heart attack", icd.Diagnosis, 1)
	fmt.Println(hits[0].Code)
	// Output: I21.9
}

func TestFindsCommonPhrases(t *testing.T) {
	for query, want := range map[string]string{
		"type 2 diabetes": "E11.9", "migraines without aura": "G43.0", "Acute appendicitis": "K35",
		"appendectomy": "0DTJ", "orbital floor fracture": "S02.3", "colonoscopy": "0DJD8ZZ",
	} {
		t.Run(query, func(t *testing.T) {
			t.Parallel()
			hits, err := index.Search(query, icd.AnyKind, 3)
			if err != nil || !slices.ContainsFunc(hits, func(h search.Hit) bool { return h.Code.String() == want }) {
				t.Errorf("got %v, %v; want %s among them", hits, err, want)
			}
		})
	}
}

func TestAShortRankingStartsALongOne(t *testing.T) {
	all, err := index.Search("fracture of left femur", icd.AnyKind, math.MaxInt)
	if err != nil || len(all) < 10_000 {
		t.Fatalf("got %d hits, %v", len(all), err)
	}
	for _, n := range []int{0, 1, 7, 500} {
		if hits, _ := index.Search("fracture of left femur", icd.AnyKind, n); !slices.Equal(hits, all[:n]) {
			t.Errorf("the best %d differ", n)
		}
	}
}
