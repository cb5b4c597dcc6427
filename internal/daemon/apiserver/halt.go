package apiserver

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"time"

	"go.etcd.io/etcd/client/pkg/v3/fileutil"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"
	"k8s.io/apiserver/pkg/endpoints/request"

	"wardcouncil.io/ward/internal/home"
)

const (
	// minFreeBytes is enough for a few WAL segments.
	minFreeBytes     = 4 * walSegmentBytes
	diskPollInterval = 3 * time.Second
)

// haltHook replaces etcd's exit after a failed write, so that a full disk does not terminate the host.
type haltHook context.CancelCauseFunc

// OnWrite never returns, which leaves etcd's files as a crash would.
func (halt haltHook) OnWrite(entry *zapcore.CheckedEntry, fields []zap.Field) {
	cause := errors.New(entry.Message)
	for _, field := range fields {
		if err, ok := field.Interface.(error); ok {
			cause = err
		}
	}
	halt(fmt.Errorf("the store has stopped: %w", cause))
	select {}
}

// newHaltingLogger logs nothing: etcd's errors reach the API server's log, and it reports an orderly stop as several more.
func newHaltingLogger(halt context.CancelCauseFunc) *zap.Logger {
	return zap.NewNop().WithOptions(zap.WithFatalHook(haltHook(halt)), zap.WithPanicHook(haltHook(halt)))
}

// rejectWhenHalted fails resource requests immediately with the cause of halted, since they would block on etcd.
func rejectWhenHalted(halted context.Context, api http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		info, _ := request.RequestInfoFrom(r.Context())
		switch cause := context.Cause(halted); {
		case !info.IsResourceRequest: // discovery needs no etcd, and clients would report its failure without the cause
			api.ServeHTTP(w, r)
		case cause != nil:
			status := apierrors.NewServiceUnavailable(cause.Error() + ". Ward starts it again once it can write").Status()
			status.Kind, status.APIVersion = "Status", "v1"
			responsewriters.WriteRawJSON(http.StatusServiceUnavailable, status, w)
		default:
			ctx, cancel := context.WithCancel(r.Context())
			defer cancel()
			defer context.AfterFunc(halted, cancel)()
			api.ServeHTTP(w, r.WithContext(ctx))
		}
	})
}

// WaitForDiskSpace returns once dir has enough space for etcd to start. It tries a write, since free space does not reflect quotas.
func WaitForDiskSpace(ctx context.Context, dir home.Dir) error {
	return wait.PollUntilContextCancel(ctx, diskPollInterval, false, func(context.Context) (bool, error) {
		return probeDiskSpace(dir) == nil, nil
	})
}

func probeDiskSpace(dir home.Dir) error {
	file, err := os.CreateTemp(string(dir), "disk-probe")
	if err != nil {
		return err
	}
	return errors.Join(os.Remove(file.Name()), fileutil.Preallocate(file, minFreeBytes, true), file.Close())
}
