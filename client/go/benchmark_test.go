package riffle_test

import (
	"sync"
	"sync/atomic"
	"testing"

	"riffle.example/riffle"
)

func BenchmarkTokenizeWith64Callers(b *testing.B) {
	site := makeSite(b)
	address := start(b, site, "unix:"+site+"/s").address
	for _, mode := range []string{"merged", "unmerged"} {
		b.Run(mode, func(b *testing.B) {
			client := connect(b, address, riffle.Options{DisableMerging: mode == "unmerged"})
			var calls atomic.Int64
			var callers sync.WaitGroup
			for range 64 {
				callers.Add(1)
				go func() {
					defer callers.Done()
					for calls.Add(1) <= int64(b.N) {
						must(client.Tokenize(b.Context(), "card", card))
					}
				}()
			}
			callers.Wait()
		})
	}
}
