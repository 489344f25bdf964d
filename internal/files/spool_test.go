package files

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

func TestSpoolGivesBackItsBytesAndLeavesNoFile(t *testing.T) {
	folder := t.TempDir()
	spool := NewSpool(filepath.Join(folder, "out"))
	defer spool.Close()
	part := func(i int) []byte { return bytes.Repeat([]byte{byte(i)}, spoolMemory/3+i) }
	extents := make([]Extent, 5)
	for i := range extents {
		var err error
		if extents[i], err = spool.Add(part(i)); err != nil {
			t.Fatal(err)
		}
	}
	for i, extent := range extents {
		if got, err := spool.Read(nil, extent); err != nil || !bytes.Equal(got, part(i)) {
			t.Errorf("part %d: %v", i, err)
		}
	}
	if entries, _ := os.ReadDir(folder); len(entries) > 0 {
		t.Errorf("the folder holds %v", entries)
	}
}
