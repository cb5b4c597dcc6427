package manager

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/wait"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/controllers"
	"wardcouncil.io/ward/internal/outcome"
	"wardcouncil.io/ward/internal/textutil"
)

const (
	// recordedAnnotation holds, as JSON, the counts of a report that have become metrics, and the number of its audit
	// records that have become Events.
	recordedAnnotation = "wardcouncil.io/recorded"
	// AuditPrefix precedes an action in the names that OutcomeRecorder.Count receives.
	AuditPrefix   = "audit."
	auditCountKey = "audit"
	// AuditEventLabel is set on the Event of each audit record. Its value is the Event's reason.
	AuditEventLabel = "wardcouncil.io/audit"

	reportPruneInterval = 6 * time.Hour
	reportPageSize      = 500
	// maxEventNoteBytes is the API's limit.
	maxEventNoteBytes = 1024
)

// UnrecordedReports limits the manager's cache to the OutcomeReports that need work, so that its memory does not grow with their retention.
var UnrecordedReports = cache.ByObject{Label: labels.SelectorFromSet(labels.Set{v1alpha1.LabelUnrecorded: "true"})}

// OutcomeRecorder runs on a cluster's leader. It turns what is new in an OutcomeReport into Events, log lines and metrics,
// and deletes the reports that are older than the Council's outcomeRetention.
type OutcomeRecorder struct {
	// Client's cache must have UnrecordedReports. APIReader is not cached.
	Client    client.Client
	APIReader client.Reader
	// Namespace is the one namespace to serve, or empty for all. Instance names this replica in Events.
	Namespace, Instance string
	// Count adds increase to the metric name of team. The names are those of outcome.CountMetrics, or start with AuditPrefix.
	Count func(team, name string, increase int64)
	Log   logr.Logger
}

// +kubebuilder:rbac:groups=wardcouncil.io,resources=outcomereports,verbs=get;list;watch;patch;delete;administer
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create

// SetupWithManager registers the reconciler and the periodic deletion.
func (r *OutcomeRecorder) SetupWithManager(mgr ctrl.Manager) error {
	err := mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
		wait.UntilWithContext(ctx, func(ctx context.Context) {
			if err := r.deleteExpired(ctx, time.Now()); err != nil && ctx.Err() == nil {
				r.Log.Error(err, "Cannot delete the expired OutcomeReports")
			}
		}, reportPruneInterval)
		return nil
	}))
	if err != nil {
		return err
	}
	return ctrl.NewControllerManagedBy(mgr).WithOptions(controller.Options{MaxConcurrentReconciles: 8}).For(&v1alpha1.OutcomeReport{}).Complete(r)
}

// Reconcile records what is new in one report. Repeating it records nothing twice: an Event's name derives from its
// audit record, and metrics are counted only after a write under an optimistic lock.
func (r *OutcomeRecorder) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	var report v1alpha1.OutcomeReport
	if err := r.Client.Get(ctx, request.NamespacedName, &report); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	var recorded map[string]int64
	_ = json.Unmarshal([]byte(report.Annotations[recordedAnnotation]), &recorded) // a new report has no annotation
	counts, audit := outcome.CountMetrics(report.Spec), report.Spec.Audit
	for index, record := range audit {
		if counts[AuditPrefix+record.Action]++; int64(index) >= recorded[auditCountKey] {
			if err := r.recordAudit(ctx, &report, record); err != nil {
				return ctrl.Result{}, err
			}
		}
	}
	counts[auditCountKey] = int64(len(audit))
	encoded, err := json.Marshal(counts)
	if err != nil {
		return ctrl.Result{}, err
	}
	patch := client.MergeFromWithOptions(report.DeepCopy(), client.MergeFromWithOptimisticLock{})
	delete(report.Labels, v1alpha1.LabelUnrecorded)
	metav1.SetMetaDataAnnotation(&report.ObjectMeta, recordedAnnotation, string(encoded))
	if err := r.Client.Patch(ctx, &report, patch, client.FieldOwner(summaryOwner)); apierrors.IsConflict(err) {
		return ctrl.Result{}, nil // the newer version enqueues it again
	} else if err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	for name, count := range counts {
		if count > recorded[name] && name != auditCountKey {
			r.Count(report.Namespace, name, count-recorded[name])
		}
	}
	return ctrl.Result{}, nil
}

var auditReasons = map[string]string{
	outcome.ActionBlocker: "Blocker", outcome.ActionSendBack: "SendBack", outcome.ActionRefusal: "Refusal",
	outcome.ActionDecline: "Decline", outcome.ActionOverride: "Override", outcome.ActionRevocation: "Revocation",
}

// recordAudit creates the Event of record, and logs it unless the Event already exists.
func (r *OutcomeRecorder) recordAudit(ctx context.Context, report *v1alpha1.OutcomeReport, record v1alpha1.AuditRecord) error {
	fields := outcome.ListLogFields(record, report.Spec.Owner, report.Spec.Host)
	var note strings.Builder
	for index := 0; index < len(fields); index += 2 {
		if value := fields[index+1].(string); value != "" && fields[index] != "id" {
			fmt.Fprintf(&note, "%s=%q ", fields[index], textutil.TruncateToLine(value, maxEventChars))
		}
	}
	digest := sha256.Sum256([]byte(report.Name + "/" + record.ID))
	reason := cmp.Or(auditReasons[record.Action], "Audit") // the host may be of a newer release
	event := &eventsv1.Event{
		ObjectMeta: metav1.ObjectMeta{Namespace: report.Namespace, Name: fmt.Sprintf("ward-audit-%x", digest[:10]), Labels: map[string]string{AuditEventLabel: reason}},
		EventTime:  metav1.NowMicro(), ReportingController: "ward", ReportingInstance: r.Instance, Type: corev1.EventTypeNormal,
		Reason: reason, Action: record.Outcome, Note: strings.ToValidUTF8(note.String()[:min(note.Len()-1, maxEventNoteBytes)], ""),
		Regarding: corev1.ObjectReference{APIVersion: v1alpha1.GroupVersion.String(), Kind: "OutcomeReport", Namespace: report.Namespace, Name: report.Name, UID: report.UID},
	}
	if record.Session != "" {
		event.Regarding.Kind, event.Regarding.Name, event.Regarding.UID = "Session", record.Session, ""
		var session v1alpha1.Session
		if r.Client.Get(ctx, client.ObjectKey{Namespace: report.Namespace, Name: record.Session}, &session) == nil && session.Spec.Owner == report.Spec.Owner {
			event.Regarding.UID = session.UID // kubectl describe selects Events by it
		}
	}
	if err := r.Client.Create(ctx, event); err != nil {
		return client.IgnoreAlreadyExists(err)
	}
	r.Log.Info(outcome.AuditLogMessage, append(fields, "team", report.Namespace)...)
	return nil
}

// deleteExpired reads only the reports' metadata, in pages.
func (r *OutcomeRecorder) deleteExpired(ctx context.Context, now time.Time) error {
	var page metav1.PartialObjectMetadataList
	for {
		page = metav1.PartialObjectMetadataList{ListMeta: metav1.ListMeta{Continue: page.Continue}}
		page.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("OutcomeReportList"))
		if err := r.APIReader.List(ctx, &page, client.InNamespace(r.Namespace), client.Limit(reportPageSize), client.Continue(page.Continue)); err != nil {
			return err
		}
		for _, item := range page.Items {
			council, err := controllers.GetCouncilSpec(ctx, r.Client, item.Namespace)
			if err != nil {
				return err
			}
			firstDay := strings.ReplaceAll(outcome.GetFirstRetainedDay(now, council.OutcomeRetention.Duration.Duration), "-", "")
			if cmp.Or(item.Labels[v1alpha1.LabelDay], item.CreationTimestamp.UTC().Format("20060102")) < firstDay {
				err = r.Client.Delete(ctx, &v1alpha1.OutcomeReport{ObjectMeta: metav1.ObjectMeta{Namespace: item.Namespace, Name: item.Name}})
			}
			if client.IgnoreNotFound(err) != nil {
				return err
			}
		}
		if page.Continue == "" {
			return nil
		}
	}
}
