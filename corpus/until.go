package corpus

import "context"

// Until passes records on, and fails with ctx's error once ctx is done.
func Until(ctx context.Context, records Records) Records {
	return func(yield func(Record, error) bool) {
		for record, err := range records {
			if err == nil {
				err = ctx.Err()
			}
			if !yield(record, err) || err != nil {
				return
			}
		}
	}
}
