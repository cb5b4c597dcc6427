package manager

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	toolscache "k8s.io/client-go/tools/cache"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/textutil"
)

// HealthObject is an object whose status has kstatus conditions.
type HealthObject interface {
	client.Object
	GetHealth() *v1alpha1.Health
}

// maxEventChars keeps the note of an Event within the API's limit of 1 KiB.
const maxEventChars = 250

// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

// RecordHealthEvents makes the leader record an Event whenever an object of kinds becomes unready or recovers.
func RecordHealthEvents(mgr ctrl.Manager, kinds ...HealthObject) error {
	recorder := mgr.GetEventRecorder("ward")
	recordEvent := toolscache.ResourceEventHandlerFuncs{UpdateFunc: func(before, after any) {
		obj := after.(HealthObject)
		previous, current := getReadyCondition(before.(HealthObject)), getReadyCondition(obj)
		switch {
		case len(before.(HealthObject).GetHealth().Conditions) == 0 && meta.IsStatusConditionTrue(obj.GetHealth().Conditions, v1alpha1.ConditionReconciling):
			// A new object that is still reconciling is not an error.
		case current.Status != metav1.ConditionTrue && current.Reason != previous.Reason:
			recorder.Eventf(obj, nil, corev1.EventTypeWarning, current.Reason, "Check", "%s", textutil.TruncateToLine(current.Message, maxEventChars))
		case current.Status == metav1.ConditionTrue && previous.Status != metav1.ConditionTrue:
			recorder.Eventf(obj, nil, corev1.EventTypeNormal, current.Reason, "Check", "%s", textutil.TruncateToLine(current.Message, maxEventChars))
		}
	}}
	return mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
		for _, kind := range kinds {
			informer, err := mgr.GetCache().GetInformer(ctx, kind)
			if err != nil {
				return err
			}
			if _, err := informer.AddEventHandler(recordEvent); err != nil {
				return err
			}
		}
		return nil
	}))
}

// getReadyCondition treats an object without conditions as ready, so that a successful first reconcile records no Event.
func getReadyCondition(obj HealthObject) metav1.Condition {
	if ready := meta.FindStatusCondition(obj.GetHealth().Conditions, v1alpha1.ConditionReady); ready != nil {
		return *ready
	}
	return metav1.Condition{Status: metav1.ConditionTrue}
}
