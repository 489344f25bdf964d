package files

import "io"

// readAhead runs a decompressor beside its consumer, a few blocks in front.
type readAhead struct {
	full    chan block
	free    chan []byte
	stop    chan struct{}
	current block
	unread  []byte
}

type block struct {
	data []byte
	err  error
}

// newReadAhead reads source until it ends or Close is called, and then calls release.
func newReadAhead(source io.Reader, release func()) *readAhead {
	const blocks, blockBytes = 32, 256 << 10
	r := &readAhead{full: make(chan block, blocks), free: make(chan []byte, blocks), stop: make(chan struct{})}
	for range blocks {
		r.free <- nil
	}
	go func() {
		defer release()
		for err := error(nil); err == nil; {
			select {
			case <-r.stop:
				return
			case data := <-r.free:
				if data == nil {
					data = make([]byte, blockBytes)
				}
				var size int
				size, err = source.Read(data[:blockBytes])
				r.full <- block{data[:size], err}
			}
		}
	}()
	return r
}

func (r *readAhead) Read(p []byte) (int, error) {
	for len(r.unread) == 0 {
		if r.current.err != nil {
			return 0, r.current.err
		}
		if r.current.data != nil {
			r.free <- r.current.data
		}
		r.current = <-r.full
		r.unread = r.current.data
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

func (r *readAhead) Close() error {
	select {
	case <-r.stop:
	default:
		close(r.stop)
	}
	return nil
}
