package files

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
)

func namesIn(t *testing.T, folder string) (names []string) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func TestClearsOnlyTheDraftsOfDeadRuns(t *testing.T) {
	folder := t.TempDir()
	path := filepath.Join(folder, "out")
	for _, name := range []string{".out.123.part", ".out.mine.part", ".out.gz.123.part"} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte("a note"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	live, err := Create(path)
	if err != nil {
		t.Fatal(err)
	}
	if err := WriteText(path, "a second run"); err != nil {
		t.Fatal(err)
	}
	if err := live.Commit(); err != nil {
		t.Errorf("the second run broke the first: %v", err)
	}
	if got := namesIn(t, folder); !slices.Equal(got, []string{".out.gz.123.part", ".out.mine.part", "out"}) {
		t.Errorf("the folder holds %q", got)
	}
}

func TestRunsMayShareAnOutput(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	var runs sync.WaitGroup
	for range 8 {
		runs.Go(func() {
			for range 5 {
				if err := WriteText(path, "whole"); err != nil {
					t.Error(err)
				}
			}
		})
	}
	runs.Wait()
}

// A reader that closes the pipe early, as head does, kills the process before it can clean up.
func TestStandardOutputLeavesNoNamedFile(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("TMPDIR", folder)
	out, err := Create(Standard)
	if err != nil {
		t.Fatal(err)
	}
	defer out.Discard()
	if got := namesIn(t, folder); got != nil {
		t.Errorf("the temporary folder holds %q", got)
	}
}

func Example() {
	folder, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(folder)
	path := filepath.Join(folder, "note.txt.gz")
	fmt.Println(WriteText(path, "Compressed on the way."))
	fmt.Println(ReadText(path))
	// Output:
	// <nil>
	// Compressed on the way. <nil>
}
