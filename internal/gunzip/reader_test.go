package gunzip

import (
	"bytes"
	"compress/gzip"
	"io"
	"math/rand/v2"
	"testing"
	"testing/iotest"
)

func pack(data []byte, level int) []byte {
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, level)
	w.Name = "notes.csv"
	w.Write(data)
	w.Close()
	return packed.Bytes()
}

func unpack(source io.Reader) ([]byte, error) {
	r, err := NewReader(source)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(r)
}

// sample mixes skewed literals, which get long codes, with near, far and overlapping repeats.
func sample(size int) []byte {
	random := rand.New(rand.NewPCG(1, uint64(size)))
	var data []byte
	for len(data) < size {
		data = append(data, byte(random.ExpFloat64()*12))
		if random.IntN(4) == 0 {
			distance := 1 + random.IntN(min(len(data), 1<<random.IntN(16)))
			for range random.IntN(2 << random.IntN(9)) {
				data = append(data, data[len(data)-distance])
			}
		}
	}
	return data[:size]
}

func TestEveryLevelAndSeveralMembers(t *testing.T) {
	var all, allPacked []byte
	for _, size := range []int{0, 1, 40, 5000, outputSize + 9000} {
		for _, level := range []int{gzip.HuffmanOnly, gzip.NoCompression, gzip.BestSpeed, 6} {
			data := sample(size)
			packed := pack(data, level)
			if got, err := unpack(iotest.HalfReader(bytes.NewReader(packed))); err != nil || !bytes.Equal(got, data) {
				t.Fatalf("%d bytes at level %d: got %d bytes, %v", size, level, len(got), err)
			}
			all, allPacked = append(all, data...), append(allPacked, packed...)
		}
	}
	if got, err := unpack(bytes.NewReader(allPacked)); err != nil || !bytes.Equal(got, all) {
		t.Fatalf("all members: got %d of %d bytes, %v", len(got), len(all), err)
	}
}

func TestDamageNeverGivesOtherBytes(t *testing.T) {
	data := sample(900)
	for _, level := range []int{gzip.NoCompression, 6} {
		packed := pack(data, level)
		for i := 0; i < len(packed); i += 1 + i%3 {
			if got, err := unpack(bytes.NewReader(packed[:i])); err == nil || !bytes.HasPrefix(data, got) {
				t.Fatalf("cut at %d: %d bytes, %v", i, len(got), err)
			}
			damaged := bytes.Clone(packed)
			damaged[i] ^= 1 << (i % 8)
			if got, err := unpack(bytes.NewReader(damaged)); err == nil && !bytes.Equal(got, data) {
				t.Fatalf("a flipped bit at %d went unseen", i)
			}
		}
	}
}

func FuzzAgreesWithTheStandardLibrary(f *testing.F) {
	for _, size := range []int{0, 20, 900} {
		f.Add(pack(sample(size), 6))
		f.Add(pack(sample(size), gzip.NoCompression))
	}
	f.Fuzz(func(t *testing.T, packed []byte) {
		got, err := unpack(bytes.NewReader(packed))
		if r, wantErr := gzip.NewReader(bytes.NewReader(packed)); wantErr == nil {
			if want, wantErr := io.ReadAll(r); wantErr == nil && (err != nil || !bytes.Equal(got, want)) {
				t.Fatalf("got %d bytes, %v; want %d", len(got), err, len(want))
			}
		}
	})
}
