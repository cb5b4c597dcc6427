package cli

import (
	"io"
	"log/slog"
	"os"
	"sync"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	controllerlog "sigs.k8s.io/controller-runtime/pkg/log"
)

const maxLogSize = 5 << 20

// setUpLogging returns Ward's logger. Kubernetes' libraries log only their errors.
func setUpLogging(w io.Writer) logr.Logger {
	newLogger := func(level slog.Level) logr.Logger {
		return logr.FromSlogHandler(slog.NewTextHandler(w, &slog.HandlerOptions{Level: level}))
	}
	klog.SetLogger(newLogger(slog.LevelError))
	controllerlog.SetLogger(newLogger(slog.LevelError))
	return newLogger(slog.LevelInfo)
}

// rotatingLog copies a log that reaches limit to PATH.1. It truncates the file in place, since the runtime also writes crashes to it.
type rotatingLog struct {
	mu    sync.Mutex
	file  *os.File
	path  string
	limit int64
}

func (l *rotatingLog) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if info, err := l.file.Stat(); err == nil && info.Size()+int64(len(line)) > l.limit {
		// On a full disk the copy fails, and the log must still be truncated.
		if text, err := os.ReadFile(l.path); err == nil {
			_ = os.WriteFile(l.path+".1", text, 0o600)
		}
		if err := l.file.Truncate(0); err != nil {
			return 0, err
		}
	}
	return l.file.Write(line)
}
