package riffle

import (
	"context"
	"sync"

	"google.golang.org/grpc/status"
)

const maxInFlight = 2

// A merger turns concurrent calls for one value into batches. A call waits only while two others
// of its lane are in flight, and then goes with all that gathered meanwhile. So a lone caller
// never waits.
type merger struct {
	mutex sync.Mutex
	lanes map[string]*lane
}

type lane struct {
	inFlight  int
	gathering *group
}

// A group holds calls that travel together. It has a context of its own, so that one caller's
// deadline harms no other, and that ends once nobody waits.
type group struct {
	items   []Item
	waiting int
	ctx     context.Context
	cancel  context.CancelFunc

	done    chan struct{}
	results Results[string]
	err     error
}

type sendFunc func(context.Context, []Item) (Results[string], error)

// call uses either this send or another of the lane's, so they must be alike.
func (m *merger) call(ctx context.Context, name string, item Item, send sendFunc) (string, error) {
	if err := ctx.Err(); err != nil {
		return "", status.FromContextError(err).Err()
	}
	g, index := m.join(name, item, send)
	select {
	case <-g.done:
	case <-ctx.Done():
		m.leave(name, g)
		return "", status.FromContextError(ctx.Err()).Err()
	}
	if g.err != nil {
		return "", g.err
	}
	result := g.results[index]
	if result.err != nil {
		result.err.Index = 0
	}
	return result.Value()
}

func (m *merger) join(name string, item Item, send sendFunc) (g *group, index int) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	l := m.lanes[name]
	if l == nil {
		l = &lane{}
		m.lanes[name] = l
	}
	if g = l.gathering; g == nil {
		g = &group{done: make(chan struct{})}
		g.ctx, g.cancel = context.WithCancel(context.Background())
	}
	g.items = append(g.items, item)
	g.waiting++
	if l.inFlight < maxInFlight {
		l.inFlight++
		go m.drain(name, g, send)
	} else {
		l.gathering = g
	}
	return g, len(g.items) - 1
}

func (m *merger) leave(name string, g *group) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if g.waiting--; g.waiting > 0 {
		return
	}
	g.cancel()
	if l := m.lanes[name]; l != nil && l.gathering == g {
		l.gathering = nil
	}
}

// drain sends g, and then whatever has gathered, until nothing has.
func (m *merger) drain(name string, g *group, send sendFunc) {
	for ; g != nil; g = m.next(name) {
		g.results, g.err = send(g.ctx, g.items)
		g.cancel()
		close(g.done)
	}
}

func (m *merger) next(name string) *group {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	l := m.lanes[name]
	g := l.gathering
	l.gathering = nil
	if g == nil {
		if l.inFlight--; l.inFlight == 0 {
			delete(m.lanes, name)
		}
	}
	return g
}
