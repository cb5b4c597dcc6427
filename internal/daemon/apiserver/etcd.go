package apiserver

import (
	"context"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"time"

	bolt "go.etcd.io/bbolt"
	"go.etcd.io/etcd/server/v3/embed"
	"go.etcd.io/etcd/server/v3/storage/datadir"
	"go.etcd.io/etcd/server/v3/storage/wal"

	"wardcouncil.io/ward/internal/home"
)

const (
	etcdDirectory   = "etcd"
	walSegmentBytes = 8 << 20
)

// By default etcd preallocates two WAL segments of 64 MB, and retains five more.
func init() { wal.SegmentSizeBytes = walSegmentBytes }

// startEtcd opens no port. Its socket has no authentication, and relies on the permissions of its directory.
func startEtcd(ctx context.Context, dir home.Dir, halt context.CancelCauseFunc) (*embed.Etcd, error) {
	sockets, err := dir.EnsureSocketDir()
	if err != nil {
		return nil, err
	}
	socket := []url.URL{{Scheme: "unix", Path: filepath.Join(sockets, "etcd.sock")}}

	config := embed.NewConfig()
	config.Dir = dir.Path(etcdDirectory)
	config.ListenClientUrls, config.AdvertiseClientUrls = socket, socket
	config.ListenPeerUrls = nil
	config.EnableGRPCGateway = false
	config.WatchProgressNotifyInterval = 5 * time.Second
	// A single member must still elect itself, which takes up to a second with the default ticks.
	config.TickMs, config.ElectionMs = 20, 100
	// By default etcd keeps thousands of entries in memory for followers, and replays as many at start-up.
	config.SnapshotCount, config.SnapshotCatchUpEntries = 200, 1
	config.ZapLoggerBuilder = embed.NewZapLoggerBuilder(newHaltingLogger(halt))

	_ = truncateUnusedSpace(datadir.ToBackendFileName(config.Dir)) // etcd creates a missing file, and reports a corrupt one
	store, err := embed.StartEtcd(config)
	if err != nil {
		return nil, err
	}
	select {
	case <-store.Server.ReadyNotify():
		return store, nil
	case err = <-store.Err():
	case <-ctx.Done():
		err = ctx.Err()
	}
	// Close alone would wait for a server that is not yet ready.
	store.Server.Stop()
	store.Close()
	return nil, err
}

// truncateUnusedSpace truncates the database at path after its last page. That removes up to 16 MiB of preallocated
// zeros, which etcd would read into memory at start-up.
func truncateUnusedSpace(path string) error {
	file, err := os.Stat(path)
	if err != nil {
		return err
	}
	db, err := bolt.Open(path, 0, &bolt.Options{ReadOnly: true, Timeout: time.Second})
	if err != nil {
		return err
	}
	var used int64
	if err := errors.Join(db.View(func(tx *bolt.Tx) error { used = tx.Size(); return nil }), db.Close()); err != nil || used >= file.Size() {
		return err
	}
	return os.Truncate(path, used)
}
