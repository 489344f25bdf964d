package probe_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/icdlab/icdlab/corpus"
	"github.com/icdlab/icdlab/evalrun/probe"
)

func ExampleFit() {
	const train = `{"id":"1","text":"Gout of the toe.","codes":["M10.9"]}
{"id":"2","text":"A flare of gout.","codes":["M10.9"]}
{"id":"3","text":"Known asthma.","codes":["J45.909"]}
{"id":"4","text":"Asthma, on inhalers.","codes":["J45.909"]}`
	ctx := context.Background()
	model, _, err := probe.Fit(ctx, corpus.ReadJSONL(strings.NewReader(train), "train", corpus.ReadOptions{}), probe.Setup{}, 1)
	if err != nil {
		log.Fatal(err)
	}
	prediction, _ := model.Code(ctx, corpus.Record{Text: "Admitted with asthma."})
	fmt.Println(prediction.Codes, prediction.Status)
	// Output: [J45.909] ok
}
