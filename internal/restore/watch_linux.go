package restore

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

const watchedEvents = unix.IN_MODIFY | unix.IN_ATTRIB | unix.IN_CLOSE_WRITE | unix.IN_CREATE | unix.IN_DELETE |
	unix.IN_MOVE | unix.IN_MOVE_SELF | unix.IN_ONLYDIR | unix.IN_DONT_FOLLOW

// localFileSystems are modified only through this kernel, so inotify reports every write. The last is ZFS.
var localFileSystems = []uint32{
	unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC,
	unix.F2FS_SUPER_MAGIC, unix.BCACHEFS_SUPER_MAGIC, 0x2fc12fc1,
}

// watcher detects changed entries with inotify. The kernel queues an event before the write returns, so draining
// the queue is a barrier. fsnotify reads asynchronously, and cannot report that the queue is empty.
type watcher struct {
	// fd is -1 if watching is disabled.
	fd int
	// failed is true if a directory could not be watched.
	failed atomic.Bool
	// mu guards directories during a scan.
	mu sync.Mutex
	// directories has several nodes for one descriptor while a renamed directory is known by both names.
	directories map[int32][]*directoryNode
	buffer      [8 << 10]byte
}

func newWatcher(enabled bool) *watcher {
	w := &watcher{fd: -1, directories: map[int32][]*directoryNode{}}
	if enabled {
		w.fd, _ = unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC) // -1 at the user's limit
	}
	return w
}

// add watches the open directory fd.
func (w *watcher) add(f *directoryNode, dir string, fd int) {
	if w.fd < 0 || w.failed.Load() {
		return
	}
	var fileSystem unix.Statfs_t
	added, err := unix.InotifyAddWatch(w.fd, dir, watchedEvents)
	if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) {
		return // the directory was just removed, which is an event in its parent
	}
	if err != nil || unix.Fstatfs(fd, &fileSystem) != nil || !slices.Contains(localFileSystems, uint32(fileSystem.Type)) { //nolint:gosec // a magic number
		w.failed.Store(true)
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if watch := int32(added); watch != f.watchDescriptor { //nolint:gosec // the kernel's own type
		w.removeDirectory(f)
		f.watchDescriptor, w.directories[watch] = watch, append(w.directories[watch], f)
	}
}

// finishScan stops watching the removed directories and their descendants. If any directory could not be watched,
// it closes the watcher, which frees the watches for the user's other programs.
func (w *watcher) finishScan(removed []*directoryNode) {
	if w.failed.Load() {
		w.close()
	}
	for _, f := range removed {
		if watch := f.watchDescriptor; w.removeDirectory(f) && w.fd >= 0 {
			_, _ = unix.InotifyRmWatch(w.fd, uint32(watch)) //nolint:gosec // the kernel may have removed the watch already
		}
		for _, n := range f.nodes {
			if n.directory != nil {
				w.finishScan([]*directoryNode{n.directory})
			}
		}
	}
}

// removeDirectory unregisters f, and reports whether f was the last user of its watch descriptor.
func (w *watcher) removeDirectory(f *directoryNode) (last bool) {
	watch := f.watchDescriptor
	f.watchDescriptor, w.directories[watch] = 0, slices.DeleteFunc(w.directories[watch], func(other *directoryNode) bool { return other == f })
	if len(w.directories[watch]) > 0 {
		return false
	}
	delete(w.directories, watch)
	return watch != 0
}

// drain marks all changed entries as pending. It returns false if events may have been lost.
func (w *watcher) drain() (complete bool) {
	if w.fd < 0 {
		return false
	}
	// Read only the events that are already queued, so that a busy writer cannot delay the point indefinitely.
	queued, err := unix.IoctlGetUint32(w.fd, unix.TIOCINQ)
	complete = err == nil
	for remainingBytes := int(queued); remainingBytes > 0; {
		n, err := unix.Read(w.fd, w.buffer[:])
		if err != nil || n <= 0 {
			return false
		}
		remainingBytes -= n
		for events := w.buffer[:n]; len(events) > 0; {
			watch, mask := int32(binary.NativeEndian.Uint32(events)), binary.NativeEndian.Uint32(events[4:]) //nolint:gosec // the kernel's own type
			end := unix.SizeofInotifyEvent + binary.NativeEndian.Uint32(events[12:])
			complete = w.applyEvent(watch, mask, string(bytes.TrimRight(events[unix.SizeofInotifyEvent:end], "\x00"))) && complete
			events = events[end:]
		}
	}
	return complete
}

func (w *watcher) applyEvent(watch int32, mask uint32, name string) (complete bool) {
	complete = mask&(unix.IN_Q_OVERFLOW|unix.IN_UNMOUNT) == 0
	for _, f := range w.directories[watch] {
		switch affectsDirectory := name == "" || name == ".git"; {
		case !affectsDirectory:
			f.markPending(name, scanContent)
		case f.parent != nil:
			f.parent.markPending(f.name, scanContent)
		case name == "":
			complete = false
		default:
			f.markPending(name, scanStat)
		}
	}
	return complete
}

func (w *watcher) close() {
	if fd := w.fd; fd >= 0 {
		w.fd = -1
		go func() { _ = unix.Close(fd) }() // closing an inotify descriptor blocks for many milliseconds
	}
}
