package files

import (
	"fmt"
	"io"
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

func TestLargeAndSmallWritesKeepTheirOrder(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	var want []byte
	err := Write(path, func(w io.Writer) error {
		block := make([]byte, 1<<20) // reused, as a writer may not keep it
		for i := range 12 {
			part := block[:[]int{len(block), 10, 300_000}[i%3]]
			for j := range part {
				part[j] = byte(i)
			}
			want = append(want, part...)
			if _, err := w.Write(part); err != nil {
				return err
			}
		}
		return nil
	})
	if got, _ := os.ReadFile(path); err != nil || string(got) != string(want) {
		t.Errorf("wrote %d bytes that differ from the %d given: %v", len(got), len(want), err)
	}
}
