package host

import (
	"context"
	"iter"
	"maps"
	"slices"
	"sync"
)

// changeNotifier passes the names of changed sessions to each watcher. The zero value is ready.
type changeNotifier struct {
	mu       sync.Mutex
	watchers map[*watcher]struct{}
}

type watcher struct {
	changed map[string]struct{}
	wake    chan struct{}
}

// WatchSessions yields the name of every session, and then of each one that changes or is deleted, until ctx ends.
// A slow reader blocks no one: it gets a name once for all the changes that it missed.
func (h *Host) WatchSessions(ctx context.Context) iter.Seq[string] {
	return func(yield func(string) bool) {
		w := &watcher{changed: map[string]struct{}{}, wake: make(chan struct{}, 1)}
		defer h.env.changes.addWatcher(w)()
		names := h.ListSessionNames()
		for {
			for _, name := range names {
				if !yield(name) {
					return
				}
			}
			select {
			case <-ctx.Done():
				return
			case <-w.wake:
				names = h.env.changes.takeChanged(w)
			}
		}
	}
}

func (n *changeNotifier) addWatcher(w *watcher) (remove func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.watchers == nil {
		n.watchers = map[*watcher]struct{}{}
	}
	n.watchers[w] = struct{}{}
	return func() {
		n.mu.Lock()
		defer n.mu.Unlock()
		delete(n.watchers, w)
	}
}

func (n *changeNotifier) takeChanged(w *watcher) []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	defer clear(w.changed)
	return slices.Collect(maps.Keys(w.changed))
}

func (n *changeNotifier) notify(name string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for w := range n.watchers {
		w.changed[name] = struct{}{}
		select {
		case w.wake <- struct{}{}:
		default:
		}
	}
}
