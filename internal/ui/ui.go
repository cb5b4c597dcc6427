// Package ui is the backend of the web UI. It authorizes reads and writes for both transports: the DSH plugin, which
// any local process can reach, and `ward ui`, which checks a token.
package ui

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/host"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/manifest"
	"wardcouncil.io/ward/internal/memory"
	"wardcouncil.io/ward/internal/redact"
	"wardcouncil.io/ward/internal/transcript"
)

// callTimeout bounds a call, a watch included.
const callTimeout = 30 * time.Second

// Call is a request from the web UI.
type Call struct {
	Method string          `json:"method"`
	Args   json.RawMessage `json:"args,omitempty"`
	// Key is the key that the browser received from Pair.
	Key string `json:"key,omitempty"`
}

// Response holds a call's value or its failure.
type Response struct {
	Value   any      `json:"value,omitempty"`
	Failure *Failure `json:"failure,omitempty"`
}

// The codes of a Failure, by which the web UI selects its message.
const (
	codeDown      = "down"
	codeToken     = "token"
	codeUnpaired  = "unpaired"
	codeWrongCode = "wrongCode"
	codeConflict  = "conflict"
	codeForbidden = "forbidden"
	codeFailed    = "failed"
)

// Failure is the error of a call.
type Failure struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

func (f *Failure) Error() string { return f.Message }

func newFailure(code, format string, args ...any) *Failure {
	return &Failure{Code: code, Message: fmt.Sprintf(format, args...)}
}

// hostAPI is the part of host.Host that the backend calls.
type hostAPI interface {
	RecordRefusedOverride(hostapi.RefusedOverride) error
	ListSessionSummaries() []hostapi.SessionDetails
	GetSessionDetails(name string) (hostapi.SessionDetails, error)
	WatchSessions(ctx context.Context) iter.Seq[string]
	ListEvents(name string, afterSeq int64) ([]transcript.Event, error)
	GetDiff(ctx context.Context, name, from, to string) (hostapi.Diff, error)
	GetReviews(name, id string) ([]hostapi.Review, error)
	BrowseLessons(ctx context.Context, workspace, query string, limit int) ([]memory.Lesson, error)
	Decline(request hostapi.DeclineRequest) error
	IsShared(session string) bool
	IsWorkspaceShared(workspace string) bool
}

// Backend serves the web UI of one host.
type Backend struct {
	Pairing *Pairing

	host     hostAPI
	hostName string
	// remote is true if the API server is a cluster's.
	remote    bool
	masker    *redact.Masker
	log       logr.Logger
	namespace string
	// cache serves reads. api serves writes, which must start from the stored object.
	cache cache.Cache
	api   client.Client
	// ensureWatching starts the cache and the revision tracker on first use, so an unused web UI costs nothing.
	ensureWatching    func()
	revisions         revisionTracker
	lessonChangeCount atomic.Int64
	maskedObjects     maskedObjectCache
}

// New returns a backend that works until ctx ends. It does not need the API to be reachable.
func New(ctx context.Context, h *host.Host, config *rest.Config, namespace string) (*Backend, error) {
	b := &Backend{
		Pairing: &Pairing{Dir: h.Home.Browsers(), Now: h.Now},
		host:    h, hostName: h.Name, remote: h.Remote, masker: h.Masker, log: h.Log, namespace: namespace,
	}
	b.ensureWatching = sync.OnceFunc(func() { b.startWatches(ctx) })
	mapper := meta.NewDefaultRESTMapper(nil)
	for kind := range manifest.Scheme.KnownTypes(v1alpha1.GroupVersion) {
		mapper.Add(getGVK(kind), meta.RESTScopeNamespace)
	}
	var err error
	if b.api, err = client.New(config, client.Options{Scheme: manifest.Scheme, Mapper: mapper}); err != nil {
		return nil, err
	}
	b.cache, err = cache.New(config, cache.Options{Scheme: manifest.Scheme, Mapper: mapper, DefaultNamespaces: map[string]cache.Config{namespace: {}}})
	return b, err
}

// Client returns the backend's uncached client of the API.
func (b *Backend) Client() client.Client { return b.api }

type methodHandler func(context.Context, json.RawMessage) (any, error)

func adaptHandler[In, Out any](handle func(context.Context, In) (Out, error)) methodHandler {
	return func(ctx context.Context, args json.RawMessage) (any, error) {
		var in In
		if len(args) > 0 {
			if err := json.Unmarshal(args, &in); err != nil {
				return nil, fmt.Errorf("invalid arguments: %w", err)
			}
		}
		return handle(ctx, in)
	}
}

// HandleGuestCall serves a caller that may be the reviewed agent. Writes require a paired browser's key.
func (b *Backend) HandleGuestCall(ctx context.Context, call Call) (Response, error) {
	return b.dispatchCall(ctx, call, b.Pairing.IsPaired(call.Key)), nil
}

// HandleOwnerCall serves a caller that `ward ui` has authenticated.
func (b *Backend) HandleOwnerCall(ctx context.Context, call Call) (Response, error) {
	return b.dispatchCall(ctx, call, true), nil
}

func (b *Backend) dispatchCall(ctx context.Context, call Call, mayWrite bool) Response {
	reads := map[string]methodHandler{
		"watch":   adaptHandler(func(ctx context.Context, args watchArgs) (*State, error) { return b.watchState(ctx, args, mayWrite) }),
		"catalog": adaptHandler(getCatalog),
		"steps":   adaptHandler(b.listSteps),
		"diff":    adaptHandler(b.getDiff),
		"explain": adaptHandler(b.getReviews),
		"lessons": adaptHandler(b.searchLessons),
		"yaml":    adaptHandler(b.exportYAML),
		"status":  adaptHandler(b.formatSessionStatus),
		"pair":    adaptHandler(func(_ context.Context, code string) (string, error) { return b.Pairing.Pair(code) }),
	}
	writes := map[string]methodHandler{"create": adaptHandler(b.createObject), "edit": adaptHandler(b.editObject), "remove": adaptHandler(b.deleteObject), "rename": adaptHandler(b.renameAdvisor), "decline": adaptHandler(b.declineFindings)}

	handle := reads[call.Method]
	if handle == nil {
		if handle = writes[call.Method]; handle == nil {
			return Response{Failure: newFailure(codeFailed, "this Ward has no method %q: run `ward setup dsh` again, and reload the page", call.Method)}
		}
		if !mayWrite {
			return Response{Failure: newFailure(codeUnpaired, "only a paired browser may change anything: get a code from `ward ui --pair`")}
		}
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	value, err := handle(ctx, call.Args)
	if err != nil {
		failure := convertToFailure(err)
		failure.Message = b.masker.MaskText(failure.Message)
		return Response{Failure: failure}
	}
	return Response{Value: value}
}

func convertToFailure(err error) *Failure {
	if failure, ok := errors.AsType[*Failure](err); ok {
		return failure
	}
	switch {
	case apierrors.IsForbidden(err):
		return newFailure(codeForbidden, "%v", err)
	case apierrors.IsConflict(err):
		return newFailure(codeConflict, "%v", err)
	}
	return newFailure(codeFailed, "%v", err)
}
