package cluster

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"wardcouncil.io/ward/api/v1alpha1"
)

const (
	// SecretLabel is set to true by a Secret's owner to let Ward use it.
	SecretLabel = "wardcouncil.io/key"
	// secretTTL is how long a Secret is cached, and secretTimeout is the timeout for reading it.
	secretTTL     = 2 * time.Second
	secretTimeout = 5 * time.Second
)

// SecretKeys reads API keys only from Secrets with SecretLabel. It gets each by name, so the manager needs no
// permission to list Secrets, and it returns the cached value while the API is unreachable.
type SecretKeys struct {
	// API must not be cached.
	API client.Reader
	// secrets maps a client.ObjectKey to its *secretCacheEntry.
	secrets sync.Map
}

type secretCacheEntry struct {
	readMutex sync.Mutex
	last      atomic.Pointer[secretResult]
}

type secretResult struct {
	at   time.Time
	data map[string][]byte
	err  error
}

// +kubebuilder:rbac:groups="",resources=secrets,verbs=get

// ReadSecret implements model.SecretReader.
func (s *SecretKeys) ReadSecret(ctx context.Context, namespace string, ref v1alpha1.SecretKeyRef) (string, error) {
	read := s.getSecret(ctx, client.ObjectKey{Namespace: namespace, Name: ref.Name})
	if read.err != nil {
		return "", read.err
	}
	value, found := read.data[ref.Key]
	if !found {
		return "", fmt.Errorf("Secret %q has no entry %q", ref.Name, ref.Key)
	}
	return string(value), nil
}

// getSecret lets one caller at a time read the Secret. Other callers wait only if there is no recent cached value.
func (s *SecretKeys) getSecret(ctx context.Context, name client.ObjectKey) *secretResult {
	value, _ := s.secrets.LoadOrStore(name, &secretCacheEntry{})
	entry := value.(*secretCacheEntry)
	if !entry.readMutex.TryLock() {
		if last := entry.last.Load(); last != nil && time.Since(last.at) < secretTTL+secretTimeout {
			return last
		}
		entry.readMutex.Lock()
	}
	defer entry.readMutex.Unlock()
	if last := entry.last.Load(); last == nil || time.Since(last.at) > secretTTL {
		entry.last.Store(s.fetchSecret(ctx, name, last))
	}
	return entry.last.Load()
}

func (s *SecretKeys) fetchSecret(ctx context.Context, name client.ObjectKey, last *secretResult) *secretResult {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), secretTimeout)
	defer cancel()
	var secret corev1.Secret
	err := s.API.Get(ctx, name, &secret)
	read := &secretResult{at: time.Now()}
	switch {
	case apierrors.IsNotFound(err) || (err == nil && secret.Labels[SecretLabel] != "true"):
		// One message for both, so that a Model cannot be used to learn which Secrets exist.
		read.err = fmt.Errorf("namespace %s has no Secret %q with the label %s=true", name.Namespace, name.Name, SecretLabel)
	case err == nil:
		read.data = secret.Data
	case last != nil && last.err == nil:
		read.data = last.data
	default:
		read.err = fmt.Errorf("cannot read Secret %q: %w", name.Name, err)
	}
	return read
}
