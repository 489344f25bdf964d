package configs_test

import (
	"fmt"
	"io/fs"
	"log"

	"github.com/icdlab/icdlab/configs"
)

func Example() {
	names, err := fs.Glob(configs.Examples, "examples/*.yaml")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(names)
	// Output: [examples/falis.yaml examples/hosted.yaml examples/local.yaml examples/williamson.yaml]
}
