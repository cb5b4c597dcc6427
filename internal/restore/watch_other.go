//go:build !linux

package restore

// watcher never reports a complete drain, so every point is a full scan. Only inotify has a barrier that needs no write.
type watcher struct{}

func newWatcher(bool) *watcher                   { return &watcher{} }
func (*watcher) add(*directoryNode, string, int) {}
func (*watcher) finishScan([]*directoryNode)     {}
func (*watcher) drain() (complete bool)          { return false }
func (*watcher) close()                          {}
