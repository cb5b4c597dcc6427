package controllers

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/message"
)

// MarkReady sets the Ready condition.
func MarkReady(health *v1alpha1.Health, generation int64, reason string, text message.Message) {
	setConditions(health, generation, v1alpha1.ConditionReady, reason, text)
}

// MarkReconciling sets the Reconciling condition: the object is not ready, but may recover without user action.
func MarkReconciling(health *v1alpha1.Health, generation int64, reason string, text message.Message) {
	setConditions(health, generation, v1alpha1.ConditionReconciling, reason, text)
}

// MarkStalled sets the Stalled condition: the object is not ready until a user acts.
func MarkStalled(health *v1alpha1.Health, generation int64, reason string, text message.Message) {
	setConditions(health, generation, v1alpha1.ConditionStalled, reason, text)
}

// setConditions sets the condition trueType to True. Ready is always present; Reconciling and Stalled only while true.
func setConditions(health *v1alpha1.Health, generation int64, trueType, reason string, text message.Message) {
	english, codes := message.Encode[v1alpha1.MessagePart](text)
	health.ObservedGeneration, health.MessageCodes = generation, codes
	for _, kind := range []string{v1alpha1.ConditionReady, v1alpha1.ConditionReconciling, v1alpha1.ConditionStalled} {
		condition := metav1.Condition{Type: kind, Status: metav1.ConditionTrue, ObservedGeneration: generation, Reason: reason, Message: english}
		switch kind {
		case trueType:
			meta.SetStatusCondition(&health.Conditions, condition)
		case v1alpha1.ConditionReady:
			condition.Status = metav1.ConditionFalse
			meta.SetStatusCondition(&health.Conditions, condition)
		default:
			meta.RemoveStatusCondition(&health.Conditions, kind)
		}
	}
}

// ApplyStatus writes the status of obj by server-side apply. The field manager owner takes every field that is set, so
// the caller must clear those of other managers. It ignores NotFound.
func ApplyStatus(ctx context.Context, c client.Client, obj client.Object, owner string) error {
	kind, err := c.GroupVersionKindFor(obj)
	if err != nil {
		return err
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	if err != nil {
		return err
	}
	patch := &unstructured.Unstructured{Object: map[string]any{"status": fields["status"]}}
	patch.SetGroupVersionKind(kind)
	patch.SetNamespace(obj.GetNamespace())
	patch.SetName(obj.GetName())
	err = c.Status().Apply(ctx, client.ApplyConfigurationFromUnstructured(patch), client.FieldOwner(owner), client.ForceOwnership)
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("writing the status of %s %s: %w", kind.Kind, obj.GetName(), err)
	}
	return nil
}
