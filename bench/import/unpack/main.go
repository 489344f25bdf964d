// Command unpack inflates gzip files side by side and drops their bytes. No
// import of those files can be quicker with the gzip library that icdlab uses.
package main

import (
	"bufio"
	"io"
	"log"
	"os"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/sync/errgroup"
)

func main() {
	var group errgroup.Group
	for _, path := range os.Args[1:] {
		group.Go(func() error { return unpack(path) })
	}
	if err := group.Wait(); err != nil {
		log.Fatal(err)
	}
}

func unpack(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	reader, err := gzip.NewReader(bufio.NewReaderSize(file, 256<<10))
	if err == nil {
		_, err = io.Copy(io.Discard, reader)
	}
	return err
}
