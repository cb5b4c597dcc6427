package cluster

import (
	"context"
	"errors"
	"net/url"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/manifest"
)

// reconnectInterval, plus up to 100% jitter, is the delay between requests to an unreachable server.
const reconnectInterval = 2 * time.Second

// NewInformer returns an informer that reconnects within seconds after an outage. The default one backs off for up to a
// minute, during which no new session is reviewed. An error response still gets that backoff.
func NewInformer(source cache.ListerWatcher, kind runtime.Object, resync time.Duration, indexers cache.Indexers) cache.SharedIndexInformer {
	api := cache.ToListerWatcherWithContext(source)
	return cache.NewSharedIndexInformer(&cache.ListWatch{
		ListWithContextFunc: retryWhileUnreachable(api.ListWithContext), WatchFuncWithContext: retryWhileUnreachable(api.WatchWithContext),
	}, kind, resync, indexers)
}

func retryWhileUnreachable[T any](send func(context.Context, metav1.ListOptions) (T, error)) func(context.Context, metav1.ListOptions) (T, error) {
	return func(ctx context.Context, options metav1.ListOptions) (T, error) {
		for {
			response, err := send(ctx, options)
			if _, unreachable := errors.AsType[*url.Error](err); !unreachable {
				return response, err
			}
			select {
			case <-ctx.Done():
				return response, err
			case <-time.After(wait.Jitter(reconnectInterval, 1)):
			}
		}
	}
}

// TransformCachedObject strips managedFields and applies defaults. The cluster's CRDs may be older than this binary,
// and then lack the defaults of newer fields.
func TransformCachedObject(object any) (any, error) {
	obj, ok := object.(client.Object)
	if !ok {
		return object, nil
	}
	obj.SetManagedFields(nil)
	switch obj.(type) {
	case *v1alpha1.Council, *v1alpha1.Advisor, *v1alpha1.Model, *v1alpha1.MemoryEngine:
		return obj, manifest.ApplyDefaults(obj)
	}
	return obj, nil
}
