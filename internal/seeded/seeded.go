// Package seeded derives randomness from a seed and names, so that a record's
// draws depend on neither the order of records nor the number of workers.
package seeded

import (
	"crypto/sha256"
	"encoding/binary"
	"math/rand/v2"
)

// Hash returns a number that is uniform over seeds and names, and the same on every machine.
func Hash(seed int64, names ...string) uint64 {
	input := binary.BigEndian.AppendUint64(make([]byte, 0, 128), uint64(seed))
	for _, name := range names {
		input = append(append(input, name...), 0)
	}
	sum := sha256.Sum256(input)
	return binary.BigEndian.Uint64(sum[:])
}

// Rand returns the generator for seed and names.
func Rand(seed int64, names ...string) *rand.Rand {
	return rand.New(rand.NewPCG(Hash(seed, names...), uint64(seed)))
}
