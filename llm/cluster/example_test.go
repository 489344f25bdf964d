package cluster_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/icdlab/icdlab/llm"
	"github.com/icdlab/icdlab/llm/cluster"
)

// A worker beside its model server, and a client that may be on any machine.
func Example() {
	ctx, database := context.Background(), os.Getenv("ICDLAB_DATABASE")
	go func() {
		log.Print(cluster.Work(ctx, llm.Config{Database: database, BaseURL: "http://127.0.0.1:8080/v1"}, nil))
	}()

	cfg := llm.DefaultConfig()
	cfg.Database, cfg.Model, cfg.RPM = database, "SmolLM2-1.7B-Instruct", 3000
	client, err := cluster.Open(ctx, cfg, func(message string) { log.Print(message) })
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()
	reply, err := client.Complete(ctx, llm.Request{Messages: []llm.Message{{Role: "user", Content: "Code: essential hypertension"}}})
	fmt.Println(reply.Text, err)
}

// A client connects at its first miss, so a dry run needs no database.
func ExampleOpen() {
	ctx := context.Background()
	client, err := cluster.Open(ctx, llm.Config{Database: "postgres://lab@127.0.0.1/icdlab", Model: "any", Cache: llm.InMemory, DryRun: true}, nil)
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()
	_, err = client.Complete(ctx, llm.Request{Messages: []llm.Message{{Role: "user", Content: "Code: gout"}}})
	fmt.Println(err, client.Summary().Estimate.Calls)
	// Output: reply pending 1
}
