package host

import (
	"context"
	"errors"
	"iter"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/controllers"
	"wardcouncil.io/ward/internal/host"
	"wardcouncil.io/ward/internal/hostapi"
)

// SessionStore is the part of the host that SessionPublisher uses.
type SessionStore interface {
	WatchSessions(ctx context.Context) iter.Seq[string]
	GetSessionDetails(session string) (hostapi.SessionDetails, error)
	ApplyRequests(session string, spec v1alpha1.SessionSpec) error
	DeleteSession(session string) error
	IsShared(session string) bool
	ListProjectAdvisors(council *v1alpha1.CouncilSpec, dir string) []v1alpha1.ProjectAdvisor
}

// SessionPublisher creates a Session for each of the host's sessions, forwards the requests in its spec to the host,
// and writes its status.
type SessionPublisher struct {
	Connection
	Host SessionStore
	// OnPublish, if set, receives the result of each reconcile, since a failed write cannot be reported in the status.
	OnPublish func(session string, err error)

	// writeTimes maps the name of a Session to the time.Time of its last status write.
	writeTimes sync.Map
}

// SetupWithManager registers the reconciler.
func (r *SessionPublisher) SetupWithManager(mgr ctrl.Manager) error {
	changes := source.Func(func(ctx context.Context, queue workqueue.TypedRateLimitingInterface[ctrl.Request]) error {
		go func() {
			for name := range r.Host.WatchSessions(ctx) {
				queue.AddAfter(ctrl.Request{NamespacedName: r.buildKey(name)}, time.Until(r.getLastWriteTime(name).Add(stateWriteInterval)))
			}
		}()
		return nil
	})
	return ctrl.NewControllerManagedBy(mgr).Named("host-sessions").WithOptions(buildControllerOptions()).For(&v1alpha1.Session{}).WatchesRawSource(changes).Complete(r)
}

// Reconcile synchronizes one Session with the host.
func (r *SessionPublisher) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	result, err := r.reconcileSession(ctx, request)
	if r.OnPublish != nil && result.IsZero() {
		r.OnPublish(request.Name, err)
	}
	return result, err
}

func (r *SessionPublisher) reconcileSession(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	var obj v1alpha1.Session
	err := r.Client.Get(ctx, request.NamespacedName, &obj)
	if client.IgnoreNotFound(err) != nil || request.Namespace != r.Namespace {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	details, detailsErr := r.Host.GetSessionDetails(request.Name)
	missing, shared := err != nil, r.Host.IsShared(request.Name)
	switch {
	case missing && (details.Created.IsZero() || !shared):
		r.writeTimes.Delete(request.Name)
		return ctrl.Result{}, nil
	case missing:
		return ctrl.Result{}, r.createSession(ctx, details)
	case obj.Spec.Host != r.HostName:
		return ctrl.Result{}, nil
	case detailsErr != nil || !obj.DeletionTimestamp.IsZero():
		return ctrl.Result{}, r.deleteSession(ctx, &obj)
	case obj.Spec.HostKey != r.Key || !shared:
		return ctrl.Result{}, controllers.DeleteSessionKeepingJournal(ctx, r.Client, &obj)
	}
	return r.publishStatus(ctx, &obj)
}

func (r *SessionPublisher) createSession(ctx context.Context, details hostapi.SessionDetails) error {
	if err := errors.Join(r.ensureWorkspace(ctx, details.Spec.Workspace, details.Dir), r.refreshPlacementStatus(ctx, details, true)); err != nil {
		return err
	}
	obj := &v1alpha1.Session{ObjectMeta: metav1.ObjectMeta{Namespace: r.Namespace, Name: details.Name, Finalizers: []string{controllers.JournalFinalizer}}, Spec: details.Spec}
	obj.Spec.Owner, obj.Spec.HostKey = r.Owner, r.Key
	return client.IgnoreAlreadyExists(r.Client.Create(ctx, obj, client.FieldOwner(hostOwner)))
}

// refreshPlacementStatus updates the fields by which the manager selects advisors, in the Workspace of a session:
// status.projectAdvisors and, if the session is starting, status.git. It runs before the Session is written.
func (r *SessionPublisher) refreshPlacementStatus(ctx context.Context, details hostapi.SessionDetails, isStarting bool) error {
	var workspace v1alpha1.Workspace
	workspace.Namespace, workspace.Name = r.Namespace, details.Spec.Workspace // the cache may not have it yet
	council, err := controllers.GetCouncilSpec(ctx, r.Client, r.Namespace)
	if err := errors.Join(err, client.IgnoreNotFound(r.Client.Get(ctx, r.buildKey(workspace.Name), &workspace))); err != nil {
		return err
	}
	status := workspace.Status
	status.ProjectAdvisors = r.Host.ListProjectAdvisors(&council, details.Dir)
	// WorkspaceReconciler writes the first status of a new Workspace. Project advisors cannot wait for it, or they would skip the first turn.
	if len(status.Conditions) == 0 && (!isStarting || len(status.ProjectAdvisors) == 0) {
		return nil
	}
	if isStarting {
		if gitState, err := host.GitState(details.Dir); err == nil { // WorkspaceReconciler reports git errors
			status.Git = gitState
		}
	}
	if equality.Semantic.DeepEqual(status, workspace.Status) {
		return nil
	}
	clearForeignFields(&status)
	workspace.Status = status
	return controllers.ApplyStatus(ctx, r.Client, &workspace, hostOwner)
}

// deleteSession completes a deletion that a user started on the object, or that the host started on an expired journal.
func (r *SessionPublisher) deleteSession(ctx context.Context, obj *v1alpha1.Session) error {
	if err := r.Host.DeleteSession(obj.Name); err != nil {
		return err
	}
	if obj.DeletionTimestamp.IsZero() {
		return client.IgnoreNotFound(r.Client.Delete(ctx, obj))
	}
	before := obj.DeepCopy()
	if !controllerutil.RemoveFinalizer(obj, controllers.JournalFinalizer) {
		return nil
	}
	return client.IgnoreNotFound(r.Client.Patch(ctx, obj, client.MergeFrom(before)))
}

func (r *SessionPublisher) publishStatus(ctx context.Context, obj *v1alpha1.Session) (ctrl.Result, error) {
	// A request that cannot be saved appears as the session's JournalError, and is retried.
	requestErr := r.Host.ApplyRequests(obj.Name, obj.Spec)
	details, err := r.Host.GetSessionDetails(obj.Name)
	if err != nil {
		return ctrl.Result{}, err
	}
	if details.Phase != v1alpha1.PhaseEnded && details.Dir != "" {
		err := r.ensureWorkspace(ctx, details.Spec.Workspace, details.Dir)
		if isResumed := obj.Status.Phase == v1alpha1.PhaseEnded; err == nil {
			err = r.refreshPlacementStatus(ctx, details, isResumed)
		}
		if err != nil {
			return ctrl.Result{}, err
		}
	}
	obj.Status.Agent = nil // owned by the shim
	status := computeSessionStatus(obj, r.redactSession(details))
	if equality.Semantic.DeepEqual(obj.Status, status) {
		return ctrl.Result{}, requestErr
	}
	if wait := time.Until(getNextWriteTime(obj.Name, r.getLastWriteTime(obj.Name), obj.Status, status)); wait > 0 {
		return ctrl.Result{RequeueAfter: wait}, nil
	}
	obj.Status = status
	r.writeTimes.Store(obj.Name, time.Now())
	return ctrl.Result{}, errors.Join(requestErr, controllers.ApplyStatus(ctx, r.Client, obj, hostOwner))
}

func (r *SessionPublisher) getLastWriteTime(name string) time.Time {
	last, _ := r.writeTimes.Load(name)
	when, _ := last.(time.Time)
	return when
}
