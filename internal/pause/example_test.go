package pause_test

import (
	"context"
	"fmt"
	"time"

	"github.com/icdlab/icdlab/internal/pause"
)

func ExampleFor() {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	fmt.Println(pause.For(ctx, time.Hour))
	// Output: context canceled
}
